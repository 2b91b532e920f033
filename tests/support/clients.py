"""The real agent clients, set up in the test's own home and cut off from every network but loopback."""

import ctypes
import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from engrain.worker.agents import module_of
from support.model_server import ModelServer, Request

PACKAGES = Path(__file__).parents[1] / "system"
_MODULES = PACKAGES / "node_modules"
_NEW_NETWORK = 0x40000000
# Whatever a client leaves running dies with it.
_CONTAINED = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc")
_HEADLESS = {
    "claude": ("--permission-mode", "default", "--allowedTools", "Bash,Write,mcp__engrain", "-p"),
    "codex": ("exec", "-s", "danger-full-access"),
    "gemini": ("-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"),
    "copilot": ("--yolo", "-p"),
    "opencode": ("run", "--auto"),
}
# Nobody is there to give permission, so whatever needs it is refused.
_UNPERMITTED = {
    "claude": ("--permission-mode", "default", "-p"),
    "codex": ("exec", "-s", "read-only"),
    "gemini": ("-m", "gemini-2.5-flash", "--allowed-tools", "run_shell_command(ls)", "-p"),
    "copilot": ("-p",),
    "opencode": ("run", "--agent", "careful"),
}
_CODEX_CONFIG = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[analytics]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false
"""
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
_OPENCODE_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")


def _opencode_settings(url: str) -> dict:
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url, "apiKey": "scripted"}}
    return {
        "model": "scripted/scripted",
        "provider": {"scripted": provider | {"models": {"scripted": {}}}},
        "agent": {"careful": {"mode": "primary", "permission": {"bash": "ask"}}},
        "experimental": {"continue_loop_on_deny": True},
    }


def install_clients() -> Path:
    """Install the pinned clients unless they are there. Returns Node, which two of them need."""
    node = shutil.which("node")
    assert node, "The system tests need Node 20 or later, with npm."
    stamp = _MODULES / ".package-lock.json"
    pinned = json.loads((PACKAGES / "package.json").read_text())["dependencies"]
    present = json.loads(stamp.read_text())["packages"] if stamp.exists() else {}
    if any(present.get(f"node_modules/{name}", {}).get("version") != pinned[name] for name in pinned):
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=PACKAGES, check=True)
    return Path(node)


def claude_program() -> Path:
    """Claude Code's launcher is put in place by an install script, and we run none."""
    return next(_MODULES.glob("@anthropic-ai/claude-code-linux-*/claude"))


def _program(name: str) -> Path:
    if name == "opencode":  # So is OpenCode's.
        return next(_MODULES.glob("opencode-linux-*/bin/opencode"))
    return claude_program() if name == "claude" else _MODULES / ".bin" / name


def claude_variables(model: ModelServer, scratch: Path | str) -> dict[str, str]:
    switches = ("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
    account = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "scripted"}
    return dict.fromkeys(switches, "1") | account | {"CLAUDE_CODE_TMPDIR": str(scratch)}


@contextmanager
def loopback_only(shared_with: str = "") -> Iterator[None]:
    """Move this thread, and all that it starts, into a new network namespace or a process's. Needs root."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        if shared_with:
            with open(f"/proc/{shared_with}/ns/net") as theirs:
                status = libc.setns(theirs.fileno(), _NEW_NETWORK)
        else:
            status = libc.unshare(_NEW_NETWORK)
        assert status == 0, f"No network namespace: {os.strerror(ctypes.get_errno())}."
        try:
            subprocess.run(
                ["ip", "link", "set", "lo", "up"], env={"PATH": "/usr/sbin:/sbin:/bin"}, check=True
            )
            yield
        finally:
            assert libc.setns(outside.fileno(), _NEW_NETWORK) == 0


class Client:
    """One client, configured to talk to `model`, and put first on PATH."""

    def __init__(self, name: str, model: ModelServer, node: Path, scratch: Path) -> None:
        self.name, self.model = name, model
        (scratch / "tmp").mkdir(parents=True)
        (scratch / "bin").mkdir()
        (scratch / "bin/node").symlink_to(node)
        self.program = scratch / "bin" / name
        self.program.symlink_to(_program(name))
        os.environ.update(
            PATH=f"{scratch / 'bin'}:{os.environ['PATH']}",
            SHELL="/bin/bash",
            TERM="xterm-256color",
            TMPDIR=str(scratch / "tmp"),
        )
        # Codex runs commands in a login shell, which would reset PATH.
        (Path.home() / ".profile").write_text(f"PATH={shlex.quote(os.environ['PATH'])}\n")
        folder = Path(module_of(name).folder())
        folder.mkdir(parents=True)
        if name == "claude":
            os.environ.update(claude_variables(model, os.environ["TMPDIR"]))
        elif name == "codex":
            os.environ.update(SCRIPTED_API_KEY="scripted")
            (folder / "config.toml").write_text(_CODEX_CONFIG.format(url=model.url))
        elif name == "copilot":
            os.environ.update(
                COPILOT_OFFLINE="true",
                COPILOT_PROVIDER_BASE_URL=f"{model.url}/v1",
                COPILOT_MODEL="scripted",
                # It unpacks itself there, which takes seconds.
                COPILOT_CACHE_HOME=str(_MODULES / ".cache/copilot"),
            )
        elif name == "opencode":
            os.environ.update({f"OPENCODE_DISABLE_{what}": "1" for what in _OPENCODE_OFF})
            # Or it tries to install its plugin library at every start.
            (folder / "node_modules").mkdir()
            lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
            (folder / "package-lock.json").write_text(json.dumps(lock))
            (folder / "opencode.json").write_text(json.dumps(_opencode_settings(f"{model.url}/v1"), indent=2))
        else:
            os.environ.update(GOOGLE_GEMINI_BASE_URL=model.url, GEMINI_API_KEY="scripted")
            (folder / "settings.json").write_text(json.dumps(_GEMINI_SETTINGS, indent=2))

    def session(
        self, prompt: str, *steps, permitted: bool = True, options: Sequence[str] = ()
    ) -> list[Request]:
        """Run one headless session in the current folder. Returns the request of each turn."""
        self.model.requests.clear()
        self.model.steps[:] = [*steps, "Done."]
        usual = (_HEADLESS if permitted else _UNPERMITTED)[self.name]
        done = subprocess.run(
            [*_CONTAINED, self.program, *usual, prompt, *options],
            env=os.environ | {"GEMINI_CLI_TRUST_WORKSPACE": "true"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        # A blocked prompt exits 0 too, but takes no step.
        assert (done.returncode, self.model.steps) == (0, []), done.stdout + done.stderr
        return [request for request in self.model.requests if request.tools]

    def codex_hooks(self) -> list[dict]:
        """What Codex itself says about each hook: its key, its hash and whether it is trusted."""
        calls = (
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [os.getcwd()]}},
        )
        command = [*_CONTAINED, self.program, "app-server"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            server.stdin.write("".join(f"{json.dumps(call)}\n" for call in calls))
            server.stdin.flush()
            reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
            server.kill()
        return reply["result"]["data"][0]["hooks"]

    def trust_hooks(self) -> None:
        """Record what Codex records when the person trusts its hooks."""
        hooks = [hook for hook in self.codex_hooks() if hook["trustStatus"] != "trusted"]
        with open(Path.home() / ".codex/config.toml", "a") as config:
            for hook in hooks:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
