import json

import pytest

from engrain.core.errors import EngrainError
from engrain.worker.formats.pwrl.categories import Section
from engrain.worker.library.extract import passages_in
from engrain.worker.library.material import Material
from engrain.worker.library.readers import READERS
from engrain.worker.library.select_offline import select_offline
from support.library import CODE, commit_all, git, write


@pytest.fixture
def read(repo):
    def read(kind, text=None, source="stdin"):
        return list(passages_in(repo, Material(kind, source, text), 240, []))

    return read


@pytest.fixture
def learn(read, repo):
    """The problem and remedy of each lesson that needs neither a model nor a person."""

    def learn(*arguments, **options):
        lessons = select_offline(read(*arguments, **options), repo).lessons
        sure = (lesson.parts for lesson in lessons if not lesson.is_unsure)
        return [(parts.get(Section.PROBLEM, ""), parts.get(Section.SOLUTION, "")) for parts in sure]

    return learn


def test_a_comment_gives_its_problem_advice_code_and_place(read, learn, repo):
    write(repo, "shop/pay.py", CODE)
    (found,) = read("code", source="shop")
    assert found.origin == "shop/pay.py:2"
    assert "def refund(order):" in found.code
    assert "return gateway.refund" in found.code
    assert learn("code", CODE) == [
        (
            "The gateway rounds each line before summing, so refunds drift by a cent.",
            "Use the stored invoice total instead of recomputing it.",
        )
    ]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("code", "# TODO: add pagination to the orders list"),
        ("code", "# TODO: The orders list is slow. Add pagination to the endpoint."),
        ("code", "# NOTE: returns the rows sorted by date"),
        ("code", "# FIXME: remove the old export format"),
        ("code", "# HACK: ugly"),
        ("commit", "Add a licence"),
        ("commit", "Add the order export\n\nAccounting asked for it. Use the button on the orders page."),
        ("commit", "fix: rounding of refund totals"),
        ("commit", "fix: address review comments\n\n- rename things\n- more tests"),
        ("task", "# Export orders\n\nAccounting needs a monthly file. Add a button for the export."),
        ("docs", "# Guide\n\nYou must have Python installed. Run the installer from its folder."),
        ("docs", "# Page\n\n## Related Learnings\n\n- Carts expire silently overnight"),
        ("docs", "# Config\n\n```yaml\nsummary: what the job does\nfix: true or false\n```"),
        ("error", "$ make\nTypeError: cart total is null"),
        ("review", "Why does the import still live here? Move this helper below the class."),
        ("review", "Looks good to me, thanks for the quick turnaround on this one."),
    ],
)
def test_what_nobody_wrote_as_a_lesson_is_none(learn, kind, text):
    assert learn(kind, text) == []


@pytest.mark.parametrize(
    "code",
    [
        "run(); // FIXME(#12): carts expire silently overnight",
        "/* HACK carts expire\n * silently overnight */\nrun();",
        "/**\n * Renews.\n * NOTE: carts expire silently overnight\n * @param cart\n */",
        "-- warning: carts expire silently overnight\nselect 1;",
        "<!-- NOTE: carts expire silently overnight -->\n<p>",
        'def f():\n    """Renew.\n\n    Note: carts expire silently overnight\n    """',
    ],
)
def test_comments_are_found_in_any_syntax(read, code):
    assert [found.text.split() for found in read("code", code)] == [
        ["carts", "expire", "silently", "overnight"]
    ]


@pytest.mark.parametrize(
    "code",
    [
        'print("see # TODO: carts expire silently overnight")',
        "WARNING: carts_expire_silently_overnight,",
        "# Note that carts expire silently overnight",
    ],
)
def test_strings_and_code_are_not_comments(read, code):
    assert read("code", code) == []


def test_a_folder_leaves_out_what_is_ignored_vendored_or_binary(read, repo):
    for name in ("a.py", "out/a.py", "vendor/a.py"):
        write(repo, name, CODE)
    write(repo, "a.bin", CODE + "\0")
    write(repo, ".gitignore", "out\n")
    assert [found.origin for found in read("code", source=".")] == ["a.py:2"]


