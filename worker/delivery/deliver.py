"""What the hook answers to one event: the rules that fit, less those that the session already has."""

import os
import time

from engrain.db import recall_index as index
from engrain.worker.agents import hook_events, module_of
from engrain.worker.agents.hook_events import HookEvent
from engrain.worker.delivery import context, loaded, stamps
from engrain.worker.delivery.place import enclosing_projects, project_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection as Driver

_MOST_AT_START, _ROOM_AT_START = 30, 4000
_CATCH_UP_UNTIL = 0.13  # Seconds of processor time.


class Delivery:
    """One event in its project. Where there is no project, only global rules apply."""

    def __init__(self, driver: "Driver", event: HookEvent) -> None:
        self.driver, self.event = driver, event
        self.root, self.project_id, self.enabled = project_at(driver, event.folder)
        self.enclosing = enclosing_projects(driver, event.folder)
        self.outdated: list[str] = []  # Targets whose entries cannot be trusted.

    def answer(self) -> tuple[str, str]:
        """The context for the model, and the notice for the person."""
        event, driver = self.event, self.driver
        if event.kind == hook_events.COMPACTION:
            index.forget_given(driver, event.session)
            return "", ""
        if self.enabled:
            self._catch_up()
        is_early = self._overtakes_the_start()
        after_failure = event.kind == hook_events.AFTER_COMMAND
        starting = event.kind == hook_events.START
        forgets = starting and event.text in ("compact", "clear")
        begins = starting and event.text != "compact"  # A cleared session has loaded its files again.
        given = set() if forgets else index.given(driver, event.session, after_failure=after_failure)
        new = [
            entry
            for entry in self._with_enclosing(self._fitting)
            if entry.key not in given and self._stands(entry)
        ]
        files = loaded.at_start(driver, event.agent, event.folder) if begins else None
        if new and is_early:
            coming = {e.key for e in self._with_enclosing(lambda id_: index.always_entries(driver, id_))}
            new = [entry for entry in new if entry.key not in coming]
            new = self._not_loaded(new, loaded.at_start(driver, event.agent, event.folder))
        elif new:
            new = self._not_loaded(new, index.loaded_files(driver, event.session) if files is None else files)
        limits = (
            (_MOST_AT_START, _ROOM_AT_START) if starting else (context.MOST_RULES, context.MOST_CHARACTERS)
        )
        chosen = context.fitting(new, *limits)
        if chosen or starting:
            self._record(chosen, forgets, files)
        greets = starting and not forgets and not event.payload.get("agent_id")
        return context.render(chosen), self._notice() if greets else ""

    def standing_text(self, rule_id: str) -> str:
        """A rule's words today, which for a project rule are its file's. Empty if it no longer stands."""
        if self.enabled:
            self._catch_up()
        entries = self._with_enclosing(lambda id_: index.entries_of_rule(self.driver, id_, rule_id))
        return next((entry.text for entry in entries if self._stands(entry)), "")

    def _overtakes_the_start(self) -> bool:
        """Whether this is a first prompt, and the hook for its session's start is still at work."""
        may = getattr(module_of(self.event.agent, "hook"), "STARTS_WITH_FIRST_PROMPT", False)
        is_prompt = self.event.kind == hook_events.PROMPT
        return may and is_prompt and not index.has_begun(self.driver, self.event.session)

    def _with_enclosing(self, entries_of: "Callable[[int], list[index.Entry]]") -> list[index.Entry]:
        """In a submodule, the personal rules of the projects around it hold too."""
        found = entries_of(self.project_id)
        for project_id in self.enclosing:
            keys = {entry.key for entry in found}
            found += [e for e in entries_of(project_id) if e.scope == "personal" and e.key not in keys]
        return found

    def _fitting(self, project_id: int) -> list[index.Entry]:
        event = self.event
        if event.kind == hook_events.START:
            return index.always_entries(self.driver, project_id)
        if event.kind == hook_events.PROMPT:
            from engrain.worker.delivery.ranking import judge

            verdicts = judge(self.driver, project_id, event.text)
        else:
            from engrain.worker.delivery.fixes import known_fixes

            verdicts = known_fixes(self.driver, project_id, event.command, event.text)
        return [verdict.entry for verdict in verdicts]

    def _catch_up(self) -> None:
        changed = stamps.changed(index.stamps(self.driver, self.project_id))
        self.outdated = changed or []
        if changed != []:
            from engrain.worker.delivery.indexing import catch_up

            try:
                catch_up(self.driver, self.project_id, self.root, changed, self.event.text, _CATCH_UP_UNTIL)
            except Exception:  # Most likely a lock. The other sources' rules can still be given.
                return
            self.outdated = []

    def _stands(self, entry: index.Entry) -> bool:
        if entry.scope != "project":
            return True
        return self.enabled and any(p.source not in self.outdated for p in index.places(self.driver, entry))

    def _not_loaded(self, entries: list[index.Entry], files: list[index.LoadedFile]) -> list[index.Entry]:
        said = loaded.Loaded(files)
        return [entry for entry in entries if not said.says(entry.text, if_changed=self._is_old(entry))]

    def _is_old(self, entry: index.Entry) -> bool:
        """Whether one of the project's files had these words when the session began."""
        last = index.loaded_up_to(self.driver, self.event.session)
        places = index.places_of_text(self.driver, self.project_id, entry) if last else []
        return any(place.path and place.serial <= last for place in places)

    def _record(self, chosen: list[index.Entry], forgets: bool, files: list[index.LoadedFile] | None) -> None:
        driver, event, at = self.driver, self.event, now()
        try:
            driver.execute("BEGIN IMMEDIATE")
        except driver.OperationalError:  # Locked. A repeat later is better than no rule now.
            return
        with driver:
            if forgets:
                index.forget_given(driver, event.session)
            if files is not None and event.session:
                index.note_start(driver, event.session, files, at)
            index.note_deliveries(
                driver, self.project_id, event.session, chosen, event.kind == hook_events.AFTER_COMMAND, at
            )

    def _notice(self) -> str:
        count = index.ready_candidates(self.driver, self.project_id) if self.enabled else 0
        waiting = "1 candidate is" if count == 1 else f"{count} candidates are"
        return f"engrain: {waiting} waiting. Run `engrain review`." if count else ""


def now() -> float:
    if not os.environ.get("ENGRAIN_NOW"):
        return time.time()
    from engrain.core import clock
    from engrain.core.errors import EngrainError

    try:
        return clock.now().timestamp()
    except EngrainError:
        return time.time()
