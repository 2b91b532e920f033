"""Claude Code."""

import os

VARIABLE = "CLAUDE_CONFIG_DIR"
OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")  # Any of them hides AGENTS.md.
RULES_FOLDER = ".claude/rules"
MOST_BYTES = 4 << 20


def folder() -> str:
    return os.environ.get(VARIABLE) or os.path.expanduser("~/.claude")
