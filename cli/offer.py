"""The one question in `engrain setup` that lets a model read the sessions, and the first reading."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engrain.cli.consent import proposed_reader, save_reader, what_goes_where
from engrain.cli.context import Context
from engrain.cli.keyboard import ask
from engrain.cli.model_work import reading_summary, work_with_progress
from engrain.cli.output import note, say, short_path, wrapped
from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.model import Project
from engrain.core.settings import AssistSettings
from engrain.core.text import plural
from engrain.worker.consolidate.with_model.cost import tokens_to_read
from engrain.worker.health import project_counts
from engrain.worker.model.asking import Model
from engrain.worker.projects import enable
from engrain.worker.sessions.unread import UnreadSession, unread_ids, unread_sessions

_READ_LATER = [
    "The service reads the rest later, or `engrain consolidate --force` now.",
    "To end deep reading: engrain enable --no-deep",
]


def offer_deep_reading(context: Context, project: Project, *, agreed: bool) -> list[str]:
    """Returns what there is to say about sessions that are left unread."""
    configured, sessions = context.settings.assist, unread_sessions(context.db, project)
    if project.reads_deeply(configured):
        return _read(context, project)
    if not (assist := proposed_reader(configured, sessions)):
        missing = EngrainError(
            "No agent that wrote this project's sessions is on PATH, so no model can read them.",
            f"Set assist.provider in {_config()}, then run `engrain enable --deep`.",
        )
        if agreed:
            raise missing
        return [str(missing)]
    if not _agrees(context, project, assist, sessions, agreed):
        return ["Nothing was sent to a model. To change your mind, run `engrain setup` again."]
    if assist != configured:
        save_reader(assist)
        say(wrapped(f"Set assist.provider to {assist.provider} in {_config()}."))
    project = enable(context.db, project, context.now, deep_reader=assist.recipient)
    return _read(replace(context, settings=replace(context.settings, assist=assist)), project)


def _agrees(
    context: Context,
    project: Project,
    assist: AssistSettings,
    sessions: Sequence[UnreadSession],
    agreed: bool,
) -> bool:
    try:
        tokens = tokens_to_read(Model(context.db, assist), project, sessions)
        rounded = round(tokens, 2 - len(str(tokens)))
        cost = (
            f"About {rounded:,} tokens for {plural(len(sessions), 'session')} now, then new"
            if tokens
            else "New"
        )
        lines = [
            "Most lessons are in what you typed, and it takes a model to read that.",
            what_goes_where(assist),
            f"{cost} sessions as they finish; at most {assist.daily_tokens:,} tokens a day.",
        ]
        if assist.projects == "all" and not context.settings.assist.recipient:
            lines.append('As assist.projects is "all", other projects\' rules and excerpts go there too.')
        note("\n" + "\n".join(wrapped(line) for line in lines))
        return agreed or ask(f"Let {assist.recipient} read this project's sessions?")
    except KeyboardInterrupt:
        note("")
        return False


def _read(context: Context, project: Project) -> list[str]:
    try:
        work = work_with_progress(context, project, everything=True)
    except KeyboardInterrupt:
        return ["You stopped the reading. What was read is kept.", *_READ_LATER]
    counts, unread = project_counts(context.db, project), len(unread_ids(context.db, project))
    ready = f"{plural(counts.ready, 'candidate')} ready, {counts.watching} watching."
    say(wrapped(f"{reading_summary(work, unread)} {ready}"))
    return [f"The reading stopped early. {work.failure}", *_READ_LATER] if work.failure else []


def _config() -> str:
    return short_path(Path(paths.config_file()))
