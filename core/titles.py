"""Shorten a rule to a title that still states its lesson."""

import re

from engrain.core.sentences import first_sentence, outside_code
from engrain.core.text import LONGEST_TITLE, clip, one_line

_BOLD = re.compile(r"(?<![*/])\*\*(\w[^*]{0,200}+)\*\*(?!\*)")
# Where a title may end, from the cut that loses least. None of them drops a negation or a condition's result.
_ENDINGS = (
    r": | \(|,? (?:because|since|so that|so|to avoid|otherwise) | [-–—] ",
    r"; |, (?:not|and|but|then|which) | (?:instead of|rather than) ",
    r" (?:when|whenever|if|before|after|and|by(?! default)) ",
)
_LEADING_CONDITION = re.compile(r"(?:When|If|Before|After|For|In|On|To)\b[^,]{3,200}, (?=\w)")


def title_for(rule_text: str) -> str:
    """At most 72 characters: the rule's first sentence, less its reason and conditions if it is too long."""
    text = _BOLD.sub(r"\1", one_line(rule_text[:2000])).lstrip("#>*- ")
    title, both = first_sentence(text).rstrip(".!。:"), text.rstrip(".")
    if len(both) <= LONGEST_TITLE and both.startswith(f"{title}. Do not "):
        return f"{title}; d{both[len(title) + 3 :]}"  # Both sides fit.
    if len(title) > LONGEST_TITLE and (condition := _LEADING_CONDITION.match(title)):
        rest = title[condition.end() :]
        if condition[0].count("`") % 2 == 0 and len(rest) > 15:
            title = f"{rest[0].upper()}{rest[1:]} {condition[0][0].lower()}{condition[0][1:-2]}"
    if len(title) <= LONGEST_TITLE:
        return title
    for ending in _ENDINGS:
        if cuts := [cut.start() for cut in outside_code(ending, title) if 15 <= cut.start() <= LONGEST_TITLE]:
            return title[: cuts[-1]]
    title = clip(title, LONGEST_TITLE - 1)
    return title + "`" * (title.count("`") % 2)
