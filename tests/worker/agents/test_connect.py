import json
import os
import subprocess
import tomllib

import pytest

from engrain.core.agents import AGENTS
from engrain.worker.agents import entries, json_text
from support.cli import tree

THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
SETTINGS = {
    ".claude/settings.json": json.dumps({"model": "é", "hooks": {"SessionStart": [THEIR_HOOK]}}, indent=4),
    ".claude.json": '{"numStartups":1e3,"mcpServers":{}}',
    ".codex/hooks.json": '{\r\n\t"hooks": {}\r\n}\r\n',
    ".codex/config.toml": '# mine\nmodel = "x"\n[mcp_servers.docs] # kept\ncommand = "docs"\n[tui]\na = 1',
    ".gemini/settings.json": '\ufeff{\n  // mine\n  "theme": "http://x" // too\n}\n',
    ".copilot/mcp-config.json": '{"mcpServers": {"docs": {"command": "docs"}}}',
    ".config/opencode/opencode.jsonc": '{\n  "mcp": {\n    "docs": {"enabled": false}, // mine\n  },\n}\n',
    ".cursor/mcp.json": "{}",
}
OWN_FILES = {"copilot": ".copilot/hooks/engrain.json", "opencode": ".config/opencode/plugins/engrain.js"}


@pytest.fixture
def settings(home):
    for name, text in SETTINGS.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())
    return tree(home)


def states(engrain):
    return {row["name"]: row["state"] for row in engrain.json("agents", "list")}


def prompt_hook(home):
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    (group,) = hooks["UserPromptSubmit"]
    return group["hooks"][0]["command"]


def test_connecting_adds_our_entries_and_keeps_everything_else(engrain, home, settings):
    engrain("agents", "connect", "--yes")
    assert set(states(engrain).values()) == {"connected"}
    claude = json.loads((home / ".claude/settings.json").read_text())
    assert (claude["model"], claude["hooks"]["SessionStart"][0]) == ("é", THEIR_HOOK)
    assert claude["hooks"]["PostToolUseFailure"][0]["matcher"] == "Bash"
    assert "1e3" in (home / ".claude.json").read_text()
    codex = (home / ".codex/config.toml").read_text()
    assert "# kept" in codex
    assert tomllib.loads(codex)["mcp_servers"]["engrain"]["args"] == ["mcp"]
    assert b"\n" not in (home / ".codex/hooks.json").read_bytes().replace(b"\r\n", b"")
    gemini = (home / ".gemini/settings.json").read_text()
    assert all(part in gemini for part in ("// mine", "// too", '"timeout": 5000'))


def test_connecting_touches_only_what_it_announced_and_keeps_private_backups(engrain, home, settings):
    announced = engrain("agents", "connect", "--yes").err
    changed = {name for name, data in tree(home).items() if settings.get(name) != data}
    assert changed == {*SETTINGS, *OWN_FILES.values(), *(f"{name}.engrain-backup" for name in SETTINGS)}
    for name in SETTINGS:
        backup = home / f"{name}.engrain-backup"
        assert f"~/{name}" in announced
        assert (backup.read_bytes(), backup.stat().st_mode & 0o777) == (settings[name], 0o600)


def test_connecting_again_changes_nothing(engrain, home, settings):
    engrain("agents", "connect", "--yes")
    connected = tree(home)
    assert [row["changed"] for row in engrain.json("agents", "connect")] == [[]] * len(AGENTS)
    assert tree(home) == connected


def test_without_a_terminal_it_needs_yes(engrain, home, settings):
    assert "--yes" in engrain("agents", "connect", code=1).err
    assert tree(home) == settings


def test_disconnecting_restores_every_byte(engrain, home, settings):
    engrain("agents", "connect", "--yes")
    engrain("agents", "disconnect", "--yes")
    assert tree(home) == settings


def test_disconnecting_deletes_the_files_that_connecting_made(engrain, home):
    before = tree(home)
    engrain("agents", "connect", *AGENTS, "--yes")
    engrain("agents", "disconnect", "--yes")
    assert tree(home) == before


