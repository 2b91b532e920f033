"""The rule files that a session loaded when it began, so that it is not given their words again."""

import os

from engrain.core.repository import checkout_root
from engrain.db import recall_index as index
from engrain.worker.agents import module_of
from engrain.worker.delivery import stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection as Driver

# What a formatter or our own escaping may add to a rule's words.
_MARKUP = b" \t\\*_`<>"


def at_start(driver: "Driver", agent: str, folder: str) -> list[index.LoadedFile]:
    """By the agent's account. That is slow to work out, so it is kept until a file behind it changes."""
    folder = os.path.realpath(folder)
    name = ascii((agent, module_of(agent).folder(), folder))
    stamp, watched, files = index.kept_account(driver, name)
    if not watched or stamp != stamps.stamp_of(watched):
        try:
            watched, files = _account(agent, folder)
        except Exception:  # Broken settings. A repeat is better than no rule.
            return []
        index.keep_account(driver, name, stamps.stamp_of(watched), watched, files)
    return [(path, limit, stamps.stamp_of([path])) for path, limit in files]


def _account(agent: str, folder: str) -> tuple[list[str], list[tuple[str, int]]]:
    from pathlib import Path

    from engrain.worker.agents.account import Layout

    # Outside a repository an agent knows no root but the folder where it starts.
    layout = Layout(Path(checkout_root(folder) or folder), Path(folder))
    loads = list(module_of(agent, "rules").FILES.loads(layout))
    whole = (load for load in loads if load.limit and not load.on_demand and not layout.leads_out(load.path))
    return sorted(map(str, layout.seen)), [(str(load.path), load.limit) for load in whole]


class Loaded:
    """What those files say."""

    def __init__(self, files: list[index.LoadedFile]) -> None:
        self._files = [
            (_lines(path, limit), stamp == stamps.stamp_of([path])) for path, limit, stamp in files
        ]

    def says(self, text: str, *, if_changed: bool = False) -> bool:
        """Whether one has `text` as whole sentences. One that has changed since counts only `if_changed`."""
        # Text that nobody approved may have been cut or redacted.
        start = text.removeprefix("Never: ").removesuffix("…").partition("[REDACTED]")[0]
        words, is_whole = _words(start.encode(errors="replace")).rstrip(b"."), text.endswith(start)
        return any(
            _has(lines, words, is_whole) for lines, same in self._files if words and (same or if_changed)
        )


def _has(lines: list[bytes], words: bytes, is_whole: bool) -> bool:
    joined = b"".join(lines)
    if (at := joined.find(words)) < 0:
        return False
    breaks = {offset := 0} | {offset := offset + len(line) for line in lines}
    while at >= 0:
        end = at + len(words)
        if (at in breaks or joined[at - 1] in b"-+.:)") and (
            end in breaks or joined[end] in b".!" or not is_whole
        ):
            return True
        at = joined.find(words, at + 1)
    return False


def _lines(path: str, limit: int) -> list[bytes]:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return _words(file.read(limit) or b"").removeprefix(b"\xef\xbb\xbf").splitlines()
    except OSError:
        return []


def _words(data: bytes) -> bytes:
    return data.replace(b"&lt;", b"").replace(b"&gt;", b"").translate(None, _MARKUP).lower()
