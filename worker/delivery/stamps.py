"""Noticing, by `stat` alone, that a project's rule files have changed since they were indexed."""

import os

# Where each target's rules can appear, and how many folders deep. Any other file is watched once it is read.
_WHERE = {
    "claude": {"CLAUDE.md": 0, "CLAUDE.local.md": 0, ".claude/CLAUDE.md": 0, ".claude/rules": 6},
    "agents": {"AGENTS.md": 0, "AGENTS.override.md": 0},
    "gemini": {"GEMINI.md": 0},
    "cursor": {".cursorrules": 0, ".cursor/rules": 6},
    "copilot": {".github/copilot-instructions.md": 0, ".github/instructions": 6},
    "specwright": {".specwright/patterns.md": 0, ".specwright/memory/patterns.md": 0},
    "afc": {".claude/rules/afc-learned.md": 0},
    "skill": {".claude/skills": 2},
    "learnings": {"docs/learnings": 3},
}
UNFINISHED = ""  # The stamp of a source that has more to index.


def changed(stamps: dict[str, tuple[str, list[str]]]) -> list[str]:
    """The targets whose files are not as they were indexed."""
    watched = [name for name, (_, paths) in stamps.items() if paths]
    return [name for name in _WHERE if name not in stamps] + [
        name for name in watched if stamps[name][0].partition(" ")[0] != stamp_of(stamps[name][1])
    ]


def stamp_of(paths: list[str]) -> str:
    return str(hash(tuple(map(_state, paths))))  # Unlike strings, numbers hash alike in every process.


def paths_to_watch(root: str, target: str) -> list[str]:
    """Files, present or not, and folders, whose own times show a file coming or going."""
    return [
        path
        for name, depth in _WHERE.get(target, {}).items()
        for path in _walk(os.path.join(root, name), depth)
    ]


def claimed_by_others(root: str, target: str) -> set[str]:
    """Files that have a reader of their own, though they may lie in this target's folder."""
    return {os.path.join(root, name) for other, names in _WHERE.items() if other != target for name in names}


def _walk(path: str, depth: int) -> list[str]:
    try:
        children = sorted(os.scandir(path), key=lambda child: child.name) if depth else []
    except OSError:
        children = []
    found = [path]
    for child in children:
        if child.name.endswith((".md", ".mdc")) or (depth > 1 and child.name[0] != "." and child.is_dir()):
            found += _walk(child.path, depth - 1 if child.is_dir() else 0)
    return found


def _state(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
