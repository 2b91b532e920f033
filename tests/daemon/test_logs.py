import json
import logging
import stat

import pytest
import structlog

from engrain.daemon import logfile, logs

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 2000)
    monkeypatch.setattr(logging, "raiseExceptions", True)
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.start_logging()
    yield structlog.get_logger("engrain")
    for handler in logging.root.handlers:
        handler.close()


def test_everything_logged_is_redacted_json(log):
    log.info("stored", observations=2, nested={"list": [SECRET]})
    try:
        raise ValueError(f"bad token {SECRET}")
    except ValueError:
        log.exception("failed")
    logging.getLogger("library").warning("sent %s", SECRET)
    text = logfile.log_file().read_text()
    stored, failed, foreign = map(json.loads, text.splitlines())
    assert SECRET not in text
    assert (stored["observations"], foreign["level"]) == (2, "warning")
    assert "ValueError: bad token" in failed["exception"]


def test_the_log_rotates_stays_private_and_is_read_across_files(log, engrain):
    for number in range(200):
        log.info("stored", observations=number)
    folder = logfile.log_file().parent
    assert [stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()] == [0o600] * 4
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert [event["observations"] for event in engrain.json("service", "logs")] == list(range(150, 200))
    assert engrain("service", "logs", "-n", "1").out.endswith("info    stored  observations=199\n")


def test_following_goes_on_across_a_rotation(log):
    log.info("first")
    events = logfile.follow(5)
    assert next(events)["event"] == "first"
    log.info("second")
    log.info("third", padding="word " * 400)
    assert [next(events)["event"], next(events)["event"]] == ["second", "third"]


def test_a_missing_log_or_a_torn_line_is_no_error(engrain):
    assert "has not run yet" in engrain("service", "logs").err
    logfile.log_file().parent.mkdir(parents=True)
    logfile.log_file().write_text('{"event": "sta\x1b[2J')
    assert engrain("service", "logs").out == '{"event": "sta<U+001B>[2J\n'
