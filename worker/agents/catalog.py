"""The agents that can be connected, and where each keeps its settings."""

import os
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from engrain.core.agents import AGENTS
from engrain.core.paths import database_file
from engrain.db import stops
from engrain.db.recall_index import open_existing
from engrain.worker.agents import module_of
from engrain.worker.agents.hook_events import AFTER_COMMAND, BEFORE_COMMAND


@dataclass(frozen=True)
class ServerForm:
    """How an agent's settings list an MCP server."""

    table: str = "mcpServers"
    environment: str = "env"  # The key of its variables.
    has_args: bool = True  # If not, its command is one list.
    fields: Mapping[str, object] = field(default_factory=dict)  # What else a new entry needs.
    # If it does not start the server in the project: what it replaces with the project's folder.
    workspace: str = ""


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    folder: Path
    hooks_file: Path | None
    servers_file: Path  # Where its MCP servers are listed.
    project_settings: tuple[str, ...] = ()  # The files in a project that outrank these, strongest first.
    user_settings: tuple[Path, ...] = ()  # Strongest first, if they are not those two files.
    hooks_off: tuple[tuple[str, ...], bool] | None = None  # The setting and value that stop all hooks.
    # If the hooks file is ours alone: its text, given the hook's command and `events`.
    hooks_text: Callable[[str, dict[str, str]], str] | None = None
    server: ServerForm = field(default_factory=ServerForm)
    hook_timeout: int = 5  # In the agent's own unit.
    comments: bool = False  # Whether it accepts comments in its JSON.
    next_step: str = ""  # What the person must still do after connecting.
    gated: bool = False  # Until there is a gate, no command waits for the hook.

    @property
    def events(self) -> dict[str, str]:
        """Each event that the hook answers, with the tool that it is limited to, if any."""
        if not self.hooks_file:
            return {}
        hook = module_of(self.name, "hook")
        return {
            name: hook.SHELL if kind in (BEFORE_COMMAND, AFTER_COMMAND) else ""
            for name, kind in hook.EVENTS.items()
            if self.gated or kind != BEFORE_COMMAND
        }

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(filter(None, (self.hooks_file, self.servers_file))))

    @property
    def settings_files(self) -> list[Path]:
        return list(self.user_settings) or self.files

    @property
    def found(self) -> bool:
        return os.path.isdir(self.folder) or os.path.isfile(self.servers_file)


def all_agents() -> dict[str, Agent]:
    gated = any_gate()
    return {name: replace(module_of(name, "settings").agent(), gated=gated) for name in AGENTS}


def choose(names: Sequence[str] = ()) -> list[Agent]:
    """The named agents, or without names those found on this home."""
    return [agent for agent in all_agents().values() if (agent.name in names if names else agent.found)]


def any_gate() -> bool:
    """As the hook would find them. Agents can be connected with no database, or with a damaged one."""
    with suppress(sqlite3.Error):
        if driver := open_existing(database_file()):
            with closing(driver):
                return bool(stops.gates(driver))
    return False
