"""`extract` and `refresh`: filling the learnings library, and keeping it and the rules true."""

from enum import StrEnum
from typing import Annotated

import typer

from engrain.cli.options import DryRunOption, JsonOption, Mode, ProjectOption, SensitiveOption, YesOption


class MaterialKind(StrEnum):
    CODE = "code"
    COMMIT = "commit"
    TASK = "task"
    DOCS = "docs"
    ERROR = "error"
    REVIEW = "review"


def register(app: typer.Typer) -> None:
    app.command()(extract)
    app.command()(refresh)


def extract(
    kind: Annotated[
        MaterialKind | None, typer.Argument(help="What the source holds.", show_default=False)
    ] = None,
    source: Annotated[
        str | None,
        typer.Argument(
            help="A file, a folder, a revision range, or - for standard input.", show_default=False
        ),
    ] = None,
    mode: Annotated[
        Mode, typer.Option("--mode", help="Ask at each doubt, only about weak learnings, or once about all.")
    ] = Mode.SMART,
    commit: Annotated[bool, typer.Option("--commit", help="Commit the saved files, and no others.")] = False,
    send: Annotated[
        bool, typer.Option("--send", help="Agree to send the source, with its code or diffs, to your model.")
    ] = False,
    yes: YesOption = False,
    confirm_sensitive: SensitiveOption = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
    project: ProjectOption = None,
) -> None:
    """File learnings from code, commits, docs and more."""
    from engrain.cli.context import open_context
    from engrain.cli.library.extract import ExtractOptions, run_extract

    request = ExtractOptions(kind, source, mode, commit, send, yes, confirm_sensitive, dry_run, as_json)
    run_extract(open_context(project, read_only=dry_run), request)


def refresh(
    scope: Annotated[
        str,
        typer.Argument(
            help="all, rules, learnings, kept, a reason, category, tag or domain, FROM..TO, file:PATH, "
            "or the ids of proposals.",
            show_default=False,
        ),
    ] = "",
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Apply the proposals whose ids SCOPE gives, or its certain merges."),
    ] = False,
    hand_written: Annotated[
        bool, typer.Option("--hand-written", help="Also compare the lines that people wrote with each other.")
    ] = False,
    dry_run: DryRunOption = False,
    as_json: JsonOption = False,
    project: ProjectOption = None,
) -> None:
    """Find rules and learnings that the code has outgrown."""
    from engrain.cli.context import open_context
    from engrain.cli.library.refresh import run_refresh

    run_refresh(
        open_context(project, read_only=dry_run),
        scope,
        yes=yes,
        dry_run=dry_run,
        as_json=as_json,
        hand_written=hand_written,
    )
