"""The sentences of a prompt that are the person's own words, rather than something they pasted."""

import re
from collections.abc import Iterator

from engrain.core.markdown import unlisted, without_code
from engrain.core.sentences import TYPED, sentences
from engrain.core.text import regex

_LONG_PROMPT = 1200  # Beyond this, nearly all of a prompt is pasted, and the person's words are at its ends.
_LONGEST_PARAGRAPH = 800
_LONGEST_SENTENCE = 400

# A line that opens something pasted. The rest of the prompt is then someone else's.
_PASTE_BEGINS = "(?i)" + "|".join(
    (
        r"\b(?:says?|said|wrote|writes|reads|reported|suggests?|suggested|commented|replied|contains"
        r"|feedback|findings?|comments?|output|logs?|errors?|issue|ticket|docs?|readme|spec|guide|email"
        r"|message|transcript|prompt|from (?:the )?\w{1,20}(?: \w{1,20})?"
        r"|(?:look|look at|review|incorporate|address|translate|proofread|summari[sz]e)(?: this| these)?)"
        r"(?: (?:in|i got|below|back))? ?:(?:\s|$)",
        # Review findings.
        r"^\W{0,4}(?:\d{1,2}\. \W{0,3})?(?:nit|nitpick|low|medium|high|critical|major|blocker|suggestion"
        r"|potential issue|p[0-3])\b(?: from [\w ]{1,30}| severity| priority)?\W{0,2}[:\])]",
        r"^\W{0,2}\w{0,20}(?:bot|rabbit|copilot|reviewer|sonar\w{0,5})\b[^:\n]{0,20}:",
        r"^(?:diff --git|@@ |traceback \(|#{2,4} )",
    )
)
_OWN_INTRODUCTION = (
    r"(?i)\b(?:i(?:'ve| have)?(?: \w+)? said|my feedback|for (?:the )?future|from now|rule|lesson)\b|\.md\b"
)
_NOT_PROSE = "|".join(
    (
        # Code, settings, quotations and terminal prompts.
        r"(?: {4}|\t)(?!\s{0,8}[-*] )|\s{1,8}[\w-]{1,40}: \S{1,60}$|.{0,300}[{};]$",
        r"\s{0,3}(?:[>|$❯#+{}<]|//|/\*|--)",
        # Logs and errors.
        r"\s{0,3}(?:\[[^\]]{1,60}\]|\d{2,4}[-:]\d\d|FAIL|WARN|ERROR|INFO|DEBUG|npm (?i:warn|err))",
        r"\s{0,3}(?i:warn(?:ing)?|err(?:or)?|hint|fatal|info|debug|failed|help|tip|usage|remote|deprecated)"
        r"(?: ?\[?[A-Z]{0,3}\d{1,5}\]?)?[:!]",
        r"\s{0,3}(?:= )?(?:note|help): .{0,200}`|[\w-]{1,30}: [\w./-]{1,80}: ",
        r"\s{0,3}(?:[\w.]{0,60}(?:Error|Warning|Exception):|\S{1,200}\.\w{1,5}:\d)",
    )
)
_QUALIFIES = (
    r"(?i)\W*+(?:(?:oh|well|and),? )?(?:except|excluding|unless|but|however|(?:apart|aside) from|other than"
    r"|as long as|(?:only|not) (?:if|when|in|for)|(?:\w++ ){0,3}exceptions?(?= is| are|:))\b"
)
_QUOTED_SENTENCE = r'"(?:[^"\s]++\s){3}[^"]{0,600}+"|“(?:[^”\s]++\s){3}[^”]{0,600}+”|«[^»]{20,600}+»'


def own_lines(typed: str) -> list[str]:
    """The lines of prose, whole, so that no secret is cut in two."""
    typed = without_code(typed, "\n\n")
    if len(typed) > _LONG_PROMPT:
        first, last = typed.partition("\n\n")[0], typed.rpartition("\n\n")[2]
        pasted = first.rstrip().endswith(":") or regex(f"(?m){_PASTE_BEGINS}").search(typed[:20_000])
        ends = [first] if pasted else [first, last]
        typed = "\n".join(end for end in ends if len(end) <= _LONGEST_PARAGRAPH)
    return list(_until_pasted(typed.replace("’", "'").splitlines()))


def typed_sentences(text: str) -> list[str]:
    """Without list marks, and without those too long to have been typed."""
    lines = "\n".join(unlisted(line.strip()).removeprefix("• ") for line in text.split("\n"))
    return [sentence for sentence in sentences(lines, TYPED) if len(sentence) <= _LONGEST_SENTENCE]


def qualifies(sentence: str) -> bool:
    """Whether it narrows what was said before it."""
    return bool(regex(_QUALIFIES).match(sentence))


def without_quotations(text: str) -> str:
    """Quoted sentences are someone else's, or text for the product."""
    return re.sub(_QUOTED_SENTENCE, "…", text)


def _until_pasted(lines: list[str]) -> Iterator[str]:
    for line in lines:
        paste = regex(_PASTE_BEGINS).search(line)
        if paste and not regex(_OWN_INTRODUCTION).search(line[: paste.end()]):
            if not regex(_NOT_PROSE).match(line):
                yield line[: line.rfind(". ", 0, paste.start()) + 1]
                return
        elif not regex(_NOT_PROSE).match(line):
            yield line
