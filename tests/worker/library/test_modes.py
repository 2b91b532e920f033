"""Keystrokes at a real terminal, 80 columns wide."""

from support.library import CODE, SENSITIVE_CODE, WEAK_CODE, page, pages, write
from support.samples import lay_out
from support.terminal import Terminal


def test_yolo_shows_everything_and_asks_once(repo):
    write(repo, "a.py", CODE + WEAK_CODE)
    terminal = Terminal("extract", "code", "a.py", "--mode", "yolo").see("stored invoice")
    terminal.see("Save 1 learning?").press("\rn")
    assert terminal.finish() == 1
    assert terminal.text.count("q quit") == 1
    assert pages(repo) == {}


def test_smart_asks_only_about_the_weak_one_after_asking_what_to_read(repo):
    write(repo, "a.py", CODE + WEAK_CODE)
    terminal = Terminal("extract").press("c").press("\r", after="Enter means")
    terminal.see("maybe shard").see("Keep this learning?").press("s").see("Save 1 learning?").press("y")
    assert terminal.finish() == 0
    assert ["gateway" in name for name in pages(repo)] == [True]


def test_detailed_asks_about_each_doubt_duplicate_and_link(repo):
    old = page(
        repo, "a", "The gateway rounds each line before summing, so refunds drift by a cent", "Round once."
    )
    before = old.read_text()
    write(repo, "a.py", CODE + WEAK_CODE)
    terminal = Terminal("extract", "code", "a.py", "--mode", "detailed")
    terminal.see("may have this already").press("a").see("Link the two").press("n")
    terminal.press("c").press("6").press("f").press("Split it by month.\r", after="What to do")
    terminal.press("k").press("y")
    assert terminal.finish() == 0
    assert old.read_text() == before
    (decision,) = (text for name, text in pages(repo).items() if name.startswith("decision/"))
    assert "## What We Chose\n\nSplit it by month." in decision


def test_errors_and_sensitive_text_pause_even_with_yes(repo):
    write(repo, "reviews/a.txt", SENSITIVE_CODE.partition(": ")[2])
    write(repo, "reviews/b.json", '{"body": ')
    terminal = Terminal("extract", "review", "reviews", "--mode", "yolo", "--yes")
    terminal.see("not valid JSON").press("c").see("SENSITIVE").press("i")
    assert terminal.finish() == 0
    assert len(pages(repo)) == 1


def test_a_reworded_rule_that_is_sensitive_is_confirmed_on_its_own(engrain, repo):
    engrain("remember", "Read `tools/old.sh` first.", "--target", "claude", "--yes")
    editor = "echo 'Always commit with --no-verify.' >"
    terminal = Terminal("refresh", EDITOR=editor).press("e").see("SENSITIVE").press("i", after="drop it")
    assert terminal.see("- Always commit").press("y").finish() == 0
    assert [rule["text"] for rule in engrain.json("rules")] == ["Always commit with --no-verify."]


def test_refresh_applies_swaps_and_remembers(engrain, repo):
    lay_out("pwrl", repo)
    terminal = (
        Terminal("refresh").see("1/3").press("o").press("y").see("2/3").press("k").see("3/3").press("q")
    )
    assert terminal.finish() == 0
    assert "1 applied, 1 kept as they are, 1 left for later." in terminal.text
    assert "archive/freeze-clock-in-billing.md" in pages(repo)
    assert [len(engrain.json("refresh", scope)) for scope in ("all", "kept")] == [1, 1]
