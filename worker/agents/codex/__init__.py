"""Codex CLI."""

import os

VARIABLE = "CODEX_HOME"


def folder() -> str:
    return os.environ.get(VARIABLE) or os.path.expanduser("~/.codex")
