"""Ingest, consolidation and start-up with 100,000 observations."""

import json
import random
import string
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate, islice
from pathlib import Path

from harness import Cost, cpu_seconds, report, run, sandbox, startup_ratio

from engrain.core.settings import Settings
from engrain.db import projects
from engrain.db.engine import open_database
from engrain.worker.ingest.run import ingest
from engrain.worker.registry import sources_for

_ERRORS = (
    ("{0} {1} --{2}", "bash: {0}: command not found", "npx {0} {1} --{2}"),
    ("python {1}.py", "ModuleNotFoundError: No module named '{0}'", "uv add {0}"),
    ("{0} {1} --{2}", "{0}: error: unrecognized arguments: --{2}", "{0} {1}"),
    ("make {0}", "{0}: cannot open {1}/{2}.conf: Permission denied", ""),
)
_CORRECTIONS = (
    "use {0} instead of {1} for {2} {3}",
    "don't {0} the {1} {2} before {3}",
    "{0} {1} not {2} {3}",
)
_DISCOVERY = "The {0} {1} keeps its {2} in {3}, so {4} must {5} first."


def entries(seed: int) -> Iterator[dict[str, str]]:
    """Lessons in made-up words with a natural spread of frequencies. A third come back, slightly changed."""
    chance = random.Random(seed)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 9))) for _ in range(30_000)]
    weights = list(accumulate(1 / (rank + 20) for rank in range(len(words))))
    lessons: list[tuple[int, list[str]]] = []
    for number in range(sys.maxsize):
        if lessons and chance.random() < 1 / 3:
            kind, parts = chance.choice(lessons)
            parts = [*parts[:3], chance.choice(words), *parts[4:]]
        else:
            kind, parts = chance.randrange(10), chance.choices(words, cum_weights=weights, k=6)
            lessons.append((kind, parts))
        entry = {
            "session": f"s{number // 20}",
            "timestamp": f"2026-03-{number % 28 + 1:02}T09:{number % 60:02}:00Z",
        }
        if kind < len(_ERRORS):
            texts = (template.format(*parts) for template in _ERRORS[kind])
            yield entry | {
                "type": "error",
                **dict(zip(("command", "error", "resolution"), texts, strict=True)),
            }
        elif kind < 7:
            yield entry | {"type": "correction", "text": _CORRECTIONS[kind - len(_ERRORS)].format(*parts)}
        else:
            yield entry | {"type": "discovery", "text": _DISCOVERY.format(*parts)}


def append(project: Path, source: Iterator[dict[str, str]], count: int) -> list[str]:
    lines = [json.dumps(entry) + "\n" for entry in islice(source, count)]
    with (project / ".engrain/queue.jsonl").open("a") as queue:
        queue.writelines(lines)
    return lines


def store_all() -> float:
    with closing(open_database()) as db:
        with db.read() as connection:
            (project,) = projects.enabled(connection)
        return cpu_seconds(lambda: ingest(db, project, Settings(), sources_for(project)))


def parse_seconds(lines: list[str]) -> float:
    def parse() -> None:
        for line in lines:
            json.loads(line)

    return min(cpu_seconds(parse) for _ in range(3))


def consolidate() -> Cost:
    return run(["engrain", "consolidate", "--force"])


def main() -> None:
    with sandbox() as project:
        run(["engrain", "enable"])
        append(project, entries(1), 10_000)
        store_all()
        small = consolidate()
    with sandbox() as project:
        run(["engrain", "enable"])
        source = entries(1)
        bare = parse_seconds(append(project, source, 100_000))
        report("Ingest 100,000 queue lines, against json.loads", store_all() / bare, "x", 30)
        large = consolidate()
        print(f"  (consolidating took {small.cpu:.1f} s for 10,000 and {large.cpu:.1f} s for 100,000)")
        report("Consolidate 100,000, against 10,000", large.cpu / small.cpu, "x", 15)
        report("Consolidate 100,000, peak memory", large.peak_mb, "MB", 500)
        append(project, source, 10)
        report("The next run, after 10 more, against the full one", consolidate().cpu / large.cpu, "x", 0.1)
        report("--help, against a bare interpreter", startup_ratio(["engrain", "--help"]), "x", 20)
        report(
            "status with 100,000 stored, against a bare interpreter",
            startup_ratio(["engrain", "status"]),
            "x",
            50,
        )


if __name__ == "__main__":
    main()
