"""The rule files that Claude Code loads."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from engrain.worker.agents.claude import MOST_BYTES, OWN_FILES, RULES_FOLDER
from engrain.worker.agents.rule_files import HEADING, AgentFiles, Load, files_in, includes

_RULES = f"{RULES_FOLDER}/**/*.md"
_INHERITED = ("CLAUDE.md", "CLAUDE.local.md")  # From the folders above a project.


def _loads(root: Path) -> Iterator[Load]:
    # Late, since the hook imports this module to index a changed file.
    from engrain.worker.agents.claude.settings import agent
    from engrain.worker.agents.settings_files import effective, names_in

    claude, own = agent(), files_in(root, *OWN_FILES)
    excluded, settings_file = effective(claude, root, "claudeMdExcludes")
    for path in own + files_in(root, _RULES):
        if path.stat().st_size > MOST_BYTES:
            yield Load(path, ": it is over 4 MiB", "Shorten it.")
        elif any(fnmatchcase(str(path), pattern) for pattern in names_in(excluded)):
            yield Load(path, ": `claudeMdExcludes` covers it", f"Change that setting in {settings_file}.")
        else:
            yield Load(path)
    for shared in files_in(root, "AGENTS.md"):
        if own and not any(includes(path, shared) for path in own):
            hider = own[0].relative_to(root)
            line = "@" + "../" * len(hider.parent.parts) + shared.name
            yield Load(shared, f": {hider} hides it", f"Add the line `{line}` to {hider}.")
        elif not own and (above := [p for top in root.parents for p in files_in(top, *_INHERITED)]):
            yield Load(shared, f": {above[0]} hides it", "Create CLAUDE.md here with the line `@AGENTS.md`.")
        elif own or claude.found:
            yield Load(shared)


def _scoped(name: str, globs: tuple[str, ...]) -> tuple[str, str]:
    paths = "".join(f"  - {json.dumps(glob)}\n" for glob in globs)
    return f"{RULES_FOLDER}/engrain-{name}.md", f"---\npaths:\n{paths}---\n\n{HEADING}"


FILES = AgentFiles(
    "claude",
    "claude",
    "Claude Code",
    _loads,
    path=f"{RULES_FOLDER}/engrain.md",
    start=HEADING,
    signs=(".claude", *OWN_FILES),
    read_from=(*OWN_FILES, _RULES),
    scoped=_scoped,
    most_lines=200,
)
