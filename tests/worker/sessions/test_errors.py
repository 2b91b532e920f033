"""Environment errors, and the commands that fixed them."""

import pytest

from engrain.worker.sessions.failures import diagnose
from support.transcripts import Claude, read_all

NO_PYTHON = "zsh: command not found: python"
NO_MODULE = "E   ModuleNotFoundError: No module named 'httpx'"
RED = "FAILED tests/test_cart.py::test_total - AssertionError\n1 failed, 20 passed"


def found(repo):
    whole = read_all(repo).observations
    assert read_all(repo, lines_at_once=1).observations == whole
    return [(each.command, each.resolution) for each in whole]


@pytest.mark.parametrize(
    ("command", "error", "fix"),
    [
        ("python app.py", NO_PYTHON, "python3 app.py"),
        ("python -c 'print(1)'", NO_PYTHON, "python3 -c 'import sys'"),
        ("pytest -q", "bash: line 1: pytest: command not found", "uv run pytest -q"),
        ("pytest", "/bin/sh: 1: pytest: not found", ".venv/bin/pytest"),
        ("pytest tests/", NO_MODULE, "poetry run pytest tests/"),
        ("pytest tests/", NO_MODULE, "PYTHONPATH=src pytest tests/"),
        ("python3 -m pytest", "/usr/bin/python3: No module named pytest", "uv run pytest"),
        (
            "npm install",
            "npm error code EUNSUPPORTEDPROTOCOL\nnpm error Unsupported URL Type",
            "pnpm install",
        ),
        ("npm run test", 'npm error Missing script: "test"', "npm run test:unit"),
        ("npm test", 'npm ERR! Missing script: "test"', "npx vitest run"),
        ("make tests", "make: *** No rule to make target 'tests'.  Stop.", "make test"),
        ("pip install httpx", "error: externally-managed-environment", "uv pip install httpx"),
        ("pip install httpx", "bash: pip: command not found", "uv add httpx"),
        ("docker-compose up -d", "bash: docker-compose: command not found", "docker compose up -d"),
        ("docker compose up", "docker: 'compose' is not a docker command.", "docker-compose up"),
        ("docker exec -it db psql", "the input device is not a TTY", "docker exec -i db psql"),
        ("sed -i s/a/b/ x.txt", 'sed: 1: "x.txt": invalid command code x', "sed -i '' s/a/b/ x.txt"),
        ("grep -P 'a+' notes", "grep: invalid option -- P", "grep -E 'a+' notes"),
        ("rg total src", "bash: rg: command not found", "grep -rn total src"),
        ("jest --runInBand --silently", 'Unrecognized option "silently".', "jest --runInBand"),
        ("gradle build", "bash: gradle: command not found", "./gradlew build"),
        ("rspec spec", "cannot load such file -- rails_helper", "bundle exec rspec spec"),
        ("./deploy.sh", "bash: ./deploy.sh: Permission denied", "bash deploy.sh"),
        ("pip install .[dev]", "zsh: no matches found: .[dev]", "pip install '.[dev]'"),
        (
            "cargo build",
            "error: cannot write /opt/cache: Read-only file system",
            "CARGO_HOME=/tmp/c cargo build",
        ),
        (
            "sqlx migrate run",
            "error: DATABASE_URL must be set",
            "DATABASE_URL=sqlite:dev.db sqlx migrate run",
        ),
        ("./build.sh", "error: cross builds only work with --target", "./build.sh --target=arm64"),
        ("cargo test", "error: could not find `Cargo.toml` in `/srv`", "cd engine && cargo test"),
        ("git push", "fatal: The current branch cart has no upstream branch.", "git push -u origin cart"),
    ],
)
def test_a_changed_command_is_the_fix(repo, command, error, fix):
    Claude(repo).ran(command, f"starting\n{error}\n", 1).ran("ls").ran(fix, "done")
    assert found(repo) == [(command, fix)]
    assert read_all(repo).observations[0].error == error.splitlines()[-1]


@pytest.mark.parametrize(
    ("command", "error", "setup"),
    [
        ("npm run build", "sh: 1: vite: not found", "npm ci"),
        ("pytest", NO_MODULE, "pip install httpx"),
        ("pytest", "pytest: command not found", "source .venv/bin/activate"),
        ("./run.sh", "bash: ./run.sh: Permission denied", "chmod +x run.sh"),
        ("make migrate", "psql: error: Connection refused", "docker compose up -d db"),
        ("npm run lint", 'npm error Missing script: "lint"', "cd web"),
        ("npx jest", "Error: @prisma/client did not initialize yet.", "npx prisma generate"),
    ],
)
def test_a_set_up_command_is_the_fix(repo, command, error, setup):
    Claude(repo).ran(command, error, 1).ran("cat README.md").ran(setup).ran(command)
    assert found(repo) == [(command, f"{setup} && {command}")]


