"""Our rules in the agents' own Markdown files: one delimited block a rule, each removable by hand."""

import re
from collections.abc import Iterator, Sequence

from engrain.core import markdown
from engrain.core.edits import append_paragraph, split_lines, without_paragraph
from engrain.core.english import forbids_all
from engrain.core.markdown import Kind, from_plain, plain, with_fences_closed

_OPEN = r"\s*+<!-- engrain:rule ([\w-]{1,64}) -->$"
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
    if text is None:
        return without_paragraph(lines, span)
    return "".join([*lines[: span.start], block(rule_id, text), *lines[span.stop :]])


def spans(lines: Sequence[str]) -> dict[str, range]:
    """The lines of each block, by rule id. One that lost its closing comment is a block no more."""
    return markdown.marked_spans(lines, _OPEN, _CLOSE)


def statements(content: str) -> Iterator[tuple[str | None, str]]:
    """Every rule in a file: ours with its id, and each other bullet or paragraph with None."""
    lines = split_lines(content)
    for rule_id, span in spans(lines).items():
        inner = (line.strip() for line in lines[span.start + 1 : span.stop - 1])
        said = (markdown.unlisted(line) for line in inner if not line.startswith(("<!--", "#")))
        if text := from_plain(" ".join(said)):
            yield rule_id, text
        lines[span.start : span.stop] = ["\n"] * len(span)
    # Taken alone, each item under a heading or lead-in such as "Never:" would say the opposite.
    forbidding = False
    for one in markdown.statements("".join(lines)):
        leads_in = forbids_all(one.text)
        if one.kind is Kind.HEADING or (one.kind is not Kind.CODE and not one.level):
            forbidding = leads_in
        if one.kind in markdown.SAYINGS and not leads_in:
            reversed_ = forbidding and one.kind is Kind.ITEM and not _NEGATIVE.match(one.text)
            yield None, f"Never: {from_plain(one.text)}" if reversed_ else from_plain(one.text)
