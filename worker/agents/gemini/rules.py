"""The rule files that Gemini CLI loads."""

import re
from collections.abc import Iterator
from pathlib import Path

from engrain.core.files import real_path
from engrain.worker.agents import gemini
from engrain.worker.agents.account import Layout, Load, once_each
from engrain.worker.agents.rule_files import AgentFiles

_OWN = "GEMINI.md"
_IMPORT = re.compile(r"(`++)[\s\S]*?\1|(?<!\S)@([./A-Za-z]\S*+)")
_HOPS = 5


def _loads(layout: Layout) -> Iterator[Load]:
    # Late, since the hook imports this module to index a changed file.
    from engrain.worker.agents.settings_files import names_in

    chosen, settings_file = layout.setting("gemini", "context", "fileName")
    names = [name for name in names_in(chosen) if Path(name).name == name] or [_OWN]
    caveat = "`context.fileName` leaves out GEMINI.md, which older versions of Gemini CLI may skip."
    fix = f'Add "GEMINI.md" to `context.fileName` in {settings_file}.'
    found = (
        Load(path) if path.name in names else Load(path, fix=fix, caveat=caveat)
        for folder in (Path(gemini.folder()), *layout.downwards)
        for path in layout.files(folder, *names, _OWN)
    )
    loads = []
    for load in once_each(found):
        # An import is pasted in, even if that file is loaded already.
        _, *imported = layout.with_imports(load.path, _imports, _HOPS)
        loads += [load, *map(Load, imported)]
    yield from loads
    if FILES.in_use(layout.root):
        for shared in layout.files(layout.root, "AGENTS.md"):
            if all(real_path(load.path) != real_path(shared) for load in loads):
                yield Load(
                    shared, ", which it ignores by default", "Add the line `@./AGENTS.md` to GEMINI.md."
                )


def _imports(text: str) -> list[str]:
    return [name for _, name in _IMPORT.findall(text) if name]


FILES = AgentFiles(
    "gemini",
    "gemini",
    "Gemini CLI",
    _loads,
    path=_OWN,
    start="",
    signs=(_OWN, ".gemini"),
    read_from=(_OWN,),
    nested=(_OWN,),
)
