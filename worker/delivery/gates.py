"""What the hook answers just before a shell command runs: the reason to stop it, or nothing."""

from engrain.core.gates import STOP_MARK, any_matches, stops
from engrain.core.shell import simple_commands
from engrain.db import gate_patterns
from engrain.db import stops as stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection as Driver

    from engrain.worker.agents.hook_events import HookEvent

_WAY_OUT = "If the rule does not apply here, send the same command again and it will run."


def may_be_stopped(database: str, command: str) -> bool:
    patterns = gate_patterns.read(database)
    return patterns is None or any_matches(patterns, simple_commands(command))


def reason_to_stop(driver: "Driver", event: "HookEvent") -> str:
    gate_patterns.renew(driver)
    line = simple_commands(event.command)
    matching = [gate for gate in stored.gates(driver) if stops(gate[2], gate[3], line)]
    return _stop(driver, event, matching) if matching else ""


def _stop(driver: "Driver", event: "HookEvent", matching: list[stored.GateRow]) -> str:
    """Few commands come this far, so it may import more."""
    from zlib import crc32

    from engrain.worker.agents.last_run import has_run
    from engrain.worker.delivery.deliver import Delivery, now

    delivery, reasons, met = Delivery(driver, event), {}, set()
    for rule_id, project_id, _, unless_ran in matching:
        reaches = project_id in (0, delivery.project_id, *delivery.enclosing)
        text = delivery.standing_text(rule_id) if reaches else ""
        if text and unless_ran and has_run(unless_ran, event):
            met.add(rule_id)
        elif text:
            first = f" `{unless_ran}` has not succeeded since the last edit." if unless_ran else ""
            reasons[rule_id] = text + first
    heeded = met and met & stored.unsettled(driver, event.session)
    if not (reasons or heeded):
        return ""
    command = f"{crc32(' '.join(event.command.split()).encode(errors='replace')):08x}"
    driver.execute("PRAGMA busy_timeout = 500")
    try:
        driver.execute("BEGIN IMMEDIATE")
    except driver.OperationalError:  # Locked. A stop that is not on record would be made again.
        return ""
    with driver:
        for rule_id in heeded:
            stored.settle(driver, event.session, rule_id)
        if not reasons or stored.override(driver, event.session, command):
            return ""
        for rule_id in reasons:
            stored.add(driver, delivery.project_id, rule_id, event.session, command, now())
    rules = "".join(f"\n- {reason}" for reason in reasons.values())
    return f"{STOP_MARK} Your user approved this rule:{rules}\n{_WAY_OUT}"
