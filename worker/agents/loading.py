"""Whether each agent really loads a project's rule files, and whether our blocks in them are whole."""

import os
from collections.abc import Iterator
from pathlib import Path

from engrain.core.errors import EngrainError, explain
from engrain.core.files import decode, real_path
from engrain.core.model import Project
from engrain.core.one_look import one_look
from engrain.core.text import plural
from engrain.worker.agents import blocks, module_of
from engrain.worker.agents.account import Layout, Load
from engrain.worker.agents.findings import Finding, Level
from engrain.worker.agents.rule_files import AgentFiles, all_agent_files

_AREA = "rule files"


@one_look()
def check_loading(project: Project) -> list[Finding]:
    """A file left out is a problem if approved rules are lost with it, and otherwise a note."""
    findings: list[Finding] = []
    for files in all_agent_files():
        layout = Layout(project.path, project.path)
        try:
            findings += _findings(layout, files, list(files.loads(layout)))
        except (EngrainError, OSError) as error:
            findings.append(
                _finding(layout, "note", f"cannot tell what {files.title} loads: {explain(error)}")
            )
    return findings + list(_damage(Layout(project.path, project.path)))


def _damage(layout: Layout) -> Iterator[Finding]:
    paths = {real_path(path): path for files in all_agent_files() for path in files.sources(layout.root)}
    for path in paths.values():
        for found in blocks.damage(layout.text(path)):
            message = f"{path.relative_to(layout.root)}, line {found.line}: {found.what}."
            yield _finding(layout, "problem" if found.is_serious else "note", message, found.fix)


def _finding(layout: Layout, level: Level, message: str, fix: str = "") -> Finding:
    return Finding(_AREA, level, f"{layout.root.name}: {message}", fix)


def _findings(layout: Layout, files: AgentFiles, loads: list[Load]) -> Iterator[Finding]:
    def name(load: Load) -> str:
        return str(load.path.relative_to(layout.root))

    title, loads = files.title, [load for load in loads if layout.is_own(load.path)]
    is_installed = os.path.isdir(module_of(files.agent).folder())
    if (whole := [name(load) for load in loads if not load.fault]) and (
        is_installed or files.in_use(layout.root)
    ):
        listed = ", ".join(whole) if len(whole) < 5 else plural(len(whole), "rule file")
        yield _finding(layout, "ok", f"{title} loads {listed}.")
        for twice in sorted({one for one in whole if whole.count(one) > 1}):
            yield _finding(
                layout, "note", f"{title} loads {twice} more than once.", "Remove an import of it."
            )
    yield from (_finding(layout, "note", load.caveat, load.fix) for load in loads if load.caveat)
    arriving = {rule_id for load in loads for rule_id in _rule_ids(layout, load.path, load.limit)}
    passed_over = {rule_id for load in loads for rule_id in _rule_ids(layout, load.path)}
    if files.in_use(layout.root, but="AGENTS.md") and (elsewhere := _approved(layout) - passed_over):
        message = f"{title} does not load {plural(len(elsewhere), 'approved rule')} that other agents do."
        fix = (
            f"Run `engrain rules edit {min(elsewhere)}` with each --target, {files.name} among them, "
            "or with --target personal."
        )
        yield _finding(layout, "note", message, fix)
    for load in (load for load in loads if load.fault):
        message = f"{title} does not load {name(load)}{load.fault}."
        if lost := _rule_ids(layout, load.path) - arriving:
            message += f" It misses {plural(len(lost), 'approved rule')}."
        yield _finding(layout, "problem" if lost else "note", message, load.fix)


def _approved(layout: Layout) -> set[str]:
    paths = {path for files in all_agent_files() for path in files.files(layout.root)}
    return {rule_id for path in paths for rule_id in _rule_ids(layout, path)}


def _rule_ids(layout: Layout, path: Path, first_bytes: int | None = None) -> set[str]:
    return set(blocks.wordings(decode(layout.content(path)[:first_bytes])))
