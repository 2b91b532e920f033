"""The rule files that an agent loads by itself: writing our rules into them, and reading everyone's."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from engrain.core import front_matter
from engrain.core.agents import AGENTS
from engrain.core.edits import Edit, plan_edit, split_lines
from engrain.core.errors import EngrainError
from engrain.core.files import decode
from engrain.core.git import git
from engrain.core.model import KnownRule, Project, Rule
from engrain.core.target import Proposal, Target
from engrain.core.text import digest
from engrain.worker.agents import blocks, module_of
from engrain.worker.agents.account import LARGEST, Layout, Load, globs_in, real

MOST_LOADED_RULES = 30
_DEEPEST = 6  # Folders below a rules folder that are watched for changes.
HEADING = "# Rules approved with engrain\n"

# Given a name for a set of globs, and the globs: a file's path and how it starts.
Scoped = Callable[[str, tuple[str, ...]], tuple[str, str]]


@dataclass(frozen=True)
class AgentFiles:
    name: str  # As a target.
    agent: str
    title: str
    # The account of what it loads at a session's start, and of what it leaves out that one would expect.
    loads: Callable[[Layout], Iterator[Load]]
    path: str
    start: str  # What a new file holds before its first rule.
    signs: tuple[str, ...]  # Any of these shows that the project uses the agent.
    read_from: tuple[str, ...]  # Its own files, as `Layout.files` takes them.
    nested: tuple[str, ...] = ()  # The names that it loads from a subfolder once it works there.
    scoped: Scoped | None = None
    most_bytes: int | None = None  # Past this the agent drops the rest.
    most_lines: int | None = None  # What its makers advise.

    @property
    def target(self) -> Target:
        folders = {pattern.partition("/**")[0]: _DEEPEST * ("**" in pattern) for pattern in self.read_from}
        functions = self.add, self.change, self.read, lambda project: self.in_use(project.path)
        return Target(
            self.name, self.path, *functions, folders, warn=self.warn, main_file=self.path, agent=self.agent
        )

    def add(self, project: Project, proposal: Proposal) -> list[Edit]:
        rule = proposal.rule
        path, start = self.path, self.start
        if rule.globs and self.scoped:
            path, start = self.scoped(_name_for(rule.globs), rule.globs)
        return [
            plan_edit(
                project.path,
                project.path / path,
                lambda old: blocks.added(old, rule.id, rule.text),
                blank=start,
                largest=LARGEST,
            )
        ]

    def change(self, project: Project, rule: Rule, text: str | None) -> list[Edit]:
        holders = dict.fromkeys(
            known.path for known in self.read(project) if known.id == rule.id and known.path
        )
        return [
            plan_edit(project.path, path, lambda old: blocks.changed(old, rule.id, text), blank=self.start)
            for path in holders
        ]

    def files(self, root: Path) -> list[Path]:
        return sorted(set(Layout(root, root).files(root, *self.read_from)))

    def account(self, root: Path, planned: Mapping[Path, bytes] | None = None) -> list[Load]:
        """For a session that starts in the root. Empty if its settings cannot be read, as `doctor` says."""
        try:
            return list(self.loads(Layout(root, root, planned or {})))
        except (EngrainError, OSError):
            return []

    def read(self, project: Project) -> Iterator[KnownRule]:
        """Its own files, nested ones too, and whatever else it loads from the project that no agent owns."""
        root, layout = project.path, Layout(project.path, project.path)
        own = self.files(root)
        others = [load.path for load in self.account(root) if layout.is_own(load.path)]
        if set(others) - set(own):
            owned = {real(path) for files in all_agent_files() for path in files.files(root)}
            own += dict.fromkeys(path for path in others if real(path) not in owned)
        for path in own:
            yield from _rules_in(layout, path)
        for path in _nested(root, self.nested):
            if path not in own:
                yield from _rules_in(layout, path, (f"{path.parent.relative_to(root)}/**",))

    def in_use(self, root: Path) -> bool:
        return any(os.path.exists(root / sign) for sign in self.signs)

    def warn(self, edit: Edit) -> list[str]:
        content, name = decode(edit.after or b""), edit.path.name
        lines = split_lines(content)
        warnings: list[str] = []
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


def inherited_rules(root: Path) -> list[KnownRule]:
    """What agents load here from outside the project: the person's own files, and those of parent folders."""
    layout = Layout(root, root)
    loads = (load for files in all_agent_files() for load in files.account(root) if load.limit)
    paths = dict.fromkeys(load.path for load in loads if not layout.is_own(load.path))
    return [replace(rule, inherited=True) for path in paths for rule in _rules_in(layout, path)]


def _rules_in(layout: Layout, path: Path, globs: tuple[str, ...] = ()) -> list[KnownRule]:
    content = layout.text(path)
    globs = _globs(content) or globs
    return [KnownRule(text, path, rule_id, globs=globs) for rule_id, text in blocks.statements(content)]


def _nested(root: Path, names: tuple[str, ...]) -> list[Path]:
    """The files with these names in the project's subfolders. Git knows which folders are the project's."""
    if not names:
        return []
    patterns = (f":(glob)*/**/{name}" for name in names)
    try:
        listed = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
        found = [root / name for name in listed.split("\0") if name]
    except EngrainError:
        found = [path for name in names for depth in ("*", "*/*") for path in root.glob(f"{depth}/{name}")]
    return sorted({path for path in found if not any(map(_is_foreign, path.relative_to(root).parts))})


def _is_foreign(folder: str) -> bool:
    return folder.startswith(".") or folder in ("node_modules", "vendor")


def _globs(content: str) -> tuple[str, ...]:
    """The files that the front matter limits a rule file to."""
    fields = front_matter.texts(content)
    return globs_in(fields.get("paths") or fields.get("globs") or fields.get("applyto", ""))


def _name_for(globs: tuple[str, ...]) -> str:
    endings = [found[1] for glob in globs if (found := re.fullmatch(r"\*\*/\*\.([a-z0-9]{1,10})", glob))]
    return "-".join(endings) if len(endings) == len(globs) <= 4 else digest(",".join(globs), 8)
