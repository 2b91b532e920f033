"""Whether any reader of text takes more than linear time on repetitive input."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from harness import cpu_seconds, report

from engrain.core.errors import EngrainError
from engrain.core.guard import bypasses, concerns
from engrain.core.model import KnownRule, Observation, Project, Type
from engrain.core.redact import redact
from engrain.core.scrub import error_excerpt
from engrain.core.source import Reading
from engrain.core.terms import Terms
from engrain.worker.agents.blocks import statements
from engrain.worker.compare.index import RuleIndex
from engrain.worker.consolidate.drafting.draft import draft
from engrain.worker.consolidate.grouping.group import group
from engrain.worker.formats import dot_learnings
from engrain.worker.formats.excerpts import lesson_in
from engrain.worker.sessions.authors import typed_text
from engrain.worker.sessions.failures import diagnose
from engrain.worker.sessions.orders import is_standing_order, is_vague
from engrain.worker.sessions.preferences import preference_in

PIECES = (
    *"a 1-/.`\"'(<[*\\\n\t",
    *(
        "a ",
        "a.",
        "a/",
        "a-",
        "a:",
        "a=",
        "aB3",
        "use a, ",
        "no ",
        "never sudo ",
        "a && ",
        "and then ",
        "é\u200d",
    ),
    *(
        "<!--",
        "<a>",
        "- ",
        "# ",
        "```\n",
        "**a**:",
        "://a:",
        "eyJ-",
        "password is ",
        "key=a.",
        'key="',
        "|password|\n",
        "curl -",
        "不要",
    ),
)
SMALL, FACTOR = 4000, 8
# Linear work grows 8 times and quadratic work 64.
MOST_GROWTH = 24
_NOISE_SECONDS = 0.002


def _members(text: str) -> list[Observation]:
    return [Observation(kind, text, text, text, text, key=kind) for kind in Type]


def _read_learnings(text: str) -> None:
    assert dot_learnings.SOURCE.read_text
    with suppress(EngrainError):
        dot_learnings.SOURCE.read_text(f"## [ERR-20260315-001] x\n{text}", Reading(Project(Path()), Path()))


READERS: dict[str, Callable[[str], object]] = {
    "redaction": redact,
    "the guard": lambda text: (concerns(text), bypasses(text)),
    "excerpts": lambda text: (error_excerpt(text, 240), lesson_in(text)),
    "orders": lambda text: (is_vague(text), is_standing_order(text)),
    "drafting": lambda text: draft(_members(text)),
    "grouping": lambda text: group(_members(text)),
    "comparing": lambda text: RuleIndex([KnownRule(text)]).matches(f"{text}."),
    "prompts": lambda text: (typed_text(text), preference_in(text), Terms(text)),
    "commands": lambda text: diagnose(text, f"{text}: command not found", True),
    "rule files": lambda text: list(statements(text)),
    ".learnings": _read_learnings,
}


def growth(read: Callable[[str], object], piece: str) -> float:
    def cost(length: int) -> float:
        # Each text differs, so that no cache answers.
        return min(cpu_seconds(lambda n=n: read(piece * (length // len(piece) + n) + "!")) for n in range(2))

    return cost(SMALL * FACTOR) / max(cost(SMALL), _NOISE_SECONDS)


def main() -> None:
    for name, read in READERS.items():
        worst, piece = max((growth(read, piece), piece) for piece in PIECES)
        report(f"{name}: {FACTOR} times the text (worst: {piece!r})", worst, "x", MOST_GROWTH)


if __name__ == "__main__":
    main()
