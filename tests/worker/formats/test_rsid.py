import pytest
from ruamel.yaml import YAML

from engrain.core.errors import EngrainError
from engrain.core.source import Verdict
from support.formats import about, add, put, read, rule, settle
from support.samples import lay_out

MEMORY = "instructions/improvements/memory.yaml"
ARCHIVE = "instructions/improvements/memory-archive.yaml"
COMMENTED = """# Kept by the agent.
memories:   # newest last
- task: one
  context: |
    # Not a comment
  learnings:
  # About caches
  - {type: insight, summary: Cache one}

- task: two
  learnings:
  - type: insight
    summary:   'Keep me'   # odd spacing
  -
    summary: Cache two
    # Checked twice
    mood: calm
# The end.
"""


@pytest.fixture
def project(repo):
    lay_out("rsid", repo)
    return repo


def load(path):
    return YAML(typ="safe").load(path.read_text())


def test_both_shapes_are_read(project):
    first, *_, flat = observations = read("rsid", project).observations
    assert len(observations) == 16
    assert (first.session, first.category) == ("add-invoice-export", "command-correction")
    assert "npm install --cache" in first.resolution
    assert (flat.session, flat.text) == ("status-poller-1", "Cancel pending timers on shutdown.")
    assert (flat.category, flat.files) == ("insight", ("apps/poller/src/main.ts",))
    assert flat.resolution.startswith("The poller kept running")


def test_bad_learnings_are_rejected_with_their_lines(repo):
    put(
        repo / MEMORY,
        "memories:\n- date: 2026-03-02\n  learnings:\n  - {type: Anti Pattern., summary: Good}\n  - words\n"
        "- date: 03/02/2026\n  learnings:\n  - summary: Unclear day\n",
    )
    reading = read("rsid", repo)
    assert [(seen.category, seen.timestamp.month) for seen in reading.observations] == [("misconception", 3)]
    assert [line.line for line in reading.malformed] == [5, 8]


def test_approval_moves_full_originals_and_touches_no_other_line(project):
    evidence = about("rsid", project, "writes to the global")
    written = add("skill", project, rule("Keep caches in the project.", title="Local caches"), evidence)
    archive, memory = settle("rsid", project, Verdict.APPROVED, evidence, title="Caches", written=written)
    assert archive.after.startswith(archive.before)
    assert not [line for line in memory.diff() if line.startswith("+")]
    assert b"\n\n\n" not in memory.after
    assert len(read("rsid", project).observations) == 13
    record = load(project / ARCHIVE)["archived"][1]
    assert (record["consolidated_date"], record["pattern_name"]) == ("2026-03-15", "Caches")
    assert record["consolidated_into"] == "devcontainer-sandboxing"
    assert record["sections_added"] == ["Workarounds", "Local caches"]
    task = YAML(typ="safe").load(memory.before)["memories"][0]
    assert (
        record["memories"][0]
        == {name: task[name] for name in ("task", "date", "context")} | task["learnings"][0]
    )


def test_comments_and_layout_stay_and_an_emptied_task_goes(repo):
    put(repo / MEMORY, COMMENTED)
    put(repo / ARCHIVE, "# History\narchived: []  # none yet\n")
    settle("rsid", repo, Verdict.APPROVED, about("rsid", repo, "Cache"))
    assert (repo / MEMORY).read_text() == (
        "# Kept by the agent.\nmemories:   # newest last\n  # About caches\n- task: two\n  learnings:\n"
        "  - type: insight\n    summary:   'Keep me'   # odd spacing\n    # Checked twice\n# The end.\n"
    )
    assert (repo / ARCHIVE).read_text().startswith("# History\narchived:  # none yet\n  - consolidated_date")
    assert load(repo / ARCHIVE)["archived"][0]["memories"][1]["mood"] == "calm"


def test_a_flat_item_is_archived_with_all_its_fields(project):
    (project / ARCHIVE).unlink()
    original = load(project / MEMORY)["memories"][-1]
    settle("rsid", project, Verdict.APPROVED, about("rsid", project, "timers"))
    (moved,) = load(project / ARCHIVE)["archived"][0]["memories"]
    assert moved.items() >= original.items()
    assert moved["task"] == "status-poller-1"


def test_a_list_on_one_line_is_changed_too(repo):
    put(repo / MEMORY, "# Mine\nmemories: [{lesson: Cache it}, {lesson: Keep it}]\n")
    settle("rsid", repo, Verdict.APPROVED, about("rsid", repo, "Cache"))
    assert load(repo / MEMORY) == {"memories": [{"lesson": "Keep it"}]}
    assert (repo / MEMORY).read_text().startswith("# Mine\n")


def test_only_approval_and_reset_change_the_tracked_files(project):
    evidence = read("rsid", project).observations
    assert settle("rsid", project, Verdict.DISMISSED, evidence) == []
    settle("rsid", project, Verdict.RESET, evidence)
    assert (project / MEMORY).read_text() == "memories: []\n"


@pytest.mark.parametrize("broken", [MEMORY, ARCHIVE])
def test_nothing_moves_while_either_file_does_not_parse(project, broken):
    evidence = read("rsid", project).observations
    put(project / broken, 'memories:\n  - task: "half')
    assert settle("rsid", project, Verdict.APPROVED, evidence) == []


@pytest.mark.parametrize("text", ['memories:\n  - task: "half', "memo", "memories: 3"])
def test_a_file_that_does_not_parse_is_not_taken_for_empty(repo, text):
    put(repo / MEMORY, text)
    with pytest.raises(EngrainError, match=r"memory\.yaml, line \d"):
        read("rsid", repo)
