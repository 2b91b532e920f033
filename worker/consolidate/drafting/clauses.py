"""Cut what someone typed into clean clauses, without filler, slips or passing errands."""

from engrain.worker.consolidate.drafting.english import base_verb, is_imperative, regex

_OPENERS = (
    r"(?i)^(?:(?:no|nope|stop|wait|again|wrong|thanks|actually|remember(?: this)?|note|important"
    r"|rule)[,:!.]++ ?"
    r"|(?:ugh|hmm+|oh|ok(?:ay)?|hey|look|btw|also|and|but|so|please|pls|just|actually|seriously|ffs|then"
    r"|from (?:now|here) on|going forward|in (?:the )?future|for the future|next time|in general|as a rule"
    r"|remember (?:that|to)|remember(?= we)|keep in mind(?: that)?|note that"
    r"|(?:make sure|be sure|do not forget) to"
    r"|(?:can|could|would) you|i(?:'ve| have)? (?:already )?(?:told|asked) you(?: to)?|i said"
    r"|i (?:want|need) you to"
    r"|i'd like you to|for the last time|how many times|in this (?:repo|repository|project|codebase)|let's"
    r"|you (?:forgot|need|have) to|you (?:should|must)(?! have)"
    r"|we (?:should|must|need to|have to))\b[,:]? ?)++"
)
_FILLER = (
    r"(?i)^if (?:it's not too much trouble|you don'?t mind|you do not mind|possible),"
    r"|,? (?:please|pls|thanks|again|ever|anymore|any more|from (?:now|here) on|going forward|in general"
    r"|every time|for th(?:is|at)|ffs|lol|here|everywhere|instead)(?=[,.;!?]| please|$)"
    r"|,? (?:here |everywhere )?(?:in|for|on) this (?:repo|repository|project|codebase|one|box|machine)\b"
    r"| (?:fucking|damn|bloody|stupid|freaking)\b| please\b"
)
_BREAK = (
    r"(?i)(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!;]++(?: |$)|(?<=\?) |\n| [-–—]{1,2} |: "
    r"|,?(?<!just)(?<!only) (?=because |since |otherwise |so )"
    r"|, (?=(?:do not|never|no|we|i|it|it's|its|they|that|that's|those|these|there|you|only|just)\b)"
)
_SLIPS = {
    "never": "nevr|nver|neve|nevre|nerver|neevr",
    "always": "alwyas|alwasy|allways|alway|alwys|awlays",
    "remember": "remeber|rember|remmeber",
    "using": "usign|uisng|useing",
    "do not": "dnt|dotn|don t|do'nt|don’t",
}
_LASTING = r"(?i)\b(?:in general|from now on|going forward|future|always|never|convention|we \w+)\b"
_ERRAND = (
    r"(?i)(?:fix|add|build|revert|merge|rename|update|remove|delete|make|implement|finish) "
    r"(?:the|a|an|that|this)\b"
)
_NEGATED = r"(?i)(?:do not|never|stop|quit|avoid) "
_CONTINUES = (
    r"(?i)(?:not|and|or|but|except|unless|even|with|without|like|such|e\.g|including|then|rather"
    r"|instead of)\b"
)
_REPROACH = (
    r"(?i)^you (used|added|put|left) (?!it\b|th(?:at|is|em)\b|the wrong)([^,;?]{2,60}?) again(?=[,.!]|$)"
)
_NEVER_A_THING = r", never (?=(?:an?|the|in|on|from|with|by|[a-z]++(?<=[^sau]s)) |[A-Z@`.]|\w++[._(]\w)"
CONDITION = r"(?:when|whenever|before|after|if|while|inside|in|for|on)"


def clauses(text: str) -> list[str]:
    text = _lasting_part(_respelled(text))
    if text.endswith(("…", "\ufffd", "[cut]", "...")):  # The clause that was cut may have lost a condition.
        text = text[: max(text.rfind(", "), text.rfind(". "), 0)]
    # Code keeps its punctuation: its spaces are hidden while the text is split.
    text = regex(r"`[^`]*+`|\([^()]*+\)").sub(lambda span: span[0].replace(" ", "\0"), without_filler(text))
    found: list[str] = []
    for part in regex(_BREAK).split(text):
        first, *rest = part.split(", ")
        found.append(first)
        for position, piece in enumerate(rest):
            in_list = not is_imperative(piece) and any(
                regex(r"(?:\S++ ){0,2}(?:and|or) ").match(later) for later in rest[position:]
            )
            if piece.startswith("and ") and regex(_NEGATED).match(found[-1]) and is_imperative(piece[4:]):
                piece = piece[4:]  # "Stop doing this, and do that": the negation ends at the comma.
            opens = regex(rf"(?i){CONDITION} [^,]++$").match(found[-1])
            if in_list or opens or regex(_CONTINUES).match(piece):
                found[-1] += f", {piece}"
            else:
                found.append(piece)
    return [clause.replace("\0", " ").strip() for clause in found if clause.strip()]


def without_filler(text: str) -> str:
    text = regex(r"(?i)\b(do|should|must)n['’]?t\b").sub(r"\1 not", text.strip())
    return regex(_OPENERS).sub("", regex(_FILLER).sub("", text)).strip(" ,")


def _lasting_part(text: str) -> str:
    """Without the errands around it, as in "Fix the test. And in general, avoid sleeps. Then commit"."""
    sentences = regex(r"(?<=[.!]) ++").split(text)
    start = next((i for i, one in enumerate(sentences) if regex(_LASTING).search(one)), 0)
    if start and not regex(_ERRAND).match(without_filler(sentences[0])):
        start = 0
    return " ".join(one for one in sentences[start:] if not regex(r"(?i)(?:then|after that) ").match(one))


def _respelled(text: str) -> str:
    """Mend the slips that would hide an order or its negation, and put roundabout orders plainly."""
    for word, slips in _SLIPS.items():
        text = regex(rf"(?i)\b(?:{slips})\b").sub(word, text)
    text = regex(r"(?i)\bi(?:'d| would) rather (?:have |see )(.{2,80}?) than ").sub(r"prefer \1 over ", text)
    text = regex(r"(?i)\bwould you mind (\w+ing)\b").sub(
        lambda m: f"could you {base_verb(m[1]) or m[1]}", text
    )
    text = regex(_REPROACH).sub(lambda m: f"do not {base_verb(m[1])} {m[2]}", text)
    text = regex(_NEVER_A_THING).sub(", not ", text)
    return regex(r"(?i)\b(?:can|could) you ([^?]{3,200}+)\?").sub(r"\1.", text)
