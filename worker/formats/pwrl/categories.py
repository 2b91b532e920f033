"""The kinds of learning, and the section in which each keeps each part of a lesson."""

import re
from enum import StrEnum
from functools import lru_cache


class Section(StrEnum):
    """What a passage is for. The value is its heading in a category that has no section for it."""

    PROBLEM = "Problem"
    SYMPTOMS = "Symptoms"
    CAUSE = "Root Cause"
    TRIED = "What Didn't Work"
    OPTIONS = "Options Considered"
    SOLUTION = "Solution"
    WHY = "Why"
    WHEN = "When to Use"
    EXAMPLE = "Examples"
    TRADEOFFS = "Tradeoffs"
    PREVENTION = "Prevention"


# A category's own headings. Parts that share one are written under it in turn.
HEADINGS: dict[str, dict[Section, str]] = {
    "technical-fix": {Section.WHY: "Why It Works"},
    "pattern": {Section.SOLUTION: "What It Is"}
    | dict.fromkeys((Section.PROBLEM, Section.CAUSE, Section.WHY), "Why It Matters"),
    "workflow": {
        Section.PROBLEM: "Context",
        Section.SOLUTION: "The Practice",
        Section.WHY: "Why It Helps",
        Section.WHEN: "How to Apply",
    },
    "gotcha": {
        Section.PROBLEM: "The Situation",
        Section.SYMPTOMS: "The Situation",
        Section.CAUSE: "What's Non-Obvious",
        Section.TRIED: "What's Non-Obvious",
        Section.SOLUTION: "What to Do",
        Section.WHY: "Why It Matters",
    },
    "concept": {
        Section.PROBLEM: "What It Is",
        Section.SOLUTION: "How It Works",
        Section.WHY: "Why It Matters",
    },
    "decision": {Section.PROBLEM: "The Question", Section.SOLUTION: "What We Chose"},
}
CATEGORIES = tuple(HEADINGS)
SEVERITIES = ("high", "medium", "low")
RELATED = ("Related", "Related Learnings")

# Authors rename sections freely. These are the names in common use, in learnings and in other documents.
_NAMES = {
    Section.PROBLEM: "problem|problem solved|(?:context and )?problem statement|situation|context|background"
    "|question|gotcha|issue|bug|description|summary|goal|motivation|what happened",
    Section.CAUSE: "(?:root )?cause",
    Section.SYMPTOMS: "symptoms?|impact|actual behaviou?r|steps to reproduce|how to detect",
    Section.TRIED: "what didn't work|what did not work|what we tried|tried|attempts|what's non-obvious",
    Section.OPTIONS: "options|options considered|considered options|alternatives|alternatives considered",
    Section.SOLUTION: "solution|(?:solution / )?application|fix|fixed by|how to fix|resolution|workaround"
    "|what to do|what we chose|decision|decision outcome|practice|pattern|lesson|outcome|approach"
    "|remediation|remedy|suggested (?:fix|action)",
    Section.WHY: "why|why it works|why it matters|why this matters|why it helps|rationale|reason",
    Section.WHEN: "when to use|when to apply|how to apply|applicability",
    Section.EXAMPLE: "examples?|code example|concrete example",
    Section.TRADEOFFS: "trade-?offs?|consequences|drawbacks",
    Section.PREVENTION: "prevention|how to prevent|action items|follow-?ups?",
}


def heading_for(category: str, part: Section) -> str:
    return HEADINGS.get(category, {}).get(part, part.value)


def holds_advice(category: str, heading: str) -> bool:
    return heading == heading_for(category, Section.SOLUTION) or part_named(heading) is Section.SOLUTION


@lru_cache(maxsize=1024)
def part_named(heading: str) -> Section | None:
    name = heading.lower().replace("’", "'").strip(" *_:?.0123456789").removeprefix("the ")
    return next((part for part, names in _NAMES.items() if re.fullmatch(names, name)), None)
