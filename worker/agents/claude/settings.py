"""Where Claude Code keeps its hooks and MCP servers."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from engrain.worker.agents import claude
from engrain.worker.agents.catalog import Agent
from engrain.worker.agents.entries import Hook


def agent() -> Agent:
    folder = Path(os.path.abspath(claude.folder()))
    return Agent(
        "claude",
        "Claude Code",
        folder,
        hooks_file=folder / "settings.json",
        servers_file=(folder if os.environ.get(claude.VARIABLE) else folder.parent) / ".claude.json",
        project_settings=(".claude/settings.local.json", ".claude/settings.json"),
        hooks_off=(("disableAllHooks",), True),
    )


def obstacles(hooks: Sequence[Hook]) -> Iterator[tuple[str, str]]:
    """It has no way of its own to hold back one hook."""
    return iter(())
