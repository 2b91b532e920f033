"""Asking Gemini CLI a question."""

import json
import os
from pathlib import Path
from typing import Any

from engrain.core.files import read_text, write_atomically
from engrain.worker.agents import gemini
from engrain.worker.agents.headless import Printed

NEEDS = "has an API key or a licence: it no longer serves personal accounts"
_SETTINGS = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"includeDirectoryTree": False},
}


def variables(scratch: Path) -> dict[str, str]:
    return {"GEMINI_CLI_TRUST_WORKSPACE": "true"}  # Or it ignores the folder's settings.


def arguments(folder: Path, schema_file: Path) -> list[str]:
    """It takes no schema, so the one in the prompt has to do."""
    write_atomically(folder / ".gemini/settings.json", json.dumps(_SETTINGS).encode())
    return [
        *("--extensions", "none", "--allowed-mcp-server-names", "none"),
        *("--output-format", "json", "--prompt", ""),
    ]


def read(output: str, errors: str, scratch: Path) -> Printed:
    result = _last_object(output if output.strip() else errors)
    tokens = sum(model["tokens"]["total"] for model in result.get("stats", {}).get("models", {}).values())
    if error := result.get("error"):
        return Printed("", tokens, error["message"], error.get("code") or 0)
    return Printed(result["response"] or "", tokens)


def forget(folder: Path) -> None:
    """It saves every session. Those of calls that were killed go too."""
    for marker in Path(gemini.folder()).glob("tmp/*/.project_root"):
        if (read_text(marker) or "").strip() == os.path.realpath(folder):
            for session in marker.parent.glob("chats/session-*"):
                session.unlink(missing_ok=True)


def _last_object(output: str) -> Any:
    """Notices and stack traces may stand around it."""
    return json.JSONDecoder().raw_decode(output, f"\n{output}".rindex("\n{"))[0]
