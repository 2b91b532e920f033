"""Whether each agent really loads a project's rule files."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from engrain.core.edits import split_lines
from engrain.core.errors import EngrainError, explain
from engrain.core.files import decode, read_bytes, read_text
from engrain.core.markdown import front_matter_end
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.worker.agents import blocks
from engrain.worker.agents.catalog import all_agents
from engrain.worker.agents.findings import Finding
from engrain.worker.agents.settings_files import effective

_AREA = "rule files"
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_INHERITED = ("CLAUDE.md", "CLAUDE.local.md")  # From the folders above a project.
_CLAUDE_MOST_BYTES = 4 << 20
_CODEX_MOST_BYTES = 32 << 10
_IMPORTS_AGENTS_MD = re.compile(r"(?<!\S)@(?:\.\.?/)?AGENTS\.md\b")
_CURSOR_APPLIES = re.compile(r"^(?:alwaysApply: *true|(?:globs|description):[ \t]*+(?:\S|\n[ \t]*+-))", re.M)
_COPILOT_APPLIES = re.compile(r"^(?:applyTo|description):[ \t]*+\S", re.M)


@dataclass(frozen=True)
class Load:
    """What an agent does with one file."""

    path: Path
    fault: str = ""  # Why it is not loaded, or not whole.
    fix: str = ""
    caveat: str = ""  # It is loaded, though not by every version.
    loaded_bytes: int = 0  # How much of it arrives despite the fault.


def check_loading(project: Project) -> list[Finding]:
    """A file left out is a problem if approved rules are lost with it, and otherwise a note."""
    findings: list[Finding] = []
    for title, loads_of in _READERS.items():
        try:
            findings += _findings(project, title, list(loads_of(project.path)))
        except (EngrainError, OSError) as error:
            unknown = f"{project.name}: cannot tell what {title} loads: {explain(error)}"
            findings.append(Finding(_AREA, "note", unknown))
    return findings


def _findings(project: Project, title: str, loads: list[Load]) -> Iterator[Finding]:
    def name(load: Load) -> str:
        return str(load.path.relative_to(project.path))

    if whole := [name(load) for load in loads if not load.fault]:
        listed = ", ".join(whole) if len(whole) < 5 else plural(len(whole), "rule file")
        yield Finding(_AREA, "ok", f"{project.name}: {title} loads {listed}.")
    yield from (
        Finding(_AREA, "note", f"{project.name}: {one.caveat}", one.fix) for one in loads if one.caveat
    )
    if faulty := [load for load in loads if load.fault]:
        arriving = {
            i for load in loads for i in _rule_ids(load.path, load.loaded_bytes if load.fault else None)
        }
        for load in faulty:
            message = f"{project.name}: {title} does not load {name(load)}{load.fault}."
            if lost := _rule_ids(load.path) - arriving:
                message += f" It misses {plural(len(lost), 'approved rule')}."
            yield Finding(_AREA, "problem" if lost else "note", message, load.fix)


def _claude(root: Path) -> Iterator[Load]:
    claude, own = all_agents()["claude"], _files(root, *_CLAUDE_FILES)
    excluded, settings_file = effective(claude, root, "claudeMdExcludes")
    for path in own + _files(root, ".claude/rules/**/*.md"):
        if path.stat().st_size > _CLAUDE_MOST_BYTES:
            yield Load(path, ": it is over 4 MiB", "Shorten it.")
        elif any(fnmatchcase(str(path), pattern) for pattern in _names(excluded)):
            yield Load(path, ": `claudeMdExcludes` covers it", f"Change that setting in {settings_file}.")
        else:
            yield Load(path)
    for shared in _files(root, "AGENTS.md"):
        if own and not any(_includes(path, shared) for path in own):
            hider = own[0].relative_to(root)
            line = "@" + "../" * len(hider.parent.parts) + shared.name
            yield Load(shared, f": {hider} hides it", f"Add the line `{line}` to {hider}.")
        elif not own and (above := [p for top in root.parents for p in _files(top, *_INHERITED)]):
            yield Load(shared, f": {above[0]} hides it", "Create CLAUDE.md here with the line `@AGENTS.md`.")
        elif own or claude.found:
            yield Load(shared)


def _codex(root: Path) -> Iterator[Load]:
    files = _files(root, "AGENTS.override.md", "AGENTS.md")
    if not files:
        return
    codex = all_agents()["codex"]
    chosen, _ = effective(codex, root, "project_doc_max_bytes")
    limit = chosen if isinstance(chosen, int) else _CODEX_MOST_BYTES
    if files[0].stat().st_size > limit:
        fix = f"Shorten it (`engrain prune` helps), or raise `project_doc_max_bytes` in {codex.servers_file}."
        yield Load(files[0], f" past its size limit of {limit:,} bytes", fix, loaded_bytes=limit)
    else:
        yield Load(files[0])
    for replaced in files[1:]:
        yield Load(replaced, ": AGENTS.override.md replaces it", "Merge that file into it, and delete it.")


def _gemini(root: Path) -> Iterator[Load]:
    chosen, settings_file = effective(all_agents()["gemini"], root, "context", "fileName")
    names = _names(chosen) or ["GEMINI.md"]
    read = [root / name for name in names if Path(name).name == name and (root / name).is_file()]
    yield from map(Load, read)
    for own in _files(root, "GEMINI.md"):
        if not any(_is_same(own, path) for path in read):
            fix = f'Add "GEMINI.md" to `context.fileName` in {settings_file}.'
            caveat = "`context.fileName` leaves out GEMINI.md, which older versions of Gemini CLI may skip."
            read.append(own)
            yield Load(own, fix=fix, caveat=caveat)
    if (root / ".gemini").is_dir() or read:
        for shared in _files(root, "AGENTS.md"):
            if not any(_includes(path, shared) for path in read):
                yield Load(
                    shared, ", which it ignores by default", "Add the line `@./AGENTS.md` to GEMINI.md."
                )


def _cursor(root: Path) -> Iterator[Load]:
    for path in _files(root, ".cursor/rules/**/*.md"):
        yield Load(path, ": it reads only .mdc files there", f"Rename it to {path.stem}.mdc.")
    for path in _files(root, ".cursor/rules/**/*.mdc"):
        if _CURSOR_APPLIES.search(_front_matter(path)):
            yield Load(path)
        else:
            yield Load(path, " unless it is mentioned", "Set `alwaysApply: true` in its front matter.")


def _copilot(root: Path) -> Iterator[Load]:
    yield from map(Load, _files(root, ".github/copilot-instructions.md"))
    for path in _files(root, ".github/instructions/**/*.md"):
        if not path.name.endswith(".instructions.md"):
            yield Load(path, ": it reads only .instructions.md files there", "Rename it.")
        elif not _COPILOT_APPLIES.search(_front_matter(path)):
            yield Load(path, " unless it is attached", 'Set `applyTo: "**"` in its front matter.')
        else:
            yield Load(path)


_READERS: dict[str, Callable[[Path], Iterator[Load]]] = {
    "Claude Code": _claude,
    "Codex": _codex,
    "Gemini CLI": _gemini,
    "Cursor": _cursor,
    "Copilot": _copilot,
}


def _files(root: Path, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(root.glob(pattern)) if path.is_file()]


def _names(setting: object) -> list[str]:
    return [name for name in (setting if isinstance(setting, list) else [setting]) if isinstance(name, str)]


def _is_same(one: Path, other: Path) -> bool:
    return one.resolve() == other.resolve()


def _includes(path: Path, shared: Path) -> bool:
    return _is_same(path, shared) or bool(_IMPORTS_AGENTS_MD.search(read_text(path) or ""))


def _front_matter(path: Path) -> str:
    lines = split_lines(read_text(path) or "")
    return "".join(lines[: front_matter_end(lines)])


def _rule_ids(path: Path, first_bytes: int | None = None) -> set[str]:
    content = decode((read_bytes(path) or b"")[:first_bytes])
    return {rule_id for rule_id, _ in blocks.statements(content) if rule_id}
