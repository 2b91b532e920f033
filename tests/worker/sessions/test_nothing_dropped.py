"""What was typed or failed is found however the client wrapped, worded, packed or copied it."""

import json
import sys

import pytest

from engrain.core.model import Type, Voice
from engrain.worker.sessions.outcomes import error_lines
from support.transcripts import CLIENTS, Claude, Codex, Gemini, read_all

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RULE = "Never edit the generated client by hand."
MISSING = ("python app.py", "zsh: command not found: python", 127)


def texts(repo):
    return [found.text for found in read_all(repo).observations if found.type is Type.CORRECTION]


def failures(repo):
    whole = read_all(repo).observations
    assert read_all(repo, lines_at_once=1).observations == whole
    return [(found.command, found.resolution) for found in whole if found.type is Type.ERROR]


def candidates(engrain):
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force")
    return engrain.json("candidates", "--all")


@pytest.mark.parametrize(
    "before",
    [
        "[Image #1] [Image #2]",
        "[Image 1]",
        "[Image]\n<image_files>\n1. /tmp/a.png\n</image_files>\n",
        "[Image: source: /tmp/Screen Shot.png]",
        "<image name=[Image #1]></image>",
        "[📷 cart.png]",
        "[Pasted ~12 lines]",
        "[Pasted Content 1204 chars]",
        "[Paste #1 - 20 lines]",
        "/tmp/Screen\\ Shot.png",
        '<ide_selection file="a.py" />\n',
        "<timestamp>Friday, Oct 2, 2026, 9:07 PM (UTC+8)</timestamp>\n",
        "<session_context>\nAlways be kind.\n</session_context>\n",
        "<bash-input>ls</bash-input>\n<bash-stdout>Always be kind.</bash-stdout>\n",
        "<command-name>/model</command-name>\n<local-command-stdout>Set.</local-command-stdout>\n",
        "[Request interrupted by user]\n",
    ],
)
@pytest.mark.parametrize("client", CLIENTS)
def test_a_prompt_is_read_behind_whatever_the_client_put_first(repo, client, before):
    client(repo).typed(f"{before} {RULE}")
    assert texts(repo) == [RULE]


def test_words_added_to_a_permission_are_read(repo):
    result = {"type": "tool_result", "tool_use_id": "edit", "content": "Always be kind."}
    Claude(repo).typed("Hello").typed([result, {"type": "text", "text": RULE}])
    assert texts(repo) == [RULE]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("fish: Unknown command: pytest\nfish: \npytest -q\n^~~~~^", 127),
        ("fish: Comando desconhecido: pytest", 127),
        ("fish: 未知的命令：pytest", 127),
        ("(eval):1: command not found: pytest", 127),
        ("bash: Zeile 1: pytest: Kommando nicht gefunden.", 127),
        ("bash: ligne 1: pytest\xa0: commande introuvable", 127),
        ("/bin/bash: 列 1: pytest：指令找不到", 127),
        ("bash: sor: 1: pytest: parancs nem található", 127),
        ("bash: linje 1: fant ikke kommando pytest", 127),
        ("bash: pytest: níor aimsíodh an t-ordú", 127),
        ("Der Befehl »pytest« wurde nicht gefunden, kann aber installiert werden mit:\napt install x", 127),
        ("bash: строка 1: pytest: команда не найдена", 0),
    ],
)
@pytest.mark.parametrize("client", CLIENTS)
def test_a_missing_program_is_known_in_any_shell_and_language(repo, client, output, status):
    command = "cd api && pytest -q" if status else "pytest -q | tail"
    client(repo).ran(command, output, status).ran("uv run pytest -q")
    assert failures(repo) == [("pytest -q", "uv run pytest -q")]
    assert "pytest" in read_all(repo).observations[0].error
    assert "pytest" in error_lines(command, output, status)


