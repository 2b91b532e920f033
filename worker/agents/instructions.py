"""Reading an instruction file as instructions: which of its statements are rules, and on which side."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise

from engrain.core import markdown
from engrain.core.english import forbids_all, names_bad_examples
from engrain.core.markdown import Kind, Statement, from_plain
from engrain.core.text import regex
from engrain.worker.sessions.orders import instructs

_CROSS = "[❌✗✘🚫⛔👎🙅]"
_NEGATIVE = r"(?i)\W{0,8}(?:never|no|not|do not|don['’]?t|avoid|must not)\b"
_NEGATION = r"(?i)\b(?:never|no|not|don['’]?t|avoid|without|instead of)\b"
_OWN_LABEL = r"([^:`]{1,40}?)(?::|\*\*| [-–—] )"
_AFTERTHOUGHT = r"(?:\(|<-|←|#|//| [-–—] )([^()`#]{1,30})\)?\W{0,4}$"
_GOOD = (
    r"(?i)\W{0,8}(?:good|correct|right|better|do|instead|fix|solution|prefer(?:red)?)\W{0,3}:|\W{0,4}[✅✓✔]"
)
_LINK = r"!?\[[^\[\]]*+\](?:\([^()]*+\)|\[[^\[\]]*+\]|:)|<?https?://\S++|(?<!\S)@[\w~.]*+[/.]\S++"


class Stance(IntEnum):
    """How a statement is meant, given what stands above it."""

    MEANT = 0
    FORBIDDEN = 1  # Under "Never:", where "use yarn" means the opposite.
    BAD_EXAMPLE = 2


def stances(text: str) -> Iterator[tuple[Statement, Stance]]:
    """Each statement. A heading speaks for its section, and a lead-in for the list or block below it."""
    sections, leads = list[tuple[int, Stance]](), list[tuple[int, Statement]]()
    for previous, one in pairwise([None, *markdown.statements(text)]):
        assert one
        if one.kind is Kind.HEADING:
            sections, leads = [section for section in sections if section[0] < one.level], []
            above = sections[-1][1] if sections else Stance.MEANT
            own = _announced(one.text)
            sections.append((one.level, above if own is None else own))
            yield one, sections[-1][1]
            continue
        # An item leads the items within it. A paragraph leads until the next at its depth.
        depth = 2 * one.level - (one.kind is Kind.ITEM)
        is_led = previous is not None and _is_bare_label(previous, one)
        if one.kind is not Kind.QUOTE:
            leads = [lead for lead in leads if lead[0] < depth + (one.kind is Kind.CODE or is_led)]
        said = [stance for _, stance in sections[-1:]] + [_announced(lead.text) for _, lead in leads]
        stance = next((stance for stance in reversed(said) if stance is not None), Stance.MEANT)
        yield one, _own_stance(one, stance, [one.heading, *(lead.text for _, lead in leads[-1:])])
        if one.kind in (Kind.PARAGRAPH, Kind.ITEM):
            leads = [*(lead for lead in leads if lead[0] < depth), (depth, one)]


def _is_bare_label(lead: Statement, one: Statement) -> bool:
    """Whether `lead` is a line such as "Bad:", whose example is the paragraph `one`."""
    return lead.kind is one.kind is Kind.PARAGRAPH and names_bad_examples(lead.text)


def _announced(title: str) -> Stance | None:
    """What a heading or lead-in says of the things below it, if anything."""
    if names_bad_examples(title):
        return Stance.BAD_EXAMPLE
    if forbids_all(title):
        return Stance.FORBIDDEN
    if regex(_GOOD).match(f"{title}:"):
        return Stance.MEANT
    return Stance.BAD_EXAMPLE if regex(_CROSS).search(title) or _has_bad_label(title) else None


def _own_stance(one: Statement, stance: Stance, above: list[str]) -> Stance:
    text = one.text
    if one.kind is Kind.CODE and regex(r"#|(?<!:)//").search(text):  # A comment may say "not like this".
        return Stance.BAD_EXAMPLE
    if (one.kind is Kind.CODE or text.startswith("`")) and any(map(regex(_NEGATION).search, above)):
        return stance or Stance.BAD_EXAMPLE
    if regex(_GOOD).match(text):
        return Stance.MEANT
    if _has_bad_label(text) or text.startswith("~~"):
        return Stance.BAD_EXAMPLE
    if regex(_NEGATIVE).match(text):
        return stance if stance is Stance.BAD_EXAMPLE else Stance.MEANT
    return Stance.BAD_EXAMPLE if regex(_CROSS).search(text) else stance


def _has_bad_label(text: str) -> bool:
    """As in "**Wrong**: use yarn" and "use yarn (bad)"."""
    labels = regex(_OWN_LABEL).match(text.lstrip("*_")), regex(_AFTERTHOUGHT).search(text[-40:])
    return any(label and names_bad_examples(label[1]) for label in labels)


def rules_in(text: str) -> Iterator[str]:
    """Its bullets and paragraphs, less titles, links and bad examples. Tables and code hold no rules."""
    for one, stance in stances(text):
        if one.kind not in (Kind.PARAGRAPH, Kind.ITEM, Kind.QUOTE) or stance is Stance.BAD_EXAMPLE:
            continue
        if _is_title(one.text) or _is_reference(one.text):
            continue
        if stance is Stance.MEANT:
            yield from_plain(one.text)
        elif one.kind is Kind.ITEM:  # A paragraph there may as well explain, or give the right way.
            yield f"Never: {from_plain(one.text)}"


def _is_title(text: str) -> bool:
    is_set_apart = text.rstrip("*_").endswith(":") or regex(r"\*\*[^*]++\*\*|\W*+|<[^<>]++>").fullmatch(text)
    return forbids_all(text) or bool(is_set_apart and not instructs(text.strip("*_:")))


def _is_reference(text: str) -> bool:
    """A link with a title or a description, or a row of a table that has lost its head."""
    first, *others = regex(_LINK).split(text)
    if not others or len(first.split()) > 3:
        return text.startswith("|")
    return not instructs(f"{first.strip('*_ ')} it {' '.join(others)}" if first.strip("*_ ") else others[0])
