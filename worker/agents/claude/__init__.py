"""Claude Code."""

import os

VARIABLE = "CLAUDE_CONFIG_DIR"


def folder() -> str:
    return os.environ.get(VARIABLE) or os.path.expanduser("~/.claude")
