"""engrain's own entries in an agent's settings: its hooks and its MCP server."""

import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engrain.core.errors import EngrainError
from engrain.worker.agents.catalog import Agent
from engrain.worker.agents.settings_files import SettingsText

SERVER = "engrain"
_HOOK_PROGRAM = "engrain-hook"
_WORKSPACE = "ENGRAIN_WORKSPACE"
# Exit code 2 blocks the prompt in every agent. A missing program does in Gemini, and stops Copilot's tools.
_NEVER_FAIL = " 2>/dev/null || true"
# These move engrain's own files. An agent started from the desktop lacks them, and some agents filter them.
_FOLDER_VARIABLES = ("ENGRAIN_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
_ASSIGNMENT = re.compile(r"[A-Z_]++=")
_SHELL_ENDINGS = {"2>/dev/null", "||", "true"}


@dataclass(frozen=True)
class Hook:
    """One of our hooks, as it stands in the settings."""

    event: str
    group: int
    position: int
    program: str
    variables: dict[str, str]

    @property
    def address(self) -> tuple[str | int, ...]:
        return ("hooks", self.event, self.group, "hooks", self.position)


def own_hooks(settings: SettingsText) -> list[Hook]:
    events = settings.get("hooks")
    return [
        Hook(event, group, position, *call)
        for event in (events if isinstance(events, dict) else ())
        for group in range(len(_items(settings.get("hooks", event))))
        for position in range(len(_items(settings.get("hooks", event, group, "hooks"))))
        if (call := own_call(settings.get("hooks", event, group, "hooks", position, "command")))
    ]


def hook_command(agent: Agent) -> str:
    words = [f"{name}={shlex.quote(value)}" for name, value in folder_variables().items()]
    return " ".join([*words, shlex.quote(installed(_HOOK_PROGRAM)), agent.name]) + _NEVER_FAIL


def add_hooks(agent: Agent, settings: SettingsText) -> None:
    command = hook_command(agent)
    remove_hooks(settings, but=agent.events)
    for event, tool in agent.events.items():
        groups = settings.require(list, "hooks", event)
        present = [hook for hook in own_hooks(settings) if hook.event == event]
        # Codex files its trust under a hook's position, so ours go last and are updated where they stand.
        for hook in present:
            settings.put((*hook.address, "command"), command)
        if not present:
            handler = {"type": "command", "command": command, "timeout": agent.hook_timeout}
            settings.put(
                ("hooks", event, len(groups)), ({"matcher": tool} if tool else {}) | {"hooks": [handler]}
            )


def remove_hooks(settings: SettingsText, but: Container[str] = ()) -> None:
    for hook in reversed([hook for hook in own_hooks(settings) if hook.event not in but]):
        alone = len(settings.get(*hook.address[:-1])) == 1
        settings.remove(hook.address[:3] if alone else hook.address)


def add_server(agent: Agent, settings: SettingsText) -> None:
    form = agent.server
    listed = settings.require(dict, form.table, SERVER)
    if listed and not _is_own_server(agent, settings):
        return  # The person runs it their own way, such as through uvx.
    others = settings.require(dict, form.table, SERVER, form.environment).items()
    variables = {name: value for name, value in others if name not in _FOLDER_VARIABLES} | folder_variables()
    if form.workspace:
        variables[_WORKSPACE] = form.workspace
    program, given = installed(SERVER), _items(listed.get("command"))[1:]
    call = (
        {"command": program, "args": ["mcp"]}
        if form.has_args
        else {"command": [program, *(given or ["mcp"])]}
    )
    server: dict[str, Any] = {**call, **form.fields, **listed, "command": call["command"]}
    if variables or form.environment in listed:
        server[form.environment] = variables
    settings.put((form.table, SERVER), server)


def remove_server(agent: Agent, settings: SettingsText) -> None:
    if _is_own_server(agent, settings):
        settings.remove((agent.server.table, SERVER))


def listed_server(agent: Agent, settings: SettingsText) -> str | None:
    """The program that the agent starts under our server's name, whoever set it up."""
    command = settings.get(agent.server.table, SERVER, "command", *(() if agent.server.has_args else (0,)))
    return command if isinstance(command, str) else None


def _is_own_server(agent: Agent, settings: SettingsText) -> bool:
    return os.path.basename(listed_server(agent, settings) or "") == SERVER


def told_workspace() -> Path | None:
    """For the running server: the folder that its agent filled in, if it did."""
    folder = os.environ.get(_WORKSPACE, "")
    return Path(folder) if os.path.isdir(folder) else None


def folder_variables() -> dict[str, str]:
    if home := os.environ.get("ENGRAIN_HOME"):
        return {"ENGRAIN_HOME": os.path.abspath(os.path.expanduser(home))}
    return {name: os.environ[name] for name in _FOLDER_VARIABLES if os.path.isabs(os.environ.get(name, ""))}


def installed(program: str) -> str:
    """The full path of one of our programs. A link to it on PATH wins, since that outlasts an upgrade."""
    own, on_path = Path(sysconfig.get_path("scripts"), program), shutil.which(program)
    if on_path and (not own.exists() or own.samefile(on_path)):
        return os.path.abspath(on_path)
    if own.exists():
        return str(own)
    raise EngrainError(f"The program {program} is not installed.", "Install engrain again.")


def own_call(command: object) -> tuple[str, dict[str, str]] | None:
    """The program and variables of a command that runs our hook and nothing else."""
    if not isinstance(command, str) or _HOOK_PROGRAM not in command:
        return None
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    variables = {}
    while words and _ASSIGNMENT.match(words[0]):
        name, _, value = words.pop(0).partition("=")
        variables[name] = value
    if words and os.path.basename(words[0]) == _HOOK_PROGRAM and set(words[2:]) <= _SHELL_ENDINGS:
        return words[0], variables
    return None


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
