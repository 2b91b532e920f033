"""Whether each agent really loads a project's rule files."""

from collections.abc import Iterator
from pathlib import Path

from engrain.core.errors import EngrainError, explain
from engrain.core.files import decode, read_bytes
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.worker.agents import blocks
from engrain.worker.agents.findings import Finding
from engrain.worker.agents.rule_files import Load, all_agent_files

_AREA = "rule files"


def check_loading(project: Project) -> list[Finding]:
    """A file left out is a problem if approved rules are lost with it, and otherwise a note."""
    findings: list[Finding] = []
    for files in all_agent_files():
        try:
            findings += _findings(project, files.title, list(files.loads(project.path)))
        except (EngrainError, OSError) as error:
            unknown = f"{project.name}: cannot tell what {files.title} loads: {explain(error)}"
            findings.append(Finding(_AREA, "note", unknown))
    return findings


def _findings(project: Project, title: str, loads: list[Load]) -> Iterator[Finding]:
    def name(load: Load) -> str:
        return str(load.path.relative_to(project.path))

    if whole := [name(load) for load in loads if not load.fault]:
        listed = ", ".join(whole) if len(whole) < 5 else plural(len(whole), "rule file")
        yield Finding(_AREA, "ok", f"{project.name}: {title} loads {listed}.")
    yield from (
        Finding(_AREA, "note", f"{project.name}: {one.caveat}", one.fix) for one in loads if one.caveat
    )
    if faulty := [load for load in loads if load.fault]:
        arriving = {
            i for load in loads for i in _rule_ids(load.path, load.loaded_bytes if load.fault else None)
        }
        for load in faulty:
            message = f"{project.name}: {title} does not load {name(load)}{load.fault}."
            if lost := _rule_ids(load.path) - arriving:
                message += f" It misses {plural(len(lost), 'approved rule')}."
            yield Finding(_AREA, "problem" if lost else "note", message, load.fix)


def _rule_ids(path: Path, first_bytes: int | None = None) -> set[str]:
    content = decode((read_bytes(path) or b"")[:first_bytes])
    return {rule_id for rule_id, _ in blocks.statements(content) if rule_id}
