"""The agents that can be connected, and where each keeps its settings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engrain.core.agents import CLIENTS
from engrain.worker.agents import module_of
from engrain.worker.agents.hook_events import AFTER_COMMAND


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    folder: Path
    hooks_file: Path
    servers_file: Path  # Where its MCP servers are listed.
    project_settings: tuple[str, ...]  # The files in a project that outrank these, strongest first.
    hooks_off: tuple[tuple[str, ...], bool]  # The setting, and its value, that switches all hooks off.
    hook_timeout: int = 5  # In the agent's own unit.
    comments: bool = False  # Whether it accepts comments in its JSON.
    next_step: str = ""  # What the person must still do after connecting.

    @property
    def events(self) -> dict[str, str]:
        """Each event that the hook answers, with the tool that it is limited to, if any."""
        hook = module_of(self.name, "hook")
        return {name: hook.SHELL if kind == AFTER_COMMAND else "" for name, kind in hook.EVENTS.items()}

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys((self.hooks_file, self.servers_file)))

    @property
    def found(self) -> bool:
        return os.path.isdir(self.folder) or os.path.isfile(self.servers_file)


def all_agents() -> dict[str, Agent]:
    return {name: module_of(name, "settings").agent() for name in CLIENTS}


def choose(names: Sequence[str] = ()) -> list[Agent]:
    """The named agents, or without names those found on this home."""
    return [agent for agent in all_agents().values() if (agent.name in names if names else agent.found)]
