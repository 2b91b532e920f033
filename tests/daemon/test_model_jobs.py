import os
from datetime import timedelta

import pytest

from engrain.core import clock
from engrain.core.settings import load_settings
from engrain.daemon import runner
from engrain.daemon.state import PROBLEMS
from engrain.db import facts
from engrain.worker import jobs
from engrain.worker.model.turns import is_taken, turn
from engrain.worker.model_work import model_work_is_due, run_model_work
from engrain.worker.sessions.unread import unread_ids
from support import assist
from support.cli import failures
from support.daemons import daemon_process, fake_program, logged, queue, until
from support.model_server import Raw
from support.reading import finish_sessions, reader


@pytest.fixture
def model():
    with reader() as model:
        model.configure(projects="deep")
        yield model


@pytest.fixture
def shop(world, repo, model):
    return world.enable(transcripts=True, deep_reader="127.0.0.1")


@pytest.fixture
def is_due(world, shop):
    def is_due(**later):
        jobs.collect(world.db, shop, load_settings())
        return model_work_is_due(
            world.db, *world.enabled(), load_settings(), clock.now() + timedelta(**later)
        )

    return is_due


@pytest.fixture
def reports(monkeypatch):
    """What each of the model's jobs reported."""
    reports, report = [], runner.WorkerProcess.report

    def noted(worker):
        found = report(worker)
        reports.extend([found] if worker.job.work == "model" else [])
        return found

    monkeypatch.setattr(runner.WorkerProcess, "report", noted)
    return reports


def problems(world):
    with world.db.read() as connection:
        return " ".join(message for _, message in facts.get(connection, PROBLEMS, []))


def has_ended(pid_file):
    try:
        os.kill(int(pid_file.read_text()), 0)
    except ProcessLookupError:
        return True
    return False


@pytest.fixture
def slow_cli(world, shop, home):
    """A `claude` that never answers. Returns the file that holds its process id."""
    fake_program("claude", "cat > /dev/null; echo $$ > ~/pid.new; mv ~/pid.new ~/pid; exec sleep 600")
    assist.configure(provider="claude")
    finish_sessions(world.enable(deep_reader="claude").path, 10)
    return home / "pid"


def test_it_is_due_at_ten_sessions_or_daily_or_after_a_consolidation(world, shop, is_due):
    assert not is_due(days=2)
    finish_sessions(shop.path, 9)
    assert (is_due(hours=23), is_due(hours=25)) == (False, True)
    jobs.run_consolidation(world.db, shop, load_settings())
    assert is_due()
    assert run_model_work(world.db, shop, load_settings()).sessions == 0
    assert not is_due()
    finish_sessions(shop.path, 1)
    assert is_due()
    with turn(world.db, shop, wait=False):
        assert not is_due()


def test_finished_sessions_are_read_once_and_announced(world, shop, model):
    with world.daemon_thread():
        finish_sessions(shop.path, 10)
        [notice] = until(lambda: world.desktop.notices)
    assert "changelog" in notice.body
    assert (len(model.typed), unread_ids(world.db, shop)) == (10, set())


def test_a_slow_model_holds_up_nothing_else(world, shop, model, engrain):
    other, capped = world.enable("other"), shop.path / ".claude/.afc-learner-queue.jsonl"
    world.enable(drain=True)
    model.free.clear()
    finish_sessions(shop.path, 10)
    with world.daemon_thread():
        until(lambda: model.requests)
        queue(shop, failures(10))
        queue(other, failures(10, missing="pip", fix="pip3"))
        until(lambda: {notice.project for notice in world.desktop.notices} == {shop.path, other.path})
        capped.parent.mkdir()
        capped.write_text('{"signal_type": "universal-preference", "excerpt": "always use tabs"}\n')
        until(lambda: not capped.exists())
        assert "python3" in engrain("review").out
        assert len(model.requests) == 1
        model.free.set()
        until(lambda: not unread_ids(world.db, shop))


@pytest.mark.parametrize("cap", [{"daily_calls": 1}, {"daily_tokens": 500}], ids=["calls", "tokens"])
def test_a_cap_is_no_fault_and_the_work_goes_on_the_next_day(world, shop, model, is_due, reports, cap):
    model.configure(**cap)
    queue(shop, failures(1))
    finish_sessions(shop.path, 10)
    with world.daemon_thread():
        [report] = until(lambda: reports)
    assert "cap" in report["stopped"]
    assert problems(world) == ""
    assert (is_due(), is_due(days=1)) == (False, True)
    model.configure()
    assert is_due()


def test_a_reading_that_was_cut_short_goes_on_however_few_are_left(world, shop, model, is_due):
    finish_sessions(shop.path, 2)
    assert not is_due()
    finds, model.answer = model.answer, lambda request: Raw(400)
    assert run_model_work(world.db, shop, load_settings(), everything=True).failure
    assert (is_due(minutes=59), is_due(minutes=61)) == (False, True)
    model.answer = finds
    assert run_model_work(world.db, shop, load_settings()).sessions == 2


def test_what_fails_before_any_call_is_a_problem_and_backs_off(world, shop, model, reports, monkeypatch):
    waits = []
    lengthen = runner.Backoff.lengthen
    monkeypatch.setattr(
        runner.Backoff, "lengthen", lambda b: (lengthen(b), waits.append((b.longest, b._last)))
    )
    model.configure(api_key_env="SHOP_KEY")
    finish_sessions(shop.path, 10)
    with world.daemon_thread():
        until(lambda: (900, 4) in waits and "api_key_env" in problems(world))
        model.configure()
        until(lambda: not unread_ids(world.db, shop) and not problems(world))


@pytest.mark.parametrize("command", ["disable", "enable --no-deep", "enable --no-transcripts", None])
def test_taking_consent_back_ends_the_call_under_way(world, shop, engrain, slow_cli, command):
    with world.daemon_thread():
        until(slow_cli.exists)
        if command:
            engrain(*command.split())
        else:
            assist.configure(provider="off")
        until(lambda: has_ended(slow_cli) and not is_taken(world.db, shop))
    assert len(unread_ids(world.db, shop)) == 10


def test_the_agents_cli_ends_with_a_killed_daemon(slow_cli):
    with daemon_process():
        until(slow_cli.exists)
    until(lambda: has_ended(slow_cli))
    assert not logged("job failed")
