"""Whether an agent will really run our hooks and start our MCP server."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from engrain.core.errors import EngrainError, explain
from engrain.worker.agents import entries, module_of, own_file
from engrain.worker.agents.catalog import Agent
from engrain.worker.agents.connection import Connection, read_connection
from engrain.worker.agents.findings import Finding
from engrain.worker.agents.settings_files import effective


def check_hooks(agent: Agent, roots: Sequence[Path]) -> list[Finding]:
    """`roots` are the projects whose own settings may switch hooks off."""
    reconnect = f"Run `engrain agents connect {agent.name}`."
    try:
        connection = read_connection(agent)
        if connection.is_absent:
            return [Finding(agent.name, "note", f"{agent.title} is not connected.", reconnect)]
        faults = [(fault, reconnect) for fault in _broken_entries(connection)]
        if agent.hooks_text and not faults and not own_file.is_whole(agent):
            faults.append((f"{agent.hooks_file} is not as this version of engrain writes it.", reconnect))
        faults += _switched_off(agent, connection, roots) if agent.hooks_file else ()
    except (EngrainError, OSError) as error:
        cause = error.cause if isinstance(error, EngrainError) else explain(error)
        return [Finding(agent.name, "problem", cause, f"Correct that file. {reconnect}")]
    if faults:
        return [Finding(agent.name, "problem", message, fix) for message, fix in dict.fromkeys(faults)]
    if connection.lacks_subagents:
        return [Finding(agent.name, "note", "Sub-agents are not given your standing rules.", reconnect)]
    if not connection.server:
        return [Finding(agent.name, "note", "The hooks are in place, but not the MCP server.", reconnect)]
    does = "runs engrain's hooks and MCP server" if agent.hooks_file else "lists engrain's MCP server"
    return [Finding(agent.name, "ok", f"{agent.title} {does}.")]


def _broken_entries(connection: Connection) -> Iterator[str]:
    if connection.missing_events:
        yield f"No hook is set for {', '.join(connection.missing_events)}."
    for hook in connection.hooks:
        if not shutil.which(os.path.expandvars(os.path.expanduser(hook.program))):
            yield f"The hooks run {hook.program}, which is missing or cannot be run."
        for name in ("ENGRAIN_HOME", "XDG_DATA_HOME"):
            if name in hook.variables and hook.variables[name] != entries.folder_variables().get(name):
                yield f"The hooks read another database, with {name}={hook.variables[name]}."
    if connection.server and not shutil.which(connection.server):
        yield f"The MCP server is {connection.server}, which is missing or cannot be run."


def _switched_off(agent: Agent, connection: Connection, roots: Sequence[Path]) -> Iterator[tuple[str, str]]:
    address, off = agent.hooks_off or ((), False)
    for root in (None, *roots) if address else ():
        value, path = effective(agent, root, *address)
        if value is off:
            setting = ".".join(address)
            yield f"`{setting}` in {path} switches all hooks off.", f"Remove `{setting}` from that file."
    yield from module_of(agent.name, "settings").obstacles(connection.hooks)
