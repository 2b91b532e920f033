"""What has changed in which projects' folders. Folders may be shared, appear later or be replaced."""

import os
import sys
import threading
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

# Opening and closing are left out: reading a file would otherwise report it again.
_ENTRY_EVENTS: list[type[events.FileSystemEvent]] = [
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.EventsLostEvent,
]
_CONTENT_EVENTS = [*_ENTRY_EVENTS, events.FileModifiedEvent]
_MOST_ROUNDS = 8


@dataclass
class Activity:
    """What happened to one owner's folders."""

    # By label: the files and folders that came, went or were written to, spelled as their folder was given.
    paths: dict[str, set[str]] = field(default_factory=dict)
    unknown: set[str] = field(default_factory=set)  # The labels in whose folders anything may have changed.
    rearranged: bool = False  # A wanted folder came or went, so `watch` has to be called again.
    sharers: int = 1  # How many owners the least shared of those folders has.


@dataclass
class _Plan:
    # Existing folders whose files matter, each with the labels and the names under which it was asked for.
    contents: dict[str, set[tuple[str, str]]]
    waypoints: dict[str, set[str]]  # Paths that matter when they appear or go, and for which labels.
    lookouts: set[str]  # The existing folders in which that would be seen.

    @property
    def folders(self) -> set[str]:
        return self.lookouts | self.contents.keys()


class _Seen(NamedTuple):
    inode: int | None
    changed: int
    entries: Sequence[int]  # Where contents matter: a hash of each entry's name, size and time.


@dataclass
class _Watch:
    handle: ObservedWatch | None  # None if the system refused.
    contents: bool
    seen: _Seen  # At the last sweep.
    refusal: str = ""


class Watcher(events.FileSystemEventHandler):
    """Only `dispatch` runs on watchdog's thread, and it only takes notes: an exception would end it."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._plans: dict[int, _Plan] = {}
        self._watches: dict[str, _Watch] = {}
        self._notes_lock = threading.Lock()
        self._touched: set[str] = set()  # Paths to which something happened.
        self._replaced: set[str] = set()  # Those that appeared or went.
        self._unknown: set[str] = set()  # Folders that changed in ways that no path tells.
        self._lost = False
        self._observer = Observer()
        self._observer.start()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        with self._notes_lock:
            first = not self._touched
            self._touched.update(paths)
            if isinstance(event, events.EventsLostEvent):
                self._lost = True
            elif not isinstance(event, events.FileModifiedEvent):
                self._replaced.update(paths)
        if first:
            self._wake()

    def watch(self, owner: int, wanted: Mapping[str, Sequence[str]], roots: Sequence[Path] = ()) -> list[str]:
        """Replace the owner's folders, given by label. Returns why any of them cannot be watched."""
        # Until nothing changes: a folder may be made just before the watch that would have seen it starts.
        for _ in range(_MOST_ROUNDS):
            before, plan = self._plans.get(owner), _plan(wanted, roots)
            if plan == before and plan.folders <= self._watches.keys():
                break
            self._plans[owner] = plan
            for folder in _either(before, plan):
                self._adjust(folder)
        watches = (self._watches.get(folder) for folder in sorted(plan.contents))
        return [watch.refusal for watch in watches if watch and watch.refusal]

    def forget(self, owner: int) -> None:
        for folder in _either(self._plans.pop(owner, None)):
            self._adjust(folder)

    def changes(self) -> dict[int, Activity]:
        """What has happened since the last call."""
        with self._notes_lock:
            touched, replaced, lost = self._touched, self._replaced, self._lost
            self._touched, self._replaced, self._lost = set(), set(), False
        unknown, self._unknown = self._unknown, set()
        if lost:
            replaced.update(self._watches)
        # A watch follows its folder, not its name, and a new folder may even get the old one's inode.
        for path in replaced & self._watches.keys():
            for folder in [folder for folder in self._watches if f"{folder}/".startswith(f"{path}/")]:
                self._drop(folder)
                replaced.add(folder)
        changes: defaultdict[int, Activity] = defaultdict(lambda: Activity(sharers=len(self._plans)))
        for path in touched | replaced | unknown:
            folder, name = os.path.split(path)
            came_or_went = path in replaced
            concerned = [
                (changes[owner], plan)
                for owner, plan in self._plans.items()
                if folder in plan.contents
                or (came_or_went and path in plan.waypoints)
                or (path in unknown and path in plan.contents)
            ]
            for change, plan in concerned:
                change.sharers = min(change.sharers, len(concerned))
                around = plan.contents.get(folder, ())
                for label, spelled in around:
                    change.paths.setdefault(label, set()).add(f"{spelled}/{name}")
                if came_or_went and (labels := plan.waypoints.get(path)):
                    change.rearranged = True
                    change.unknown |= labels if lost else labels - {label for label, _ in around}
                if path in unknown:
                    change.unknown.update(label for label, _ in plan.contents.get(path, ()))
        return changes

    def sweep(self) -> None:
        """Look at every folder for what events have missed, and note it for `changes`."""
        for folder, watch in self._watches.items():
            before = watch.seen
            watch.seen, names = _look_at(folder, watch.contents)
            if watch.handle is None or watch.seen.inode != before.inode:
                replaced = [folder]
            elif watch.seen == before:
                continue
            else:
                replaced = self._out_of_date(folder)
            if folder in replaced or len(watch.seen.entries) < len(before.entries):
                self._unknown.add(folder)
            same = set(before.entries)
            entries = zip(names, watch.seen.entries, strict=True)
            changed = [os.path.join(folder, name) for name, mark in entries if mark not in same]
            with self._notes_lock:
                self._touched.update(changed)
                self._replaced.update(replaced)

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def _out_of_date(self, folder: str) -> list[str]:
        """The awaited folders that have appeared in `folder` unnoticed."""
        plans = (plan for plan in self._plans.values() if folder in plan.lookouts)
        awaited = {path for plan in plans for path in plan.waypoints if os.path.dirname(path) == folder}
        return [path for path in awaited if path not in self._watches and os.path.isdir(path)]

    def _adjust(self, folder: str) -> None:
        """Watch the folder once, as closely as anyone needs."""
        contents = any(folder in plan.contents for plan in self._plans.values())
        needed = contents or any(folder in plan.lookouts for plan in self._plans.values())
        if (watch := self._watches.get(folder)) and needed and watch.contents == contents:
            return
        self._drop(folder)
        if not needed:
            return
        watch = _Watch(None, contents, _look_at(folder, contents)[0])
        try:
            wanted_events = _CONTENT_EVENTS if contents else _ENTRY_EVENTS
            watch.handle = self._observer.schedule(self, folder, event_filter=wanted_events)
            os.scandir(folder).close()  # macOS lets a service watch folders that it may not read.
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, RuntimeError) as error:  # RuntimeError: no more threads.
            watch.refusal = _refusal(folder, error)
        self._watches[folder] = watch

    def _drop(self, folder: str) -> None:
        if (watch := self._watches.pop(folder, None)) and watch.handle:
            with suppress(KeyError, OSError):
                self._observer.unschedule(watch.handle)


