"""Which part of a turn in the user's role a person wrote. Over half of such turns are machine text."""

from engrain.core.agents import OWN_CALL_MARK
from engrain.core.text import regex

# Clients and their hosts wrap what they add in tags with compound names, such as <system-reminder> and our
# own <past-corrections>. Gemini escapes the brackets.
_WRAPPER = (
    r"(?:<|&lt;)([a-z]{1,20}(?:[-_ ][a-z]{1,20}){1,4}(?=>|&gt;)|[a-z]{1,20}(?:[-_][a-z]{1,20}){1,4}"
    r"|instructions|system|context|skill|heartbeat|attachments?|file|task|image|timestamp|reminder)"
    r"(?: [^<>\n]{0,300}|/)?(?:>|&gt;)"
)
_TYPED_INSIDE = r"<(user[-_](?:query|request|message|prompt))>"
_TYPED_AFTER = r"(?m)^#{1,2} My request(?: for \w{1,20})?:"
_PASTED_AFTER = "--- Content from referenced files ---"
# What stands in the text for a picture, a file or a paste.
_PLACEHOLDER = (
    r"\[(?:(?:Image|Audio|Video|File|PDF|Attachment)(?: ?#?\d{1,4}\b[^\]\n]{0,300}|: [^\]\n]{1,300})?"
    r"|(?:\.\.\.Truncated text|Paste|Pasted(?: (?i:text|content|image))?):? [#~]?\d[^\]\n]{0,40}"
    r"|📷 [^\]\n]{1,300})\](?!\()"
)
_PICTURES = r"(?i)^(?:\s*+['\"]?[@/~](?:\\ |\S){1,400}\.(?:png|jpe?g|gif|webp|heic)['\"]?(?=\s)){1,20}"
_INTERRUPTION = r"^\s*+\[Request interrupted by user[^\]\n]{0,20}\]"
_TAGGED_COMMAND = r"(?s)<command-name>([^<]{1,80})</command-name>.{0,300}?<command-args>(.*)</command-args>"
_PLAIN_COMMAND = r"(?s)([/$][a-z][\w:-]{0,60}+)\s(.*)"
# What follows these is the client's too: a command's expansion, or where to find a task's result.
_MACHINE_TAGS = r"<(?:command-(?:name|message)|task-notification)>"
# The output of what the person ran by hand. They may have typed on in the same turn.
_OWN_OUTPUT = r"</(?:local-command|bash)-std(?:out|err)>"
_MACHINE_OPENING = "(?i)" + "|".join(
    (
        # Notices.
        r"\[(?:request interrupted|system|automated|scheduled|cron|heartbeat|sub-?agent)",
        r"caveat: the messages|i ran the following shell|continue from where you left",
        r"[\w: ]{0,40}\bhook\b[\w ]{0,30}:",
        r"(?:system|assistant|reminder|note to (?:the )?(?:ai|agent))\b[\w ]{0,20}:",
        # Summaries and plans, which a model wrote.
        r"this session is being continued|another language model|a previous agent|here is a summary of",
        r"(?:conversation |context )?summary\b[^\n]{0,80}:",
        r"(?:please )?(?:implement|execute) (?:the following|this) plan",
        # Skills, templates and scripted prompts.
        r"base directory for this skill|#{1,3} [^\n]{1,200}\n|---\n",
        r"you are (?:an?|the|now|running|acting|working) |your (?:task|job|role) is",
        # Commands to the client, and data.
        r'[/$][a-z][\w:-]{0,60}+(?:\s|$)|!\S|[{\[]\s{0,9}["{]',
    )
)


def typed_text(turn: str) -> str:
    """What a person typed in this turn, or nothing."""
    if "<" in turn or "&lt;" in turn:
        if regex(_MACHINE_TAGS).match(turn.lstrip()) and not regex(_OWN_OUTPUT).search(turn):
            return ""
        inside = regex(_TYPED_INSIDE).search(turn)
        if inside and f"</{inside[1]}>" in turn:
            turn = turn[inside.end() :].partition(f"</{inside[1]}>")[0]
        turn = _without_wrappers(turn)
    if "My request" in turn:
        turn = regex(_TYPED_AFTER).split(turn)[-1]
    turn = _without_attachments(turn).partition(_PASTED_AFTER)[0].strip()
    expanded_command = "\nARGUMENTS:" in turn
    return "" if expanded_command or regex(_MACHINE_OPENING).match(turn) else turn


def typed_command(turn: str) -> str:
    """The slash command in this turn, if the person gave it arguments. Standing wishes often trail one."""
    turn = turn.lstrip()
    found = regex(_TAGGED_COMMAND).search(turn) if turn.startswith("<command-") else None
    found = found or regex(_PLAIN_COMMAND).match(_without_attachments(turn).lstrip())
    arguments = _without_wrappers(found[2]).partition(_PASTED_AFTER)[0].strip() if found else ""
    return f"{found[1]} {arguments}" if found and arguments else ""


def is_own_model_call(turn: str) -> bool:
    """Whether this prompt is one that engrain sent to a model. A client may put its own context first."""
    before, marker, _ = turn.partition(OWN_CALL_MARK)
    return bool(marker) and not _without_wrappers(before).strip()


def _without_attachments(turn: str) -> str:
    if "[" in turn:
        turn = regex(f"{_INTERRUPTION}|{_PLACEHOLDER}").sub("", turn)
    return regex(_PICTURES).sub("", turn)


def _without_wrappers(turn: str) -> str:
    kept: list[str] = []
    position = 0
    unclosed: set[str] = set()
    while opening := regex(_WRAPPER).search(turn, position):
        kept.append(turn[position : opening.start()])
        name = opening[1]
        closing = f"</{name}>" if opening[0][0] == "<" else f"&lt;/{name}&gt;"
        end = -1 if closing in unclosed else turn.find(closing, opening.end())
        if opening[0].endswith("/>"):
            position = opening.end()
        elif end >= 0:
            position = end + len(closing)
        elif turn[opening.start() - 1 : opening.start()] in ("", "\n") or len(unclosed) > 20:
            return "".join(kept)  # A wrapper that was cut short.
        else:  # A tag mentioned in a sentence.
            unclosed.add(closing)
            kept.append(opening[0])
            position = opening.end()
    return "".join(kept) + turn[position:]