@pytest.mark.parametrize(
    ("command", "output", "status"),
    [
        ("npm test", "npm error Lifecycle script `test` ended with 127", 127),
        ("make check", "make: *** [Makefile:3: check] Fehler 127", 127),
        ("make -f ci.mk", "make: ci.mk: No such file or directory\nmake: *** Stopped at line 12", 2),
        ("source env.sh && pytest", "(eval):source:1: no such file or directory: env.sh", 127),
        ("./tool", "./tool: symbol lookup: ./tool: x", 127),
        ("npm test >/dev/null 2>&1", "", 127),
        ("pytest -q", "bash: Zeile 1: pytest: Keine Berechtigung", 126),
        ("cat build.log | tail", "bash: Zeile 1: pytest: Kommando nicht gefunden.", 0),
    ],
)
def test_no_program_is_blamed_without_cause(repo, command, output, status):
    Claude(repo).ran(command, output, status)
    assert failures(repo) == []


@pytest.mark.parametrize(
    "output",
    [
        ".husky/pre-commit: line 4: lefthook: command not found\nhusky - pre-commit script failed (code 127)",
        ".git/hooks/pre-commit: 3: lefthook: not found",
        ".git/hooks/pre-commit:3: command not found: lefthook",
        ".git/hooks/pre-commit: Zeile 3: lefthook: Kommando nicht gefunden.",
        "Executable `lefthook` not found",
        "make: lefthook: No such file or directory\nmake: *** [Makefile:2: hooks] Error 127",
        "make[1]: lefthook: Datei oder Verzeichnis nicht gefunden\nmake[1]: *** [Makefile:2: all] Fehler 127",
    ],
)
@pytest.mark.parametrize("fix", [["bun install", "git commit -m x"], ["mise exec -- git commit -m x"]])
def test_the_rule_names_the_program_that_a_git_hook_missed(engrain, repo, output, fix):
    for _ in range(3):
        session = Claude(repo).ran("git commit -m x", output, 1)
        for command in fix:
            session.ran(command)
    [candidate] = candidates(engrain)
    assert "`lefthook: command not found`" in candidate["rule"]


def run(command, form="text(r.output);"):
    return f"const r = await tools.exec_command({{cmd: {json.dumps(command)}, yield_time_ms: 1000}});\n{form}"


def test_commands_in_a_codex_script_need_no_exit_status(repo):
    Codex(repo).scripted(run(MISSING[0]), MISSING[1]).scripted(run("python3 app.py"), "done")
    assert failures(repo) == [("python app.py", "python3 app.py")]


@pytest.mark.parametrize(
    "script",
    [
        "text(await tools.exec_command({'cmd':'python \\u0061pp.py'}))",
        "const cmd = `python app.py`;\ntext(await tools.exec_command({workdir: join(a, {cmd: 'x'}), cmd}))",
        '// tools.exec_command({cmd: "x"})\ntext(await tools.shell_command({"command": "python app.py"}))',
    ],
)
def test_a_script_may_spell_its_call_in_any_way(repo, script):
    Codex(repo).scripted(script, json.dumps({"exit_code": 127, "output": "bash: python: Befehl fehlt"}))
    assert failures(repo) == [("python app.py", "")]


@pytest.mark.parametrize("printed", [("a.py", MISSING[1]), (f"a.py\n{MISSING[1]}",)])
def test_a_script_may_run_several_commands(repo, printed):
    Codex(repo).scripted(run("git fetch") + run(MISSING[0]), *printed).scripted(run("python3 app.py"), "")
    assert failures(repo) == [("python app.py", "python3 app.py")]


def test_a_script_is_followed_until_it_ends(repo):
    session = Codex(repo).ran(*MISSING).scripted(run("python3 app.py"), state="running with cell ID 7")
    assert failures(repo) == [("python app.py", "")]
    session.used("wait", {"cell_id": "7"}, "Script completed\nWall time 1.0 seconds\nOutput:\ndone")
    assert failures(repo) == [("python app.py", "python3 app.py")]


