"""The review screen, driven by keystrokes in a real terminal."""

import re
import subprocess

import pytest

from support.assist import answering_lessons, scripted_model
from support.cli import failures, tree
from support.daemons import append, fake_program
from support.samples import lay_out
from support.terminal import Terminal
from support.transcripts import Claude

RULE_FILE = ".claude/rules/engrain.md"
LONG_RULE = (
    "Add an entry under Unreleased in `CHANGELOG.md` with every change that a customer could notice, in the "
    "same commit as the change. Write it for customers, in the past tense, and name the screen or the "
    "endpoint that it affects. Leave out refactoring, tests and changes to the build."
)
RAMBLING = " It touches the basket, the invoice and the page that the warehouse prints each morning." * 3


@pytest.fixture
def ids(engrain):
    entries = failures(5) + failures(4, missing="pip", fix="uv pip") + [{"command": "npm run build"}] * 3
    return [candidate["id"] for candidate in engrain.consolidated(entries)]


def read_deeply(engrain, repo, rule, padding=""):
    """Seven sessions, numbered 1 to 7, in which a model finds one lesson."""
    for n in range(1, 8):
        Claude(repo).said(f"Part {n} is done.{padding}").typed(f"and the changelog for part {n}?{padding}")
    with scripted_model() as model:
        model.answer = answering_lessons({"changelog": rule}, title="Keep the changelog")
        engrain("enable", "--deep")
        engrain("consolidate", "--force")


def parts_shown(text):
    """The sessions whose whole exchange is on the screen."""
    return re.findall(r"(?s)Agent +Part (\d) is done\..*?You said +and the changelog for part \1\?", text)


def summary(terminal):
    assert terminal.finish() == 0
    return {
        name: int(count) for name, count in re.findall(r"^([A-Z][a-z ]+?) +(\d+) \w+$", terminal.text, re.M)
    }


def rule_texts(engrain):
    return [rule["text"] for rule in engrain.json("rules")]


def test_approve_dismiss_and_skip_are_saved_at_once_and_counted(engrain, ids, repo):
    engrain.queue([]).write_text("broken\n")
    terminal = Terminal("review").press("a").see("2 of 3")
    assert "python3" in (repo / RULE_FILE).read_text()
    first = terminal.text
    for shown in (
        "5 occurrences in 5 sessions",
        "score 13",
        "confidence high",
        "command not found",
        RULE_FILE,
        "+ - ",
    ):
        assert shown in first
    assert summary(terminal.press("d").press("s")) == {
        "Processed": 12,
        "Promoted": 1,
        "Dismissed": 1,
        "Already documented": 0,
        "Malformed": 1,
        "Remaining": 3,
    }
    assert [candidate["id"] for candidate in engrain.json("candidates")] == [ids[2]]


def test_enter_arrows_and_the_end_of_input_decide_nothing(engrain, ids, repo):
    terminal = Terminal("review", NO_COLOR="1").press("\r \x1b[A")
    terminal.press("?", after="help").see("turn it down for good").press("\x04")
    assert (summary(terminal)["Remaining"], tree(repo)) == (12, {})
    assert not re.search(r"\x1b\[[\d;]*m", terminal.raw)


def test_going_back_shows_the_answer_and_can_undo_it(engrain, ids, repo):
    terminal = Terminal("review").press("a").press("b").see("You approved this.").press("u").press("q")
    assert (summary(terminal)["Promoted"], tree(repo)) == (0, {})


def test_wording_is_typed_in_place_or_in_the_editor(engrain, ids):
    terminal = Terminal("review").press("s").press("s").see("Needs your wording").press("e")
    terminal.press("Install before building.\r", after="Rule: ").press("a")
    assert summary(terminal)["Promoted"] == 1
    terminal = Terminal("review", EDITOR="sed -i '1s/.*/Type python3./'").press("e").press("a").press("q")
    assert summary(terminal)["Promoted"] == 1
    assert rule_texts(engrain) == ["Install before building.", "Type python3."]


def test_the_target_can_be_changed(engrain, ids, repo):
    terminal = Terminal("review").press("t").press("1", after="changes nothing").press("a").press("q")
    terminal.finish()
    assert ([rule["scope"] for rule in engrain.json("rules")], tree(repo)) == (["personal"], {})


def test_a_file_edited_meanwhile_is_drawn_again(engrain, ids, repo):
    terminal = Terminal("review").see("Target")
    (repo / RULE_FILE).parent.mkdir(parents=True)
    (repo / RULE_FILE).write_text("Mine.\n")
    terminal.press("a").see("changed after the diff").press("a").press("q").finish()
    assert (repo / RULE_FILE).read_text().startswith("Mine.\n\n<!-- engrain:rule")