def test_disconnecting_keeps_later_changes(engrain, home, settings):
    engrain("agents", "connect", "--yes")
    path, config = home / ".claude/settings.json", home / ".codex/config.toml"
    edited = json.loads(path.read_text()) | {"model": "other"}
    edited["hooks"]["UserPromptSubmit"][0]["hooks"] += THEIR_HOOK["hooks"]
    path.write_text(json.dumps(edited))
    config.write_text(config.read_text() + "\n[later]\nb = 2\n")
    engrain("agents", "disconnect", "--yes")
    hooks = {"SessionStart": [THEIR_HOOK], "UserPromptSubmit": [THEIR_HOOK]}
    assert json.loads(path.read_text()) == {"model": "other", "hooks": hooks}
    original = tomllib.loads(SETTINGS[".codex/config.toml"])
    assert tomllib.loads(config.read_text()) == original | {"later": {"b": 2}}


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { docs = { command = "docs" } }\n',
        'mcp_servers.docs.command = "docs"\nmodel = "x"\n',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\nb = 1\n[mcp_servers.docs]\ncommand = "docs"\n',
        "[mcp_servers]\n",
        "",
    ],
)
def test_every_way_to_spell_a_toml_table_is_kept(engrain, home, text):
    config = home / ".codex/config.toml"
    config.parent.mkdir()
    config.write_text(text)
    engrain("agents", "connect", "--yes")
    connected = tomllib.loads(config.read_text())
    assert connected["mcp_servers"].pop("engrain")["env"] == {"ENGRAIN_HOME": os.environ["ENGRAIN_HOME"]}
    assert connected == {"mcp_servers": {}} | tomllib.loads(text)
    engrain("agents", "disconnect", "--yes")
    assert config.read_text() == text


def test_a_linked_file_stays_linked_and_keeps_its_mode(engrain, home, tmp_path):
    real, link = tmp_path / "dotfiles/claude.json", home / ".claude/settings.json"
    for path in (real, link):
        path.parent.mkdir()
    real.write_text("{}")
    real.chmod(0o640)
    link.symlink_to(real)
    engrain("agents", "connect", "--yes")
    assert link.is_symlink()
    assert "engrain-hook" in real.read_text()
    assert (list(real.parent.iterdir()), real.stat().st_mode & 0o777) == ([real], 0o640)
    engrain("agents", "disconnect", "--yes")
    assert (link.is_symlink(), real.read_text()) == (True, "{}")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"model": '),
        (".claude/settings.json", "{} // Claude Code takes no comments"),
        (".claude/settings.json", "[" * 100_000),
        (".claude/settings.json", "[]"),
        (".claude/settings.json", '{"hooks": []}'),
        (".claude/settings.json", '{"hooks": {"SessionStart": "x"}}'),
        (".claude.json", '{"mcpServers": 3}'),
        (".codex/config.toml", "model = "),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_does_not_parse_is_left_alone_and_the_other_agents_go_on(
    engrain, home, settings, name, text
):
    (home / name).write_text(text)
    own = {file: data for file, data in tree(home).items() if file.startswith(name[:6])}
    assert str(home / name) in engrain("agents", "connect", "--yes", code=1).err
    assert own == {file: data for file, data in tree(home).items() if file.startswith(name[:6])}
    assert states(engrain)["gemini"] == "connected"


def test_a_moved_install_is_updated_in_place_and_the_backup_stays(engrain, home, settings, monkeypatch):
    engrain("agents", "connect", "--yes")
    monkeypatch.setattr(entries, "installed", lambda program: f"/new place/it's/{program}")
    engrain("agents", "connect", "--yes")
    assert "/new place/" in prompt_hook(home)
    engrain("agents", "disconnect", "--yes")
    assert tree(home) == settings


