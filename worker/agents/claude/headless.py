"""Asking Claude Code a question."""

import json
from pathlib import Path

from engrain.worker.agents.headless import Printed, json_lines

NEEDS = "signed in"
_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def variables(scratch: Path) -> dict[str, str]:
    return {}


def arguments(folder: Path, schema_file: Path) -> list[str]:
    return [
        *("--print", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
        *("--tools", ""),
        *("--settings", json.dumps({"disableAllHooks": True})),
        *("--system-prompt", "You answer with JSON alone."),
        # Plain `json` changes its shape with the person's `verbose` setting. This ends in the result.
        *("--output-format", "stream-json", "--verbose"),
        *("--json-schema", schema_file.read_text()),
    ]


def read(output: str, errors: str, scratch: Path) -> Printed:
    result = [event for event in json_lines(output) if event["type"] == "result"][-1]
    tokens = sum(result["usage"].get(kind) or 0 for kind in _TOKENS)
    said = result.get("result") or ""
    if result["is_error"]:
        return Printed("", tokens, said or result["subtype"], result.get("api_error_status") or 0)
    answer = result.get("structured_output")
    return Printed(said if answer is None else json.dumps(answer), tokens)


def forget(folder: Path) -> None:
    """It keeps nothing."""
