"""The rule files that an agent loads by itself: writing our rules into them, and reading everyone's."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engrain.core import front_matter
from engrain.core.agents import AGENTS
from engrain.core.edits import Edit, plan_edit, split_lines
from engrain.core.errors import EngrainError
from engrain.core.files import decode, read_text
from engrain.core.model import KnownRule, Project, Rule
from engrain.core.target import Proposal, Target
from engrain.core.text import digest
from engrain.worker.agents import blocks, module_of

MOST_LOADED_RULES = 30
_DEEPEST = 6  # Folders below a rules folder that are watched for changes.
_MAX_RULE_FILE_BYTES = 4 << 20
HEADING = "# Rules approved with engrain\n"
_IMPORTS_AGENTS_MD = re.compile(r"(?<!\S)@(?:\.\.?/)?AGENTS\.md\b")
# Some agents replace "@some/file" with that file's content, except inside code.
_CODE_OR_IMPORT = re.compile(r"`[^`]*+`|(?<!\S)(@[\w~./][^\s`]*[\w/])")

# Given a name for a set of globs, and the globs: a file's path and how it starts.
Scoped = Callable[[str, tuple[str, ...]], tuple[str, str]]


@dataclass(frozen=True)
class Load:
    """What an agent does with one file."""

    path: Path
    fault: str = ""  # Why it is not loaded, or not whole.
    fix: str = ""
    caveat: str = ""  # It is loaded, though not by every version.
    loaded_bytes: int = 0  # How much of it arrives despite the fault.


@dataclass(frozen=True)
class AgentFiles:
    name: str  # As a target.
    agent: str
    title: str
    # What the agent, started in a project's root, does with each file there.
    loads: Callable[[Path], Iterator[Load]]
    path: str
    start: str  # What a new file holds before its first rule.
    signs: tuple[str, ...]  # Any of these shows that the project uses the agent.
    read_from: tuple[str, ...]  # Glob patterns.
    scoped: Scoped | None = None
    most_bytes: int | None = None  # Past this the agent drops the rest.
    most_lines: int | None = None  # What its makers advise.
    replaced_by: str | None = None

    @property
    def target(self) -> Target:
        folders = {pattern.partition("/**")[0]: _DEEPEST * ("**" in pattern) for pattern in self.read_from}
        functions = self.add, self.change, self.read, self.in_use
        return Target(
            self.name, self.path, *functions, folders, warn=self.warn, main_file=self.path, agent=self.agent
        )

    def add(self, project: Project, proposal: Proposal) -> list[Edit]:
        rule = proposal.rule
        path, start = self.path, self.start
        if rule.globs and self.scoped:
            path, start = self.scoped(_name_for(rule.globs), rule.globs)
        text = _without_imports(rule.text)
        return [
            plan_edit(
                project.path, project.path / path, lambda old: blocks.added(old, rule.id, text), blank=start
            )
        ]

    def change(self, project: Project, rule: Rule, text: str | None) -> list[Edit]:
        wording = text and _without_imports(text)
        holders = dict.fromkeys(
            known.path for known in self.read(project) if known.id == rule.id and known.path
        )
        return [
            plan_edit(project.path, path, lambda old: blocks.changed(old, rule.id, wording), blank=self.start)
            for path in holders
        ]

    def files(self, root: Path) -> list[Path]:
        return sorted(set(files_in(root, *self.read_from)))

    def read(self, project: Project) -> Iterator[KnownRule]:
        for path in self.files(project.path):
            with suppress(OSError, EngrainError):  # The agent cannot load it either.
                yield from rules_in(path)

    def in_use(self, project: Project) -> bool:
        return any((project.path / sign).exists() for sign in self.signs)

    def warn(self, edit: Edit) -> list[str]:
        content, name = decode(edit.after or b""), edit.path.name
        lines = split_lines(content)
        warnings = []
        if self.replaced_by and edit.path.with_name(self.replaced_by).exists():
            warnings.append(f"{self.replaced_by} replaces {name}, so the agent would not see this rule.")
        if _globs(content):
            return warnings
        if (count := len(blocks.spans(lines))) > MOST_LOADED_RULES:
            warnings.append(
                f"{name} would hold {count} of our rules; over {MOST_LOADED_RULES} crowd every session."
            )
        if self.most_bytes and len(edit.after or b"") > self.most_bytes:
            warnings.append(
                f"{name} would pass {self.most_bytes >> 10} KB, the size limit for what the agent loads."
            )
        if self.most_lines and len(lines) > self.most_lines:
            warnings.append(
                f"{name} would pass {self.most_lines} lines, the limit that the agent's makers advise."
            )
        return warnings


def all_agent_files() -> list[AgentFiles]:
    return [module_of(name, "rules").FILES for name in AGENTS]


def files_in(root: Path, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(root.glob(pattern)) if path.is_file()]


def includes(path: Path, shared: Path) -> bool:
    """Whether loading `path` brings AGENTS.md with it, by a link or an import."""
    return path.resolve() == shared.resolve() or bool(_IMPORTS_AGENTS_MD.search(read_text(path) or ""))


def front_matter_of(path: Path) -> dict[str, str]:
    return front_matter.texts(read_text(path) or "")


def rules_in(path: Path) -> list[KnownRule]:
    content = read_text(path, _MAX_RULE_FILE_BYTES) or ""
    globs = _globs(content)
    return [KnownRule(text, path, rule_id, globs=globs) for rule_id, text in blocks.statements(content)]


def _globs(content: str) -> tuple[str, ...]:
    """The files that the front matter limits a rule file to."""
    fields = front_matter.texts(content)
    scope = fields.get("paths") or fields.get("globs") or fields.get("applyto", "")
    items = re.findall(r"(?:\{[^{}]*+\}|[^\s,\"'\[\]{])++", scope)
    return tuple(item for item in items if item not in ("-", "**"))


def _name_for(globs: tuple[str, ...]) -> str:
    endings = [found[1] for glob in globs if (found := re.fullmatch(r"\*\*/\*\.([a-z0-9]{1,10})", glob))]
    return "-".join(endings) if len(endings) == len(globs) <= 4 else digest(",".join(globs), 8)


def _without_imports(text: str) -> str:
    return _CODE_OR_IMPORT.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], text)
