import pytest
from hypothesis import given
from hypothesis import strategies as st

from engrain.core.faults import missing_program
from engrain.core.shell import simple_commands, steps, without_documents

MESSAGE = 'git commit -m "$(cat <<\'EOF\'\nIt\'s done (really); "rm" it\nEOF\n)" && git push'


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("cd web && A=1 npm test 2>&1 | tail -5; ls", ["cd", "npm", "tail", "ls"]),
        ("echo 'a; b' \"c | d\" e\\;f # g && h", ["echo"]),
        ("(cd web; make) || { make clean; }", ["cd", "make", "make"]),
        ("if test -f x; then time cargo build; fi", ["test", "cargo"]),
        ("make \\\n  all\npytest", ["make", "pytest"]),
        ("cat > notes <<-END\n\tpython x\n\tEND\nls", ["cat", "ls"]),
        ('echo "a << b"\nls', ["echo", "ls"]),
        ("echo $((1 << 2)) ${x:-a;b}\nls", ["echo", "ls"]),
        ("echo $'it\\'s; fine'; ls", ["echo", "ls"]),
        (MESSAGE, ["git", "git"]),
    ],
)
def test_a_line_is_split_only_where_the_shell_would(line, programs):
    assert [step.program for step in steps(line)] == programs
    assert simple_commands(line) == steps(line)


def test_only_an_unquoted_substitution_holds_simple_commands():
    line = 'diff <(sort a) `which b` "$(python c)"; files=(python d)'
    assert [step.words[0] for step in simple_commands(line)] == ["sort", "which", "diff", "files=(python d)"]


@pytest.mark.parametrize(
    "line",
    [
        *("make `(` (", "make 'a", 'make "a', "make $(a", "(make", "make <<EOF\na", "make <<EOF\na\n  EOF"),
        *("make )", "make &&", "if make; then", "{ make"),
    ],
)
def test_a_line_that_does_not_parse_has_steps_but_no_simple_commands(line):
    assert (steps(line)[0].program, simple_commands(line)) == ("make", [])


@pytest.mark.parametrize("opener", ["$(", "$((", "(", "{ ", '"${', "if ", "a=(", "f() { "])
def test_deep_nesting_is_given_up_on(opener):
    line = "make; " + opener * 999
    assert (steps(line)[0].program, simple_commands(line)) == ("make", [])


def test_wrappers_are_seen_through_but_a_lookup_is_not_a_call():
    (step,) = steps("A=1 sudo -u ci timeout -s KILL 5 env B=2 make all")
    assert [call[0] for call in step.calls] == ["sudo", "timeout", "env", "make"]
    assert steps("command -v make")[0].calls == [("command", "-v", "make")]


def test_documents_are_emptied():
    assert without_documents(MESSAGE) == "git commit -m \"$(cat <<'EOF'\nEOF\n)\" && git push"


@given(st.text(" \n\\'\"`$(){}<>&|;#=-2aE", max_size=30))
def test_any_text_is_read_to_its_end(line):
    assert all(step.words and all(step.words) for step in steps(line) + simple_commands(line))


@pytest.mark.parametrize(
    ("error", "program"),
    [
        ("bash: line 1: tsc: command not found", "tsc"),
        ("zsh:1: command not found: tsc", "tsc"),
        ("sh: 1: exec: tsc: not found", "tsc"),
        ("./build.sh: 4: tsc: not found", "tsc"),
        ("/usr/bin/env: ‘tsc’: No such file or directory", "tsc"),
        ('exec: "tsc": executable file not found in $PATH', "tsc"),
        ("'tsc' is not recognized as an internal or external command", "tsc"),
        ("error: Failed to spawn: `tsc`", "tsc"),
        ("Command 'tsc' not found, did you mean:", "tsc"),
        ("GET: users: not found", ""),
        ("cat: tsc: No such file or directory", ""),
    ],
)
def test_the_missing_program_is_named(error, program):
    assert missing_program(error) == program


@pytest.mark.parametrize(
    ("speaker", "program"), [("", "ll"), ("exec: ", "ll"), ("alias: ", ""), ("unalias: ", ""), ("type: ", "")]
)
def test_what_a_builtin_does_not_find_is_no_missing_program(speaker, program):
    assert missing_program(f"/home/dev/start.sh: line 372: {speaker}ll: not found") == program
