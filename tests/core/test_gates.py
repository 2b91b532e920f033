"""The one matcher of gates."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engrain.core.gates import pattern_fault, runs, stops
from engrain.core.shell import simple_commands

GATED = "npm install left-pad"
HARMLESS = st.sampled_from(["ls -l", "cd web", "echo npm install", "pnpm install", "npm test", "x=npm"])
LINKS = st.sampled_from([" && ", " || ", "; ", " | ", "\n", " & "])
ANY_TEXT = st.text("'\"`$()\\;&|#<>{} \na")
TEXT_AROUND = st.tuples(ANY_TEXT, ANY_TEXT).map(lambda ends: f"{ends[0]}; {GATED} {ends[1]}")


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("python", "python -m pytest"),
        ("python", "A=1 B='x y' time python job.py"),
        ("python", "sudo -u app timeout 30 env A=1 python job.py"),
        ("python", "if true; then python job.py; fi"),
        ("python", "out=$(python job.py)"),
        ("python*", "python3.12 job.py"),
        ("*/python", ".venv/bin/python job.py"),
        ("gh pr diff --stat", "gh pr diff 12 --repo a/b --stat 2>&1"),
        ("git log --format", "git log --format=%s"),
        ("git add *.lock", "git add a.py 'uv.lock'"),
        ("git commit -m *", "git commit -m 'two words'"),
        ("sudo", "sudo make"),
    ],
)
def test_matches(pattern, command):
    assert runs(pattern, command)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("python", "python3 job.py"),
        ("python", ".venv/bin/python job.py"),
        ("python", "uv run python job.py"),
        ("python", "command -v python"),
        ("python", "ls # then; python job.py"),
        ("python", "python 'unclosed"),
        ("pytho.", "python job.py"),
        ("ls [ab]", "ls a"),
        ("gh pr diff --stat", "gh pr --stat diff"),
        ("gh pr diff --stat", "gh pr diff 12 | git apply --stat"),
        ("git push --force", "git push --force-with-lease"),
        ("git commit *no-verify*", "git commit -m 'ban --no-verify here'"),
        ("cat a*a", "cat a"),
        ("cat out", "cat > out"),
    ],
)
def test_does_not_match(pattern, command):
    assert not runs(pattern, command)


@pytest.mark.parametrize(
    "text",
    [
        "cat <<EOF\n  EOF\npython x\nEOF",
        "cat <<EOF\n\tEOF\npython x\nEOF",
        "cat <<EOF\nEOF \npython x\nEOF",
        "cat <<-EOF\n  EOF\npython x\n\tEOF",
        "cat <<'EOF'\npython x\\\nEOF",
        "cat <<1\npython x\n1",
        "cat <<A <<B\nB\nA\npython x\nB",
        "[[ $x =~ (python|node) ]]",
        "[[ $x =~ ^a|python|(b; c #)$ ]]",
        "[[ -n $x && ( python < $x || ! python ) &&\n python == @(a|python) ]]",
        "case $x in a) ls;; python|ruby) echo hi;; esac",
        "case python in\n(python) ;&\npython) ls;;&\npython) ls\nesac",
        "echo $(case $x in a) ls;; python) ls;; esac)",
        'python() { python3 "$@"; }',
        "python ()\n(ls)",
        "function python { ls; }",
        "function python() { ls; }",
        "a=(python node)",
        "declare -a a+=(\n  python # it's )\n  node\n)",
        "((python << 2))",
        "echo $(( (python) + 1 ))",
        "for ((python = 0; python < 3; python++)); do ls; done",
        "for x in python; do ls; done",
        "for python\nin python\ndo ls; done",
        "select python in python; do ls; done",
        "ls !(python|node)",
    ],
)
def test_text_that_is_no_command_is_not_matched_nor_hides_the_next(text):
    assert not runs("python", text)
    assert runs("python", f"{text}\npython x")


@pytest.mark.parametrize(
    "command",
    [
        "time { python x; }",
        "time -p (python x)",
        "time ! python x",
        "time; python x",
        "function f (python x)",
        "!(python x)",
        "case $x in a) python x;; esac",
        "case $x in a) ls;; *) python x\nesac",
        "case $(python x) in esac",
        "for x in a b; do python $x; done > out",
        "for x in $(python x); { ls; }",
        "for ((;;)) do python x; done",
        "ls | while read -r x; do python $x; done",
        "until python x; do ls; done",
        "if a; then b; elif c; then { d; } else python x; fi",
        "f() { python x; }; f",
        "[[ -f x ]] && python x",
        "[[ $(python x) == 1 ]]",
        "python x if done }",
        "python - <<EOF\r\nx\r\nEOF\r\n",
    ],
)
def test_a_command_is_matched_inside_any_construct(command):
    assert runs("python", command)


@pytest.mark.parametrize(
    "line",
    [
        "python x )",
        "python x (a)",
        "f (python x)",
        "time fi; python x",
        "python x &&",
        "python x |",
        "python x >",
        "python x;;",
        "python x; fi",
        "{ python x }",
        "if python x; then",
        "while python x; do ls; fi",
        "for x in a; python x; done",
        "case $x in a) python x;;",
        "[[ -f a; python x",
        "python $(if)",
    ],
)
def test_a_line_that_cannot_be_parsed_runs(line):
    assert not runs("python", line)


@given(st.lists(st.tuples(HARMLESS, LINKS)), st.lists(st.tuples(LINKS, HARMLESS)))
def test_a_command_is_found_anywhere_in_a_chain_and_only_if_it_is_there(before, after):
    start, end = ("".join(map("".join, part)) for part in (before, after))
    assert runs("npm install", start + GATED + end)
    assert not runs("npm install", start + "true" + end)


@given(TEXT_AROUND)
def test_nothing_inside_quotes_a_document_or_a_comment_is_a_command_nor_hides_the_next(text):
    escaped = "".join(f"\\{char}" if char in '"$`\\' else char for char in text)
    hiding = (
        f"echo {shlex.quote(text)}",
        f'echo "{escaped}"',
        f"cat <<'END'\n{text}\nEND",
        f"git commit -m \"$(cat <<'END'\n{text}\nEND\n)\"",
        f"ls # {text.replace(chr(10), ' ')}",
    )
    for line in hiding:
        assert not runs("npm install", line), line
        assert runs("npm install", f"{line}\n{GATED}"), line


@given(ANY_TEXT)
def test_any_text_can_be_asked_about(text):
    assert not runs("npm install", text)


@pytest.mark.parametrize(
    ("command", "stopped"),
    [("make check && git commit", False), ("git commit && make check", True), ("make all; git commit", True)],
)
def test_a_check_counts_only_earlier_in_the_line(command, stopped):
    assert stops("git commit", "make check", simple_commands(command)) == stopped


@pytest.mark.parametrize("pattern", ["", " ", "*", "--force", "A=1 make", "^npm", "a && b", "(a|b)", "a\x1b"])
def test_what_is_no_pattern(pattern):
    assert pattern_fault(pattern)
