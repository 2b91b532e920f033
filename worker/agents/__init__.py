"""One folder for each agent, and beside them what the folders share.

Every agent has `rules`, `transcript` and `settings`, and in its `__init__` its `folder()` and the `VARIABLE`
that moves its data. A client also has `hook` and `headless`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def module_of(agent: str, name: str = "") -> "Any":
    """One module in an agent's folder. The hook has no time for importlib, nor for the other agents."""
    return __import__(f"{__name__}.{agent}.{name}".rstrip("."), fromlist=["*"])
