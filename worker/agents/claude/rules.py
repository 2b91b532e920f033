"""The rule files that Claude Code loads."""

import json
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from engrain.core import markdown
from engrain.core.repository import repository_root
from engrain.worker.agents import claude
from engrain.worker.agents.account import LARGEST, Layout, Load, globs_in, once_each
from engrain.worker.agents.rule_files import HEADING, AgentFiles

_FOLDER = ".claude/rules"
_RULES = f"{_FOLDER}/**/*.md"
_OWN = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_SHARED = ("AGENTS.md", ".claude/AGENTS.md")  # Only where it finds none of its own.
_IMPORT = re.compile(r"`[^`]*+`|(?<!\S)[*_]{0,3}@((?>\\ |[^\s\\])++)")
_HOPS = 4


def _loads(layout: Layout) -> Iterator[Load]:
    # Late, since the hook imports this module to index a changed file.
    from engrain.worker.agents.settings_files import names_in

    patterns, settings_file = layout.setting("claude", "claudeMdExcludes", among_servers=False)

    def is_excluded(path: Path) -> bool:
        return any(fnmatchcase(str(path), pattern) for pattern in names_in(patterns))

    def is_blank(path: Path) -> bool:
        return layout.size(path) < 100 and not layout.leads_out(path) and not layout.text(path).strip()

    def loaded(path: Path) -> Iterator[Load]:
        if layout.size(path) > LARGEST:
            yield Load(path, ": it is over 4 MiB", "Shorten it.")
        elif is_excluded(path):
            yield Load(path, ": `claudeMdExcludes` covers it", f"Change that setting in {settings_file}.")
        else:
            scoped = "rules" in path.parts[:-1] and bool(globs_in(layout.fields(path).get("paths", "")))
            for one in layout.with_imports(path, _imports, _HOPS):
                # It asks before it follows an import out of the folder where it started.
                if one == path or path in personal or one.is_relative_to(layout.folder):
                    yield Load(one, on_demand=scoped)

    def found(*names: str) -> list[Path]:
        paths = (path for folder in _folders(layout) for path in layout.files(folder, *names))
        return [path for path in paths if path not in personal]

    personal = layout.files(claude.folder(), "CLAUDE.md", "rules/**/*.md")
    own, shared = found(*_OWN), found(*_SHARED)
    hiders = [path for path in own if not is_excluded(path) and not is_blank(path)]
    paths = [*personal, *own, *found(_RULES), *(() if hiders else shared)]
    hidden = [_hidden(layout, path, hiders[-1]) for path in shared if hiders]
    return once_each([*(load for path in paths for load in loaded(path)), *hidden])


def _folders(layout: Layout) -> list[Path]:
    """All the way down to where it starts, but for the checkout that holds this one as a worktree."""
    main = Path(repository_root(str(layout.root)) or layout.root)
    above = [top for top in layout.root.parents[::-1] if main == layout.root or not top.is_relative_to(main)]
    return above + layout.downwards


def _hidden(layout: Layout, shared: Path, hider: Path) -> Load:
    if not layout.is_own(hider):
        return Load(shared, f": {hider} hides it", "Create CLAUDE.md here with the line `@AGENTS.md`.")
    name, line = hider.relative_to(layout.root), f"@{os.path.relpath(shared, hider.parent)}"
    return Load(shared, f": {name} hides it", f"Add the line `{line}` to {name}.")


def _imports(text: str) -> Iterator[str]:
    for one in markdown.statements(text) if "@" in text else ():
        for name in _IMPORT.findall(one.text) if one.kind is not markdown.Kind.CODE else ():
            if path := name.partition("#")[0].rstrip(".,;:!?)*_").replace("\\ ", " "):
                yield path


def _scoped(name: str, globs: tuple[str, ...]) -> tuple[str, str]:
    paths = "".join(f"  - {json.dumps(glob)}\n" for glob in globs)
    return f"{_FOLDER}/engrain-{name}.md", f"---\npaths:\n{paths}---\n\n{HEADING}"


FILES = AgentFiles(
    "claude",
    "claude",
    "Claude Code",
    _loads,
    path=f"{_FOLDER}/engrain.md",
    start=HEADING,
    signs=(".claude", *_OWN),
    read_from=(*_OWN, _RULES),
    nested=("CLAUDE.md", "CLAUDE.local.md"),
    scoped=_scoped,
    most_lines=200,
)
