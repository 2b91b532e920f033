"""Which targets a rule goes to, their names as a person gives them, and what keeps it from an agent there."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path

from engrain.core import clock
from engrain.core.edits import Edit, planned_so_far, tentatively
from engrain.core.errors import EngrainError
from engrain.core.files import decode, real_path
from engrain.core.model import Project, Rule, Scope
from engrain.core.one_look import one_look
from engrain.core.target import Proposal, Target
from engrain.core.text import digest
from engrain.worker.agents import blocks, sharing
from engrain.worker.agents.account import Layout
from engrain.worker.agents.rule_files import MOST_LOADED_RULES, AgentFiles, all_agent_files
from engrain.worker.registry import PERSONAL, all_targets

GLOBAL = f"{PERSONAL}:global"
_BY_HOOK = "As a personal rule (--target personal), the hook gives it instead."


def parse_target(name: str) -> tuple[Target, str]:
    """A target and the place within it, from NAME or NAME:PLACE."""
    target_name, _, place = name.partition(":")
    target = all_targets().get(target_name)
    if target is None or (place and not target.places):
        known = ", ".join([*all_targets(), PERSONAL, GLOBAL])
        raise EngrainError(f"There is no target {name!r}.", f"Choose from {known}.")
    return target, place


@one_look()
def default_targets(
    project: Project, seen: Collection[str] = (), text: str = "A rule.", globs: tuple[str, ...] = ()
) -> list[str]:
    """The agents' files that such a rule would go to."""
    rule = Rule(digest(text, 8), project.id, Scope.PROJECT, text, "", clock.now(), globs=globs)
    return Placement(project, Proposal(rule, rule.approved_at), seen).best