def _either(*plans: _Plan | None) -> set[str]:
    return {folder for plan in plans if plan for folder in plan.folders}


def _plan(wanted: Mapping[str, Iterable[str]], roots: Sequence[Path]) -> _Plan:
    plan = _Plan({}, {}, set())
    inner = tuple(f"{root}/" for root in roots)
    for label, folders in wanted.items():
        for name in folders:
            folder = sys.intern(os.path.realpath(name))
            if os.path.isdir(folder):
                plan.contents.setdefault(folder, set()).add((label, sys.intern(name)))
            for path, parent in _way_up(folder):
                plan.waypoints.setdefault(path, set()).add(label)
                in_project = f"{parent}/".startswith(inner)
                if not os.path.isdir(parent):
                    continue
                # On macOS every watch hears of the whole tree below it, which is too much for a home folder.
                if in_project or sys.platform != "darwin":
                    plan.lookouts.add(parent)
                    plan.waypoints.setdefault(parent, set()).add(label)
                if not in_project:
                    break
    return plan


def _way_up(path: str) -> Iterator[tuple[str, str]]:
    while (parent := sys.intern(os.path.dirname(path))) != path:
        yield path, parent
        path = parent


def _look_at(folder: str, contents: bool) -> tuple[_Seen, list[str]]:
    """With the entries' names, which would take much memory to keep."""
    inode, changed, marks, names = None, 0, array("q"), []
    with suppress(OSError):
        status = os.stat(folder)
        inode, changed = status.st_ino, status.st_ctime_ns
        if contents:
            with os.scandir(folder) as entries:
                for entry in entries:
                    try:
                        status = entry.stat()
                    except OSError:
                        continue
                    marks.append(hash((entry.name, status.st_size, status.st_ctime_ns)))
                    names.append(entry.name)
    return _Seen(inode, changed, marks), names


def _refusal(folder: str, error: Exception) -> str:
    if not isinstance(error, PermissionError):
        fix = (
            "Changes there are found later, by the sweep. On Linux, raise the fs.inotify limits with sysctl."
        )
    elif sys.platform == "darwin":
        fix = f"Give {os.path.realpath(sys.executable)} Full Disk Access in System Settings."
    else:
        fix = "Check its permissions."
    return f"The daemon cannot watch {folder}: {getattr(error, 'strerror', None) or error}. {fix}"
