"""The model's work at a terminal: a progress bar, then what was read and what is left."""

from engrain.cli.context import Context
from engrain.cli.output import progress_bar
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.worker.model_work import ModelWork, run_model_work


def work_with_progress(context: Context, project: Project, *, everything: bool) -> ModelWork:
    if not project.may_be_shown_to(context.settings.assist):
        return ModelWork()
    with progress_bar(f"Asking {context.settings.assist.recipient}", "sessions") as on_progress:
        return run_model_work(
            context.db, project, context.settings, everything=everything, on_progress=on_progress
        )


def reading_summary(work: ModelWork, unread: int) -> str:
    read = f"The model read {plural(work.sessions, 'session')}"
    return f"{read}; {unread:,} still unread." if unread else f"{read}; none is unread."
