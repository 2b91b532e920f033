"""The rules that stand now. For a project rule the file wins: it may have been edited, pulled or removed."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.markdown import names_as_code
from engrain.core.model import KnownRule, Project, Rule, Scope
from engrain.core.one_look import one_look
from engrain.core.repository import superproject
from engrain.core.scrub import safe
from engrain.core.text import LONGEST_TITLE, clip, letters
from engrain.db import imports
from engrain.db import rules as stored_rules
from engrain.db.engine import Database
from engrain.worker.agents.rule_files import inherited_rules
from engrain.worker.compare.kept import kept_pairs
from engrain.worker.projects import find_project
from engrain.worker.registry import all_targets


@dataclass(frozen=True)
class Rulebook:
    rules: dict[str, Rule]  # Ours, by id.
    known: list[KnownRule]  # Ours and everyone else's, for comparing with.
    kept: frozenset[str]  # The conflicts that the person has let stand.
    waiting: dict[str, Rule]  # Imported for files that were not here. `enable` ends their wait.

    @property
    def own(self) -> list[KnownRule]:
        """Without those that agents bring along from outside the project."""
        return [rule for rule in self.known if not rule.inherited]


@one_look()
def read_rulebook(db: Database, project: Project) -> Rulebook:
    with db.read() as connection:
        stored = {rule.id: rule for rule in stored_rules.of_project(connection, project.id)}
        kept, awaited = kept_pairs(connection), imports.awaited(connection, project.id)
    rules = {rule.id: rule for rule in stored.values() if rule.active and rule.scope is not Scope.PROJECT}
    known = [KnownRule(rule.text, None, rule.id, rule.title, rule.globs) for rule in rules.values()]
    # Some formats have no room for our id, and a block may lose it. Then the file and the words tell.
    by_text = {
        (path, letters(rule.text)): rule.id
        for rule in stored.values()
        for name, path in rule.places.items()
        if rule.active or not (name in all_targets() and all_targets()[name].agent)
    }
    for target, written in _written(project):
        rule_id = written.id or by_text.get((str(written.path), letters(written.text)))
        if rule_id in stored and names_as_code(stored[rule_id].text) == written.text:
            written = replace(written, text=stored[rule_id].text)  # Our own backticks are no edit by hand.
        known.append(replace(written, id=rule_id))
        if rule_id and written.path:
            earlier = rules.get(rule_id)
            rules[rule_id] = _as_written(project, rule_id, stored.get(rule_id), earlier, written, target)
    known += [replace(rule, id=None, text=safe(rule.text)) for rule in inherited_rules(project.path)]
    # They are another project's: an exception here does not retire them, nor may this one's model see them.
    known += [
        KnownRule(rule.text, None, rule.id, rule.title, rule.globs, inherited=True)
        for around in rules_from_around(db, project).values()
        for rule in around
    ]
    unwritten = (rule for rule in stored.values() if rule.active and rule.id not in rules)
    waiting = {rule.id: replace(rule, places={}) for rule in unwritten if rule.id in awaited}
    return Rulebook(dict(sorted(rules.items(), key=lambda item: item[1].approved_at)), known, kept, waiting)


def current_rules(db: Database, project: Project) -> list[Rule]:
    """With those that wait for its files: they are the person's, though no agent gets them yet."""
    book = read_rulebook(db, project)
    return [*book.rules.values(), *book.waiting.values()]


def rules_from_around(db: Database, project: Project) -> dict[Project, list[Rule]]:
    """The personal rules of each project that has this one as a submodule, which the hook gives here too."""
    found, checkout = {}, str(project.path)
    while checkout := superproject(checkout) or "":
        if (outer := find_project(db, Path(checkout))) and outer.id:
            with db.read() as connection:
                stored = stored_rules.of_project(connection, outer.id)
            found[outer] = [rule for rule in stored if rule.active and rule.scope is Scope.PERSONAL]
    return found


def find_rule(db: Database, project: Project, rule_id: str) -> tuple[Project, Rule]:
    """A rule that holds in `project`, and the project that it is changed in."""
    holders = rules_from_around(db, project) | {project: current_rules(db, project)}
    rules = {rule.id: (holder, rule) for holder, held in holders.items() for rule in held}
    found = [rules[id_] for id_ in rules if rule_id and id_.startswith(rule_id)]
    if rule_id in rules or len(found) == 1:
        return rules.get(rule_id) or found[0]
    problem = "Several rules start with" if found else "There is no rule"
    raise EngrainError(f"{problem} {rule_id!r} in {project.name}.", "`engrain rules` lists them.")


def _written(project: Project) -> list[tuple[str, KnownRule]]:
    """Each rule in the project's files, with its target. A format's own reader outranks the general one."""
    found: dict[Path | None, list[tuple[str, KnownRule]]] = {}
    for target in all_targets().values():
        by_file: dict[Path | None, list[tuple[str, KnownRule]]] = {}
        with suppress(OSError, EngrainError):  # What cannot be read holds no rule for the agent either.
            for rule in target.read(project):
                redacted = replace(rule, text=safe(rule.text), title=rule.title and safe(rule.title))
                by_file.setdefault(rule.path, []).append((target.name, redacted))
        found |= by_file
    return [pair for pairs in found.values() for pair in pairs]


def _as_written(
    project: Project, rule_id: str, stored: Rule | None, earlier: Rule | None, written: KnownRule, target: str
) -> Rule:
    assert written.path
    title = written.title or clip(written.text, LONGEST_TITLE)
    if earlier:
        # Of several copies, one that was edited by hand wins.
        edited = stored is not None and earlier.text == stored.text != written.text
        rule = replace(earlier, text=written.text, title=title) if edited else earlier
        return replace(rule, places=earlier.places | {target: str(written.path)})
    if stored is None:
        arrived = datetime.fromtimestamp(written.path.stat().st_mtime, UTC)
        stored = Rule(rule_id, project.id, Scope.PROJECT, written.text, title, arrived, globs=written.globs)
    return replace(
        stored,
        scope=Scope.PROJECT,
        active=True,
        text=written.text,
        title=stored.title if stored.text == written.text else title,
        places={target: str(written.path)},
    )
