"""What a model is shown of a session, and what it never is."""

import json

import pytest

from engrain.core.model import Project
from engrain.worker.registry import all_sources
from engrain.worker.sessions.digest import digest_file
from support.transcripts import CLIENTS, Claude, Codex, lay_out_recording

KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def digest(repo):
    project, sources = Project(repo), (source for source in all_sources().values() if source.transcript)
    return [line.shown for s in sources for path in s.find(project) for line in digest_file(project, s, path)]


def typed(repo):
    return [line["person"] for line in digest(repo) if "person" in line]


@pytest.mark.parametrize("client", CLIENTS)
def test_it_holds_the_exchange_and_each_failure_with_what_came_next(repo, client):
    session = client(repo).typed("Fix the cart").ran("make check", "error: no database", 2)
    session.said("It needs the database.").ran("ls db", "seed.sql").ran("make db check", "12 passed")
    session.said("Done, and merged.").typed("why did you merge that?").said("Sorry.").typed("ok, thanks!")
    assert digest(repo) == [
        {"person": "Fix the cart"},
        {
            "failed": "make check",
            "error": "error: no database",
            "agent": "It needs the database.",
            "next": "ls db",
            "worked": "make db check",
        },
        {"agent": "Done, and merged.", "person": "why did you merge that?"},
    ]


@pytest.mark.parametrize("name", ["claude/interactive", "codex/interactive", "gemini/interactive"])
def test_a_recording_gives_its_mid_turn_prompt_and_its_fix(repo, name):
    lay_out_recording(name, repo)
    assert "Actually, always use pytest -q." in typed(repo)
    assert "./run_tests.sh --env=test" in [line.get("worked") for line in digest(repo)]
    assert any("requirements.lock" in line.get("stopped", "") for line in digest(repo))


def test_words_are_found_wherever_the_person_put_them(repo):
    picture = {"type": "image", "source": {"data": "AAAA"}}
    session = Claude(repo).typed([{"type": "text", "text": "[Image #1] too much padding"}, picture])
    session.typed("<command-message>ship</command-message>\n<command-name>/ship</command-name>\n"
                  "<command-args>and leave the changelog alone</command-args>")  # fmt: skip
    session.typed("# /ship\nRelease the package.", isMeta=True)
    session.typed("<command-name>/clear</command-name>\n<command-args></command-args>")
    session.used(
        "Write", {"file_path": f"{repo}/a.py", "content": "x = 1"}, f"{REJECTED}not at the root", True
    )
    for operation, text in (
        ("enqueue", "first"),
        ("enqueue", "and squash them"),
        ("remove", "and squash them"),
    ):
        session.write({"type": "queue-operation", "operation": operation, "content": text})
    Codex(repo).typed("$review only the parser")
    assert typed(repo) == [
        "too much padding",
        "/ship and leave the changelog alone",
        "not at the root",
        "and squash them",
        "$review only the parser",
    ]
    assert digest(repo)[2]["stopped"] == "Write a.py"


def test_a_scripts_fixed_prompt_is_left_out_but_not_what_a_person_adds(repo):
    Claude(repo).typed("Name a branch. Use lower case.", entrypoint="sdk-cli").typed(
        "shorter", entrypoint="sdk-cli"
    )
    Codex(repo, source="exec").typed("Name a branch. Use lower case.")
    assert typed(repo) == ["shorter"]


def test_it_holds_no_file_contents_and_no_successful_output(repo):
    session = Claude(repo).ran("make report", "PRIVATE figures")
    session.ran("cat notes.txt gone.txt", "PRIVATE error budget\ncat: gone.txt: No such file or directory", 1)
    session.ran("cat > a.py <<'EOF'\nPRIVATE = 1\nEOF\nmake", "make: *** No targets.  Stop.", 2)
    session.ran("lint", "a.ts:3 lint error\n> 3 │ const PRIVATE = 1\n  4 | throw PRIVATE_error", 1)
    session.ran("grep -rn nothing .", "", 1)
    missed = "<tool_use_error>String to replace not found.\nString: PRIVATE</tool_use_error>"
    session.used("Edit", {"file_path": "a.py", "old_string": "PRIVATE"}, missed, failed=True)
    session.used("Read", {"file_path": "b.py"}, "PRIVATE").said("It reads:\n```\nPRIVATE\n```").typed("I see")
    assert "PRIVATE" not in json.dumps(digest(repo))
    assert [line.get("error") for line in digest(repo)] == [
        "cat: gone.txt: No such file or directory",
        "make: *** No targets. Stop.",
        "a.ts:3 lint error",
        "String to replace not found.",
        None,
    ]


def test_an_error_behind_a_pipe_is_shown_without_the_rest_of_the_output(repo):
    Claude(repo).ran("python x.py | tail; echo PRIVATE", "bash: python: command not found\nPRIVATE")
    assert [line["error"] for line in digest(repo)] == ["bash: python: command not found"]


