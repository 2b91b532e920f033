"""Our rules in the agents' own Markdown files: one delimited block a rule, each removable by hand."""

import re
from collections.abc import Iterator, Sequence

from engrain.core.edits import append_paragraph, split_lines
from engrain.core.markdown import from_plain, front_matter_end, paragraphs, plain, prose, with_fences_closed

_OPEN = re.compile(r"<!-- engrain:rule ([\w-]{1,64}) -->")
_FORBIDS = re.compile(
    r"\W{0,10}(?:things to |what |you must |please )?(?:never|do not|don['’]?ts?|avoid|not to|forbidden"
    r"|anti-?patterns?)(?: do| use)?(?: these| this| any of these| the following)?\W{0,6}",
    re.IGNORECASE,
)
_NEGATIVE = re.compile(r"\W{0,4}(?:never|no|do not|don['’]?t|avoid)\b", re.IGNORECASE)
_CLOSE = "<!-- /engrain:rule -->"


def block(rule_id: str, text: str) -> str:
    return f"<!-- engrain:rule {rule_id} -->\n- {plain(text)}\n{_CLOSE}\n"


def added(content: str, rule_id: str, text: str) -> str:
    if f"engrain:rule {rule_id} " in content and rule_id in spans(split_lines(content)):
        return changed(content, rule_id, text)
    return append_paragraph(with_fences_closed(content), block(rule_id, text))


def changed(content: str, rule_id: str, text: str | None) -> str:
    """`content` with one rule reworded, or without it."""
    lines = split_lines(content)
    span = spans(lines).get(rule_id)
    if span is None:
        return content
    before, after = "".join(lines[: span.start]), "".join(lines[span.stop :])
    if text is not None:
        return before + block(rule_id, text) + after
    if not before:
        return after.removeprefix("\n")
    gap_is_ours = before.endswith("\n\n") and after[:1] in ("", "\n")
    return (before[:-1] if gap_is_ours else before) + after


def spans(lines: Sequence[str]) -> dict[str, range]:
    """The lines of each block, by rule id. One that lost its closing comment is a block no more."""
    found, opened = {}, None
    for index, line in prose(lines):
        if start := _OPEN.fullmatch(line.strip()):
            opened = start[1], index
        elif opened and line.strip() == _CLOSE:
            found[opened[0]] = range(opened[1], index + 1)
            opened = None
    return found


def statements(content: str) -> Iterator[tuple[str | None, str]]:
    """Every rule in a file: ours with its id, and each other bullet or paragraph with None."""
    lines = split_lines(content)
    for rule_id, span in spans(lines).items():
        if text := " ".join(text for _, text in paragraphs(lines[span.start + 1 : span.stop - 1])):
            yield rule_id, from_plain(text)
        lines[span.start : span.stop] = ["\n"] * len(span)
    forbidden = _forbidden_lines(lines)
    for index, text in paragraphs(lines, front_matter_end(lines)):
        if not _FORBIDS.fullmatch(text):
            reversed_ = index in forbidden and not _NEGATIVE.match(text)
            yield None, f"Never: {from_plain(text)}" if reversed_ else from_plain(text)


def _forbidden_lines(lines: Sequence[str]) -> set[int]:
    """The bullets under a heading or lead-in such as "Never:". Taken alone, each would say the opposite."""
    found, forbidding = set(), False
    for index, line in prose(lines):
        if line.lstrip().startswith(("- ", "* ", "+ ")) or line[:1].isdigit():
            found.update([index] if forbidding else [])
        elif line[:1].strip():
            forbidding = bool(_FORBIDS.fullmatch(line))
    return found
