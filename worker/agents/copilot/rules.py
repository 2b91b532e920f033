"""The rule files that Copilot loads."""

import json
from collections.abc import Iterator
from pathlib import Path

from engrain.worker.agents.rule_files import HEADING, AgentFiles, Load, files_in, front_matter_of


def _loads(root: Path) -> Iterator[Load]:
    yield from map(Load, files_in(root, ".github/copilot-instructions.md"))
    for path in files_in(root, ".github/instructions/**/*.md"):
        if not path.name.endswith(".instructions.md"):
            yield Load(path, ": it reads only .instructions.md files there", "Rename it.")
        elif not any(map(front_matter_of(path).get, ("applyto", "description"))):
            yield Load(path, " unless it is attached", 'Set `applyTo: "**"` in its front matter.')
        else:
            yield Load(path)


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