@pytest.mark.parametrize(
    ("command", "output", "later"),
    [
        ("pytest", RED, "pytest tests/test_order.py"),
        ("pytest", f"error: unrecognized arguments: --dry\n{RED}", "pytest -k order"),
        ("pytest", NO_MODULE, "pytest -x tests/test_order.py"),
        ("grep -r total src", "", "grep -r sum src"),
        ("cat src/kart.py", "cat: src/kart.py: No such file or directory", "cat src/cart.py"),
        ("ls *.yml", "zsh: no matches found: *.yml", "ls *.yaml"),
        ("which tox", "tox not found", "which nox"),
        ("tox --version", "bash: tox: command not found", "ls"),
        ("tsc", "src/a.ts(1,5): error TS2307: Cannot find module './b'", "tsc --pretty"),
        ("rg 'x' docs; rg \"a `Word`\" docs", "zsh:1: command not found: Word", "rg Word docs"),
        ("cat build.log | tail; false", "bash: tox: command not found", "cat build.log"),
        ("grep -r key /etc", "grep: /etc/shadow: Permission denied", "grep -rs key /etc"),
        ("curl localhost:80", "curl: (7) Connection refused", "curl localhost:80"),
        ("python app.py", '    raise UsageError("unknown option --x")\nKeyError: 7', "python app.py -v"),
        (
            "git commit -m 'Add cart'",
            "error: hook failed; skip it with --no-verify",
            "git commit -m 'Add cart' --no-verify",
        ),
    ],
)
def test_noise_gives_nothing(repo, command, output, later):
    Claude(repo).ran(command, output, 1).ran(later)
    assert found(repo) == []


@pytest.mark.parametrize(
    "later",
    [
        "which python3",
        "python3 --version",
        "cat app.py",
        "git add app.py",
        "brew install python",
        "python3 other.py",
        "sudo python3 app.py",
    ],
)
def test_an_unrelated_or_bypassing_success_is_no_fix(repo, later):
    Claude(repo).ran("python app.py", NO_PYTHON, 127).ran(later)
    assert found(repo) == [("python app.py", "")]


def test_a_pipe_or_chain_hides_nothing_and_is_cut_away(repo):
    session = Claude(repo).ran("cd web && echo testing; python app.py 2>&1 | tail -5", NO_PYTHON)
    session.ran("git status && python3 app.py > out.txt; wc out.txt")
    assert found(repo) == [("python app.py", "python3 app.py")]


def test_scripts_and_long_messages_are_left_out(repo):
    session = Claude(repo).ran("python - <<'EOF'\nprint('a; b')\nEOF", NO_PYTHON, 127)
    session.ran("python3 - <<'EOF'\nprint('a; b')\nEOF")
    session.ran(f'gh pr create --body "{"word " * 80}" --reviewers me', "unknown flag: --reviewers", 1)
    assert found(repo) == [("python -", "python3 -"), ('gh pr create --body "…" --reviewers me', "")]


def test_a_failure_at_the_end_of_the_file_counts(repo):
    Claude(repo).ran("python app.py", NO_PYTHON, 127)
    assert found(repo) == [("python app.py", "")]


def test_retries_within_a_session_count_once(repo):
    session = Claude(repo)
    for _ in range(3):
        session.ran("python app.py", NO_PYTHON, 127).ran("python app.py", NO_PYTHON, 127).ran(
            "python3 app.py"
        )
    assert found(repo) == [("python app.py", "python3 app.py")]


def test_each_session_keeps_its_own_fix(repo):
    fixes = ["python3 app.py", "uv run app.py", "poetry run python app.py", ".venv/bin/python app.py"]
    for fix in fixes:
        Claude(repo).ran("python app.py", NO_PYTHON, 127).ran(fix)
    assert sorted(resolution for _, resolution in found(repo)) == sorted(fixes)


def test_a_retry_that_meets_a_red_test_is_the_fix_once_it_passes(repo):
    session = Claude(repo).ran("pytest", "pytest: command not found", 127).ran("uv run pytest", RED, 1)
    assert found(repo) == [("pytest", "")]
    session.used("Edit", {}).ran("uv run pytest tests/test_cart.py").ran("uv run pytest")
    assert found(repo) == [("pytest", "uv run pytest")]


def test_an_edit_explains_the_success_better_than_the_command(repo):
    Claude(repo).ran("pytest", NO_MODULE, 1).used("Write", {}).ran("python -m pytest")
    assert found(repo) == []


def test_an_edit_made_in_the_shell_does_too(repo):
    session = Claude(repo).ran("cargo run", "error: expected `;`", 101).ran("sed -i 's/a$/a;/' src/main.rs")
    session.ran("cargo build").ran("cargo run")
    assert found(repo) == []


def test_a_success_long_after_is_no_fix(repo):
    session = Claude(repo).ran("python app.py", NO_PYTHON, 127)
    for _ in range(7):
        session.ran("make lint")
    session.ran("python3 app.py")
    assert found(repo) == [("python app.py", "")]


@pytest.mark.parametrize(
    "result",
    ["<tool_use_error>Sibling tool call errored</tool_use_error>", "Permission for this action was denied"],
)
def test_a_cancelled_call_gives_nothing(repo, result):
    Claude(repo).used("Bash", {"command": "tox"}, f"{result}\ntox: command not found", failed=True)
    assert found(repo) == []


@pytest.mark.parametrize(
    "unit", ["'", '"\\', "$(", "<<a\n", "a ", "missing ", "not found: ", "error: A_", "-"]
)
def test_hostile_input_is_dealt_with(unit):
    output = f"{unit * 90}\n" * 5000 + NO_PYTHON
    assert diagnose("python " + unit * 20_000, output, failed=True).line == NO_PYTHON
