"""The kinds of learning, and the section in which each keeps each part of a lesson."""

import re
from enum import StrEnum
from functools import lru_cache


class Part(StrEnum):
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
HEADINGS: dict[str, dict[Part, str]] = {
    "technical-fix": {Part.WHY: "Why It Works"},
    "pattern": {Part.SOLUTION: "What It Is"}
    | dict.fromkeys((Part.PROBLEM, Part.CAUSE, Part.WHY), "Why It Matters"),
    "workflow": {
        Part.PROBLEM: "Context",
        Part.SOLUTION: "The Practice",
        Part.WHY: "Why It Helps",
        Part.WHEN: "How to Apply",
    },
    "gotcha": {
        Part.PROBLEM: "The Situation",
        Part.SYMPTOMS: "The Situation",
        Part.CAUSE: "What's Non-Obvious",
        Part.TRIED: "What's Non-Obvious",
        Part.SOLUTION: "What to Do",
        Part.WHY: "Why It Matters",
    },
    "concept": {Part.PROBLEM: "What It Is", Part.SOLUTION: "How It Works", Part.WHY: "Why It Matters"},
    "decision": {Part.PROBLEM: "The Question", Part.SOLUTION: "What We Chose"},
}
CATEGORIES = tuple(HEADINGS)
SEVERITIES = ("high", "medium", "low")
RELATED = ("Related", "Related Learnings")

# Authors rename sections freely. These are the names in common use, in learnings and in other documents.
_NAMES = {
    Part.PROBLEM: "problem|problem solved|(?:context and )?problem statement|situation|context|background"
    "|question|gotcha|issue|bug|description|summary|goal|motivation|what happened",
    Part.CAUSE: "(?:root )?cause",
    Part.SYMPTOMS: "symptoms?|impact|actual behaviou?r|steps to reproduce|how to detect",
    Part.TRIED: "what didn't work|what did not work|what we tried|tried|attempts|what's non-obvious",
    Part.OPTIONS: "options|options considered|considered options|alternatives|alternatives considered",
    Part.SOLUTION: "solution|(?:solution / )?application|fix|fixed by|how to fix|resolution|workaround"
    "|what to do|what we chose|decision|decision outcome|practice|pattern|lesson|outcome|approach"
    "|remediation|remedy|suggested (?:fix|action)",
    Part.WHY: "why|why it works|why it matters|why this matters|why it helps|rationale|reason",
    Part.WHEN: "when to use|when to apply|how to apply|applicability",
    Part.EXAMPLE: "examples?|code example|concrete example",
    Part.TRADEOFFS: "trade-?offs?|consequences|drawbacks",
    Part.PREVENTION: "prevention|how to prevent|action items|follow-?ups?",
}


def heading_for(category: str, part: Part) -> str:
    return HEADINGS.get(category, {}).get(part, part.value)


def holds_advice(category: str, heading: str) -> bool:
    return heading == heading_for(category, Part.SOLUTION) or part_named(heading) is Part.SOLUTION


@lru_cache(maxsize=1024)
def part_named(heading: str) -> Part | None:
    name = heading.lower().replace("’", "'").strip(" *_:?.0123456789").removeprefix("the ")
    return next((part for part, names in _NAMES.items() if re.fullmatch(names, name)), None)