def test_the_hook_command_is_silent_and_succeeds_once_engrain_is_gone(engrain, home, tmp_path, monkeypatch):
    program = tmp_path / "my $tools é/engrain-hook"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$1 $ENGRAIN_HOME"; exit 2\n')
    program.chmod(0o755)
    monkeypatch.setattr(entries, "installed", lambda name: str(program.with_name(name)))
    engrain("agents", "connect", "claude", "--yes")

    def run():
        done = subprocess.run(prompt_hook(home), shell=True, env={}, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert run() == (0, f"claude {os.environ['ENGRAIN_HOME']}\n")
    program.unlink()
    assert run() == (0, "")


def test_entries_that_the_person_wrote_around_engrain_are_theirs(engrain, home):
    server = {"mcpServers": {"engrain": {"command": "uvx", "args": ["engrain", "mcp"]}}}
    wrapped = {"hooks": [{"type": "command", "command": "engrain-hook gemini | tee log"}]}
    path = home / ".gemini/settings.json"
    path.parent.mkdir()
    path.write_text(json.dumps(server | {"hooks": {"AfterAgent": [wrapped]}}))
    before = tree(home)
    engrain("agents", "connect", "--yes")
    assert json.loads(path.read_text())["mcpServers"] == server["mcpServers"]
    engrain("agents", "disconnect", "--yes")
    assert tree(home) == before


def test_the_agents_own_variables_move_their_files(engrain, home, tmp_path):
    moved = tmp_path / "moved"
    os.environ.update(CLAUDE_CONFIG_DIR=str(moved), CODEX_HOME=str(moved), GEMINI_CLI_HOME=str(moved))
    engrain("agents", "connect", "claude", "codex", "gemini", "--yes")
    files = {"settings.json", ".claude.json", "hooks.json", "config.toml", ".gemini/settings.json"}
    assert (set(tree(moved)), set(tree(home))) == (files, {".gitconfig"})


def test_only_agents_that_are_here_are_connected_by_default(engrain, home):
    assert "Name one" in engrain("agents", "connect", "--yes", code=1).err
    (home / ".codex").mkdir()
    assert "trust" in engrain("agents", "connect", "--yes").out
    assert states(engrain) == dict.fromkeys(AGENTS, "not found") | {"codex": "connected"}


def test_an_unknown_agent_is_wrong_usage(engrain):
    assert "claude, codex, gemini" in engrain("agents", "connect", "emacs", code=2).err


def test_each_agent_gets_the_server_in_its_own_form(engrain, home, settings):
    engrain("agents", "connect", "--yes")
    program, variables = entries.installed("engrain"), {"ENGRAIN_HOME": os.environ["ENGRAIN_HOME"]}
    copilot, opencode, cursor = (
        json_text.parse((home / name).read_text(), comments=True) for name in list(SETTINGS)[-3:]
    )
    usual = {"command": program, "args": ["mcp"], "env": variables}
    assert copilot["mcpServers"]["engrain"] == usual | {"type": "local", "tools": ["*"]}
    assert opencode["mcp"]["engrain"] == {
        "type": "local",
        "command": [program, "mcp"],
        "environment": variables,
    }
    told = variables | {"ENGRAIN_WORKSPACE": "${workspaceFolder}"}
    assert cursor["mcpServers"]["engrain"] == usual | {"env": told}


def test_the_server_takes_the_workspace_only_if_it_was_filled_in(repo):
    for told, expected in (("${workspaceFolder}", None), (str(repo), repo)):
        os.environ["ENGRAIN_WORKSPACE"] = told
        assert entries.told_workspace() == expected


def test_opencodes_entry_is_found_after_a_second_settings_file_appears(engrain, home):
    engrain("agents", "connect", "opencode", "--yes")
    (home / ".config/opencode/opencode.jsonc").write_text("{}")
    assert states(engrain)["opencode"] == "connected"
    engrain("agents", "disconnect", "--yes")
    assert os.listdir(home / ".config/opencode") == ["opencode.jsonc"]


@pytest.mark.parametrize("agent", OWN_FILES)
def test_a_damaged_file_of_ours_is_reported_and_written_afresh(engrain, home, agent):
    engrain("agents", "connect", agent, "--yes")
    path = home / OWN_FILES[agent]
    whole = path.read_text()
    for damaged in (whole[:-20], whole[:-500], ""):
        engrain("doctor")
        path.write_text(damaged)
        assert f"engrain agents connect {agent}" in engrain("doctor", code=3).out
        engrain("agents", "connect", "--yes")
        assert path.read_text() == whole


@pytest.mark.parametrize("agent", OWN_FILES)
def test_someone_elses_file_of_our_name_comes_back(engrain, home, agent):
    (home / OWN_FILES[agent]).parent.mkdir(parents=True)
    (home / OWN_FILES[agent]).write_text("// Mine.\n")
    before = tree(home)
    assert "with a backup" in engrain("agents", "connect", "--yes").err
    engrain("agents", "disconnect", "--yes")
    assert tree(home) == before


@pytest.mark.parametrize("agent", OWN_FILES)
def test_the_hook_before_a_command_comes_and_goes_with_the_gates(engrain, home, agent):
    (home / ".cursor").mkdir()
    engrain("agents", "connect", agent, "--yes")
    before = (home / OWN_FILES[agent]).read_text()
    rule = engrain.json("remember", "Use pnpm, not npm.", "--yes")
    engrain("rules", "gate", rule["id"], "--on", "npm", "--yes")
    assert ('"PreToolUse"' in before, '"PreToolUse"' in (home / OWN_FILES[agent]).read_text()) == (
        False,
        True,
    )
    engrain("doctor")
    engrain("rules", "gate", rule["id"], "--off", "--yes")
    assert (home / OWN_FILES[agent]).read_text() == before
    assert os.listdir(home / ".cursor") == []


def test_doctor_sees_that_copilots_hooks_are_off(engrain, home):
    engrain("agents", "connect", "copilot", "--yes")
    (home / ".copilot/settings.json").write_text('// Mine.\n{"disableAllHooks": true}')
    assert "disableAllHooks" in engrain("doctor", code=3).out
