"""Codex CLI."""

import os

VARIABLE = "CODEX_HOME"
OWN_FILES = ("AGENTS.override.md", "AGENTS.md")  # It loads only the first that exists.
MOST_BYTES = 32 << 10


def folder() -> str:
    return os.environ.get(VARIABLE) or os.path.expanduser("~/.codex")
