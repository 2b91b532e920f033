"""Gemini CLI."""

import os

VARIABLE = "GEMINI_CLI_HOME"


def folder() -> str:
    return os.path.join(os.environ.get(VARIABLE) or os.path.expanduser("~"), ".gemini")