def test_a_red_run_a_patch_or_a_computed_command_in_a_script_is_no_fix(repo):
    no_module = "ModuleNotFoundError: No module named 'shop'"
    session = Codex(repo).ran("pytest", no_module, 1)
    session.scripted(run("PYTHONPATH=src pytest"), "FAILED test_a.py\n1 failed")
    session = Codex(repo).ran("pytest", no_module, 1)
    session.scripted('await tools.apply_patch("*** Begin Patch");' + run("uv run pytest"), "1 passed")
    Codex(repo).scripted("await tools.exec_command({cmd: `${tool} app.py`})", MISSING[1])
    assert failures(repo) == []
    assert read_all(repo).ignored["a command that a script put together"] == 1


def test_the_person_may_type_in_a_delegated_thread(repo):
    Codex(repo, source="vscode", thread_source="subagent").typed("Always be brief.").typed(RULE)
    Codex(repo, source={"subagent": "review"}, thread_source="subagent").typed("Review.").typed(RULE)
    assert texts(repo) == [RULE]


@pytest.mark.parametrize("original_stays", [True, False])
def test_an_imported_session_counts_once_and_what_follows_it_counts_too(repo, home, original_stays):
    original, copy = Claude(repo).typed(RULE), Codex(repo, source="vscode")
    copy.record("event_msg", type="task_started", turn_id="external-import-turn-1").typed(RULE)
    copy.record("event_msg", type="task_started", turn_id="external-import-turn-2").typed("Thanks.")
    copy.record("event_msg", type="task_started", turn_id=copy.id).typed("Always rebase before pushing.")
    records = [{"source_path": str(original.path), "imported_thread_id": copy.id}]
    (home / ".codex/external_agent_session_imports.json").write_text(json.dumps({"records": records}))
    if not original_stays:
        original.path.unlink()
    assert texts(repo) == [RULE, "Always rebase before pushing."]


@pytest.mark.parametrize("entrypoint", ["sdk-cli", "sdk-py", "sdk-ts"])
def test_a_script_neither_repeats_itself_nor_asks_for_a_rule(repo, entrypoint):
    for _ in range(3):
        Claude(repo).typed("remember: answer in one line", entrypoint=entrypoint)
    [found] = read_all(repo).observations
    assert found.voice is Voice.OVERHEARD


def compress(path):
    packed = path.with_name(f"{path.name}.zst")
    packed.write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    return packed


def test_a_codex_session_counts_once_before_and_after_it_is_compressed(engrain, repo):
    first, *others = (Codex(repo).typed("Hello").ran(*MISSING).ran("python3 app.py") for _ in range(3))
    for session in others:
        compress(session.path)
    assert [found["count"] for found in candidates(engrain)] == [3]
    compress(first.path)
    assert [(found["count"], found["sessions"]) for found in candidates(engrain)] == [(3, 3)]


def test_an_older_gemini_chat_is_read(engrain, repo):
    session = Gemini(repo).typed(RULE).ran(*MISSING).ran("python3 app.py")
    header, *messages = map(json.loads, session.path.read_text().splitlines())
    session.path.with_suffix(".json").write_text(json.dumps(header | {"messages": messages}, indent=2))
    session.path.unlink()
    assert (texts(repo), failures(repo)) == ([RULE], [("python app.py", "python3 app.py")])
    candidates(engrain)
    assert engrain.counts()["observations"] == 2


def test_files_that_cannot_be_read_are_counted(engrain, repo):
    packed = compress(Codex(repo).typed(RULE).path)
    packed.write_bytes(packed.read_bytes()[:30])
    Codex(repo).path.write_text('{"kind": "turn"}\n')
    Gemini(repo).path.with_name("session-old.json").write_text('{"messages": [')
    Claude(repo).write({"type": "permission-mode", "sessionId": "one in which nothing was said"})
    Claude(repo).write().path.write_bytes(b"\x89PNG\n\x00\x01\n")
    assert engrain.json("scan")["unreadable_files"] == 4
    assert "4 transcripts could not be read" in engrain("scan").out
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force", code=None)
    assert engrain.json("status", code=None)["projects"][0]["unreadable_files"] == 4
    assert "4 transcripts could not be read" in engrain("status", code=None).out
