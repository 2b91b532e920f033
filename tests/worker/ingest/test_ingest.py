import json
import os
import resource
import subprocess
from datetime import UTC, datetime

import pytest

from engrain.core.clock import parse_time
from engrain.core.scrub import error_excerpt
from engrain.worker.formats import own_queue
from support.cli import failures, tree
from support.daemons import append


@pytest.fixture
def queue(engrain):
    engrain("enable")
    return engrain.queue([])


def stored(engrain):
    engrain("consolidate")
    return engrain.json("search", "--in", "observations", "--limit", 1000)


def texts(engrain):
    return sorted(observation["text"] for observation in stored(engrain))


def test_only_enabled_projects_are_read(engrain):
    engrain.queue(failures())
    assert "engrain enable" in engrain("consolidate", "--force", code=1).err
    assert engrain.counts()["observations"] == 0


def test_listing_commands_never_ingest(engrain, queue):
    engrain.queue(failures())
    for command in ("status", "candidates", "rules", "search", "report"):
        engrain(command)
    assert engrain.counts()["observations"] == 0


def test_enabling_changes_nothing_that_git_sees(engrain, queue):
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_a_bad_line_is_counted_once_and_named_with_its_cause(engrain, queue):
    queue.write_text(
        '{"text": "a"}\n{"text": \n[1]\n{"type": "error"}\n{"text": "b", "timestamp": "01/02/2026"}\n'
    )
    warnings = engrain("consolidate").err
    for expected in (
        "line 2: not valid JSON",
        "line 3: not a JSON object",
        'line 4: it needs "text"',
        "ambiguous",
    ):
        assert expected in warnings
    queue.write_text("".join(reversed(queue.read_text().splitlines(keepends=True))))
    assert texts(engrain) == ["a"]
    assert engrain.counts()["malformed"] == 4


def test_a_half_written_line_waits(engrain, queue):
    queue.write_text('{"text": "a"}\n{"text": "b')
    assert (texts(engrain), engrain.counts()["malformed"]) == (["a"], 0)
    with queue.open("a") as file:
        file.write('c"}')
    assert texts(engrain) == ["a", "bc"]


def test_an_identical_line_appended_later_is_new_even_after_a_trim(engrain, queue):
    engrain.queue([{"text": "same"}] * 2)
    stored(engrain)
    queue.write_text('{"text": "same"}\n')
    assert texts(engrain) == ["same"] * 2
    engrain.queue([{"text": "same"}])
    assert texts(engrain) == ["same"] * 3


def test_an_entry_with_its_own_id_counts_once(engrain, queue):
    engrain.queue([{"id": 7, "text": "first"}, {"id": "7", "text": "again"}])
    assert [(found["source_id"], found["text"]) for found in stored(engrain)] == [("7", "first")]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_other_encodings_and_line_ends_read_alike(engrain, queue, encoding, end):
    lines = [json.dumps({"text": text}, ensure_ascii=False) for text in ("日付\u2028é", "b", "c")]
    queue.write_bytes((end * 2).join(lines[:2]).encode(encoding))
    assert texts(engrain) == ["b", "日付\u2028é"]
    queue.write_bytes((end * 2).join(lines).encode(encoding))
    assert texts(engrain) == ["b", "c", "日付\u2028é"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-15T12:00:00.000Z",
        "2026-03-15 14:00+02:00",
        "15/03/2026 12:00",
        "March 15, 2026 12:00 PM",
        1773576000000,
    ],
)
def test_times_in_other_spellings(spelling):
    assert parse_time(spelling) == datetime(2026, 3, 15, 12, tzinfo=UTC)


@pytest.mark.parametrize("spelling", ["03/04/2026", "March 2026", "soon", True, "0001-01-01T00:00+05:00"])
def test_unclear_times_are_refused(spelling):
    with pytest.raises(ValueError, match="write it like"):
        parse_time(spelling)


def test_long_output_is_cut_to_the_fault_and_notes_are_kept_whole(engrain, queue):
    trace = "Traceback (most recent call last):\n" + '  File "errors.py", line 1\n' * 50 + "KeyError: 'port'"
    engrain.queue([{"command": "run", "error": trace, "text": "word " * 200}])
    (found,) = stored(engrain)
    assert (found["error"], len(found["text"])) == ("KeyError: 'port'", 999)
    assert "permission denied" in error_excerpt("x" * 1000 + " permission denied " + "y" * 1000, 240)


def test_a_rotated_queue_is_followed_and_then_deleted_with_its_bad_lines_kept(engrain, queue, monkeypatch):
    monkeypatch.setattr(own_queue, "ROTATE_AT_BYTES", 1)
    with queue.open("a", buffering=1) as slow_writer:
        slow_writer.write('{"text": "same"}\nbroken\n')
        stored(engrain)
        assert not queue.exists()
        monkeypatch.setattr(own_queue, "KEEP_ROTATED_SECONDS", 0)
        stored(engrain)
        slow_writer.write('{"text": "same"}\n')
    engrain.queue([{"text": "same"}])
    assert texts(engrain) == texts(engrain) == ["same"] * 3
    assert sorted(path.name for path in queue.parent.iterdir()) == [".gitignore", "id", "malformed.jsonl"]
    assert (queue.parent / "malformed.jsonl").read_text() == "broken\n"


