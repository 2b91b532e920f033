"""Where Gemini CLI keeps its hooks and MCP servers."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from engrain.worker.agents import gemini
from engrain.worker.agents.catalog import Agent
from engrain.worker.agents.entries import Hook
from engrain.worker.agents.settings_files import read_settings


def agent() -> Agent:
    folder = Path(os.path.abspath(gemini.folder()))
    return Agent(
        "gemini",
        "Gemini CLI",
        folder,
        hooks_file=folder / "settings.json",
        servers_file=folder / "settings.json",
        project_settings=(".gemini/settings.json",),
        hooks_off=(("hooksConfig", "enabled"), False),
        hook_timeout=5000,
        comments=True,
    )


def obstacles(hooks: Sequence[Hook]) -> Iterator[tuple[str, str]]:
    settings = read_settings(agent().servers_file, comments=True)
    disabled = settings.require(list, "hooksConfig", "disabled")
    if any(settings.get(*hook.address, "command") in disabled for hook in hooks):
        yield f"`hooksConfig.disabled` in {settings.path} lists engrain's hooks.", "Remove that entry."
