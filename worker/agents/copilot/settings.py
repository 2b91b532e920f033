"""Where Copilot CLI keeps its hooks and MCP servers."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from engrain.worker.agents import copilot
from engrain.worker.agents.catalog import Agent, ServerForm
from engrain.worker.agents.entries import Hook


def agent() -> Agent:
    folder = Path(os.path.abspath(copilot.folder()))
    return Agent(
        "copilot",
        "Copilot CLI",
        folder,
        hooks_file=folder / "hooks/engrain.json",
        servers_file=folder / "mcp-config.json",
        project_settings=(".github/copilot/settings.local.json", ".github/copilot/settings.json"),
        user_settings=(folder / "settings.json", folder / "config.json"),
        hooks_off=(("disableAllHooks",), True),
        hooks_text=_hooks_text,
        server=ServerForm(fields={"type": "local", "tools": ["*"]}),
        comments=True,
    )


def obstacles(hooks: Sequence[Hook]) -> Iterator[tuple[str, str]]:
    """It has no way of its own to hold back one hook."""
    return iter(())


def _hooks_text(command: str, events: dict[str, str]) -> str:
    handler = {"type": "command", "bash": command, "timeoutSec": 5}
    hooks = {event: [({"matcher": tool} if tool else {}) | handler] for event, tool in events.items()}
    return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"
