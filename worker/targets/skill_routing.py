"""Which of a project's skills a lesson belongs in."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from engrain.core.edits import split_lines
from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.core.model import Project
from engrain.worker.consolidate.words import stem
from engrain.worker.sources.parsing import parse_yaml
from engrain.worker.targets.markdown import front_matter_end

# RSID's routing table, then the skills that only its processor writes to.
_TABLE = {
    "devcontainer-sandboxing": "sandbox|permission|heredoc|operation not permitted"
    "|devcontainer|container|docker|isolated environment",
    "coding-patterns": "contract|port|deps|interface|architecture|adapter|hexagonal|DI|injection",
    "plan-writing": "plan|alternative|expert|design|RFC",
    "effective-git": "commit|branch|git|push|rebase|cherry-pick|stash",
    "pull-request": "PR|merge|review workflow|pull request|gh pr|review comment",
    "rsid": "RSID|loop|reflection|self-improvement",
    "writing-claude-skills": r"skill|SKILL\.md|description|trigger|frontmatter",
    "memory-consolidation": r"memory|consolidation|memory\.yaml|archive",
}
_PROCESSOR_TABLE = {
    "env-patterns": "sandbox|permission|network|allowlist|env var|config",
    "error-handling": "error|exception|failure|throw|catch|recovery",
    "verification-pipeline": "test|mock|verify|pipeline|gate",
    "coding-loop": "coding loop|checkpoint|execution gate",
    "handoff-writing": "handoff|transition|documentation",
    "claude-agent-sdk": "agent|subagent|spawn",
    "claude-typescript-sdk": "Anthropic SDK|claude client",
}
# RSID's fallback order, each subject with words that mark it. Anything else goes to the skill `rsid`.
_FALLBACKS = (
    (
        "coding-patterns",
        "code|function|class|module|import|type|refactor|layer|abstraction|dependenc(?:y|ies)",
    ),
    ("effective-git", "commit message|commit"),
    ("pull-request", "git|github|PR|review|reviewer|squash|merge"),
    ("coding-loop", "git|github|PR|review|reviewer|squash|merge"),
    ("devcontainer-sandboxing", "environment|env|shell|install|network|cache|proxy|machine"),
    ("plan-writing", "plan|estimate|scope|roadmap|requirement|milestone"),
    ("writing-claude-skills", "skill"),
    ("rsid", r"\w++"),
)
_EMPTY_WORDS = """about after all always and any are ask asked before but can claude does each every for from
    has have how into its mean must need never new not one only other project repository should skill task
    than that the their then there these they this through use used user uses using want was were what when
    whenever where which while will with work working you your an as at be by do if in is it
    no of on or so to"""


def skills(project: Project) -> dict[str, Path]:
    """The project's skill files, by the name of their folder."""
    files = sorted((project.path / ".claude/skills").glob("*/SKILL.md"))
    return {file.parent.name: file for file in files if file.is_file()}


def folder_of(name: str, present: Mapping[str, Path]) -> str | None:
    """Some of RSID's folders gained a prefix that its tables did not."""
    return next((folder for folder in (name, f"task-{name}") if folder in present), None)


def route(present: Mapping[str, Path], lesson: str, details: str) -> str | None:
    """The best of the skills present. What the lesson says counts before what its details mention."""
    return next(filter(None, (folder_of(name, present) for name in _choices(present, lesson, details))), None)


def _choices(present: Mapping[str, Path], lesson: str, details: str) -> Iterator[str]:
    for text, least_shared in ((lesson, 1), (f"{lesson}\n{details}", 2)):
        for table in (_TABLE, _PROCESSOR_TABLE):
            hits = Counter({name: len(_found(keywords, text)) for name, keywords in table.items()})
            yield from (name for name, count in hits.most_common() if count)
        yield from _by_description(present, text, least_shared)
    yield from (name for name, keywords in _FALLBACKS if _found(keywords, lesson))


def _found(keywords: str, text: str) -> set[str]:
    pattern = rf"\b({keywords})(?:s|es|d|[nt]?ed|[nt]?ing)?\b"
    return {word.lower() for word in re.findall(pattern, text, re.IGNORECASE)}


def _by_description(present: Mapping[str, Path], text: str, least_shared: int) -> Sequence[str]:
    """The skill that shares most with `text`. Rare words count more, and a word of its name double."""
    wanted = _stems(text)
    shared = {name: wanted & _stems(f"{name} {_description(file)}") for name, file in present.items()}
    skills_with = Counter(word for words in shared.values() for word in words)

    def score(name: str) -> float:
        weights = (math.log(1 + len(present) / skills_with[word]) for word in sorted(shared[name]))
        return sum(weights) + len(shared[name] & _stems(name))

    ranked = sorted((name for name in present if len(shared[name]) >= least_shared), key=score, reverse=True)
    is_tied = len(ranked) > 1 and score(ranked[0]) == score(ranked[1])
    return [] if is_tied else ranked[:1]


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"[^\W_]{2,40}+", text.lower())) - set(_EMPTY_WORDS.split())
    return set(map(stem, words))


def _description(file: Path) -> str:
    try:
        lines = split_lines(read_text(file) or "")
    except (EngrainError, OSError):
        return ""
    front_matter = "".join(lines[: front_matter_end(lines)][1:-1])
    try:
        fields = parse_yaml(front_matter, file)
    except EngrainError:  # Agents forgive a description with a bare colon in it, so people write them.
        return front_matter
    return f"{fields.get('name', '')} {fields.get('description', '')}" if isinstance(fields, dict) else ""
