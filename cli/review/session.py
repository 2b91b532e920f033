"""`engrain review`: bring the candidates up to date, have them decided, and give the counts."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from rich.rule import Rule as Divider

from engrain.cli import keyboard, listing, render
from engrain.cli.context import Context
from engrain.cli.keyboard import is_interactive
from engrain.cli.options import Mode
from engrain.cli.output import console, print_json, say
from engrain.cli.review.batch import approve_together
from engrain.cli.review.card import Choices, deal, draw
from engrain.cli.review.screen import Screen
from engrain.cli.views import Json
from engrain.core.edits import one_after_another
from engrain.core.errors import BusyError, ChangedError
from engrain.core.model import Candidate, State
from engrain.core.text import plural
from engrain.db import candidates
from engrain.worker.consolidate.from_commits import candidates_from_commits
from engrain.worker.decisions.journal import commit
from engrain.worker.decisions.queues import plan_documented
from engrain.worker.health import project_counts
from engrain.worker.jobs import run_consolidation, run_replays

_AT_A_TIME = 5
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
    results = []
    for project in context.enabled_projects():
        if not context.in_project and not project.path.is_dir():
            continue
        screen = Screen(context.at(project))
        results.append(_review(screen, everything, limit, mode, as_json))
        if screen.quit:
            break
    if as_json:
        print_json(results[0] if context.in_project else {"projects": results})


def _review(screen: Screen, everything: bool, limit: int | None, mode: Mode, as_json: bool) -> Json:
    context, project = screen.context, screen.context.project
    context.collect(project)
    run_consolidation(context.db, project, context.settings)
    if as_json or context.db.dry_run or not is_interactive():  # At the screen, a key starts the replay.
        run_replays(context.db, project, context.settings)
    waiting = _to_decide(context, everything)[:limit]
    listed = waiting if everything or limit else waiting[:_AT_A_TIME]
    pending = project_counts(context.db, project).pending
    documented = plan_documented(context.db, project, context.now)
    if as_json:
        pass
    elif context.db.dry_run or not is_interactive():
        _show(context, listed)
    else:
        _count_as_announced(context)
        with suppress(KeyboardInterrupt):
            _decide(screen, listed, mode)
            _go_on(screen, waiting[len(listed) :], mode)
        if documented.candidates:
            with suppress(BusyError, ChangedError):  # They keep until the next review.
                commit(context.db, plan_documented(context.db, project, context.now), context.now)
    counts, decided = project_counts(context.db, project), Counter(screen.decided.values())
    summary = {
        "processed": pending,
        "promoted": decided[State.APPROVED],
        "dismissed": decided[State.DISMISSED],
        "already_documented": len(documented.candidates),
        "malformed": counts.malformed,
        "remaining": counts.pending,
    }
    if as_json:
        shown = listing.candidates_json(context, [(project, candidate) for candidate in listed])
        return {"path": project.path, **summary, "candidates": shown}
    if not listed:
        _explain_nothing(context, counts.watching, counts.pending)
    if listed or pending or counts.malformed:
        _print_summary(summary, counts.ready)
    return {}


def _count_as_announced(context: Context) -> None:
    """Someone who is reviewing needs no notification to do so. The one reminder still comes."""
    with context.db.write() as connection:
        untold = candidates.unannounced(connection, remind_before=context.now)
        here = (news for news in untold if news.candidate.project_id == context.project.id)
        candidates.mark_announced(
            connection, [news.candidate.id for news in here if not news.notified], context.now
        )


def _to_decide(context: Context, everything: bool) -> list[Candidate]:
    found = listing.candidates_in(context, [context.project], [State.READY])
    if everything:
        found += listing.candidates_in(context, [context.project], [State.WATCHING])
    return [candidate for _, candidate in found] or candidates_from_commits(
        context.db, context.project, context.settings, context.now
    )


def _decide(screen: Screen, listed: Sequence[Candidate], mode: Mode) -> None:
    if mode is Mode.DETAILED or not listed:
        screen.run(listed)
        return
    clear = [c for c in listed if deal(screen.context, c, Choices()).is_beyond_doubt]
    doubtful = [candidate for candidate in listed if candidate not in clear]
    if mode is Mode.SMART:
        screen.run(doubtful)
    if not screen.quit and (clear or mode is Mode.YOLO):
        with one_after_another():  # Two may change the same lines of one file.
            cards = [deal(screen.context, candidate, Choices()) for candidate in clear]
        approve_together(screen, cards, doubtful if mode is Mode.YOLO else [])


def _go_on(screen: Screen, rest: Sequence[Candidate], mode: Mode) -> None:
    """The best come first, and a long list is never forced on anyone."""
    while rest and not screen.quit:
        say(f"\n{plural(len(rest), 'more candidate')} ready.")
        if keyboard.choose({"n": f"next {min(len(rest), _AT_A_TIME)}", "q": "quit"}) == "q":
            return
        _decide(screen, rest[:_AT_A_TIME], mode)
        rest = rest[_AT_A_TIME:]


def _show(context: Context, listed: Sequence[Candidate]) -> None:
    for number, candidate in enumerate(listed, 1):
        heading = render.text(f"{context.project.name} · {number} of {len(listed)} · {candidate.id}")
        console().print(
            "",
            Divider(heading, align="left", style="dim"),
            draw(context, deal(context, candidate, Choices())),
        )
    if context.db.dry_run:
        say("\nDry run: nothing was changed.")
    elif listed:
        say(_WITHOUT_A_TERMINAL)


def _explain_nothing(context: Context, watching: int, pending: int) -> None:
    project = context.project
    say(f"Nothing to review in {project.name}.")
    if watching:
        say(f"{plural(watching, 'candidate')} being watched; `engrain review --all` shows them.")
    elif not pending:
        say(
            "To start collecting:"
            if not project.transcripts
            else "Its transcripts are being read. You can also:"
        )
        if not project.transcripts:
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