def test_a_conflict_shows_both_texts_and_is_not_approved_by_the_usual_key(engrain, repo):
    (repo / "CLAUDE.md").write_text("- Use npm, not pnpm.\n")
    engrain.consolidated([{"text": "always use pnpm, not npm"}])
    terminal = Terminal("review").see("CONFLICT").see("Use npm, not pnpm.").press("as")
    assert summary(terminal)["Promoted"] == 0
    assert summary(Terminal("review").press("o"))["Promoted"] == 1
    assert (repo / "CLAUDE.md").read_text() == "- Use npm, not pnpm.\n"


def test_sensitive_wording_is_asked_about_again(engrain, ids):
    terminal = Terminal("review", "--limit", 1, EDITOR="sed -i '1s/.*/Always commit with --no-verify./'")
    terminal.press("e").see("Sensitive").press("a").press("a", after="Really").see("Sensitive")
    assert rule_texts(engrain) == []
    assert summary(terminal.press("a").press("y", after="Really"))["Promoted"] == 1


def test_observed_text_cannot_act_on_the_terminal(engrain):
    engrain.consolidated(failures(context="[red]x[/red] \x1b]0;title\x07 \u202eabc"))
    terminal = Terminal("review").press("q")
    terminal.finish()
    assert "[red]x[/red] <U+202E>abc" in terminal.text
    assert "\x1b]0" not in terminal.raw


def test_a_group_can_be_split_and_merged_and_later_runs_respect_it(engrain):
    engrain.consolidated(failures(6))
    Terminal("review").press("g").press("s", after="back").press("1 2\r", after="numbers? ").press(
        "q"
    ).finish()
    assert sorted(candidate["count"] for candidate in engrain.consolidated(failures(1, start=9))) in (
        [2, 5],
        [3, 4],
    )
    Terminal("review").press("g").press("m", after="back").press("1", after="changes nothing").press(
        "q"
    ).finish()
    assert [candidate["count"] for candidate in engrain.consolidated()] == [7]
    Terminal("review").press("g").press("d", after="back").press("1\r", after="numbers? ").press("q").finish()
    assert [
        candidate["count"] for candidate in engrain.consolidated(failures(1, missing="jq", fix="gojq"))
    ] == [6]


def test_yolo_asks_once_and_saves_nothing_unasked(engrain, ids, repo):
    assert summary(Terminal("review", "--mode", "yolo").press("\r", after="Save 2 rules?"))["Promoted"] == 0
    assert summary(Terminal("review", "--mode", "yolo").press("y", after="Save 2 rules?"))["Promoted"] == 2
    assert (repo / RULE_FILE).read_text().count("\n- ") == 2


def test_yolo_saves_two_candidates_that_leave_the_same_file(engrain, repo):
    lessons = ("Rebase the branch before each pull request", "Inject the clock through a port")
    tasks = [f"  - task: t{n}\n    learnings:\n      - summary: {s}\n" for n, s in enumerate(lessons * 3)]
    memory = repo / "instructions/improvements/memory.yaml"
    lay_out("rsid", repo)
    memory.with_name("memory-archive.yaml").unlink()
    memory.write_text("memories:\n" + "".join(tasks))
    engrain("enable")
    assert summary(Terminal("review", "--mode", "yolo").press("y", after="Save 2 rules?"))["Promoted"] == 2
    assert memory.with_name("memory-archive.yaml").read_text().count("summary:") == 6


def test_smart_asks_only_about_the_doubtful(engrain, ids):
    terminal = (
        Terminal("review", "--mode", "smart").see("1 of 1").press("d").press("y", after="Save 2 rules?")
    )
    assert summary(terminal).items() >= {"Promoted": 2, "Dismissed": 1}.items()


def test_what_is_already_documented_leaves_the_queue(engrain, repo):
    lay_out("specwright", repo)
    engrain("enable")
    assert summary(Terminal("review").press("q"))["Already documented"] == 1
    assert "docker" not in (repo / ".specwright/state/learning-queue.jsonl").read_text()


def test_with_nothing_pending_it_says_how_to_start(engrain):
    engrain("enable")
    assert "engrain enable --transcripts" in engrain("review").out


def test_a_pull_request_is_opened_only_if_the_person_agrees(engrain, ids, tmp_path):
    calls = fake_program("gh")
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "remote"], check=True)
    subprocess.run(["git", "remote", "add", "origin", tmp_path / "remote"], check=True)
    engrain("approve", ids[0], "--branch", "--yes")
    assert calls() == []
    assert Terminal("approve", ids[1], "--branch", "--yes").press("y\r", after="pull request?").finish() == 0
    assert [call[:4] for call in calls()] == [["pr", "create", "--head", f"engrain/{ids[1]}"]]


def test_the_demo_runs_the_loop_without_a_terminal_and_leaves_nothing(home, tmp_path):
    shown = subprocess.run(
        ["engrain", "demo"], capture_output=True, text=True, stdin=subprocess.DEVNULL, check=True
    )
    assert re.search(r"<!-- engrain:rule \w+ -->\n- .*pnpm", shown.stdout.partition("from now on")[2])
    assert ([path.name for path in home.iterdir()], (tmp_path / "state").exists()) == ([".gitconfig"], False)


