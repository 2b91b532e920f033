import json

import pytest

from support.cli import failures
from support.hook import Session, save_rules

AGENTS = ["claude", "codex", "gemini"]
MISSING = "zsh: command not found: python"
FIX = "Run scripts with python3."


def approve(engrain, entries, text, target="personal"):
    (candidate,) = engrain.consolidated(entries)
    engrain("approve", candidate["id"], "--text", text, "--target", target, "--yes")


def errors(command, *texts):
    return [
        {"command": command, "error": text, "resolution": f"{command} --fixed", "session": f"s{number}"}
        for number, text in enumerate(texts)
    ]


@pytest.fixture
def project(engrain, repo):
    approve(engrain, failures(), FIX)
    return repo


@pytest.mark.parametrize("agent", AGENTS)
def test_a_failure_gets_its_known_fix_even_behind_a_pipe(project, agent):
    assert FIX in Session(project, agent).ran("python report.py", MISSING, 127)
    assert FIX in Session(project, agent).ran("python report.py 2>&1 | tail -5", MISSING, 0)
    assert FIX in Session(project, agent).ran("cd api; python x.py", f"\x1b[31m{MISSING}\x1b[0m", 127)


@pytest.mark.parametrize("agent", AGENTS)
def test_other_failures_and_displayed_errors_get_nothing(project, agent):
    session = Session(project, agent)
    assert session.ran("node report.js", "bash: node: command not found", 127) == ""
    assert session.ran("python report.py", "ZeroDivisionError: division by zero", 1) == ""
    assert session.ran("cat build.log | tail", "python: command not found", 0) == ""
    assert session.ran("git log | head", "Fix python: command not found", 0) == ""
    assert session.ran("python report.py | tail", "4 passed", 0) == ""


def test_an_interrupted_command_gets_nothing(project):
    assert Session(project).ran("python report.py", MISSING, 137, is_interrupt=True) == ""


def test_a_fix_is_not_given_to_a_session_that_loaded_it(engrain, repo):
    approve(engrain, failures(), FIX, target="claude")
    session = Session(repo)
    session.start()
    assert session.prompt("run the python3 scripts") == ""
    assert session.ran("python a.py", MISSING, 127) == ""
    assert FIX in session.ran("python b.py", MISSING, 127, agent_id="helper")
    assert session.ran("python c.py", MISSING, 127, agent_id="helper") == ""


def test_words_that_varied_in_the_evidence_may_vary_again(engrain, repo):
    said = "fatal: The current branch '{}' has no upstream branch."
    approve(engrain, errors("git push", *map(said.format, ("cart", "login", "tax"))), "Publish with -u.")
    assert "Publish" in Session(repo).ran("git push", said.format("search"), 128)


def test_the_same_words_about_another_subject_are_another_error(engrain, repo):
    said = "ModuleNotFoundError: No module named '{}'"
    approve(engrain, errors("pytest", *[said.format("app")] * 3), "Set PYTHONPATH=src.")
    assert Session(repo).ran("pytest", said.format("requests"), 2) == ""
    assert "PYTHONPATH" in Session(repo).ran("make test", said.format("app"), 2)


@pytest.mark.parametrize(("code", "given"), [(3, True), (0, False)])
def test_codexs_exit_code_is_read_from_its_transcript(engrain, repo, tmp_path, code, given):
    said = "Choose a profile before running the suite"
    approve(engrain, errors("./suite", *[said] * 3), "Pass --profile=ci.")
    item = {"type": "CommandExecution", "id": "call_1", "aggregated_output": said, "exit_code": code}
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(json.dumps({"type": "event_msg", "payload": {"item": item}}) + '\n{"torn')
    assert bool(Session(repo, "codex").ran("./suite", said, code, transcript_path=str(transcript))) == given


def test_a_rule_without_evidence_is_given_if_it_speaks_of_the_error(repo):
    daemon, compose = (
        "If the Docker daemon is unreachable, run colima start.",
        "Use docker compose, not docker-compose.",
    )
    save_rules(repo, daemon, compose, "Lint with ruff.")
    assert daemon in Session(repo).ran("docker ps", "Cannot connect to the Docker daemon", 1)
    assert compose in Session(repo).ran("docker-compose up", "sh: 1: docker-compose: not found", 127)
    assert Session(repo).ran("cat tasks/lint", "cat: tasks/lint: Is a directory", 1) == ""


def test_a_prompt_recalls_a_rule_by_its_evidence(engrain, repo):
    approve(
        engrain, errors("./frobnicate widgets", *["error: no licence server"] * 3), "Open the tunnel first."
    )
    assert "tunnel" in Session(repo).prompt("frobnicate the widgets")


def test_the_person_is_told_of_waiting_candidates_and_the_model_is_not(engrain, repo):
    engrain.consolidated(failures())
    session = Session(repo)
    assert session.start() == ""
    assert session.notice == "engrain: 1 candidate is waiting. Run `engrain review`."
    session.start("compact")
    assert session.notice == ""
