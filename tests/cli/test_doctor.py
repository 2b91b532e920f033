import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from engrain.cli import doctor
from engrain.core import paths
from engrain.core.model import Project
from engrain.daemon.service import service_state
from engrain.daemon.state import DaemonState
from engrain.worker.agents import entries
from engrain.worker.agents.blocks import block
from engrain.worker.agents.loading import check_loading
from support.cli import tree

RULE = block("abc123", "Use pnpm.")


def problems(engrain):
    report = engrain.json("doctor", code=3)
    found = [check for check in report["checks"] if check["level"] == "problem"]
    assert not report["healthy"]
    assert all(check["fix"] for check in found)
    return {check["area"]: f"{check['message']} {check['fix']}" for check in found}


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_a_fresh_install_has_notes_but_no_problems_and_nothing_is_created(engrain, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    said = engrain("doctor").out
    assert all(advice in said for advice in ("engrain service install", "engrain setup", "No problems"))
    assert sorted(tmp_path.rglob("*")) == before


def test_broken_settings_and_a_corrupt_database_do_not_stop_the_other_checks(engrain, home):
    engrain("enable")
    engrain("agents", "connect", "codex", "--yes")
    state = Path(paths.data_dir())
    for file in state.glob("engrain.db-*"):
        file.unlink()
    (state / "engrain.db").unlink()
    lay_out(state, {"config.toml": "[notify]\nenabld = true", "engrain.db": "not a database" * 500})
    before = tree(state)
    found = problems(engrain)
    assert set(found) == {"settings", "database", "codex"}
    assert "notify.enabled" in found["settings"]
    assert "engrain restore" in found["database"]
    assert tree(state) == before


def test_a_newer_database_is_reported(engrain):
    engrain("enable")
    with closing(sqlite3.connect(paths.database_file())) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "Upgrade engrain" in problems(engrain)["database"]


def test_a_database_that_was_set_aside_is_reported(engrain):
    lay_out(Path(paths.data_dir()), {"damaged-1.db": ""})
    assert "damaged-1.db" in problems(engrain)["database"]


def test_an_installed_service_that_is_down_or_outdated_is_a_problem(engrain, monkeypatch):
    lay_out(service_state().path.parent, {service_state().path.name: ""})
    assert "engrain service start" in problems(engrain)["service"]
    monkeypatch.setattr(doctor, "daemon_state", lambda: DaemonState(True, 7, "0.0.1", outdated=True))
    assert "engrain service restart" in problems(engrain)["service"]


def test_outside_a_project_every_enabled_one_is_checked(engrain, repo, home):
    engrain("enable")
    os.chdir(home)
    repo.rename(repo.with_name("moved"))
    assert "engrain disable" in engrain("doctor", code=3).out


def test_it_works_in_a_folder_that_was_deleted(engrain, tmp_path):
    (tmp_path / "gone").mkdir()
    os.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert "No project is enabled" in engrain("doctor").out


def test_a_hook_whose_program_is_gone_is_a_problem_that_connecting_cures(engrain, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(entries, "installed", lambda program: f"/gone/{program}")
        engrain("agents", "connect", "claude", "--yes")
    assert "engrain agents connect claude" in problems(engrain)["claude"]
    engrain("agents", "connect", "--yes")
    engrain("doctor")


def test_hooks_that_read_another_database_are_a_problem(engrain, tmp_path):
    engrain("agents", "connect", "claude", "--yes")
    os.environ["ENGRAIN_HOME"] = str(tmp_path / "elsewhere")
    assert "another database" in problems(engrain)["claude"]


@pytest.mark.parametrize(
    ("agent", "name", "text", "said"),
    [
        ("claude", ".claude/settings.local.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("claude", ".claude/settings.json", "{", "not valid JSON"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}} // off', "hooksConfig"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false", "features.hooks"),
    ],
)
def test_a_projects_settings_can_switch_the_hooks_off(engrain, repo, agent, name, text, said):
    engrain("agents", "connect", agent, "--yes")
    lay_out(repo, {name: text})
    assert said in engrain("doctor", code=3).out


def test_codex_must_trust_the_hooks_as_they_are_now(engrain, home):
    # What Codex 0.177 records for this hook.
    recorded = "sha256:8a5b31969c048e6b7150409d310cac35f42a062c8d85238979bb51ea5f2232ae"
    hook = {"type": "command", "command": "engrain-hook codex", "timeout": 5}
    key = f"{home}/.codex/hooks.json:post_tool_use:0:0"
    files = {
        "hooks.json": json.dumps({"hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [hook]}]}}),
        "config.toml": f'[hooks.state."{key}"]\ntrusted_hash = "{recorded}"',
    }
    lay_out(home / ".codex", files)
    assert "not trusted" not in engrain("doctor", code=3).out
    engrain("agents", "connect", "--yes")
    assert "not trusted the hooks for PostToolUse" in problems(engrain)["codex"]


@pytest.mark.parametrize(
    ("files", "level", "said"),
    [
        ({"AGENTS.md": RULE, "CLAUDE.md": "Hi"}, "problem", "CLAUDE.md hides it"),
        ({"AGENTS.md": RULE, ".claude/CLAUDE.md": "Hi"}, "problem", "`@../AGENTS.md`"),
        ({"AGENTS.md": RULE, "../CLAUDE.md": "Hi"}, "problem", "Create CLAUDE.md here"),
        ({"AGENTS.md": "Hi", "CLAUDE.local.md": "Hi"}, "note", "CLAUDE.local.md hides it"),
        ({"AGENTS.md": RULE, "CLAUDE.md": "Hi", ".claude/rules/engrain.md": RULE}, "note", "hides it"),
        ({"AGENTS.md": RULE, "CLAUDE.md": "See @AGENTS.md"}, "ok", "loads CLAUDE.md, AGENTS.md"),
        ({"AGENTS.md": RULE, "AGENTS.override.md": "Hi"}, "problem", "AGENTS.override.md replaces it"),
        ({"AGENTS.md": "Hi\n\n" * 9000 + RULE}, "problem", "32,768 bytes"),
        ({"AGENTS.md": RULE + "Hi\n\n" * 9000}, "note", "32,768 bytes"),
        ({"AGENTS.md": RULE, ".codex/config.toml": "project_doc_max_bytes = 9"}, "problem", "9 bytes"),
        (
            {"GEMINI.md": RULE, ".gemini/settings.json": '{"context": {"fileName": "NOTES.md"}}'},
            "note",
            "context.fileName",
        ),
        (
            {"AGENTS.md": RULE, ".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'},
            "ok",
            "Gemini CLI loads AGENTS.md",
        ),
        (
            {
                ".claude/rules/engrain.md": RULE,
                ".claude/settings.json": '{"claudeMdExcludes": ["**/rules/*"]}',
            },
            "problem",
            "claudeMdExcludes",
        ),
        ({".cursor/rules/style.md": "Hi"}, "note", "style.mdc"),
        ({".cursor/rules/a.mdc": f"---\nglobs:\nalwaysApply: false\n---\n{RULE}"}, "problem", "alwaysApply"),
        ({".cursor/rules/a.mdc": f"---\nglobs: *.py\n---\n{RULE}"}, "ok", "Cursor loads"),
        ({".github/instructions/a.instructions.md": RULE}, "problem", "applyTo"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rule_file_that_is_not_loaded_is_a_problem_only_if_approved_rules_are_lost(
    home, files, level, said
):
    root = home / "shop"
    lay_out(root, files)
    findings = check_loading(Project(root))
    assert [f.level for f in findings if said in f.message + f.fix] == [level]
    assert any(finding.is_problem for finding in findings) == (level == "problem")


def test_a_link_from_claude_md_loads_agents_md(home):
    (home / "AGENTS.md").write_text(RULE)
    (home / "CLAUDE.md").symlink_to("AGENTS.md")
    assert {finding.level for finding in check_loading(Project(home))} == {"ok"}
