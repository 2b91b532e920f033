"""Where engrain keeps its own files. The hook imports this, so it uses strings and `os` alone."""

import os
import sys

# Inside each project, kept out of git: the queue for any tool, archives and undo data.
PROJECT_FOLDER = ".engrain"


def data_dir() -> str:
    return _own_dir("XDG_DATA_HOME", ".local/share", "Library/Application Support")


def database_file() -> str:
    return os.path.join(data_dir(), "engrain.db")


def config_file() -> str:
    return os.path.join(_own_dir("XDG_CONFIG_HOME", ".config", "Library/Application Support"), "config.toml")


def log_dir() -> str:
    return os.path.join(_own_dir("XDG_STATE_HOME", ".local/state", "Library/Logs"), "logs")


def _own_dir(variable: str, on_linux: str, on_macos: str) -> str:
    if chosen := os.environ.get("ENGRAIN_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    usual = os.path.join(os.path.expanduser("~"), on_macos if sys.platform == "darwin" else on_linux)
    base = os.environ.get(variable, "")
    return os.path.join(base if os.path.isabs(base) else usual, "engrain")
