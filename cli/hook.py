"""`engrain-hook AGENT`: one hook payload in, one reply out. It exits 0 quickly, whatever is broken.

It runs before every prompt, so its usual path imports almost nothing: `json` alone would double its time.
"""

import _json
import _thread
import os
import select
import sys
import time

from engrain.core.agents import CLIENTS
from engrain.core.paths import database_file
from engrain.db.recall_index import open_existing
from engrain.worker.agents.hook_events import read_event

_USAGE = f"""usage: engrain-hook {"|".join(CLIENTS)} < payload.json
Coding agents run this to recall your rules. Set it up with `engrain agents connect`."""
_INPUT_WAIT_SECONDS = 0.18
_LARGEST_INPUT = 16 << 20
_GIVE_UP_SECONDS = 2  # Every wait has its own, shorter limit. This is for a disk that hangs.


class _JsonOptions:
    """What the standard library's scanner, which is written in C, expects of a decoder."""

    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def main() -> None:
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
    event = read_event(agent, payload) if isinstance(payload, dict) else None
    driver = event and open_existing(database_file())
    if not event or not driver:
        return ""
    from engrain.worker.delivery.deliver import Delivery

    try:
        context, notice = Delivery(driver, event).answer()
    finally:
        driver.close()
    quoted, fields = _json.encode_basestring_ascii, []
    if context:
        output = f'"hookEventName": {quoted(event.name)}, "additionalContext": {quoted(context)}'
        fields.append(f'"hookSpecificOutput": {{{output}}}')
    if notice:
        fields.append(f'"systemMessage": {quoted(notice)}')
    return f"{{{', '.join(fields)}}}" if fields else ""


def _read_payload() -> object:
    """The payload as soon as it is whole, since the caller may leave stdin open."""
    data = bytearray()
    deadline = time.monotonic() + _INPUT_WAIT_SECONDS
    while len(data) < _LARGEST_INPUT:
        if not select.select([0], [], [], 0)[0]:
            if data[-16:].rstrip().endswith(b"}") and (payload := _parse(data)) is not None:
                return payload
            if not select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]:
                return None
        if not (chunk := os.read(0, 1 << 20)):
            return _parse(data)
        data += chunk
    return None


def _parse(data: bytearray) -> object:
    try:
        scan = _json.make_scanner(_JsonOptions)  # type: ignore[arg-type]
    except (AttributeError, TypeError):  # A later Python expects more, so take the slow way.
        from json import JSONDecoder

        scan = JSONDecoder(strict=False).raw_decode  # type: ignore[assignment]
    try:
        return scan(data.decode(errors="replace").lstrip("\ufeff \t\r\n"), 0)[0]
    except (ValueError, StopIteration, SystemError):  # SystemError if `json` is not there to word the error.
        return None


def _give_up() -> None:
    time.sleep(_GIVE_UP_SECONDS)
    os._exit(0)
