"""The lines of instruction files behind a candidate: the one that it breaks, and the one that causes it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from engrain.core import markdown
from engrain.core.agents import AGENTS
from engrain.core.errors import EngrainError
from engrain.core.files import read_text, real_path
from engrain.core.gates import runs
from engrain.core.git import git
from engrain.core.markdown import Kind, Statement
from engrain.core.model import Candidate, Citation, KnownRule, Observation, Relation, Type
from engrain.core.scrub import safe_line
from engrain.core.text import clip, letters
from engrain.worker.agents.instructions import Stance, stances
from engrain.worker.compare import clauses
from engrain.worker.consolidate.score import broken_since
from engrain.worker.rulebook import Rulebook

_LONGEST_CITED = 240
_BLAMED = re.compile(r"(?m)^([0-9a-f]{40,64}) \d+ (\d+).*\n(?:[^\t].*\n)*?author-time (\d+)")


def may_be_cited(candidate: Candidate) -> bool:
    return bool(candidate.offered_gate or candidate.citations or candidate.broken or _stating(candidate))


class Citer:
    """It reads each file, and asks git about it, once."""

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._files = list(dict.fromkeys(rule.path for rule in rulebook.known if rule.path and not rule.id))
        self._statements, self._committed = cache(_statements), cache(_committed)

    def cited(self, candidate: Candidate, evidence: Sequence[Observation]) -> Candidate:
        """With its citations, and its count of occurrences since the lesson was written down."""
        ours = self._rulebook.rules.get(candidate.rule_id or "")
        stating = KnownRule(ours.text, ours.path, ours.id) if ours else _stating(candidate)
        citations, times = self._causes(candidate, evidence)[:1], []
        if stating and (rule := self._rulebook.rules.get(stating.id or "")):
            times.append(rule.approved_at)
        if stating and stating.path and (statement := self._find(stating.path, stating.text)):
            citations.insert(0, _citation(stating.path, statement))
            by_line = self._committed(stating.path)
            written = [by_line.get(line) for line in range(statement.start, statement.end)]
            if all(written):
                times.append(max(filter(None, written)))
            elif not times:
                # A line that git has not seen is at least as old as its file. So recent a bound is of no
                # use against a queue's entries, whose time may only be when they were stored.
                evidence = [seen for seen in evidence if seen.source in AGENTS]
                with suppress(OSError):
                    times.append(datetime.fromtimestamp(stating.path.stat().st_mtime, UTC))
        broken = len(broken_since(min(times), evidence)) if times else 0
        return replace(candidate, citations=tuple(citations), broken=broken)

    def _find(self, path: Path, text: str) -> Statement | None:
        wanted = letters(text)
        said = [
            one for one, _ in self._statements(path) if one.kind in markdown.SAYINGS and letters(one.text)
        ]
        holding = (one for one in said if wanted in letters(one.text))
        # A rule's text may have its heading's "Never" before it.
        return next(holding, None) or next((one for one in said if wanted.endswith(letters(one.text))), None)

    def _causes(self, candidate: Candidate, evidence: Sequence[Observation]) -> list[Citation]:
        gate = candidate.offered_gate
        if not gate or gate.unless_ran or candidate.type is not Type.ERROR:
            return []
        program, fixes = gate.on.split()[0], [seen.resolution for seen in evidence if seen.resolution]
        # If the fixes do without the program, an order to use it at all is the cause.
        dropped = program if 2 * sum(not runs(program, fix) for fix in fixes) > len(fixes) else None
        return [
            _citation(path, statement, causes=True)
            for path in self._files
            for statement, stance in self._statements(path)
            if stance is Stance.MEANT and _orders(statement, gate.on, dropped)
        ]


def _stating(candidate: Candidate) -> KnownRule | None:
    return next((match.rule for match in candidate.matching(Relation.DUPLICATE)), None)


def _orders(statement: Statement, pattern: str, dropped: str | None) -> bool:
    """Whether it tells the agent to run a command that fits `pattern`, or to use the program `dropped`."""
    if pattern.split()[0] not in statement.text:
        return False
    if statement.kind is Kind.CODE:
        return runs(pattern, statement.text)
    for span in re.finditer("`([^`]++)`", statement.text):
        if span[1] == dropped or runs(pattern, span[1]):
            sides = clauses.read(statement.text[: span.end()]).sides
            return not sides.negates and (sides.is_order or " " in span[1])
    return False


def _citation(path: Path, statement: Statement, *, causes: bool = False) -> Citation:
    return Citation(str(path), statement.start + 1, clip(safe_line(statement.text), _LONGEST_CITED), causes)


def _statements(path: Path) -> list[tuple[Statement, Stance]]:
    try:
        return list(stances(read_text(path) or ""))
    except (OSError, EngrainError):
        return []


def _committed(path: Path) -> dict[int, datetime]:
    """When each committed line was written, by its position. Moving or indenting one does not renew it."""
    real = real_path(path)
    try:
        blame = git(real.parent, "blame", "--line-porcelain", "-w", "-M", "--", real.name)
    except EngrainError:
        return {}
    return {
        int(line) - 1: datetime.fromtimestamp(int(time), UTC)
        for commit, line, time in _BLAMED.findall(blame)
        if commit.strip("0")
    }