def test_paths_are_relative_to_the_project_or_home(repo, home):
    Claude(repo).typed(f"cd {repo}; see {repo}/src/a.py, {repo}-fix/b.py, {home}/notes and /Users/kim/x")
    assert typed(repo) == ["cd .; see src/a.py, ../shop-fix/b.py, ~/notes and ~/x"]


@pytest.mark.parametrize("filler", [0, 575, 590])
def test_no_part_of_a_secret_survives_where_text_is_cut(repo, filler):
    text = f"{'x' * filler} {KEY} {'y ' * 300}"
    Claude(repo).ran(f"deploy {text[480:]}", f"error: {text[440:]}", 1).said(text[500:]).typed(text)
    assert len(digest(repo)) == 2
    assert KEY[:7] not in json.dumps(digest(repo))


ASKING = [
    "What is the staging database password?",
    "Please paste your API key:",
    "I need the `DEPLOY_TOKEN` to go on. Then I will release.",
    "**Password:**",
]


@pytest.mark.parametrize("question", ASKING)
def test_a_secret_given_in_answer_is_redacted(repo, question):
    answers = [
        ("{}", "Plum94tree!"),
        ("{}", "swordfish"),
        ("{}", "4821"),
        ("`{}`", "blue-horse-42"),
        ("it's {}, keep it safe", "plum95tree"),
        ("admin / {}", "plum96tree"),
        ("here you go:\n\n{}\nnow migrate", "9f8e7d6c5b4a39281706f5e4d3c2b1ff"),
    ]
    session = Claude(repo)
    for answer, secret in answers:
        session.said(question).typed("ok").typed(answer.format(secret))
    assert typed(repo) == [" ".join(answer.format("[REDACTED]").split()) for answer, _ in answers]


def test_an_ordinary_answer_stays(repo):
    answers = [
        "it is in the vault",
        "no",
        "skip",
        "cancel",
        ".env.local",
        "DB_PASSWORD",
        "see vault.py:12",
        "it is /run/secrets/db2",
        "it is in prod/db2",
    ]
    session = Claude(repo)
    for answer in answers:
        session.said(ASKING[0]).typed(answer)
    session.said("What token library do you want?").typed("jsonwebtoken")
    session.said("I fixed the password. What branch?").typed("release2")
    assert typed(repo) == [*answers, "jsonwebtoken", "release2"]


def test_an_answered_secret_stays_hidden_when_the_agent_uses_it(repo):
    session = Claude(repo).said(ASKING[0]).typed("plum94tree")
    session.ran("./connect db plum94tree", "error: plum94tree was refused", 1)
    assert digest(repo)[1] == {"failed": "./connect db [REDACTED]", "error": "error: [REDACTED] was refused"}


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Here:\n~~~py\nPRIVATE\n```\nPRIVATE\n~~~\ndone", "Here: done"),
        ("Here:\n````md\n```\nPRIVATE\n```\n````\ndone", "Here: done"),
        ("- Here:\n  ~~~~\n  ~~~\n  PRIVATE", "- Here:"),
        ("At total\n   ~~~~~\nit fails", "At total ~~~~~ it fails"),
        ("At f(x)\n  ~~~^^^\nor ~~~ there", "At f(x) ~~~^^^ or ~~~ there"),
    ],
)
def test_fenced_code_is_left_out(repo, said, kept):
    Claude(repo).said(said).typed("why that?")
    assert digest(repo)[0]["agent"] == kept


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("printf 'PRIVATE; a > b\n' > y.txt", "printf … > y.txt"),
        ('echo start; echo -n "PRIVATE $(date)" \\\n more>>y', "echo start; echo …>>y"),
        ("echo PRIVATE | sudo tee -a y", "echo … | sudo tee -a y"),
        ("echo PRIVATE | base64 -d > y", "echo … | base64 -d > y"),
        ("{ echo PRIVATE; echo PRIVATE; } > y", "{ echo …; echo …; } > y"),
        ("echo 'a > b'; echo no >&2; echo y | make 2>log; echo z >/dev/null; ls > y", None),
    ],
)
def test_what_a_command_prints_to_a_file_is_left_out(repo, command, kept):
    Claude(repo).ran(f"{command} && make", "make: *** No targets.  Stop.", 2)
    assert digest(repo)[0]["failed"] == f"{kept or command} && make"


def test_a_path_stays_a_path_whatever_touches_the_root(repo):
    Claude(repo).typed(f"file://{repo}/b {repo}.bak/z -I{repo}/inc cd {repo}/ && ls '{repo}/.env'")
    assert typed(repo) == ["file://./b ../shop.bak/z -I./inc cd ./ && ls '.env'"]


def test_a_long_prompt_keeps_both_ends(repo):
    Claude(repo).typed(f"Look at this log. {'noise ' * 900}And keep the docs in step.")
    (kept,) = typed(repo)
    assert (kept[:17], kept[-26:], len(kept) < 900) == (
        "Look at this log.",
        "And keep the docs in step.",
        True,
    )
