"""`engrain-hook AGENT`: one hook payload in, one reply out. It exits 0 quickly, whatever is broken.

It runs before every prompt and every command, so its usual path imports almost nothing.
"""

import _thread
import gc
import os
import select
import sys
import time

from engrain.core.agents import CLIENTS
from engrain.core.paths import database_file
from engrain.core.quick_json import parse, quoted
from engrain.db.quick_sqlite import load_driver
from engrain.db.recall_index import open_existing
from engrain.worker.agents import module_of
from engrain.worker.agents.hook_events import BEFORE_COMMAND, HookEvent, is_asked_by_cursor, read_event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection as Driver

_USAGE = f"""usage: engrain-hook {"|".join(CLIENTS)} < payload.json
Coding agents run this for your rules and gates. Set it up with `engrain agents connect`."""
# How most agents take a reply. An agent's `hook` module may have its own DENIAL and CONTEXT.
_DENIAL = '"decision": "block", "reason": %(text)s'
_CONTEXT = '"hookSpecificOutput": {"hookEventName": %(event)s, "additionalContext": %(text)s}'
_SILENCE_SECONDS = 0.18
_LARGEST_INPUT = 16 << 20
_GIVE_UP_SECONDS = 2  # For a disk that hangs, or input that trickles. Every wait has a shorter limit.


def main() -> None:
    gc.disable()  # The process ends before its garbage matters.
    try:
        _thread.start_new_thread(_give_up, ())
        agent = sys.argv[1] if len(sys.argv) > 1 else ""
        if agent not in CLIENTS or os.isatty(0):
            print(_USAGE, file=sys.stderr, flush=True)
        elif answer := reply(agent, _read_payload()):
            os.write(1, f"{answer}\n".encode())
    except BaseException:
        if os.environ.get("ENGRAIN_DEBUG"):
            sys.excepthook(*sys.exc_info())
    finally:
        os._exit(0)  # Tidying up the interpreter would add a tenth to the time.


def reply(agent: str, payload: object) -> str:
    """The JSON for the agent, or nothing."""
    if not isinstance(payload, dict):
        return ""
    if is_asked_by_cursor(payload):
        return "{}"
    event = read_event(agent, payload)
    if not event:
        return ""
    if event.kind == BEFORE_COMMAND:
        from engrain.worker.delivery.gates import may_be_stopped

        if not may_be_stopped(database_file(), event.command):
            return ""
    load_driver()
    if not (driver := open_existing(database_file())):
        return ""
    try:
        return (_gate_reply if event.kind == BEFORE_COMMAND else _recall_reply)(driver, event)
    finally:
        driver.close()


def _gate_reply(driver: "Driver", event: HookEvent) -> str:
    """Never "allow", which would skip the person's permission prompt."""
    from engrain.worker.delivery.gates import reason_to_stop

    reason = reason_to_stop(driver, event)
    return reason and f"{{{_field(event, 'DENIAL', _DENIAL, reason)}}}"


def _recall_reply(driver: "Driver", event: HookEvent) -> str:
    from engrain.worker.delivery.deliver import Delivery

    (context, notice), fields = Delivery(driver, event).answer(), []
    if context:
        fields.append(_field(event, "CONTEXT", _CONTEXT, context))
    if notice:
        fields.append(f'"systemMessage": {quoted(notice)}')
    return f"{{{', '.join(fields)}}}" if fields else ""


def _field(event: HookEvent, name: str, usual: str, text: str) -> str:
    form: str = getattr(module_of(event.agent, "hook"), name, usual)
    return form % {"event": quoted(event.name), "text": quoted(text)}


def _read_payload() -> object:
    """The payload as soon as it is whole, since the caller may leave stdin open."""
    data = bytearray()
    while len(data) < _LARGEST_INPUT:
        if not select.select([0], [], [], 0)[0]:
            if data[-16:].rstrip().endswith(b"}") and (payload := parse(data)) is not None:
                return payload
            if not select.select([0], [], [], _SILENCE_SECONDS)[0]:
                return None
        if not (chunk := os.read(0, 1 << 20)):
            return parse(data)
        data += chunk
    return None


def _give_up() -> None:
    time.sleep(_GIVE_UP_SECONDS)
    os._exit(0)