def test_a_range_gives_only_the_comments_that_it_added(read, repo):
    write(repo, "a.py", CODE)
    commit_all()
    write(repo, "a.py", CODE + "\n# HACK: sleep until the broker binds its port\nwait()\n")
    commit_all()
    assert [found.origin for found in read("code", source="HEAD~1..HEAD")] == ["a.py:6"]


@pytest.fixture
def history(repo):
    write(repo, "queue.py", "claim()\n")
    commit_all("Initial commit")
    write(repo, "queue.py", "claim(atomic=True)\n")
    commit_all(
        "fix(queue): claim jobs atomically\n\nTwo workers took one job.\n\nSigned-off-by: T <t@example.com>"
    )
    write(repo, "README", "Words\n")
    commit_all("Fix a typo\n\nThe second word was misspelled.")


@pytest.mark.parametrize("given", ["HEAD~2..HEAD", "HEAD~1", "queue.py", "log", "format-patch"])
def test_a_commit_gives_its_reason_subject_and_diff(read, repo, history, given):
    piped = {"log": ["log", "-p"], "format-patch": ["format-patch", "--stdout", "HEAD~2"]}
    passages = read("commit", git(*piped[given])) if given in piped else read("commit", source=given)
    (found,) = select_offline(passages, repo).lessons
    assert list(found.parts.values()) == ["Two workers took one job.", "claim jobs atomically"]
    assert found.passage.origin == "commit " + git("rev-parse", "HEAD~1")[:10]
    assert "-claim()\n+claim(atomic=True)" in found.code


def test_a_commit_that_changes_a_secret_gives_neither_value(read, repo):
    settings = "password:\n  {}\nenv:\n- name: API_TOKEN\n  value: {}\nport: {}\n"
    write(repo, "c.yaml", settings.format("plum13tree", "plum14tree", 80))
    commit_all()
    write(repo, "c.yaml", settings.format("p1!um-17", "plum18tree", 81))
    commit_all("Rotate to plum18tree")
    (found,) = read("commit", source="HEAD")
    assert found.title == "Rotate to [REDACTED]"
    assert found.code.split("\n")[2:] == [
        " password:",
        "-  [REDACTED]",
        "+  [REDACTED]",
        " env:",
        " - name: API_TOKEN",
        "-  value: [REDACTED]",
        "-port: 80",
        "+  value: [REDACTED]",
        "+port: 81",
    ]


def test_in_a_worktree_head_is_that_worktrees(read, history, tmp_path, monkeypatch):
    git("worktree", "add", "--detach", tmp_path / "side", "HEAD~1")
    monkeypatch.chdir(tmp_path / "side")
    assert [found.title for found in read("commit", source="HEAD")] == ["claim jobs atomically"]


@pytest.mark.parametrize("source", ["nowhere..HEAD", "--output=x", "missing.py"])
def test_an_unknown_source_is_named(read, history, source):
    with pytest.raises(EngrainError, match="neither a file, a folder nor a revision"):
        read("commit", source=source)


def test_a_chained_traceback_is_one_error_with_its_command_own_frames_and_fix(read, repo):
    (found,) = read(
        "error",
        f"""$ python load.py
Traceback (most recent call last):
  File "{repo}/load.py", line 3, in load
    return row["id"]
KeyError: 'id'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/usr/lib/python3.11/runpy.py", line 9, in run
    go()
  File "{repo}/load.py", line 5, in load
    raise BadRow("no id")
shop.BadRow: no id
Fix: export with headers.
""",
    )
    assert found.error == "shop.BadRow: no id\nCaused by: KeyError: 'id'"
    assert found.code.startswith("$ python load.py\n")
    assert found.parts == {Section.SOLUTION: "export with headers."}
    assert found.files == ("load.py",)
    assert "runpy" not in found.code


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("\x1b[31mTypeError: a is null\x1b[0m\n    at f (src/a.js:1:2)", "TypeError: a is null"),
        (
            "2026-03-01 10:00:00 ERROR App failed\njava.io.IOException: full\n\tat a.B.c(B.java:1)",
            "IOException: full",
        ),
        ("panic: nil map\n\ngoroutine 1 [running]:\nmain.f()\n\t/app/main.go:4 +0x1", "panic: nil map"),
        ("thread 'main' panicked at src/main.rs:2:5:\nindex out of bounds", "panic: index out of bounds"),
        ("error[E0502]: cannot borrow\n --> a.rs:4:5\nerror: could not compile `a`", "cannot borrow"),
        ("npm ERR! code E404\nnpm ERR! 404 Not Found\nnpm ERR! 404 Check it", "npm ERR! 404 Not Found"),
        ("bash: pytohn: command not found", "command not found"),
    ],
)
def test_other_tools_errors_count_once(read, output, message):
    (found,) = read("error", output)
    assert found.error.endswith(message)


