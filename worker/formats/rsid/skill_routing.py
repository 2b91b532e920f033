"""Which of a project's skills a lesson belongs in, where no model or person has said."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from engrain.core import front_matter
from engrain.core.errors import EngrainError
from engrain.core.files import is_inside, read_text
from engrain.core.model import Project
from engrain.core.words import stem, words
from engrain.worker.compare.thesaurus import ORDINARY
from engrain.worker.compare.tokens import tokens, weigh

# RSID's routing table, then the skills that only its processor writes to.
_TABLE = {
    "devcontainer-sandboxing": "sandbox|permission|heredoc|operation not permitted"
    "|devcontainer|container|docker|isolated environment",
    "coding-patterns": "contract|port|deps|interface|architecture|adapter|hexagonal|DI|injection",
    "plan-writing": "plan|alternative|expert|design|RFC",
    "effective-git": "commit|branch|git|push|rebase|cherry-pick|stash",
    "pull-request": "PR|merge|review workflow|pull request|gh pr|review comment",
    "rsid": "RSID|loop|reflection|self-improvement",
    "writing-claude-skills": "skill|SKILL.md|description|trigger|frontmatter",
    "memory-consolidation": "memory|consolidation|memory.yaml|archive",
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
_ANYTHING_ELSE = "rsid"


def skills(project: Project) -> dict[str, Path]:
    """The project's skill files, by the name of their folder."""
    files = sorted((project.path / ".claude/skills").glob("*/SKILL.md"))
    return {file.parent.name: file for file in files if file.is_file() and is_inside(project.path, file)}


def descriptions(project: Project) -> dict[str, str]:
    return {name: _description(file) for name, file in skills(project).items()}


def folder_of(name: str, present: Mapping[str, Path]) -> str | None:
    """Some of RSID's folders gained a prefix that its tables did not."""
    return next((folder for folder in (name, f"task-{name}") if folder in present), None)


def route(present: Mapping[str, Path], lesson: str, details: str) -> str | None:
    """The best of the skills present. What the lesson says counts before what its details mention."""
    return next(filter(None, (folder_of(name, present) for name in _choices(present, lesson, details))), None)


def _choices(present: Mapping[str, Path], lesson: str, details: str) -> Iterator[str]:
    for text, least_shared in ((lesson, ORDINARY), (f"{lesson}\n{details}", 2 * ORDINARY)):
        for table in (_TABLE, _PROCESSOR_TABLE):
            hits = Counter({name: len(_found(keywords, text)) for name, keywords in table.items()})
            yield from (name for name, count in hits.most_common() if count)
        yield from _by_description(present, text, least_shared)
    yield _ANYTHING_ELSE


def _found(keywords: str, text: str) -> set[str]:
    said = _stems(text)
    return {keyword for keyword in keywords.split("|") if _stems(keyword) in said}


def _stems(text: str) -> str:
    return f" {' '.join(map(stem, words(text)))} "


def _by_description(present: Mapping[str, Path], text: str, least_shared: float) -> list[str]:
    """The one skill whose name and description share most with `text`."""
    wanted = weigh(tokens(text))

    def shared(name: str) -> float:
        own = weigh(tokens(f"{name} {_description(present[name])}"))
        return sum(min(weight, wanted.get(term, 0)) for term, weight in own.items())

    scores = {name: shared(name) for name in present}
    best = [name for name in scores if scores[name] == max(least_shared, *scores.values())]
    return best if len(best) == 1 else []


def _description(file: Path) -> str:
    return front_matter.texts(skill_text(file)).get("description", "")


def skill_text(file: Path) -> str:
    try:
        return read_text(file) or ""
    except (EngrainError, OSError):  # One unreadable skill should not hide the others.
        return ""
