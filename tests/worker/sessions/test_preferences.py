"""What is taken from a turn in the user's role."""

import pytest

from engrain.worker.sessions import cues
from engrain.worker.sessions.authors import typed_text
from engrain.worker.sessions.preferences import preference_in

RULE = "Never edit the generated client by hand."


def taken(turn):
    return preference_in(typed_text(turn))


@pytest.mark.parametrize("name", ["orders", "for", "context", "for-abroad", "context-abroad"])
def test_each_cue_matches_its_example(name):
    assert [cue.example for cue in cues.section(name) if not cue.pattern.search(cue.example)] == []


@pytest.mark.parametrize(
    "frame",
    [
        "<task-notification>\n<summary>Done</summary>\n</task-notification>\n{}",
        "<system-reminder>\n{}\n</system-reminder>",
        "<system-reminder>\n{}",
        '<teammate-message from="tester">\n{}\n</teammate-message>',
        "This session is being continued from a previous conversation.\n{}",
        "Base directory for this skill: /skills/tidy\n\n{}",
        "Implement the following plan:\n\n{}",
        "PostToolUse:Edit hook feedback:\n{}",
        "You are a careful reviewer.\n{}",
        "Look at this:\n\n{}",
        "The reviewer wrote: {}",
        "```\n{}\n```\nIs that true?",
        "> {}\nWho added this?",
        'Put "Careful. {}" in the banner.',
        "1. High: the client is stale. {}",
    ],
)
def test_machine_and_pasted_text_gives_nothing(frame):
    assert taken(frame.format(RULE)) is None


@pytest.mark.parametrize(
    "frame",
    [
        "<system_instruction>\nAlways use the host's tools.\n</system_instruction>\n\n{}",
        "<ide_opened_file>cart.py</ide_opened_file>\n{}",
        "# Context from my IDE setup:\n\n## Open tabs:\n- cart.py\n\n## My request for Codex:\n{}",
        "<user_query>{}</user_query>",
        "Rename the <cart-total> element. {} Then open a pull request.",
        "What is wrong here?\n\n" + "a line of output\n" * 200 + "\n{}",
    ],
)
def test_only_the_sentence_with_the_lesson_is_kept(frame):
    assert taken(frame.format(RULE)) == (RULE, False)


@pytest.mark.parametrize(
    "remark",
    [
        "no problem",
        "never mind, it works now",
        "don't use the cache for now",
        "Do not edit files.",
        "commit, don't push",
        "run the tests again, then commit",
        "add that to CLAUDE.md",
        "Good, that was it. Add that to CLAUDE.md",
        "don't add this to AGENTS.md: it is only a test",
        "add a section about releases to AGENTS.md",
    ],
)
def test_a_passing_remark_gives_nothing(remark):
    assert taken(remark) is None


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("add this to AGENTS.md: run make check first", "run make check first"),
        ("Add to CLAUDE.md:\nrun make check first", "run make check first"),
        ("can you add a rule to @AGENTS.md that we squash every branch?", "we squash every branch"),
        ("We squash every branch. Put that in the project rules.", "We squash every branch."),
        ("remember: staging is wiped nightly", "staging is wiped nightly"),
        ("Füge das zu AGENTS.md hinzu: Tests laufen mit tox", "Tests laufen mit tox"),
        ("记住：提交信息一律用英文", "提交信息一律用英文"),
    ],
)
def test_a_request_to_save_gives_the_rule_alone(prompt, rule):
    assert taken(prompt) == (rule, True)


@pytest.mark.parametrize(
    ("other", "lesson"),
    [
        ("修复登录页面。", "以后注释都用中文写。"),
        ("ログインを直して。", "今後は必ずテストを書いてください。"),
        ("로그인을 고쳐. ", "앞으로 커밋 전에 테스트를 실행해줘."),
    ],
)
def test_cjk_lessons_are_cut_at_the_sentence(other, lesson):
    assert taken(other + lesson).text == lesson


def test_a_long_lesson_is_cut_between_characters():
    lesson = "以后注释都用中文写" + "，并且保持简短" * 45
    text = taken(lesson).text
    assert len(text) <= 240
    assert lesson.startswith(text.removesuffix("…"))


@pytest.mark.parametrize(
    "unit", ["<a-b> ", "&lt;a-b ", '"a ', "no, ", "a", " ", "\n", "```", "以后", "x.", "<user_query>"]
)
def test_hostile_prompts_are_dealt_with(unit):
    assert taken(f"{RULE}\n\nThen {unit * 30_000}").text == RULE


@pytest.mark.parametrize(
    "typed",
    [
        "add as a learning to AGENTS.md: seed the database first",
        "add a learning to @CLAUDE.md: seed the database first, ok?",
    ],
)
def test_a_learning_can_be_asked_for(typed):
    assert preference_in(typed) == ("seed the database first", True)