def test_a_decision_record_is_one_lesson(read):
    text = "# ADR 7: Queue in Postgres\n\nStatus: accepted\n\n## Context\n\nWe lose jobs.\n\n"
    text += "## Decision\n\nUse a table.\n"
    (found,) = read("docs", text + "\n## Consequences\n\nPolling costs a query a second.\n")
    assert (found.title, found.category, found.text) == ("Queue in Postgres", "decision", "")
    assert list(found.parts.values()) == ["We lose jobs.", "Use a table.", "Polling costs a query a second."]


def test_a_listed_lesson_is_kept_whole_with_what_is_nested_in_it(learn):
    text = "# Guide\n\nThe shop sells hats.\n\n## Lessons learned\n\n- Carts expire silently overnight.\n"
    assert learn("docs", text + "- Coupons stack on retries:\n  - send an idempotency key\n") == [
        ("Carts expire silently overnight.", ""),
        ("Coupons stack on retries:\n- send an idempotency key", ""),
    ]


def test_a_task_is_read_from_an_exported_issue_without_its_checklist(read, learn):
    body = "Customers got two emails.\r\n\r\nFix: claim the job first.\r\n\r\n- [x] tests"
    issue = json.dumps({"title": "Double emails", "body": body, "url": "https://example.com/7"})
    assert learn("task", issue) == [("Customers got two emails.", "claim the job first.")]
    assert read("task", issue)[0].origin.startswith("https://example.com/7")


def test_exported_review_comments_are_joined_into_threads(read, learn):
    comments = [
        {"id": 1, "path": "a.py", "line": 4, "diff_hunk": "+open(f)", "body": "This leaks the file handle."},
        {"id": 2, "in_reply_to_id": 1, "body": "Wrap it in a context manager."},
        {"id": 3, "body": "LGTM, thanks"},
    ]
    found, _ = read("review", json.dumps(comments))
    assert (found.origin, found.code) == ("review of a.py:4", "+open(f)")
    assert learn("review", json.dumps(comments)) == [("This leaks the file handle.", comments[1]["body"])]


def test_a_pasted_thread_keeps_the_advice_and_no_names(read, learn):
    text = "ann: api.py:31 String formatting allows SQL injection. Use bound parameters.\nbo: Done, thanks.\n"
    assert learn("review", text) == [("String formatting allows SQL injection.", "Use bound parameters.")]
    found, _ = read("review", text)
    assert (found.files, found.sequel) == (("api.py",), "Done, thanks.")


@pytest.mark.parametrize(
    "header",
    [
        "reviewer commented 2 days ago\n\n",
        "author:\treviewer\nassociation:\tmember\nedited:\tfalse\n--\n",
        "reviewer · review thread · 2026-03-01\napi.py:31\n```diff\n+open(f)\n```\n",
    ],
)
def test_the_header_of_a_pasted_comment_is_not_its_text(read, header):
    (found,) = read("review", f"{header}The handle will leak on errors.\n<!-- bot: 7 -->\n")
    assert found.text == "The handle will leak on errors."


def test_broken_json_names_its_line(read):
    with pytest.raises(EngrainError, match="stdin, line 2: not valid JSON"):
        read("review", '[{"body": "a"},\n{"body": ]')


@pytest.mark.parametrize("kind", READERS)
def test_secrets_are_redacted(read, kind):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    lead = {"code": "# NOTE: ", "error": "AuthError: "}.get(kind, "")
    (found,) = read(kind, f"{lead}Never send the old token {secret} to the mirror")
    assert "REDACTED" in repr(found)
    assert secret not in repr(found)
