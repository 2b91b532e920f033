"""Deep reading in `enable`, `consolidate`, `status` and `scan`."""

import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest

from engrain.core import clock
from engrain.core.settings import load_settings
from engrain.db.engine import open_database
from engrain.worker.model import ledger
from engrain.worker.model.calls import ModelError
from support import assist
from support.daemons import until
from support.model_server import Raw
from support.reading import RULE, finish_sessions, reader
from support.terminal import Terminal
from support.transcripts import Claude


@pytest.fixture
def model(repo):
    finish_sessions(repo, 3)
    with reader() as model:
        model.configure()
        yield model


def test_enable_deep_needs_a_provider_and_changes_nothing_without_one(engrain):
    assert "assist.provider" in engrain("enable", "--deep", code=1).err
    assert not engrain.counts()["enabled"]
    engrain("enable", "--deep", "--no-transcripts", code=2)


def test_enable_deep_says_what_goes_where_and_sends_nothing_yet(engrain, model):
    said = engrain("enable", "--deep").out
    assert all(part in said for part in ("what you typed", "127.0.0.1", "consolidate --force"))
    assert engrain.json("enable").items() >= {"transcripts": True, "deep": True}.items()
    assert engrain.json("enable", "--no-deep").items() >= {"transcripts": True, "deep": False}.items()
    assert model.requests == []


def test_force_reads_everything_and_a_dry_run_nothing(engrain, model):
    engrain("enable", "--deep")
    assert "3 still unread" in engrain("consolidate", "--force", "--dry-run").out
    assert model.requests == []
    assert "read 3 sessions; none is unread" in engrain("consolidate", "--force").out
    assert [candidate["rule"] for candidate in engrain.json("candidates")] == [RULE]
    assert engrain.json("status")["model"]["calls"] == len(model.requests)
    assert engrain.counts().items() >= {"deep": True, "unread_sessions": 0}.items()


def test_a_provider_alone_is_sent_no_digest(engrain, model):
    engrain("enable", "--transcripts")
    assert engrain.json("consolidate", "--force")["read_sessions"] == 0
    assert model.typed == []
    assert engrain.counts().items() >= {"deep": False, "unread_sessions": 3}.items()


def test_at_a_cap_it_says_what_is_left_and_why(engrain, model):
    model.configure(daily_tokens=500)
    engrain("enable", "--deep")
    result = engrain.json("consolidate", "--force")
    assert (result["read_sessions"], result["unread_sessions"], result["capped"]) == (0, 3, True)
    assert "assist.daily_tokens" in result["model_stopped"]
    status = engrain("status").out
    assert "3 sessions unread; today's cap is reached" in status
    assert "Warning" not in status


def test_status_warns_of_a_failing_model_until_it_works(engrain, model):
    engrain("enable", "--deep")
    finds, model.answer = model.answer, lambda request: Raw(400)
    assert "400" in engrain("consolidate", "--force").err
    assert "400" in engrain.json("status")["warnings"][0]
    model.answer = finds
    engrain("consolidate", "--force")
    assert engrain.json("status")["warnings"] == []


def test_force_is_not_turned_away_by_an_earlier_timeout(engrain, model):
    engrain("enable", "--deep")
    with closing(open_database()) as db:
        timeout = ModelError("No answer.", rest=timedelta(minutes=15))
        ledger.note_failure(db, load_settings().assist, clock.now(), timeout)
    assert engrain.json("consolidate", "--force")["read_sessions"] == 3


def test_consent_does_not_pass_to_another_provider(engrain, model):
    engrain("enable", "--deep")
    assist.configure(provider="codex")
    [warning] = engrain.json("status")["warnings"]
    assert all(part in warning for part in ("127.0.0.1", "codex", "enable --deep"))
    assert not engrain.counts()["deep"]
    engrain("enable", "--no-deep")
    assert engrain.json("status")["warnings"] == []


def test_force_shows_the_progress_of_another_reader_and_pays_nothing_twice(engrain, model):
    engrain("enable", "--deep")
    model.free.clear()
    first = Terminal("consolidate", "--force").see("0 of 3 sessions")
    until(lambda: model.requests)
    second = Terminal("consolidate", "--force").see("0 of 3 sessions")
    model.free.set()
    assert (first.finish(), second.finish()) == (0, 0)
    assert "read 3 sessions" in second.text
    assert len(model.typed) == 3


def test_status_loads_nothing_that_asking_a_model_takes(engrain, model):
    engrain("enable", "--deep")
    engrain("consolidate")
    script = "import sys, engrain.cli.status as s; s.show_status(None, False); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "3 sessions unread" in printed
    assert not {"pydantic", "httpx", "rich", "engrain.worker.sessions.transcript"} & set(printed.split())


def test_scan_sends_nothing_hides_a_lone_remark_and_says_what_it_could_not_read(engrain, model, repo):
    Claude(repo).typed("I prefer tabs over spaces")
    engrain("enable", "--transcripts")
    said = engrain("scan").out
    assert "tabs" not in said
    assert "could not read 4 messages" in said
    assert said.endswith("engrain setup\n")
    assert model.requests == []
    assist.configure()
    assert [candidate["state"] for candidate in engrain.consolidated()] == ["watching"]
