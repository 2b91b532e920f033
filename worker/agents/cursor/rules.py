"""The rule files that Cursor loads."""

from collections.abc import Iterator
from pathlib import Path

from engrain.worker.agents.rule_files import HEADING, AgentFiles, Load, files_in, front_matter_of


def _loads(root: Path) -> Iterator[Load]:
    for path in files_in(root, ".cursor/rules/**/*.md"):
        yield Load(path, ": it reads only .mdc files there", f"Rename it to {path.stem}.mdc.")
    for path in files_in(root, ".cursor/rules/**/*.mdc"):
        fields = front_matter_of(path)
        if fields.get("alwaysapply") == "true" or fields.get("globs") or fields.get("description"):
            yield Load(path)
        else:
            yield Load(path, " unless it is mentioned", "Set `alwaysApply: true` in its front matter.")


def _scoped(name: str, globs: tuple[str, ...]) -> tuple[str, str]:
    start = f"---\nglobs: {','.join(globs)}\nalwaysApply: false\n---\n\n{HEADING}"
    return f".cursor/rules/engrain-{name}.mdc", start


FILES = AgentFiles(
    "cursor",
    "cursor",
    "Cursor",
    _loads,
    path=".cursor/rules/engrain.mdc",
    start=f"---\nalwaysApply: true\n---\n\n{HEADING}",
    signs=(".cursor", ".cursorrules"),
    read_from=(".cursor/rules/**/*.mdc", ".cursorrules"),
    scoped=_scoped,
    most_lines=500,
)