def test_a_fifo_is_reported_and_the_other_sources_go_on(engrain, queue, repo):
    (repo / ".specwright/state").mkdir(parents=True)
    os.mkfifo(repo / ".specwright/state/learning-queue.jsonl")
    engrain.queue([{"text": "a"}])
    assert texts(engrain) == ["a"]
    assert "not a regular file" in engrain("status", code=3).out


def test_enormous_and_deep_input_is_refused_under_a_memory_cap(engrain, queue, repo):
    with queue.open("w") as file:
        file.write('{"text": "')
        file.seek(600 << 20)
        file.write('"}\n' + "[" * 100_000 + '\n{"text": "after"}\n')
    memory = repo / "instructions/improvements/memory.yaml"
    memory.parent.mkdir(parents=True)
    memory.write_text("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)))

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    done = subprocess.run(
        ["engrain", "consolidate"], capture_output=True, text=True, preexec_fn=cap, check=True
    )
    for expected in (
        "line 1: the line is longer than 1 MB",
        "line 2: the JSON is nested too deeply",
        "aliases",
    ):
        assert expected in done.stderr
    assert engrain.counts()["observations"] == 1


def test_folders_with_one_name_stay_apart_and_a_subfolder_belongs_to_its_repository(engrain, queue, tmp_path):
    twin = tmp_path / "other place/ünï.v2/shop"
    subprocess.run(["git", "init", "-q", twin], check=True)
    (twin / "src").mkdir()
    engrain("enable", "--project", twin / "src")
    engrain.queue(failures(), twin)
    engrain("consolidate", "--force", "--project", twin)
    assert engrain.json("candidates", "--all") == []
    os.chdir(tmp_path)
    assert [found["project"] for found in engrain.json("candidates")] == [str(twin)]


def test_a_worktree_counts_for_its_repository_and_survives_deletion(engrain, queue, tmp_path):
    worktree = tmp_path / "feature"
    subprocess.run(["git", "commit", "-qm", "start", "--allow-empty"], check=True)
    subprocess.run(["git", "worktree", "add", "-q", worktree], check=True)
    engrain.queue(failures(), worktree)
    engrain("consolidate", "--force", "--project", worktree)
    subprocess.run(["git", "worktree", "remove", "--force", worktree], check=True)
    assert [found["count"] for found in engrain.consolidated()] == [3]
    assert tree(engrain.project) == {}


@pytest.mark.parametrize("emptying", ["truncate", "delete", "reset"])
def test_identical_lines_in_an_emptied_queue_are_new_unless_dated(engrain, queue, emptying):
    entries = [{"text": "undated"}, {"text": "dated", "timestamp": "2026-03-15T12:00:00Z"}]
    engrain.queue(entries)
    stored(engrain)
    {
        "truncate": lambda: queue.write_text(""),
        "delete": queue.unlink,
        "reset": lambda: engrain("reset", "--yes"),
    }[emptying]()
    stored(engrain)
    engrain.queue(entries)
    assert texts(engrain) == texts(engrain) == ["dated", "undated", *["undated"] * (emptying != "reset")]


def test_status_reports_a_source_as_it_is_now(engrain, queue, repo):
    queue.unlink()
    queue.mkdir()
    assert "not a regular file" in engrain("status", code=3).out
    engrain("consolidate")
    queue.rmdir()
    engrain("status")
    (repo / "instructions/improvements").mkdir(parents=True)
    (repo / "instructions/improvements/memory.yaml").write_text("memories: [\n")
    assert "memory.yaml, line 2: not valid YAML" in engrain("status", code=3).out


def test_draining_also_clears_ignored_lines_before_they_fill_the_queue(engrain, repo):
    queue = repo / ".claude/.afc-learner-queue.jsonl"
    lines = [{"excerpt": "stop doing that", "timestamp": f"2026-03-15T12:00:{n:02}Z"} for n in range(30)]
    append(queue, lines)
    before = queue.read_text()
    engrain("enable", "--drain")
    engrain("consolidate")
    assert (queue.read_text(), next(repo.glob(".engrain/afc-archive-*")).read_text()) == ("", before)


@pytest.mark.parametrize("command", ["status", "disable", "candidates"])
def test_a_mistyped_project_is_refused(engrain, command):
    assert "is not a folder" in engrain(command, "--project", "/no/such/place", code=1).err


def test_the_same_line_in_a_worktrees_queue_is_another_occurrence(engrain, queue, tmp_path):
    subprocess.run(["git", "commit", "-qm", "start", "--allow-empty"], check=True)
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "feature"], check=True)
    engrain.queue([{"text": "same"}] * 2)
    engrain.queue([{"text": "same"}], tmp_path / "feature")
    assert texts(engrain) == texts(engrain) == ["same"] * 3
    engrain("consolidate", "--force")
    assert subprocess.check_output(["git", "-C", tmp_path / "feature", "status", "--porcelain"]) == b""
