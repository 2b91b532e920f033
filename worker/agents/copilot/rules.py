"""The rule files that Copilot CLI loads: its own and the other agents', all together."""

import json
from collections.abc import Iterator
from pathlib import Path

from engrain.worker.agents import copilot
from engrain.worker.agents.account import Layout, Load, globs_in, once_each
from engrain.worker.agents.rule_files import HEADING, AgentFiles

_WHOLE = (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")


def _loads(layout: Layout) -> Iterator[Load]:
    personal = copilot.folder()
    whole = layout.files(personal, "copilot-instructions.md", "instructions/**/*.instructions.md")
    whole += [path for folder in layout.downwards for path in layout.files(folder, *_WHOLE)]
    yield from once_each(map(Load, whole))
    for path in layout.files(layout.root, ".claude/rules/**/*.md"):
        yield Load(path, on_demand=bool(globs_in(layout.fields(path).get("paths", ""))))
    yield from (
        _instructions(layout, path) for path in layout.files(layout.root, ".github/instructions/**/*.md")
    )


def _instructions(layout: Layout, path: Path) -> Load:
    if not path.name.endswith(".instructions.md"):
        return Load(path, ": it reads only .instructions.md files there", "Rename it.")
    fields = layout.fields(path)
    if not any(map(fields.get, ("applyto", "description"))):
        return Load(path, " unless it is attached", 'Set `applyTo: "**"` in its front matter.')
    return Load(path, on_demand=not fields.get("applyto") or bool(globs_in(fields["applyto"])))


def _scoped(name: str, globs: tuple[str, ...]) -> tuple[str, str]:
    start = f"---\napplyTo: {json.dumps(','.join(globs))}\n---\n\n{HEADING}"
    return f".github/instructions/engrain-{name}.instructions.md", start


FILES = AgentFiles(
    "copilot",
    "copilot",
    "Copilot",
    _loads,
    path=".github/copilot-instructions.md",
    start="",
    signs=(".github/copilot-instructions.md", ".github/instructions"),
    read_from=(".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md"),
    scoped=_scoped,
)
