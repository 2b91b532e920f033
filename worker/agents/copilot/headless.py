"""Asking Copilot CLI a question."""

import json
from pathlib import Path
from typing import Any

from engrain.core.files import read_text, write_atomically
from engrain.worker.agents import copilot
from engrain.worker.agents.headless import Printed, json_lines
from engrain.worker.agents.settings_files import read_settings

NEEDS = "signed in"
_USAGE = "usage.json"


def variables(scratch: Path) -> dict[str, str]:
    """It cannot be told to keep no record, so it gets a folder that holds only the sign-in and the model."""
    home = scratch / "copilot"
    for name in ("config.json", "settings.json"):
        theirs = read_settings(Path(copilot.folder(), name), comments=True).get()
        kept = {key: value for key, value in theirs.items() if "plugin" not in key.lower() and key != "hooks"}
        write_atomically(home / name, json.dumps(kept | {"disableAllHooks": True}).encode(), new_mode=0o600)
    return {copilot.VARIABLE: str(home)}


def arguments(folder: Path, schema_file: Path) -> list[str]:
    """It takes no schema, so the one in the prompt has to do. An empty list of tools would mean all."""
    return [
        *("--output-format=json", "--available-tools=none", "--disable-builtin-mcps"),
        *("--no-custom-instructions", "--no-ask-user", "--no-auto-update", "--no-remote-export"),
        *("--log-level=none", f"--usage-output-file={schema_file.with_name(_USAGE)}"),
    ]


def read(output: str, errors: str, scratch: Path) -> Printed:
    events = json_lines(output)

    def of_type(name: str) -> list[Any]:
        return [event["data"] for event in events if event["type"] == name]

    models = json.loads(read_text(scratch / _USAGE) or "{}").get("modelMetrics", {}).values()
    tokens = sum(model["usage"]["inputTokens"] + model["usage"]["outputTokens"] for model in models)
    if failures := of_type("session.error"):
        return Printed("", tokens, failures[-1]["message"], failures[-1].get("statusCode") or 0)
    answers = of_type("assistant.message")
    # It has a model go on that was cut off, and reports only the last piece.
    if len(of_type("assistant.turn_start")) > len(answers):
        return Printed("", tokens, "the answer reached the output token maximum")
    return Printed(answers[-1]["content"], tokens)


def forget(folder: Path) -> None:
    """It keeps everything in `scratch`."""
