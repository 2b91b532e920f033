"""Gates at the terminal: what one would do, and keeping the agents' pre-tool hook in step with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from rich.text import Text

from engrain.cli import connections, render
from engrain.cli.output import note
from engrain.core.model import Gate, Rule
from engrain.core.text import plural
from engrain.worker.agents import connection
from engrain.worker.agents.catalog import Agent, any_gate, choose

_FOLLOW = replace(connections.CONNECT, plan=connection.plan_hooks, apply=connection.update_hooks)


def described(gate: Gate) -> str:
    return f"`{gate.on}`" + (f" unless `{gate.unless_ran}` has run" if gate.unless_ran else "")


def gate_rows(gate: Gate, *, failed: str = "failed this way", examples: int = 3) -> list[render.Row]:
    """`failed` says what the replay counted as a failure. Empty for a preference, which no failure proves."""
    rows: list[render.Row] = [("Gate", render.text(described(gate), "cyan"))]
    if not (replay := gate.replay):
        return rows
    figures = f"would have stopped {replay.stopped:,} of {plural(replay.commands, 'command')}"
    if replay.stopped:
        figures += (
            f"; {replay.stopped_failed:,} of them {failed}"
            if failed
            else f", in {plural(replay.sessions, 'session')}"
        )
    rows.append(("Replay", Text(figures)))
    label = "Others" if failed else "Such as"
    shown = enumerate(replay.others[:examples])
    return rows + [("" if n else label, render.line(f"$ {other}", "dim", limit=68)) for n, other in shown]


def announce_hook(rules: Sequence[Rule]) -> bool:
    """Say what saving these rules will change in the agents' settings. Returns whether anything will."""
    if not _has_gate(rules):
        return False
    action, agents = _what_to_do([replace(agent, gated=True) for agent in choose()])
    if changes := connections.announcement(action, connections.attempt(action.plan, agents)):
        note("\n  ".join(["A gate needs a hook before each shell command. This will change:", *changes]))
    return bool(changes)


@contextmanager
def hook_following(rules: Sequence[Rule] = ()) -> Iterator[None]:
    """Around a decision that saves `rules`. The first gate connects the hook, and the last takes it along."""
    before = any_gate()
    yield
    if any_gate() == before and not _has_gate(rules):
        return
    action, agents = _what_to_do(choose())
    if any_gate() and not agents:
        note(f"The gate stops nothing yet. {connections.NONE_FOUND}")
    for outcome in connections.attempt(action.apply, agents):
        title = outcome.agent.title
        if outcome.error:
            note(f"warning: The hooks of {title} were not updated: {outcome.error}")
        elif outcome.changes and outcome.agent.gated:
            note(f"{title} now asks engrain before each shell command. {outcome.agent.next_step}".strip())


def _has_gate(rules: Sequence[Rule]) -> bool:
    return any(rule.gate and rule.active for rule in rules)


def _what_to_do(found: list[Agent]) -> tuple[connections.Operation, list[Agent]]:
    """Someone who connected some agents has left the others out on purpose."""
    if connected := [agent for agent in found if connection.has_hooks(agent)]:
        return _FOLLOW, connected
    return connections.CONNECT, [agent for agent in found if agent.gated and agent.hooks_file]
