"""The key for an endpoint."""

import os
import re
from pathlib import Path

from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.core.settings import AssistSettings
from engrain.worker.model.calls import ModelError


def api_key(settings: AssistSettings) -> str:
    """Empty if none is configured. No error repeats a setting's value, which may be the key by mistake."""
    if settings.api_key_file:
        source = "The file that assist.api_key_file names"
        fix = "Put the key in it, on one line, and let only yourself read it."
        path = Path(paths.config_file()).parent / os.path.expanduser(settings.api_key_file)
        try:
            key = (read_text(path) or "").strip()
        except (OSError, ValueError, EngrainError):
            raise ModelError(f"{source} cannot be read.", fix) from None
        absent = "is missing or empty"
    elif settings.api_key_env:
        source = "The variable that assist.api_key_env names"
        fix = "Set it, or use assist.api_key_file, which the service can read too."
        key, absent = os.environ.get(settings.api_key_env, "").strip(), "is not set"
    else:
        return ""
    if not re.fullmatch(r"[!-~]+", key):
        raise ModelError(f"{source} {'holds more than a key' if key else absent}.", fix)
    return key
