"""Where Cursor keeps its MCP servers. Its hooks are left alone."""

from pathlib import Path

from engrain.worker.agents import cursor
from engrain.worker.agents.catalog import Agent, ServerForm


def agent() -> Agent:
    folder = Path(cursor.folder())
    return Agent(
        "cursor",
        "Cursor",
        folder,
        hooks_file=None,
        servers_file=folder / "mcp.json",
        server=ServerForm(workspace="${workspaceFolder}"),
        comments=True,
    )
