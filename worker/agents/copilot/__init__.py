"""GitHub Copilot CLI."""

import os

VARIABLE = "COPILOT_HOME"


def folder() -> str:
    return os.environ.get(VARIABLE) or os.path.expanduser("~/.copilot")
