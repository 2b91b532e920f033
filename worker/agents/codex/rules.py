"""The rule files that Codex loads."""

from collections.abc import Iterator
from pathlib import Path

from engrain.worker.agents import codex
from engrain.worker.agents.account import Layout, Load
from engrain.worker.agents.rule_files import AgentFiles

_OWN = ("AGENTS.override.md", "AGENTS.md")  # In each folder it loads only the first that exists.
_MOST_BYTES = 32 << 10  # Of all the project's files together.


def _loads(layout: Layout) -> Iterator[Load]:
    # Late, since the hook imports this module to index a changed file.
    from engrain.worker.agents.settings_files import names_in

    yield from map(Load, layout.files(codex.folder(), *_OWN)[:1])
    chosen, _ = layout.setting("codex", "project_doc_max_bytes")
    room = limit = chosen if isinstance(chosen, int) else _MOST_BYTES
    fallbacks, _ = layout.setting("codex", "project_doc_fallback_filenames")
    others = [name for name in names_in(fallbacks) if Path(name).name == name]
    for folder in layout.downwards:
        for first in (layout.files(folder, *_OWN) or layout.files(folder, *others))[:1]:
            if layout.size(first) > room:
                config = Path(codex.folder(), "config.toml")
                fix = f"Shorten it (`engrain refresh` helps), or raise `project_doc_max_bytes` in {config}."
                fault = f" past its size limit of {limit:,} bytes" + f" ({limit >> 10} KB)" * (limit >= 1024)
                yield Load(first, fault, fix, loaded_bytes=max(room, 0))
            else:
                yield Load(first)
            room -= layout.size(first)
        for replaced in layout.files(folder, *_OWN)[1:]:
            yield Load(
                replaced, ": AGENTS.override.md replaces it", "Merge that file into it, and delete it."
            )


FILES = AgentFiles(
    "agents",
    "codex",
    "Codex",
    _loads,
    path="AGENTS.md",
    start="",
    signs=("AGENTS.md", ".codex"),
    read_from=_OWN,
    nested=_OWN,
    most_bytes=_MOST_BYTES,
)
