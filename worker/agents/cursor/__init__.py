"""Cursor. All that is known of it comes from its documentation and from other tools that read its files."""

import os

VARIABLE = "CURSOR_DATA_DIR"  # Moves its transcripts, not its settings.


def folder() -> str:
    return os.path.expanduser("~/.cursor")
