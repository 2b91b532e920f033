"""One folder for each agent, and beside them what the folders share.

Every agent has `rules`: the files that it loads. A client also has `transcript`, `hook`, `settings` and
`headless`, and in its `__init__` the `folder()` where it keeps its data and the `VARIABLE` that moves that.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def module_of(agent: str, name: str = "") -> "Any":
    """One module in an agent's folder. The hook has no time for importlib, nor for the other agents."""
    return __import__(f"{__name__}.{agent}.{name}".rstrip("."), fromlist=["*"])
