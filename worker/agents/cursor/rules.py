"""The rule files that Cursor loads, by its documentation."""

from collections.abc import Iterator

from engrain.worker.agents.account import Layout, Load
from engrain.worker.agents.rule_files import HEADING, AgentFiles


def _loads(layout: Layout) -> Iterator[Load]:
    for path in layout.files(layout.root, ".cursor/rules/**/*.md"):
        yield Load(path, ": it reads only .mdc files there", f"Rename it to {path.stem}.mdc.")
    for path in layout.files(layout.root, ".cursor/rules/**/*.mdc"):
        fields = layout.fields(path)
        always = fields.get("alwaysapply") == "true"
        if always or fields.get("globs") or fields.get("description"):
            yield Load(path, on_demand=not always)
        else:
            yield Load(path, " unless it is mentioned", "Set `alwaysApply: true` in its front matter.")
    yield from map(Load, layout.files(layout.root, ".cursorrules", "AGENTS.md"))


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
