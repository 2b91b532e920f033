"""The rule files that OpenCode loads. It has none of its own, and shares the target AGENTS.md."""

import os
from collections.abc import Iterator
from pathlib import Path

from engrain.core.files import real_path
from engrain.worker.agents import opencode
from engrain.worker.agents.account import Layout, Load
from engrain.worker.agents.rule_files import AgentFiles

_NAMES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")  # It loads all files of the first name that it finds.


def _loads(layout: Layout) -> Iterator[Load]:
    personal = layout.files(opencode.folder(), "AGENTS.md") + layout.files(Path.home(), ".claude/CLAUDE.md")
    named = ([path for top in layout.downwards for path in layout.files(top, name)] for name in _NAMES)
    found = [*personal[:1], *next(filter(None, named), ()), *_instructions(layout)]
    yield from map(Load, dict.fromkeys(found))


def _instructions(layout: Layout) -> Iterator[Path]:
    """The files that its `instructions` settings name. Their lists add up."""
    # Late, since the hook imports this module to index a changed file.
    from engrain.worker.agents.opencode.settings import agent
    from engrain.worker.agents.settings_files import names_in, read_settings

    client = agent()
    configs = layout.files(client.folder, *opencode.CONFIGS)
    configs += [path for top in layout.downwards for path in layout.files(top, *client.project_settings)]
    for config in (path for path in configs if not layout.leads_out(path)):
        for pattern in map(
            os.path.expanduser, names_in(read_settings(config, comments=True).get("instructions"))
        ):
            found = (path for top in layout.downwards for path in _matching(layout, top, pattern))
            # A project's settings may not direct a read outside it.
            yield from (path for path in found if layout.is_own(path) or not layout.is_own(config))


def _matching(layout: Layout, top: Path, pattern: str) -> list[Path]:
    from fnmatch import fnmatchcase

    whole = Path(os.path.normpath(top / pattern.replace("\0", "")))
    fixed = next(
        path for path in (whole, *whole.parents) if not set("*?[") & set(str(path).removeprefix(str(top)))
    )
    if fixed == whole:
        return layout.files(whole, "")
    wanted = str(whole.relative_to(fixed))
    if "/" in wanted:
        found = layout.files(fixed, f"./**/*{whole.suffix.rpartition('*')[2]}")
    else:
        layout.seen.add(fixed)
        planned = (path.name for path in layout.planned if path.parent == real_path(fixed))
        found = layout.files(fixed, *sorted({*planned, *(path.name for path in fixed.glob("*"))}))
    patterns = wanted, wanted.replace("**/", "")
    return [path for path in found if any(fnmatchcase(str(path.relative_to(fixed)), one) for one in patterns)]


FILES = AgentFiles(
    "opencode",
    "opencode",
    "OpenCode",
    _loads,
    path="AGENTS.md",
    start="",
    signs=(".opencode", "opencode.json", "opencode.jsonc"),
    read_from=(),
)
