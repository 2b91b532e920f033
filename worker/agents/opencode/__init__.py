"""OpenCode."""

import os

VARIABLE = "OPENCODE_DB"  # The XDG variables move the rest.
CONFIGS = ("opencode.jsonc", "opencode.json", "config.json")  # Strongest first.


def folder() -> str:
    return _below("XDG_CONFIG_HOME", "~/.config")


def data_folder() -> str:
    return _below("XDG_DATA_HOME", "~/.local/share")


def _below(variable: str, usual: str) -> str:
    return os.path.join(os.environ.get(variable) or os.path.expanduser(usual), "opencode")
