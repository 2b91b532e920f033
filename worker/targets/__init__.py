"""One writer per format. A new format is a module with `TARGETS`, and its name here."""

from functools import cache
from importlib import import_module

from engrain.core.target import Target

_MODULES = (
    "agent_files",
    "specwright",
    "afc",
    "skill",
    "learnings",
    "claude_dash",
)

# Rules that live in the database have no files, and so no Target.
PERSONAL = "personal"


@cache
def all_targets() -> dict[str, Target]:
    modules = (import_module(f"{__name__}.{name}") for name in _MODULES)
    return {target.name: target for module in modules for target in module.TARGETS}
