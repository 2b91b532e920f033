import hashlib
import json

import pytest

from engrain.core.errors import EngrainError
from engrain.core.model import Observation, Type
from support.formats import about, add, change, known, put, read, rule
from support.samples import lay_out

PNPM = rule("Use pnpm instead of npm.")


@pytest.fixture
def shop(tmp_path, home):
    project = (tmp_path / "corner-shop").resolve()
    project.mkdir()
    lay_out("claude-dash", project, home)
    return project


@pytest.fixture
def learning(home):
    return home / ".claude-dash/learning"


def test_what_stands_in_two_files_counts_once(shop):
    assert len(about("claude-dash", shop, "compose service name")) == 2
    assert len(about("claude-dash", shop, "pnpm")) == 3
    assert not about("claude-dash", shop, "dayjs")
    assert not about("claude-dash", shop, "Worked on")


def test_a_trajectory_keeps_the_key_of_the_correction_that_it_outlives(shop, learning):
    keys = {seen.key for seen in about("claude-dash", shop, "pnpm")}
    put(learning / "corrections.json", '{"corrections": []}')
    assert {seen.key for seen in about("claude-dash", shop, "pnpm")} == keys


def test_a_copy_made_in_the_next_second_is_still_a_copy(shop, learning):
    bank = learning / "reasoning_bank.json"
    put(bank, bank.read_text().replace("10:10:00.204729", "10:10:01.000100"))
    assert len(about("claude-dash", shop, "pnpm")) == 3


def test_a_single_file_name_and_the_documented_spellings_are_accepted(shop, home):
    entry = {"description": "Tiles need a key", "resolution": "Set it", "date": "2026-03-01", "files": "a.ts"}
    put(home / ".claude-dash/projects/corner-shop/observations.json", json.dumps({"observations": [entry]}))
    (seen,) = about("claude-dash", shop, "Tiles")
    assert (seen.resolution, seen.files, seen.timestamp.day) == ("Set it", ("a.ts",), 1)


def test_a_trajectory_of_its_own_is_a_note(shop, learning):
    entry = {"id": "ab12", "problem": "Build runs out of memory", "solution": "Raise the heap"}
    put(
        learning / "reasoning_bank.json",
        json.dumps({"trajectories": [entry | {"project_id": "corner-shop"}]}),
    )
    (seen,) = about("claude-dash", shop, "memory")
    assert (seen.resolution, seen.source_id) == ("Raise the heap", "ab12")


def test_broken_settings_are_reported(shop, home):
    put(home / ".claude-dash/config.json", "{")
    with pytest.raises(EngrainError, match=r"config\.json, line 1"):
        read("claude-dash", shop)


def test_a_lesson_goes_to_the_hook_and_to_the_bank(shop):
    learned, bank = add("claude-dash", shop, PNPM, about("claude-dash", shop, "pnpm"))
    (lesson,) = json.loads(learned.after)["project_patterns"]["corner-shop"]
    assert (lesson["pattern"], lesson["triggers"]) == (PNPM.text, ["pnpm", "npm"])
    before, after = json.loads(bank.before), json.loads(bank.after)
    pattern = after["patterns"][hashlib.md5(b"general_npm").hexdigest()[:12]]
    assert (pattern["trigger_terms"], pattern["solution_terms"]) == (["npm"], ["pnpm"])
    assert (pattern["example_count"], pattern["confidence"]) == (3, 0.8)
    assert after["trajectories"] == before["trajectories"]

    change("claude-dash", shop, PNPM, None)
    assert bank.path.read_bytes() == bank.before


@pytest.mark.parametrize(
    ("note", "resolution", "description"),
    [
        ("Alpine lacks glibc - must use Debian", "", "When [alpine, glibc], try [debian]"),
        ("Alpine lacks glibc. Use Debian, not BusyBox", "", "When [alpine, glibc], try [debian]"),
        ("Alpine lacks glibc", "Make sure to pick Debian for glibc", "When [alpine, glibc], try [debian]"),
        ("Alpine lacks glibc; don't use BusyBox", "", None),
        ("Alpine lacks glibc", "", None),
    ],
)
def test_a_pattern_leads_from_the_problem_to_a_remedy_or_is_not_made(shop, note, resolution, description):
    evidence = [
        Observation(Type.DISCOVERY, note, resolution=resolution),
        Observation(Type.DISCOVERY, "No glibc in Alpine images"),
    ]
    _, *bank = add("claude-dash", shop, rule("Keep in mind: Alpine lacks glibc."), evidence)
    made = [
        pattern["description"] for edit in bank for pattern in json.loads(edit.after)["patterns"].values()
    ]
    assert made == ([description] if description else [])


@pytest.mark.parametrize("opening", ["Remember: ", "please remember this: ", "Remember, "])
def test_a_request_to_remember_is_no_part_of_the_rule(engrain, opening):
    engrain("enable")
    engrain("remember", f"{opening}Alpine lacks glibc", "--yes")
    assert [one["text"] for one in engrain.json("rules")] == ["Alpine lacks glibc"]


def test_one_example_makes_no_pattern_in_the_bank(shop):
    (edit,) = add("claude-dash", shop, rule("Always use prettier."), about("claude-dash", shop, "prettier"))
    assert json.loads(edit.after)["project_patterns"]["corner-shop"][0]["triggers"] == ["prettier"]


@pytest.mark.parametrize(
    ("text", "triggers"),
    [
        ("Always run pre-commit first.", ["pre-commit"]),
        ("Use `pathlib`, not `os.path`.", ["pathlib", "os.path"]),
        ("Use the compose service name, not localhost.", ["compose", "localhost"]),
        ("必ずテストを実行する", ["テスト", "実行"]),
    ],
)
def test_no_trigger_is_a_common_word_or_a_piece_of_a_name(shop, text, triggers):
    (edit,) = add("claude-dash", shop, rule(text))
    assert json.loads(edit.after)["project_patterns"]["corner-shop"][0]["triggers"] == triggers


def test_rewording_replaces_triggers_that_no_longer_fit(shop, learning):
    add("claude-dash", shop, PNPM)
    change("claude-dash", shop, PNPM, "Use yarn.")
    assert '"yarn"' in (learning / "learned_patterns.json").read_text()


def test_lessons_for_all_projects_and_for_this_one_are_known(shop, learning):
    by_project = {"corner-shop": [{"pattern": "Here"}], "trail-map": [{"pattern": "Elsewhere"}]}
    document = {"patterns": [{"pattern": "Everywhere"}], "project_patterns": by_project}
    put(learning / "learned_patterns.json", json.dumps(document))
    assert [one.text for one in known("claude-dash", shop)] == ["Everywhere", "Here"]


def test_a_project_that_claude_dash_does_not_know_is_refused(shop, repo):
    assert read("claude-dash", repo).observations == []
    with pytest.raises(EngrainError, match="does not know"):
        add("claude-dash", repo, PNPM)
