"""Asking Codex a question."""

import json
from pathlib import Path

from engrain.worker.agents.codex.settings import agent
from engrain.worker.agents.headless import Printed, json_lines
from engrain.worker.agents.settings_files import read_settings

NEEDS = "signed in"
_OTHER_FEATURES = (
    "view_image", "multi_agent", "apps", "plugins", "goals", "sleep_tool",
    "image_generation", "browser_use", "computer_use", "tool_suggest",
)  # fmt: skip


def variables(scratch: Path) -> dict[str, str]:
    return {}


def arguments(folder: Path, schema_file: Path) -> list[str]:
    """Codex has no one switch for its tools. Some models keep a patch tool, which the sandbox refuses."""
    servers = read_settings(agent().servers_file).require(dict, "mcp_servers")
    stopped = ",".join(f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in servers)
    overrides = (
        *(f"features.{feature}=false" for feature in _OTHER_FEATURES),
        f"mcp_servers={{{stopped}}}",
        'web_search="disabled"',
        'approval_policy="never"',
        "agents.enabled=false",
        "project_doc_max_bytes=0",
        "notify=[]",
    )
    return [
        *("exec", "--skip-git-repo-check", "--ephemeral", "--sandbox=read-only"),
        *("--json", f"--output-schema={schema_file}"),
        # `--disable` fails on a name that Codex does not know. These two must never stay on unnoticed.
        *("--disable=hooks", "--disable=shell_tool"),
        *(f"--config={override}" for override in overrides),
        "-",
    ]


def read(output: str, errors: str, scratch: Path) -> Printed:
    events = json_lines(output)
    end = [event for event in events if event["type"] in ("turn.completed", "turn.failed")][-1]
    if end["type"] == "turn.failed":
        return Printed(error=end["error"]["message"])
    items = [event["item"] for event in events if event["type"] == "item.completed"]
    messages = [item["text"] for item in items if item["type"] == "agent_message"]
    return Printed("".join(messages[-1:]), end["usage"]["input_tokens"] + end["usage"]["output_tokens"])


def forget(folder: Path) -> None:
    """It keeps nothing."""
