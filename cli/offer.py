"""The one question in `engrain setup` that lets a model read the sessions, and the first reading."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from engrain.cli.consent import proposed_reader, save_reader, what_goes_where
from engrain.cli.context import Context
from engrain.cli.keyboard import ask, ask_which
from engrain.cli.listing import count_open
from engrain.cli.model_work import reading_summary, work_with_progress
from engrain.cli.output import note, project_names, say, short_path, wrapped
from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.model import Project
from engrain.core.settings import AssistSettings
from engrain.core.text import plural
from engrain.worker.consolidate.with_model.cost import tokens_to_read
from engrain.worker.model.asking import Model
from engrain.worker.model_work import ModelWork
from engrain.worker.projects import enable
from engrain.worker.sessions.unread import UnreadSession, unread_ids, unread_sessions

_READ_LATER = [
    "The service reads the rest later, or `engrain consolidate --force` now.",
    "To end deep reading: engrain enable --no-deep",
]
_Unread = Mapping[Project, Sequence[UnreadSession]]


def offer_deep_reading(context: Context, chosen: Sequence[Project], *, agreed: bool) -> list[str]:
    """Returns what there is to say about sessions that are left unread."""
    configured = context.settings.assist
    reading = [project for project in chosen if project.reads_deeply(configured)]
    unread = {project: unread_sessions(context.db, project) for project in chosen if project not in reading}
    if not unread:
        return _read(context, reading)
    if not (assist := proposed_reader(configured, [s for sessions in unread.values() for s in sessions])):
        missing = EngrainError(
            f"No agent that wrote {_whose(unread)} sessions is on PATH, so no model can read them.",
            f"Set assist.provider in {_config()}, then run `engrain enable --deep`.",
        )
        if agreed:
            raise missing
        return [str(missing)]
    if assist != configured:  # Its maker may never have seen a project in which it has not worked.
        unread = {project: own for project, own in unread.items() if _wrote_any(assist.provider, own)}
    if not (consenting := _consenting(context, assist, unread, agreed)):
        declined = ["Nothing was sent to a model. To change your mind, run `engrain setup` again."]
        return _read(context, reading) if reading else declined
    if assist != configured:
        save_reader(assist)
        say(wrapped(f"Set assist.provider to {assist.provider} in {_config()}."))
    reading += [enable(context.db, one, context.now, deep_reader=assist.recipient) for one in consenting]
    return _read(replace(context, settings=replace(context.settings, assist=assist)), reading)


def _wrote_any(agent: str, sessions: Sequence[UnreadSession]) -> bool:
    return not sessions or any(session.files[0].source == agent for session in sessions)


def _whose(unread: _Unread) -> str:
    return "this project's" if len(unread) == 1 else "these projects'"


def _consenting(context: Context, assist: AssistSettings, unread: _Unread, agreed: bool) -> list[Project]:
    asked, model = list(unread), Model(context.db, assist)
    try:
        tokens = sum(tokens_to_read(model, project, sessions) for project, sessions in unread.items())
        rounded, count = round(tokens, 2 - len(str(tokens))), sum(map(len, unread.values()))
        cost = f"About {rounded:,} tokens for {plural(count, 'session')} now, then new" if tokens else "New"
        lines = [
            "Most lessons are in what you typed, and it takes a model to read that.",
            what_goes_where(assist),
            f"{cost} sessions as they finish; at most {assist.daily_tokens:,} tokens a day.",
        ]
        if assist.projects == "all" and not context.settings.assist.recipient:
            lines.append('As assist.projects is "all", other projects\' rules and excerpts go there too.')
        if not context.in_project:
            names = project_names(asked)
            lines.append("For: " + ", ".join(f"{n}:{names[one.path]}" for n, one in enumerate(asked, 1)))
        note("\n" + "\n".join(wrapped(line) for line in lines))
        question = f"Let {assist.recipient} read {_whose(unread)} sessions?"
        if agreed or len(asked) == 1:
            return asked if agreed or ask(question) else []
        return [asked[position] for position in ask_which(f"{question} [y/N, or numbers]", len(asked))]
    except KeyboardInterrupt:
        note("")
        return []


def _read(context: Context, reading: Sequence[Project]) -> list[str]:
    done = ModelWork()
    try:
        for project in reading:
            work = work_with_progress(context, project, everything=True)
            done.sessions, done.failure = done.sessions + work.sessions, work.failure
            if work.failure:
                break
    except KeyboardInterrupt:
        return ["You stopped the reading. What was read is kept.", *_READ_LATER]
    unread = sum(len(unread_ids(context.db, project)) for project in reading)
    ready, watching = count_open(context, context.watched)
    say(wrapped(f"{reading_summary(done, unread)} {plural(ready, 'candidate')} ready, {watching} watching."))
    return [f"The reading stopped early. {done.failure}", *_READ_LATER] if done.failure else []


def _config() -> str:
    return short_path(Path(paths.config_file()))
