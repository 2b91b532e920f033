import errno
import shutil
import threading
from contextlib import closing

import pytest
from watchdog.events import EventsLostEvent

from engrain.daemon.watcher import Watcher
from support.daemons import until


class Watched:
    """One owner's folder, watched again after each change as the daemon does."""

    def __init__(self, watcher, root):
        self.watcher, self.root, self.folder = watcher, root, root / "tool/state"
        self.marker = root.parent / "marker"
        self.marker.mkdir()
        root.mkdir()
        watcher.watch(99, {"marker": [str(self.marker)]})

    def watch(self):
        return self.watcher.watch(1, {"tool": [str(self.folder)]}, [self.root])

    def sees_change(self):
        change = until(lambda: self.watcher.changes().get(1))
        assert change.unknown | change.paths.keys() == {"tool"}
        self.watch()

    def sees_append(self):
        heard = []
        self.watcher.dispatch = lambda event: heard.append(event.src_path)
        (self.folder / "queue").write_text("line\n")
        until(lambda: str(self.folder.resolve() / "queue") in heard)


@pytest.fixture
def watcher():
    with closing(Watcher(lambda: None)) as watcher:
        yield watcher


@pytest.fixture
def watched(watcher, tmp_path):
    return Watched(watcher, tmp_path.resolve() / "shop")


def test_a_folder_that_appears_later_is_watched(watched):
    watched.watch()
    watched.folder.mkdir(parents=True)
    watched.sees_change()
    watched.sees_append()


@pytest.mark.parametrize("level", ["tool/state", "tool", "."])
@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: path.rename(f"{path}.old")])
def test_a_folder_that_is_replaced_is_watched_again(watched, level, remove):
    watched.folder.mkdir(parents=True)
    watched.watch()
    remove(watched.root / level)
    watched.folder.mkdir(parents=True)
    watched.sees_change()
    watched.sees_append()


def test_a_linked_folder_is_watched_where_it_really_is(watched, tmp_path):
    (tmp_path / "elsewhere/state").mkdir(parents=True)
    (watched.root / "tool").symlink_to(tmp_path / "elsewhere")
    watched.watch()
    watched.sees_append()


def test_reading_and_unrelated_files_are_not_changes(watched):
    watched.folder.mkdir(parents=True)
    (watched.folder / "queue").write_text("line\n")
    watched.watch()
    (watched.folder / "queue").read_text()
    (watched.root / "main.py").write_text("pass\n")
    (watched.marker / "last").touch()
    owners = set()
    until(lambda: owners.update(watched.watcher.changes()) or 99 in owners)
    assert owners == {99}


def test_a_shared_folder_is_watched_once_and_released_with_its_last_owner(watcher, tmp_path):
    wanted = {"tool": [str(tmp_path / "home")]}
    watcher.watch(1, wanted)
    threads = threading.active_count()
    for owner in range(2, 21):
        watcher.watch(owner, wanted)
    assert threading.active_count() <= threads
    (tmp_path / "home/queue").touch()
    changes = until(watcher.changes)
    assert {owner: change.sharers for owner, change in changes.items()} == dict.fromkeys(range(1, 21), 20)
    for owner in range(1, 21):
        watcher.forget(owner)
    assert threading.active_count() < threads


def test_the_sweep_finds_what_no_event_told_of(watched, monkeypatch):
    monkeypatch.setattr(watched.watcher, "dispatch", lambda event: None)
    watched.watch()
    for change in (lambda: watched.folder.mkdir(parents=True), (watched.folder / "queue").touch):
        watched.watcher.sweep()
        assert 1 not in watched.watcher.changes()
        change()
        until(lambda: watched.watcher.sweep() or 1 in watched.watcher.changes())
        watched.watch()


def test_the_sweep_finds_an_append_to_an_open_file_and_a_new_subfolder(watched, monkeypatch):
    """macOS tells of neither."""
    monkeypatch.setattr(watched.watcher, "dispatch", lambda event: None)
    watched.folder.mkdir(parents=True)
    with (watched.folder / "transcript").open("wb", buffering=0) as transcript:
        watched.watch()
        for change in (lambda: transcript.write(b"line\n"), (watched.folder / "tomorrow").mkdir):
            watched.watcher.sweep()
            assert 1 not in watched.watcher.changes()
            change()
            watched.watcher.sweep()
            assert watched.watcher.changes()[1].paths.keys() == {"tool"}


def test_lost_events_mean_that_everything_may_have_changed(watched):
    watched.folder.mkdir(parents=True)
    watched.watch()
    watched.watcher.dispatch(EventsLostEvent(str(watched.marker)))
    assert watched.watcher.changes().keys() == {1, 99}


def test_a_folder_that_cannot_be_watched_is_reported_and_left_to_the_sweep(watched, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    watched.folder.mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(watched.watcher._observer, "schedule", refuse)
        [refusal] = watched.watch()
    assert f"{watched.folder}: inotify watch limit reached" in refusal
    watched.watcher.sweep()
    assert 1 in watched.watcher.changes()
    assert watched.watch() == []
