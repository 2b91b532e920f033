"""The sample files, laid out under their real names."""

import json
from datetime import UTC, datetime
from pathlib import Path

from engrain.core.model import Observation, Type

DATA = Path(__file__).parents[1] / "data"
SAMPLE_NOW = datetime(2026, 3, 15, 12, tzinfo=UTC)


def lay_out(name, project, home=None):
    """Copy a sample into `project`. What it keeps under `home/` goes to `home`, with the sample's
    project paths moved beside `project`."""
    top = DATA / "samples" / name
    for file in filter(Path.is_file, top.rglob("*")):
        parts = [part.replace("dot-", ".").removesuffix(".sample") for part in file.relative_to(top).parts]
        target = home.joinpath(*parts[1:]) if parts[0] == "home" else project.joinpath(*parts)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes().replace(b"/home/user/code", bytes(project.parent)))


def labelled(name):
    return [json.loads(line) for line in (DATA / "labelled" / f"{name}.jsonl").read_text().splitlines()]


def labelled_observations(name):
    """Varied input for tests of behaviour. Scores on these rows belong in benchmarks/."""
    return [
        Observation(
            Type(row["type"]),
            **{field: row.get(field, "") for field in ("text", "command", "error", "resolution")},
            extra={"lesson": row["lesson"]},
        )
        for row in labelled(name)
    ]