class Placement:
    """One rule, tried in each agent's file against every agent's account."""

    def __init__(self, project: Project, proposal: Proposal, seen: Collection[str]) -> None:
        """`seen` names the agents that have had sessions here."""
        self._root, self._rule_id = project.path, proposal.rule.id
        self._is_scoped = bool(proposal.rule.globs)
        self._files = {files.name: files for files in all_agent_files()}
        everyone = list(self._files.values())
        used = [files for files in everyone if files.agent in seen or files.in_use(self._root)]
        self._used = used or everyone[:1]
        # An AGENTS.md alone does not say which agent it is for.
        self._surely_used = [f for f in used if f.agent in seen or f.in_use(self._root, but="AGENTS.md")]
        self._edits: dict[str, Edit] = {}
        self._refusals: dict[str, str] = {}
        for files in everyone:
            try:
                with tentatively():
                    (self._edits[files.name],) = files.add(project, proposal)
            except (EngrainError, OSError) as error:
                self._refusals[files.name] = getattr(error, "cause", str(error))

    @cached_property
    def best(self) -> list[str]:
        """The fewest files that reach the most agents, each once. Ignored and generated ones come last."""
        targets = [name for name in self._edits if name in all_targets()]
        reach = {name: Counter(self._readers([name], self._used)) for name in targets}
        useful, used = [name for name in reach if reach[name]], [self._target_of(f) for f in self._used]

        def cost(names: Sequence[str]) -> tuple[int, ...]:
            copies = sum((reach[name] for name in names), Counter[str]())
            flaws = sum(bool(self._flaw(name)) for name in names)
            return -len(copies), flaws, copies.total(), len(names), len(set(names) - set(used))

        choices = [names for size in range(len(useful)) for names in combinations(useful, size + 1)]
        # Where nothing arrives, the agent's own file will do once the warning has been heeded.
        own = [name for name in used if name in self._edits] or used
        return list(min(choices, key=cost)) if choices else own[:1]

    def warnings(self, names: Sequence[str]) -> Iterator[str]:
        """What the person should know before it is written to these targets."""
        names = [name for name in names if name in self._edits]
        for name in names:
            if flaw := self._flaw(name):
                yield f"{flaw} {self._other_way(names)}"
            yield from self._crowding(self._files[name], self._edits[name])
        yield from self._displaced(names)
        meant = [self._files[name] for name in names]
        if set(names) == set(self.best):
            meant += [files for files in self._surely_used if files not in meant]
        copies = Counter(self._readers(names, meant))
        for files in meant:
            if not copies[files.name]:
                yield f"{self._why_missed(files, names)} {self._other_way(names)}"
            elif copies[files.name] > 1:
                yield f"{files.title} will load this {copies[files.name]} times. {self._other_way(names)}"

    def _target_of(self, files: AgentFiles) -> str:
        """An agent with no file of its own shares an earlier one's."""
        return next(name for name, other in self._files.items() if other.path == files.path)

    def _displaced(self, names: Sequence[str]) -> Iterator[str]:
        """A new file may make an agent drop the one that it fell back on."""
        for files in self._surely_used:
            before, after = (files.account(self._root, self._planned(some)) for some in ([], names))
            kept = {real_path(load.path) for load in after}
            for lost in (self._named(load.path) for load in before if real_path(load.path) not in kept):
                yield f"{files.title} will then no longer load {lost}. {_BY_HOOK}"

    def _planned(self, names: Sequence[str]) -> dict[Path, bytes]:
        return planned_so_far() | {self._edits[name].path: self._edits[name].after or b"" for name in names}

    def _readers(self, names: Sequence[str], agents: Sequence[AgentFiles]) -> Iterator[str]:
        """Each of the agents, once for every copy of the rule that it would load."""
        planned = self._planned(names)
        for files in agents:
            for load in files.account(self._root, planned):
                loaded = decode(planned.get(real_path(load.path), b"")[: load.limit])
                if blocks.is_whole_in(loaded, self._rule_id) and (self._is_scoped or not load.on_demand):
                    yield files.name

    def _why_missed(self, files: AgentFiles, names: Sequence[str]) -> str:
        missed = f"{files.title} will not load this rule"
        if files.name in self._refusals:
            return f"{missed}: {self._refusals[files.name].removeprefix(f'{self._root}/')}"
        planned = self._planned([*names, files.name])
        loads = files.account(self._root, planned)
        load = next((o for o in loads if (o.fault or o.on_demand) and real_path(o.path) in planned), None)
        if load is None:
            return f"{missed}. `engrain doctor` shows what it loads."
        if not load.fault:
            return f"{missed} at the start: {self._named(load.path)} is limited to certain paths."
        return f"{missed}: it does not load {self._named(load.path)}{load.fault}. {load.fix}"

    def _flaw(self, name: str) -> str:
        edit = self._edits[name]
        if made := sharing.generator(self._root, edit.path, decode(edit.before or b"")):
            return (
                f"{self._named(edit.path)} is generated by {made[0]}, whose next run will overwrite "
                f"this rule. To keep it, write it in {made[1]}."
            )
        if edit.path in self._ignored:
            return (
                f"git ignores {self._named(edit.path)}, so this rule stays on this machine. "
                f"To share it, run `git add -f {self._named(edit.path)}` afterwards."
            )
        return ""

    @cached_property
    def _ignored(self) -> set[Path]:
        return sharing.ignored(self._root, (edit.path for edit in self._edits.values()))

    def _other_way(self, names: Sequence[str]) -> str:
        if set(names) == set(self.best) or any(map(self._flaw, self.best)):
            return _BY_HOOK
        return f"Or choose {' '.join(f'--target {name}' for name in self.best)}."

    def _crowding(self, files: AgentFiles, edit: Edit) -> Iterator[str]:
        planned = self._planned([files.name])
        layout, way = Layout(self._root, self._root, planned), "--recall-only keeps a rule out of the file."
        paths = {real_path(load.path) for load in files.account(self._root, planned) if not load.on_demand}
        if edit.path not in paths:
            return
        count = sum(blocks.count(layout.text(path)) for path in paths)
        if count > MOST_LOADED_RULES:
            yield f"{files.title} would load {count} of our rules; over {MOST_LOADED_RULES} crowd it. {way}"
        if files.most_lines and layout.text(edit.path).count("\n") > files.most_lines:
            yield f"{edit.path.name} would pass the {files.most_lines} lines that its makers advise. {way}"

    def _named(self, path: Path) -> Path:
        return path.relative_to(self._root) if path.is_relative_to(self._root) else path
