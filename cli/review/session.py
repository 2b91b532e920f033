"""`engrain review`: bring the candidates up to date, have them decided, and give the counts."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from engrain.cli import keyboard, listing, render
from engrain.cli.consolidating import bring_up_to_date
from engrain.cli.context import Context
from engrain.cli.finding import mention_new_projects
from engrain.cli.keyboard import is_interactive
from engrain.cli.listing import Row
from engrain.cli.options import Mode
from engrain.cli.output import console, print_json, say
from engrain.cli.review.batch import approve_together
from engrain.cli.review.card import Choices, deal, draw
from engrain.cli.review.screen import Screen, heading
from engrain.cli.views import Json
from engrain.core.errors import BusyError, ChangedError
from engrain.core.model import Project, State
from engrain.core.text import plural
from engrain.db import candidates
from engrain.worker.consolidate.from_commits import candidates_from_commits
from engrain.worker.decisions.journal import commit
from engrain.worker.decisions.queues import plan_documented
from engrain.worker.health import project_counts

_AT_A_TIME = 5
_SUMMED = ("processed", "promoted", "dismissed", "already_documented", "malformed", "remaining")
_WITHOUT_A_TERMINAL = """
There is no terminal to ask in, so nothing was decided. To decide from a script:
  engrain candidates --json
  engrain approve ID --yes
  engrain dismiss ID --yes"""


def run_review(
    context: Context,
    *,
    everything: bool = False,
    limit: int | None = None,
    mode: Mode = Mode.DETAILED,
    as_json: bool = False,
) -> None:
    """A dry run shows each candidate and asks nothing."""
    chosen = context.enabled_projects()
    asking = not as_json and not context.db.dry_run and is_interactive()
    chosen = bring_up_to_date(context, chosen, replay=not asking)  # At the screen, a key starts the replay.
    screen = Screen(context)
    waiting = _to_decide(context, chosen, everything)[:limit]
    listed = waiting if everything or limit else waiting[:_AT_A_TIME]
    pending = {project: project_counts(context.db, project).pending for project in chosen}
    documented = {p: len(plan_documented(context.db, p, context.now).candidates) for p in chosen}
    if asking:
        _count_as_announced(context, chosen)
        with suppress(KeyboardInterrupt):
            _decide(screen, listed, mode)
            _go_on(screen, waiting[len(listed) :], mode)
        for project in (project for project in chosen if documented[project]):
            with suppress(BusyError, ChangedError):  # They keep until the next review.
                commit(context.db, plan_documented(context.db, project, context.now), context.now)
    elif not as_json:
        _show(context, listed)
    summaries = {p: _summary(screen, p, pending[p], documented[p]) for p in chosen}
    if as_json:
        results = [_as_json(context, project, summaries[project], listed) for project in chosen]
        inbox = {"projects": results, "candidates": listing.candidates_json(context, listed)}
        print_json(results[0] if context.in_project else inbox)
        return
    total = {name: sum(summary[name] for summary in summaries.values()) for name in _SUMMED}
    if not listed:
        _explain_nothing(context, chosen, total["remaining"])
    if listed or total["processed"] or total["malformed"]:
        _print_summary(total, len(listing.candidates_in(context, chosen, [State.READY])))
    if not context.db.dry_run:
        mention_new_projects(context)


def _summary(screen: Screen, project: Project, pending: int, documented: int) -> dict[str, int]:
    counts = project_counts(screen.context.db, project)
    decided = Counter(state for id_, state in screen.decided.items() if screen.owners[id_].id == project.id)
    made = (decided[State.APPROVED], decided[State.DISMISSED])
    return dict(zip(_SUMMED, (pending, *made, documented, counts.malformed, counts.pending), strict=True))


def _as_json(context: Context, project: Project, summary: dict[str, int], listed: Sequence[Row]) -> Json:
    own = [row for row in listed if row.seen_in[0].id == project.id]
    return {"path": project.path, **summary, "candidates": listing.candidates_json(context, own)}


def _count_as_announced(context: Context, chosen: Sequence[Project]) -> None:
    """Someone who is reviewing needs no notification to do so. The one reminder still comes."""
    ids = {project.id for project in chosen}
    with context.db.write() as connection:
        untold = candidates.unannounced(connection, remind_before=context.now)
        new = [news.candidate for news in untold if not news.notified]
        lessons = {one.shared or one.id for one in new if one.project_id in ids}
        told = [one.id for one in new if (one.shared or one.id) in lessons]
        candidates.mark_announced(connection, told, context.now)


def _to_decide(context: Context, chosen: Sequence[Project], everything: bool) -> list[Row]:
    """The best of all the projects first. One that has none may have some in its commits."""
    found = listing.candidates_in(context, chosen, [State.READY])
    if everything:
        found += listing.candidates_in(context, chosen, [State.WATCHING])
    busy = {project.id for row in found for project in row.seen_in}
    return found + [
        Row(candidate, [project])
        for project in chosen
        if project.id not in busy
        for candidate in candidates_from_commits(context.db, project, context.settings, context.now)
    ]


def _decide(screen: Screen, listed: Sequence[Row], mode: Mode) -> None:
    if mode is Mode.DETAILED or not listed:
        screen.run(listed)
        return
    clear = [row for row in listed if screen.deal(row).is_beyond_doubt]
    doubtful = [row for row in listed if row not in clear]
    if mode is Mode.SMART:
        screen.run(doubtful)
    if not screen.quit and (clear or mode is Mode.YOLO):
        approve_together(screen, clear, doubtful if mode is Mode.YOLO else [])


def _go_on(screen: Screen, rest: Sequence[Row], mode: Mode) -> None:
    """The best come first, and a long list is never forced on anyone."""
    while rest and not screen.quit:
        say(f"\n{plural(len(rest), 'more candidate')} ready.")
        if keyboard.choose({"n": f"next {min(len(rest), _AT_A_TIME)}", "q": "quit"}) == "q":
            return
        _decide(screen, rest[:_AT_A_TIME], mode)
        rest = rest[_AT_A_TIME:]


def _show(context: Context, listed: Sequence[Row]) -> None:
    for number, (candidate, seen_in) in enumerate(listed, 1):
        there = context.at(seen_in[0])
        top = heading(context, seen_in, f"{number} of {len(listed)} · {candidate.id}")
        console().print("", top, draw(there, deal(there, candidate, Choices())))
    if context.db.dry_run:
        say("\nDry run: nothing was changed.")
    elif listed:
        say(_WITHOUT_A_TERMINAL)


def _explain_nothing(context: Context, chosen: Sequence[Project], pending: int) -> None:
    if not chosen:
        say("Nothing was reviewed: no enabled project could be read.")
        return
    say(f"Nothing to review in {chosen[0].name if len(chosen) == 1 else plural(len(chosen), 'project')}.")
    if watching := len(listing.candidates_in(context, chosen, [State.WATCHING])):
        say(f"{plural(watching, 'candidate')} being watched; `engrain review --all` shows them.")
    elif not pending and context.in_project:
        reads = context.project.transcripts
        say("Its transcripts are being read. You can also:" if reads else "To start collecting:")
        if not reads:
            say("  engrain enable --transcripts   learn from your agents' sessions")
        say('  engrain remember "..."         save a rule in your own words')
        say("  append to .engrain/queue.jsonl from any tool")


def _print_summary(summary: dict[str, int], ready: int) -> None:
    counted = {"processed": "observation", "malformed": "line", "remaining": "observation"}
    rows = (
        (name.replace("_", " ").capitalize(), plural(count, counted.get(name, "candidate")))
        for name, count in summary.items()
    )
    console().print("", render.labelled(rows, 19))
    if ready and is_interactive():
        say(f"{plural(ready, 'candidate')} still ready: engrain review")
