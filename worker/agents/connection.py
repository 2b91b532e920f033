"""Connecting an agent and disconnecting it, with a backup of each file in between."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engrain.core.edits import rewrite
from engrain.core.errors import EngrainError
from engrain.core.files import decode, read_bytes, real_path, write_atomically
from engrain.worker.agents import entries, own_file
from engrain.worker.agents.catalog import Agent
from engrain.worker.agents.settings_files import LARGEST, SettingsText, read_settings


@dataclass(frozen=True)
class SettingsEdit:
    path: Path  # As the agent knows it, which may be a link.
    holds: str  # Which of our entries, in words.
    before: bytes | None
    after: bytes | None
    backed_up: bool = False  # Whether `before` is copied first.

    @property
    def backup(self) -> Path:
        return _backup_of(self.path)


@dataclass(frozen=True)
class Connection:
    """What an agent's settings hold of ours."""

    hooks: list[entries.Hook]
    missing_events: list[str]
    server: str | None
    lacks_subagents: bool = False  # It was connected before there was a hook for them.

    @property
    def is_complete(self) -> bool:
        return bool(self.server) and not self.missing_events and not self.lacks_subagents

    @property
    def is_absent(self) -> bool:
        return not self.server and not self.hooks


def read_connection(agent: Agent) -> Connection:
    hooks = _hooks(agent)
    missing = [event for event in agent.events if all(hook.event != event for hook in hooks)]
    server = entries.listed_server(agent, read_settings(agent.servers_file, comments=agent.comments))
    needed = [event for event in missing if event != "SubagentStart"]
    return Connection(hooks, needed, server, needed != missing)


def plan_connect(agent: Agent) -> list[SettingsEdit]:
    changes = []
    for path in agent.files:
        before = read_bytes(path, LARGEST)
        after = _with_entries(agent, path, before or b"")
        if after != before:
            # A backup is the file without our entries, so connecting again must not replace it.
            untouched = before is not None and _without_entries(agent, path, before) == before
            changes.append(SettingsEdit(path, _holds(agent, path), before, after, backed_up=untouched))
    return _writable(changes)


def has_hooks(agent: Agent) -> bool:
    try:
        return bool(_hooks(agent))
    except (EngrainError, OSError):
        return True  # So that whoever goes on to change them reports the cause.


def plan_hooks(agent: Agent) -> list[SettingsEdit]:
    """Bring a connected agent's hooks up to date, and leave its MCP server as it is."""
    path = agent.hooks_file
    assert path
    before = read_bytes(path, LARGEST)
    after = _with_entries(agent, path, before or b"", server=False)
    return _writable([SettingsEdit(path, "hooks", before, after)] if after != before else [])


def update_hooks(agent: Agent) -> list[SettingsEdit]:
    changes = plan_hooks(agent)
    for change in changes:
        _write(change)
    return changes


def plan_disconnect(agent: Agent) -> list[SettingsEdit]:
    changes = []
    for path in agent.files:
        before = read_bytes(path, LARGEST)
        if before is not None and (after := _restored(agent, path, before)) != before:
            changes.append(SettingsEdit(path, _holds(agent, path), before, after))
    return _writable(changes)


def connect(agent: Agent) -> list[SettingsEdit]:
    """Plans afresh, because a running agent may have written its settings while the person was asked."""
    changes = plan_connect(agent)
    for change in changes:
        if change.backed_up or change.before is None:
            change.backup.unlink(missing_ok=True)
        if change.backed_up:
            write_atomically(change.backup, change.before or b"", new_mode=0o600)
        _write(change)
    return changes


def disconnect(agent: Agent) -> list[SettingsEdit]:
    changes = plan_disconnect(agent)
    for change in changes:
        _write(change)
        change.backup.unlink(missing_ok=True)
        if _is_own_file(agent, change.path):
            with suppress(OSError):  # Others have files there too.
                change.path.parent.rmdir()
    return changes


def _hooks(agent: Agent) -> list[entries.Hook]:
    if not agent.hooks_file:
        return []
    if agent.hooks_text:
        return own_file.hooks(agent)
    return entries.own_hooks(read_settings(agent.hooks_file, comments=agent.comments))


def _is_own_file(agent: Agent, path: Path) -> bool:
    return bool(agent.hooks_text) and path == agent.hooks_file


def _restored(agent: Agent, path: Path, current: bytes) -> bytes | None:
    """The file without our entries: as it was if nothing else changed, and None if it held only ours."""
    remainder = _without_entries(agent, path, current)
    if remainder == current:
        return current
    original = read_bytes(_backup_of(path), LARGEST)
    if original is None:
        blank = SettingsText(path, decode(remainder), agent.comments).is_blank
        return None if blank and not path.is_symlink() else remainder
    with suppress(EngrainError):  # A backup that no longer parses is of no use.
        if _without_entries(agent, path, _with_entries(agent, path, original)) == remainder:
            return original
    return remainder


def _with_entries(agent: Agent, path: Path, data: bytes, *, server: bool = True) -> bytes:
    def add(text: str) -> str:
        settings = SettingsText(path, text, agent.comments)
        if path == agent.hooks_file:
            entries.add_hooks(agent, settings)
        if path == agent.servers_file and server:
            entries.add_server(agent, settings)
        return settings.text

    return own_file.content(agent) if _is_own_file(agent, path) else rewrite(data, add)


def _without_entries(agent: Agent, path: Path, data: bytes) -> bytes:
    def remove(text: str) -> str:
        settings = SettingsText(path, text, agent.comments)
        if path == agent.hooks_file:
            entries.remove_hooks(settings)
        if path == agent.servers_file:
            entries.remove_server(agent, settings)
        return settings.text

    if _is_own_file(agent, path):
        return b"" if own_file.is_ours(data) else data
    return rewrite(data, remove)


def _writable(changes: list[SettingsEdit]) -> list[SettingsEdit]:
    """Refuse before anything is written, so that no agent is left half connected."""
    for change in changes:
        real = real_path(change.path)
        folders = (next(p for p in file.parents if p.exists()) for file in (real, change.backup))
        for needed in (real, *folders):
            if needed.exists() and not os.access(needed, os.W_OK):
                raise EngrainError(
                    f"{needed} is read-only.", f"Make it writable, or edit the {change.holds} there by hand."
                )
    return changes


def _write(change: SettingsEdit) -> None:
    real = real_path(change.path)
    if change.after is None:
        real.unlink()
    else:
        write_atomically(real, change.after, new_mode=0o600)


def _holds(agent: Agent, path: Path) -> str:
    parts = {"hooks": agent.hooks_file, "MCP server": agent.servers_file}
    return " and ".join(part for part, file in parts.items() if file == path)


def _backup_of(path: Path) -> Path:
    """Beside the file, where it outlasts engrain's own folders and stays out of a dotfiles repository."""
    return path.with_name(f"{path.name}.engrain-backup")
