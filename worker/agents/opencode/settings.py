"""Where OpenCode keeps its plugins and MCP servers. Our hooks are one plugin."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.worker.agents import opencode
from engrain.worker.agents.catalog import Agent, ServerForm
from engrain.worker.agents.entries import SERVER, Hook
from engrain.worker.agents.settings_files import read_settings

_SERVERS = ServerForm("mcp", environment="environment", has_args=False, fields={"type": "local"})


def agent() -> Agent:
    folder = Path(os.path.abspath(opencode.folder()))
    configs = tuple(folder / name for name in opencode.CONFIGS)
    return Agent(
        "opencode",
        "OpenCode",
        folder,
        hooks_file=folder / "plugins/engrain.js",
        servers_file=_servers_file(configs),
        project_settings=tuple(f"{top}{name}" for top in (".opencode/", "") for name in opencode.CONFIGS[:2]),
        user_settings=configs,
        hooks_text=_plugin,
        server=_SERVERS,
        comments=True,
    )


def obstacles(hooks: Sequence[Hook]) -> Iterator[tuple[str, str]]:
    if os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
        yield "OPENCODE_PURE is set, so OpenCode loads no plugin.", "Unset it."


def _servers_file(configs: Sequence[Path]) -> Path:
    """It merges them all. Our entry stays where it is when another appears."""
    present = [path for path in configs if os.path.exists(path)]
    for path in present if len(present) > 1 else ():
        with suppress(OSError, EngrainError):
            if read_settings(path, comments=True).get(_SERVERS.table, SERVER):
                return path
    return present[0] if present else configs[1]


def _plugin(command: str, events: dict[str, str]) -> str:
    template = Path(__file__).with_name("plugin.js").read_text()
    return template.replace("__EVENTS__", json.dumps(list(events))).replace(
        "__COMMAND__", json.dumps(command)
    )
