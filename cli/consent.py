"""Consent to deep reading: who would read, what they would be sent, and noting the choice."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engrain.core import paths
from engrain.core.agents import CLIENTS
from engrain.core.errors import EngrainError
from engrain.core.files import real_path, write_atomically
from engrain.core.settings import AssistSettings
from engrain.worker.agents.catalog import all_agents
from engrain.worker.agents.settings_files import read_settings
from engrain.worker.sessions.unread import UnreadSession

_SENT = (
    "a redacted digest of each session (what you typed, what the agent had just said, and failed calls; "
    "no file contents or successful output), with the project's rules and excerpts of its queues"
)


def what_goes_where(assist: AssistSettings) -> str:
    if assist.provider != "openai":
        whom = f"{all_agents()[assist.provider].title}'s model, through `{assist.provider}` and your account"
    else:
        whom = f"the model at {assist.recipient}" + ", on this machine" * assist.is_local
    return f"Deep reading sends {_SENT}. They go to {whom}."


def require_provider(assist: AssistSettings) -> None:
    if assist.provider == "off":
        raise EngrainError(
            "Deep reading needs a model, and assist.provider names none.",
            f"Run `engrain setup`, which finds your agent's CLI, or set it in {paths.config_file()}.",
        )


def proposed_reader(assist: AssistSettings, sessions: Sequence[UnreadSession]) -> AssistSettings | None:
    """The configured provider, or else the CLI on PATH that wrote most of the sessions.

    An agent that wrote none of them is not proposed: its maker may never have seen the project.
    """
    if assist.provider != "off":
        return assist
    wrote = Counter(session.files[0].source for session in sessions)
    names = [name for name, _ in wrote.most_common()] or [a.name for a in all_agents().values() if a.found]
    name = next((name for name in names if name in CLIENTS and shutil.which(name)), None)
    projects = read_settings(Path(paths.config_file())).get("assist", "projects") or "deep"
    return replace(assist, provider=name, projects=projects) if name else None


def save_reader(assist: AssistSettings) -> None:
    """Both keys in one write, so that the provider is never on for more projects than were chosen."""
    config = read_settings(Path(paths.config_file()))
    config.put(("assist", "provider"), assist.provider)
    config.put(("assist", "projects"), assist.projects)
    # The settings may be a link into a folder of dotfiles.
    write_atomically(real_path(config.path), config.text.encode(), new_mode=0o600)
