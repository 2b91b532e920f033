"""Connecting and disconnecting agents at the terminal: say what will change, ask, then report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from engrain.cli.keyboard import confirm
from engrain.cli.output import note, print_json, say, short_path, wrapped
from engrain.core.errors import EngrainError, explain
from engrain.core.files import real_path
from engrain.worker.agents import connection
from engrain.worker.agents.catalog import Agent, all_agents, choose
from engrain.worker.agents.connection import SettingsEdit

NONE_FOUND = "No agent was found in your home. Name one: `engrain agents connect claude`."


@dataclass(frozen=True)
class Operation:
    verb: str
    plan: Callable[[Agent], list[SettingsEdit]]
    apply: Callable[[Agent], list[SettingsEdit]]
    needless: str


CONNECT = Operation("connect", connection.plan_connect, connection.connect, "already connected")
DISCONNECT = Operation("disconnect", connection.plan_disconnect, connection.disconnect, "not connected")


@dataclass(frozen=True)
class Attempt:
    agent: Agent
    changes: list[SettingsEdit] = field(default_factory=list)
    error: str = ""


def change(action: Operation, names: Sequence[str], *, yes: bool, as_json: bool) -> bool:
    """False if any agent failed. One agent's broken file does not stop the others."""
    agents = choose(names)
    if not agents and action is CONNECT:
        raise EngrainError(NONE_FOUND)
    outcomes = attempt(action.plan, agents)
    if lines := announcement(action, outcomes):
        note("\n".join(["This will change:", *(f"  {line}" for line in lines)]))
        confirm(f"{action.verb.capitalize()}?", yes)
        outcomes = attempt(action.apply, agents)
    if as_json:
        print_json([_outcome_json(action, outcome) for outcome in outcomes])
    else:
        report(action, outcomes)
    return not any(outcome.error for outcome in outcomes)


def attempt(step: Callable[[Agent], list[SettingsEdit]], agents: Sequence[Agent]) -> list[Attempt]:
    outcomes = []
    for agent in agents:
        try:
            outcomes.append(Attempt(agent, step(agent)))
        except (EngrainError, OSError) as error:
            outcomes.append(Attempt(agent, error=explain(error)))
    return outcomes


def announcement(action: Operation, outcomes: Sequence[Attempt]) -> list[str]:
    return [_described(action, change) for outcome in outcomes for change in outcome.changes]


def report(action: Operation, outcomes: Sequence[Attempt]) -> None:
    if not outcomes:
        say("No agent was found in your home.")
    for outcome in outcomes:
        title = outcome.agent.title
        if outcome.error:
            note(f"{title} was not {action.verb}ed: {outcome.error}")
        elif not outcome.changes:
            say(f"{title} is {action.needless}.")
        else:
            say(wrapped(f"{title} is {action.verb}ed. {_next_step(action, outcome)}".strip()))


def show(as_json: bool) -> None:
    rows = [_state(agent) for agent in all_agents().values()]
    if as_json:
        print_json(rows)
        return
    for row in rows:
        files = ", ".join(map(short_path, row["files"])) if row["found"] else ""
        say(f"{row['name']:<10}{row['state']:<18}{row['error'] or files}".rstrip())


def _state(agent: Agent) -> dict[str, Any]:
    row = {"name": agent.name, "title": agent.title, "found": agent.found, "files": agent.files}
    try:
        found = connection.read_connection(agent)
    except (EngrainError, OSError) as error:
        unknown = dict.fromkeys(("connected", "hooks", "mcp"), False)
        return row | unknown | {"state": "unreadable", "error": explain(error)}
    absent = "not connected" if agent.found else "not found"
    return row | {
        "connected": found.is_complete,
        "hooks": bool(found.hooks) and not found.missing_events,
        "mcp": bool(found.server),
        "state": "connected" if found.is_complete else absent if found.is_absent else "partly connected",
        "error": None,
    }


def _described(action: Operation, change: SettingsEdit) -> str:
    path = short_path(change.path)
    if change.path.is_symlink():
        path += f" (a link to {short_path(real_path(change.path))})"
    if action is DISCONNECT:
        what = "delete it; it holds only" if change.after is None else "remove"
    else:
        what = "create it with" if change.before is None else "add" if change.backed_up else "update"
    backup = f", with a backup in {change.backup.name}" if change.backed_up else ""
    return f"{path}: {what} engrain's {change.holds}{backup}"


def _next_step(action: Operation, outcome: Attempt) -> str:
    new_hooks = any(change.path == outcome.agent.hooks_file for change in outcome.changes)
    return outcome.agent.next_step if action is CONNECT and new_hooks else ""


def _outcome_json(action: Operation, outcome: Attempt) -> dict[str, Any]:
    return _state(outcome.agent) | {
        "changed": [change.path for change in outcome.changes],
        "backups": [change.backup for change in outcome.changes if change.backed_up],
        "next_step": _next_step(action, outcome) or None,
        "error": outcome.error or None,
    }