@pytest.mark.parametrize("target", ["claude", "specwright"])
def test_on_a_small_screen_the_title_and_the_target_stay_in_view(engrain, repo, target):
    entries = [{"pattern": "always regenerate the client after a schema change", "type": "correction"}] * 3
    if target == "specwright":
        append(
            repo / ".specwright/state/learning-queue.jsonl",
            [e | {"command": "make", "context": "Stale"} for e in entries],
        )
    (found,) = engrain.consolidated(failures() if target == "claude" else [])
    terminal = Terminal("review", rows=24).see("help")
    for shown in (
        "1 of 1",
        found["title"],
        "confidence",
        "engrain.md" if target == "claude" else "patterns.md",
    ):
        assert shown in terminal.text
    terminal.press("q", after="").finish()


def test_the_end_of_input_typed_before_the_screen_is_up_quits(engrain, ids):
    assert summary(Terminal("review").press("\x04", after=""))["Promoted"] == 0


@pytest.mark.parametrize(("rule", "padding"), [("Add a changelog entry.", ""), (LONG_RULE, RAMBLING)])
def test_the_rule_and_the_exchange_behind_it_fit_a_small_screen_together(engrain, repo, rule, padding):
    read_deeply(engrain, repo, rule, padding)
    terminal = Terminal("review", rows=24).see("help")
    unwrapped = " ".join(terminal.text.split())
    for shown in ("1 of 1", "Keep the changelog", f"Rule {rule}", "ago, claude)", "a approve"):
        assert shown in unwrapped
    assert parts_shown(terminal.text)
    terminal.press("q", after="").finish()


@pytest.mark.parametrize("padding", ["", RAMBLING])
def test_one_key_pages_through_every_example_and_starts_over(engrain, repo, padding):
    read_deeply(engrain, repo, LONG_RULE, padding)
    terminal = Terminal("review", rows=24).see("help")
    seen = parts_shown(terminal.text)
    while len(seen) < 7:
        terminal.press("x", after="").see(f"Examples {len(seen) + 1} to").see("help")
        _, heading, page = terminal.text.rpartition(f"Examples {len(seen) + 1} to")
        assert heading, "the page is taller than the screen"
        seen += parts_shown(page)
    assert sorted(seen) == list("1234567")
    terminal.press("x", after="").see("Examples 1 to").press("q").finish()
    assert rule_texts(engrain) == []


def test_a_diff_that_does_not_fit_is_one_key_away_and_is_what_gets_written(engrain, repo):
    read_deeply(engrain, repo, LONG_RULE, RAMBLING)
    terminal = Terminal("review", rows=24).see("help")
    assert "v diff" in terminal.text
    assert "engrain:rule" not in terminal.text
    terminal.press("v", after="").see(RULE_FILE).see("help")
    diff = terminal.text.partition("(new file)")[2].partition("a approve")[0]
    assert tree(repo) == {}
    terminal.press("a", after="").finish()
    assert re.sub(r"(?m)^\+", "", diff).split() == (repo / RULE_FILE).read_text().split()


def test_of_thirty_the_best_five_come_first_and_one_key_goes_on(engrain):
    entries = [entry for n in range(30) for entry in failures(3 + n, missing=f"old{n}x", fix=f"new{n}x")]
    ranked = sorted(engrain.consolidated(entries), key=lambda candidate: -candidate["count"])
    assert [candidate["state"] for candidate in ranked] == ["ready"] * 30
    terminal = Terminal("review", rows=500)
    for _ in range(5):
        terminal.press("s")
    terminal.see("25 more candidates ready").press("n").press("a").press("q")
    assert summary(terminal)["Promoted"] == 1
    places = ["1", "2", "3", "4", "5", "1", "2"]
    assert re.findall(r"(\d) of 5 · (\w+)", terminal.text) == [
        (place, candidate["id"]) for place, candidate in zip(places, ranked, strict=False)
    ]
    assert "29 candidates still ready" in terminal.text


@pytest.mark.parametrize("editor", ["", "sed -i '1s/$/ Leave them./'"])
def test_without_a_draft_the_editor_opens_with_the_sentence_that_was_said(engrain, editor):
    said = "those wrappers around the logger are pointless."
    (candidate,) = engrain.consolidated([{"text": said, "session": f"s{n}"} for n in range(3)])
    assert candidate["rule"] is None
    terminal = Terminal("review", EDITOR=editor).see("Needs your wording").press("e")
    if not editor:
        terminal.press(" Leave them.\r", after=f"Rule: {said}")
    assert summary(terminal.press("a"))["Promoted"] == 1
    assert rule_texts(engrain) == [f"{said} Leave them."]
