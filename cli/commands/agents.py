"""setup, doctor, agents and mcp: from a new install to rules that reach the agents."""

from typing import Annotated

import typer

from engrain.cli.options import AllProjectsOption, JsonOption, ProjectOption, YesOption, refuse_both
from engrain.core.agents import AGENTS

AgentNames = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[AGENT]...",
        help=f"One of {', '.join(AGENTS)}. By default, those found in your home.",
        show_default=False,
    ),
]


def register(app: typer.Typer) -> None:
    app.command()(setup)
    app.command()(doctor)
    agents = typer.Typer(help="Connect your coding agents.", no_args_is_help=True)
    agents.command()(connect)
    agents.command()(disconnect)
    agents.command("list")(list_agents)
    app.add_typer(agents, name="agents")
    app.command()(mcp)
    app.command()(uninstall)


def setup(
    deep: Annotated[
        bool, typer.Option("--deep", help="Agree to have your model read a digest of each session.")
    ] = False,
    everywhere: AllProjectsOption = False,
    project: ProjectOption = None,
    yes: YesOption = False,
) -> None:
    """Choose projects and connect your agents. It asks first.

    Outside a project, it lists those that have sessions. It offers deep reading, installs the service
    and reviews your history.
    """
    from engrain.cli.context import open_context
    from engrain.cli.setup import ask_to_set_up, set_up

    refuse_both(everywhere, project)
    agreed = ask_to_set_up(open_context(project, read_only=True), everywhere=everywhere, yes=yes, deep=deep)
    if not set_up(open_context(project), agreed, yes=yes, deep=deep):
        raise typer.Exit(1)


def uninstall(
    purge: Annotated[
        bool,
        typer.Option("--purge", help="Also delete engrain's data and settings, with your personal rules."),
    ] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Disconnect the agents and remove the service. It asks first."""
    from engrain.cli import uninstalling

    if not uninstalling.uninstall(purge=purge, yes=yes, as_json=as_json):
        raise typer.Exit(1)


def doctor(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Check everything, and say how to fix what is wrong."""
    from engrain.cli.doctor import examine, show

    findings = examine(project)
    show(findings, as_json)
    if any(finding.is_problem for finding in findings):
        raise typer.Exit(3)


def connect(names: AgentNames = None, yes: YesOption = False, as_json: JsonOption = False) -> None:
    """Add engrain's hooks and MCP server to the agents' settings, keeping a backup."""
    from engrain.cli import connections

    if not connections.change(connections.CONNECT, _known(names), yes=yes, as_json=as_json):
        raise typer.Exit(1)


def disconnect(names: AgentNames = None, yes: YesOption = False, as_json: JsonOption = False) -> None:
    """Take engrain out of the agents' settings again."""
    from engrain.cli import connections

    if not connections.change(connections.DISCONNECT, _known(names), yes=yes, as_json=as_json):
        raise typer.Exit(1)


def list_agents(as_json: JsonOption = False) -> None:
    """Show which agents are here, and which are connected."""
    from engrain.cli import connections

    connections.show(as_json)


def mcp(project: ProjectOption = None) -> None:
    """Serve recall, search and propose to an agent over stdio."""
    from engrain.cli.mcp_server import build_server
    from engrain.worker.agents.entries import told_workspace

    build_server(project or told_workspace()).run("stdio")


def _known(names: list[str] | None) -> list[str]:
    from engrain.worker.agents.catalog import all_agents

    for name in names or ():
        if name not in all_agents():
            raise typer.BadParameter(f"{name!r} is not one of {', '.join(all_agents())}.")
    return names or []
