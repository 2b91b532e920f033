"""Seeing what engrain does before setting anything up."""

import typer

from engrain.cli.options import AllProjectsOption, JsonOption, ProjectOption, refuse_both


def register(app: typer.Typer) -> None:
    app.command()(demo)
    app.command()(scan)


def demo() -> None:
    """Run the whole loop on an example, in a temporary folder."""
    from engrain.cli.demo import run_demo

    run_demo()


def scan(
    everywhere: AllProjectsOption = False, project: ProjectOption = None, as_json: JsonOption = False
) -> None:
    """Show what your agents keep repeating. Stores nothing.

    Outside a project, it covers every project that has sessions.
    """
    from engrain.cli.context import open_context
    from engrain.cli.scanning import show_scan

    refuse_both(everywhere, project)
    show_scan(open_context(project, read_only=True), everywhere=everywhere, as_json=as_json)
