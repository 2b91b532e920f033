import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from engrain.core import clock
from engrain.core.model import Candidate, Draft, State, Type
from engrain.core.settings import NotifySettings, Settings
from engrain.daemon.announcer import Announcer
from engrain.daemon.desktop import Desktop
from engrain.daemon.notices import Notice
from engrain.daemon.snooze import parse_duration
from engrain.daemon.state import notification_state
from engrain.db import candidates
from engrain.worker.discovery import look_around
from engrain.worker.projects import disable, enable
from support.projects import repository
from support.transcripts import Claude

NOON = datetime(2026, 3, 15, 12, tzinfo=UTC)


@pytest.fixture
def told(world):
    """What a newly started daemon shows, some hours after noon."""
    os.environ["ENGRAIN_NOW"] = clock.iso(NOON)
    time.tzset()

    def told(hours=0, **notify):
        world.desktop.notices, now = [], NOON + timedelta(hours=hours)
        announcer = Announcer(world.db, world.desktop.show, lambda: None)
        while True:
            announcer.announce(world.enabled(), Settings(notify=NotifySettings(**notify)), now)
            if not announcer.settle(now):
                return world.desktop.notices

    return told


def state(world, **notify):
    return notification_state(world.db, Settings(notify=NotifySettings(**notify)), NOON)


def test_one_notification_names_project_count_best_title_and_command(world, told):
    project = world.enable("my shop")
    world.make_ready(project, "Use pnpm", count=3)
    world.make_ready(project, "Use python3", count=9)
    assert state(world).state == "untried"
    body = f"Use python3\nRun: engrain review --project '{project.path}'"
    assert told() == [Notice("my shop: 2 candidates to review", body, project.path)]
    assert state(world).state == "ok"


def test_each_candidate_is_told_once_and_has_one_reminder(world, told):
    project = world.enable()
    world.make_ready(project, "Use pnpm", count=9)
    assert len(told()) == 1
    assert told(hours=71) == []
    assert [notice.title for notice in told(hours=72)] == ["shop: 1 candidate still waiting"]
    assert told(hours=1000) == []
    world.make_ready(project, "Use python3")
    [notice] = told(hours=1000)
    assert (notice.title, notice.body.split("\n")[0]) == ("shop: 2 candidates to review", "Use python3")


@pytest.mark.parametrize(("projects", "notices"), [(3, 3), (4, 1)])
def test_many_projects_share_one_notification(world, told, projects, notices):
    for number in range(projects):
        world.make_ready(world.enable(f"shop{number}"), f"Lesson {number}")
    assert len(told()) == notices
    assert told() == []


def test_a_lesson_of_several_projects_is_told_once_and_leads_to_the_review_of_all(world, told):
    def share(name):
        draft, project = Draft("Use python3", "Use python3.", 0.9), world.enable(name)
        one = Candidate(name, project.id, State.READY, Type.ERROR, draft, 1, 1, NOON, NOON, shared="lesson")
        with world.db.write() as connection:
            candidates.save(connection, [one], NOON)

    share("cart")
    share("tax")
    body = "Use python3\ncart (1), tax (1)\nRun: engrain review"
    assert told() == [Notice("1 candidate to review in 2 projects", body, None)]
    share("mail")
    assert told() == []


def test_a_new_project_is_told_of_once_and_not_enabled(world, told, home):
    watched = enable(world.db, world.enable(), NOON, transcripts=True)
    Claude(repository(home / "tax")).typed("hello")
    look_around(world.db)
    [notice] = told()
    assert (notice.body, notice.reviews) == ("Not watched: tax (1 session).\nRun: engrain setup --all", False)
    look_around(world.db)
    assert (told(), world.enabled()) == ([], [watched])


def test_a_rule_that_keeps_being_broken_is_called_that(world, told):
    project = world.enable()
    world.make_ready(project, "Use pnpm", rule_id="r1")
    assert [notice.title for notice in told()] == ["shop: a rule keeps being broken"]
    world.make_ready(project, "Use python3", rule_id="r2")
    assert told()[0].body.startswith("Keeps being broken: Use python3\n")


def test_a_disabled_project_is_not_announced(world, told):
    project = world.enable()
    world.make_ready(project, "Use pnpm")
    disable(world.db, project)
    assert told() == []


def test_secrets_and_control_characters_never_reach_the_desktop(world, told):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    world.make_ready(world.enable(), f"Use\x1b[31m {secret}\nnot\u202e this " + "long " * 200)
    line = told()[0].body.split("\n")[0]
    assert secret not in line
    assert line.isprintable()
    assert len(line) <= 120


@pytest.mark.parametrize(("hours", "free_after"), [("09:00-13:00", 1), ("11:30-08:00", 20)])
def test_quiet_hours_hold_a_notification_until_they_end(world, told, hours, free_after):
    world.make_ready(world.enable(), "Use pnpm")
    assert state(world, quiet_hours=hours).state == "quiet"
    assert told(free_after - 0.1, quiet_hours=hours) == []
    assert len(told(free_after, quiet_hours=hours)) == 1


def test_notifications_can_be_switched_off(world, told):
    world.make_ready(world.enable(), "Use pnpm")
    assert (told(enabled=False), state(world, enabled=False).state) == ([], "off")


def test_a_snooze_holds_notifications_until_it_runs_out_or_is_ended(world, told, engrain):
    project = world.enable()
    world.make_ready(project, "Use pnpm")
    assert engrain.json("snooze", "2h") == {"snoozed": True, "until": "2026-03-15T14:00:00Z"}
    assert (told(hours=1.9), state(world).state) == ([], "snoozed")
    assert len(told(hours=2)) == 1
    world.make_ready(project, "Use python3")
    assert "13:00" in engrain("snooze").out
    engrain("snooze", "off")
    assert len(told()) == 1


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("30m", 30), ("45", 45), ("1h30m", 90), ("1.5H", 90), ("2 days", 2880), ("1w", 10080)],
)
def test_durations_are_read_as_people_write_them(text, minutes):
    assert parse_duration(text) == timedelta(minutes=minutes)


@pytest.mark.parametrize("text", ["soon", "", "2 months", "1h-5m", "999999999w", "9" * 400])
def test_a_bad_duration_is_wrong_usage(engrain, text):
    assert "DURATION" in engrain("snooze", text, code=2).err


def test_with_no_desktop_it_says_so_and_tells_later(world, told):
    world.make_ready(world.enable(), "Use pnpm")
    world.desktop.failure = Desktop().show(None).result()
    assert told() == []
    assert (state(world).state, state(world).detail) == ("unavailable", "there is no desktop session")
    world.desktop.failure = ""
    assert (len(told()), state(world).state) == (1, "ok")
