"""Asking the person's own agent CLI: headless, in an empty folder, with tools, hooks and MCP off."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from engrain.core import paths
from engrain.core.files import private_dir, write_atomically
from engrain.core.settings import AssistSettings
from engrain.core.text import clip, one_line
from engrain.worker.agents.catalog import all_agents
from engrain.worker.agents.settings_files import read_settings
from engrain.worker.model.calls import ModelError, Reply, Request
from engrain.worker.scrub import safe

_LARGEST_REPLY = 1 << 20
_CODEX_FEATURES = (
    "hooks", "shell_tool", "view_image", "multi_agent", "apps", "plugins", "goals", "sleep_tool",
    "image_generation", "browser_use", "computer_use", "tool_suggest",
)  # fmt: skip
_GEMINI_SETTINGS = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"includeDirectoryTree": False},
}


def ask_agent(settings: AssistSettings, request: Request) -> Reply:
    name = settings.provider
    # Always the same folder, because Gemini keeps a record of each one that it has run in.
    folder = private_dir(Path(paths.data_dir(), "assist"))
    command = [name, *(["exec"] if name == "codex" else [])]
    command += [f"--model={settings.model}"] if settings.model else []
    command += {"claude": _claude, "codex": _codex, "gemini": _gemini}[name](folder)
    with tempfile.TemporaryFile() as reply, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            # Gemini reads a folder's settings only if it trusts the folder.
            env=os.environ | {"GEMINI_CLI_TRUST_WORKSPACE": "true"},
            stdin=subprocess.PIPE,
            stdout=reply,
            stderr=errors,
            start_new_session=True,
        )
        try:
            process.communicate(_without_mentions(request.prompt).encode(), settings.timeout_seconds)
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        reply.seek(0)
        errors.seek(0)
        said, complaint = (file.read(_LARGEST_REPLY).decode(errors="replace") for file in (reply, errors))
    if process.returncode:
        last_line = (complaint.strip() or said.strip()).rpartition("\n")[2]
        raise ModelError(
            f"`{name}` exited with code {process.returncode}: {clip(one_line(safe(last_line)), 200)}",
            f"Check that `{name}` is signed in and up to date.",
        )
    return Reply(said)


def _without_mentions(prompt: str) -> str:
    """The CLIs attach the file after an @ and the skill after a $. JSON can spell both another way."""
    mark, _, rest = prompt.partition("\n")
    return f"{mark}\n" + rest.translate({ord(char): f"\\u{ord(char):04x}" for char in "@$<"})


def missing_program(settings: AssistSettings) -> ModelError | None:
    if shutil.which(settings.provider):
        return None
    return ModelError(
        f"`{settings.provider}` is not on PATH.",
        "Install it, then run `engrain service install` so that the service finds it too.",
    )


def _claude(folder: Path) -> list[str]:
    return [
        *("--print", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
        *("--tools", ""),
        *("--settings", json.dumps({"disableAllHooks": True})),
        *("--system-prompt", "You answer with JSON alone."),
    ]


def _codex(folder: Path) -> list[str]:
    """Codex has no one switch for its tools. Some models keep a patch tool, which the sandbox refuses."""
    servers = read_settings(all_agents()["codex"].servers_file).require(dict, "mcp_servers")
    stopped = ",".join(f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in servers)
    overrides = (
        f"mcp_servers={{{stopped}}}",
        'web_search="disabled"',
        'approval_policy="never"',
        "agents.enabled=false",
        "project_doc_max_bytes=0",
        "notify=[]",
    )
    return [
        *("--skip-git-repo-check", "--ephemeral", "--sandbox=read-only"),
        *(f"--disable={feature}" for feature in _CODEX_FEATURES),
        *(f"--config={override}" for override in overrides),
        "-",
    ]


def _gemini(folder: Path) -> list[str]:
    write_atomically(folder / ".gemini/settings.json", json.dumps(_GEMINI_SETTINGS).encode())
    return ["--extensions", "none", "--allowed-mcp-server-names", "none", "--prompt", ""]
