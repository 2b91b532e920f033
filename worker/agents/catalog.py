"""The agents that can be connected, and where each keeps its settings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engrain.core import paths


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    folder: Path
    hooks_file: Path
    servers_file: Path  # Where its MCP servers are listed.
    events: dict[str, str]  # Each event that the hook answers, with the tool that it is limited to, if any.
    project_settings: tuple[str, ...]  # The files in a project that outrank these, strongest first.
    hook_timeout: int = 5  # In the agent's own unit.
    comments: bool = False  # Whether it accepts comments in its JSON.
    next_step: str = ""  # What the person must still do after connecting.

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys((self.hooks_file, self.servers_file)))

    @property
    def found(self) -> bool:
        return os.path.isdir(self.folder) or os.path.isfile(self.servers_file)


def all_agents() -> dict[str, Agent]:
    claude, codex, gemini = (
        Path(os.path.abspath(folder))
        for folder in (paths.claude_dir(), paths.codex_dir(), paths.gemini_dir())
    )
    agents = (
        Agent(
            "claude",
            "Claude Code",
            claude,
            claude / "settings.json",
            (claude if os.environ.get("CLAUDE_CONFIG_DIR") else claude.parent) / ".claude.json",
            # A failure behind a pipe arrives as a success.
            {"SessionStart": "", "UserPromptSubmit": "", "PostToolUse": "Bash", "PostToolUseFailure": "Bash"},
            (".claude/settings.local.json", ".claude/settings.json"),
        ),
        Agent(
            "codex",
            "Codex",
            codex,
            codex / "hooks.json",
            codex / "config.toml",
            {"SessionStart": "", "UserPromptSubmit": "", "PostToolUse": "Bash", "PostCompact": ""},
            (".codex/config.toml",),
            next_step="Start `codex` and trust the engrain hooks when it asks, or under /hooks.",
        ),
        Agent(
            "gemini",
            "Gemini CLI",
            gemini,
            gemini / "settings.json",
            gemini / "settings.json",
            {"SessionStart": "", "BeforeAgent": "", "AfterTool": "run_shell_command", "PreCompress": ""},
            (".gemini/settings.json",),
            hook_timeout=5000,
            comments=True,
        ),
    )
    return {agent.name: agent for agent in agents}


def choose(names: Sequence[str] = ()) -> list[Agent]:
    """The named agents, or without names those found on this home."""
    return [agent for agent in all_agents().values() if (agent.name in names if names else agent.found)]
