"""Where Codex keeps its hooks and MCP servers, and whether it trusts our hooks."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from engrain.core.files import real_path
from engrain.worker.agents import codex
from engrain.worker.agents.catalog import Agent, ServerForm
from engrain.worker.agents.entries import Hook
from engrain.worker.agents.settings_files import SettingsText, read_settings

_DEFAULT_TIMEOUT = 600


def agent() -> Agent:
    folder = Path(os.path.abspath(codex.folder()))
    return Agent(
        "codex",
        "Codex",
        folder,
        hooks_file=folder / "hooks.json",
        servers_file=folder / "config.toml",
        project_settings=(".codex/config.toml",),
        hooks_off=(("features", "hooks"), False),
        server=ServerForm("mcp_servers"),
        next_step="Start `codex` and trust the engrain hooks when it asks, or under /hooks.",
    )


def obstacles(hooks: Sequence[Hook]) -> Iterator[tuple[str, str]]:
    """Until it trusts a hook, it skips it without a word."""
    if events := _untrusted_events(agent(), hooks):
        yield f"Codex has not trusted the hooks for {', '.join(events)}, so it skips them.", agent().next_step


def _untrusted_events(codex: Agent, hooks: Sequence[Hook]) -> list[str]:
    """Starting Codex to ask would write to its folder, so this reads what it recorded in config.toml."""
    hooks_file = codex.folder / "hooks.json"
    config, listed = read_settings(codex.servers_file), read_settings(hooks_file)
    files = (hooks_file, os.path.realpath(hooks_file), real_path(codex.folder) / "hooks.json")
    untrusted = []
    for hook in hooks:
        event = re.sub(r"(?<!^)(?=[A-Z])", "_", hook.event).lower()
        records = (("hooks", "state", f"{file}:{event}:{hook.group}:{hook.position}") for file in files)
        if not any(
            config.get(*record, "trusted_hash") == _fingerprint(listed, hook, event)
            and config.get(*record, "enabled") is not False
            for record in records
        ):
            untrusted.append(hook.event)
    return untrusted


def _fingerprint(listed: SettingsText, hook: Hook, event: str) -> str:
    handler = {"timeout": _DEFAULT_TIMEOUT, "async": False} | listed.get(*hook.address)
    identity = {"event_name": event, "hooks": [handler]}
    if matcher := listed.get("hooks", hook.event, hook.group, "matcher"):
        identity["matcher"] = matcher
    spelled = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(spelled.encode(errors='replace')).hexdigest()}"
