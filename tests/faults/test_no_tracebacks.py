"""The installed command, as a process."""

import os
import subprocess

import pytest

from support.formats import put


def run(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(["engrain", *arguments], stdin=subprocess.DEVNULL, timeout=120, **streams)


@pytest.mark.parametrize("module", ["typer", "sqlalchemy"])
@pytest.mark.parametrize("command", ["status", "rules"])
def test_ctrl_c_is_quiet_however_early(repo, home, module, command):
    put(home / f"early/{module}.py", "raise KeyboardInterrupt\n")  # A background job would ignore the signal.
    os.environ["PYTHONPATH"] = str(home / "early")
    done = run(command)
    assert (done.returncode, done.stderr.strip()) == (130, b"")


@pytest.mark.parametrize("command", ["status", "status --json", "export", "search cents", "rules", "--help"])
def test_a_closed_pipe_is_quiet(engrain, command):
    engrain("enable")
    engrain("remember", "Keep totals in cents.", "--yes")
    reader, writer = os.pipe()
    os.close(reader)
    done = run(*command.split(), stdout=writer)
    os.close(writer)
    assert done.stderr == b""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="Only Linux has a device that is always full.")
@pytest.mark.parametrize("command", ["status", "export --all", "candidates --json"])
def test_output_to_a_full_disk_is_a_failure_in_plain_words(engrain, command):
    engrain("enable")
    engrain("remember", "Keep totals in cents.", "--yes")
    with open("/dev/full", "wb") as full:
        done = run(*command.split(), stdout=full)
    assert (done.returncode, done.stderr.count(b"No space left"), b"Traceback" in done.stderr) == (
        1,
        1,
        False,
    )


@pytest.mark.parametrize("command", ["remember", "search", "check", "approve"])
def test_an_argument_that_is_not_utf8_is_named(repo, command):
    done = run(command, b"caf\xe9")
    assert (done.returncode, done.stderr.decode().partition("\n")[0]) == (
        1,
        "engrain: The argument “caf\ufffd” is not UTF-8.",
    )


def test_a_file_whose_name_is_not_utf8_is_read(engrain, repo):
    name = put(repo / os.fsdecode(b"caf\xe9.jsonl"), '{"text": "Keep totals in cents."}\n')
    assert run("import", name, "--yes").returncode == 0
    assert len(engrain.json("rules")) == 1


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", "docs"])
def test_a_link_to_itself_is_no_file(engrain, repo, name):
    (repo / name).symlink_to(name)
    engrain("enable")
    engrain("remember", "Keep totals in cents.", "--target", "claude", "--yes")
    for command in ("refresh", "doctor", "status", "search cents", f"extract docs {name} --yes"):
        engrain(*command.split(), code=None)
    assert len(engrain.json("rules")) == 1
