"""Asking OpenCode a question."""

import json
from pathlib import Path

from engrain.worker.agents.headless import Printed, json_lines
from engrain.worker.agents.opencode.settings import agent
from engrain.worker.agents.settings_files import read_settings

NEEDS = "signed in to a provider"
_AGENT = "engrain"
_SETTINGS = {
    "agent": {
        _AGENT: {"mode": "primary", "prompt": "You answer with JSON alone.", "permission": {"*": "deny"}}
    },
    "share": "disabled",
    "snapshot": False,
    "autoupdate": False,
    "compaction": {"auto": False},
}


def variables(scratch: Path) -> dict[str, str]:
    """Its session goes to a database in memory."""
    listed = (read_settings(path, comments=True).require(dict, "mcp") for path in agent().settings_files)
    stopped = {name: {"enabled": False} for servers in listed for name in servers}
    return {
        "OPENCODE_DB": ":memory:",
        "OPENCODE_CONFIG_CONTENT": json.dumps(_SETTINGS | {"mcp": stopped}),
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    }


def arguments(folder: Path, schema_file: Path) -> list[str]:
    """It takes no schema, so the one in the prompt has to do. With no title it would ask a model for one."""
    return ["run", "--pure", "--format=json", f"--agent={_AGENT}", "--title=engrain"]


def read(output: str, errors: str, scratch: Path) -> Printed:
    events = json_lines(output)
    steps = [event["part"] for event in events if event["type"] == "step_finish"]
    tokens = sum(
        step["tokens"].get("total") or step["tokens"]["input"] + step["tokens"]["output"] for step in steps
    )
    if failures := [event["error"] for event in events if event["type"] == "error"]:
        name, details = failures[-1]["name"], failures[-1].get("data") or {}
        status = 413 if name == "ContextOverflowError" else details.get("statusCode") or 0
        return Printed("", tokens, details.get("message") or name, status)
    if steps[-1]["reason"] == "length":
        return Printed("", tokens, "the answer reached the output token maximum")
    return Printed(
        "".join([event["part"]["text"] for event in events if event["type"] == "text"][-1:]), tokens
    )


def forget(folder: Path) -> None:
    """It keeps nothing."""
