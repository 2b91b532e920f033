"""The rule files that an agent loads by itself: writing our rules into them, and reading everyone's."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from engrain.core import front_matter
from engrain.core.agents import AGENTS
from engrain.core.edits import Edit, plan_edit
from engrain.core.errors import EngrainError
from engrain.core.files import decode, real_path
from engrain.core.git import git
from engrain.core.model import KnownRule, Project, Rule
from engrain.core.one_look import once_a_look
from engrain.core.target import Proposal, Target
from engrain.core.text import digest
from engrain.worker.agents import blocks, module_of, sharing
from engrain.worker.agents.account import LARGEST, Layout, Load, globs_in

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
            self.name,
            self.path,
            *functions,
            folders,
            main_file=self.path,
            agent=self.agent,
            read_ours=self.read_ours,
        )

    def add(self, project: Project, proposal: Proposal) -> list[Edit]:
        rule, root = proposal.rule, project.path
        path, start = self.path, self.start
        if rule.globs and self.scoped:
            path, start = self.scoped(_name_for(rule.globs), rule.globs)
        if is_shared := sharing.is_shared(root):
            # Where the agent loads a whole folder, two branches then never add to one file.
            path = path.replace("/engrain", f"/engrain-{rule.id}")
        airy = sharing.formats_markdown(root)
        add = partial(blocks.added, rule_id=rule.id, text=rule.text, airy=airy, scattered=is_shared)
        return [_edit(root, root / path, add, start)]

    def change(self, project: Project, rule: Rule, text: str | None) -> list[Edit]:
        layout = Layout(project.path, project.path)
        holders = [path for path, _ in self._sources(layout) if rule.id in blocks.wordings(layout.text(path))]
        last_seen = [Path(place) for name, place in rule.places.items() if name == self.name]
        change = partial(blocks.changed, rule_id=rule.id, text=text, was=rule.text)
        edits = (_edit(project.path, path, change, self.start) for path in dict.fromkeys(holders + last_seen))
        return [replace(edit, after=None) if _is_spent(edit, rule.id) else edit for edit in edits]

    @once_a_look
    def files(self, root: Path) -> Sequence[Path]:
        return sorted(set(Layout(root, root).files(root, *self.read_from)))

    def account(self, root: Path, planned: Mapping[Path, bytes] | None = None) -> Sequence[Load]:
        """For a session that starts in the root. Empty if its settings cannot be read, as `doctor` says."""
        return self._account(root, frozenset((planned or {}).items()))

    @once_a_look
    def _account(self, root: Path, planned: frozenset[tuple[Path, bytes]]) -> Sequence[Load]:
        try:
            return list(self.loads(Layout(root, root, dict(planned))))
        except (EngrainError, OSError):
            return []

    def read(self, project: Project) -> Iterator[KnownRule]:
        layout = Layout(project.path, project.path)
        for path, globs in self._sources(layout):
            yield from _rules_in(layout, path, globs)

    def read_ours(self, project: Project) -> Iterator[KnownRule]:
        """Much quicker, since the rest of a file need not be understood."""
        layout = Layout(project.path, project.path)
        for path, globs in self._sources(layout):
            yield from _rules_in(layout, path, globs, others=False)

    def sources(self, root: Path) -> list[Path]:
        return [path for path, _ in self._sources(Layout(root, root))]

    def _sources(self, layout: Layout) -> list[tuple[Path, tuple[str, ...]]]:
        """Its own files, whatever else it loads from the project that no agent owns, and nested files."""
        root, own = layout.root, list(self.files(layout.root))
        others = [load.path for load in self.account(root) if layout.is_own(load.path)]
        if set(others) - set(own):
            owned = {real_path(path) for files in all_agent_files() for path in files.files(root)}
            own += dict.fromkeys(path for path in others if real_path(path) not in owned)
        nested = [p for p in _nested(root) if p.name in self.nested and p not in own] if self.nested else []
        return [(path, ()) for path in own] + [(p, (f"{p.parent.relative_to(root)}/**",)) for p in nested]

    def in_use(self, root: Path, but: str = "") -> bool:
        return any(os.path.exists(root / sign) for sign in self.signs if sign != but)


def _edit(root: Path, path: Path, change: Callable[[str], str], blank: str) -> Edit:
    with blocks.naming(path):
        return plan_edit(root, path, change, blank=blank, largest=LARGEST)


def _is_spent(edit: Edit, rule_id: str) -> bool:
    """Whether it leaves nothing in a file that was made for this one rule."""
    left = decode(edit.after or b"")
    is_bare = left[front_matter.split(left)[2] :].strip() in ("", HEADING.strip())
    return is_bare and edit.path.name.startswith(f"engrain-{rule_id}")


def all_agent_files() -> list[AgentFiles]:
    return [module_of(name, "rules").FILES for name in AGENTS]


def inherited_rules(root: Path) -> list[KnownRule]:
    """What agents load here from outside the project: the person's own files, and those of parent folders."""
    layout = Layout(root, root)
    loads = (load for files in all_agent_files() for load in files.account(root) if load.limit)
    paths = dict.fromkeys(load.path for load in loads if not layout.is_own(load.path))
    return [replace(rule, inherited=True) for path in paths for rule in _rules_in(layout, path)]


def _rules_in(
    layout: Layout, path: Path, globs: tuple[str, ...] = (), others: bool = True
) -> list[KnownRule]:
    content = layout.text(path)
    globs, found = _globs(content) or globs, blocks.statements(content, others=others)
    return [KnownRule(text, path, rule_id, globs=globs) for rule_id, text in found]


@once_a_look
def _nested(root: Path) -> Sequence[Path]:
    """Every agent's files in the project's subfolders. Git knows which folders are the project's."""
    names = {name for files in all_agent_files() for name in files.nested}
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
