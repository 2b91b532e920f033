"""`extract` up to its commit, and reading the library that results."""

import json
import random
import statistics
import subprocess
from itertools import product
from pathlib import Path

from harness import Cost, cpu_seconds, report, run, sandbox

from engrain.core.model import Project
from engrain.worker.formats.pwrl.target import TARGET

RUNS = 3
THINGS = """invoice parcel ledger basket coupon refund supplier warehouse courier tariff voucher catalogue
    receipt pallet manifest customs loyalty payroll roster quota""".split()  # noqa: SIM905
PARTS = """importer exporter cache queue scheduler parser renderer validator gateway poller indexer archiver
    mailer resolver planner""".split()  # noqa: SIM905
FAULTS = (
    "drops rows when the database restarts",
    "rounds totals before tax is applied",
    "reads stale values after a deploy",
    "times out on batches over ten thousand",
    "mixes up time zones at midnight",
    "retries forever on a malformed payload",
    "leaks a file handle on every reload",
)
ADVICE = ("Use a bounded retry", "Wrap it in a transaction", "Validate the input first", "Keep the old path")


def write_code(root: Path, count: int) -> None:
    """Marked comments from a small vocabulary, which makes many near one another: the costly case."""
    chance = random.Random(1)
    for number, (thing, part, fault) in enumerate(chance.sample(list(product(THINGS, PARTS, FAULTS)), count)):
        other, name = chance.choice(THINGS), f"step{number}"
        with (root / f"module{number // 10}.py").open("a") as file:
            file.write(
                f"def {name}(rows):\n"
                f"    # {chance.choice(('HACK', 'WARN'))}: The {thing} {part} {fault}.\n"
                f"    # Seen in {name} with {other} data. {chance.choice(ADVICE)} around each {other}.\n"
                f"    return [{part}(row.{thing}) for row in rows]\n\n\n"
            )


def measure(count: int) -> tuple[Cost, int, float]:
    """The cost of the whole command, the pages that it made, and the CPU time of reading them."""
    with sandbox() as root:
        write_code(root, count)
        run(["engrain", "enable"])
        cost = run(["engrain", "extract", "code", ".", "--mode", "yolo", "--yes", "--commit"])
        again = subprocess.check_output(["engrain", "extract", "code", ".", "--dry-run", "--json"])
        unsaved = subprocess.check_output(["git", "status", "--porcelain", "docs"])
        assert len(json.loads(again)["known"]) == count
        assert not unsaved
        pages = len(list(root.glob("docs/learnings/*/*.md")))
        return cost, pages, cpu_seconds(lambda: list(TARGET.read(Project(root))))


def main() -> None:
    runs = [(measure(100), measure(1000)) for _ in range(RUNS)]
    small, large = ([pair[size][0] for pair in runs] for size in (0, 1))
    print(
        f"100 learnings made {runs[0][0][1]} pages, and 1,000 made {runs[0][1][1]}; the others were merged."
    )
    for clock in ("cpu", "wall"):
        few, many = (statistics.median(getattr(cost, clock) for cost in costs) for costs in (small, large))
        report(f"100 learnings, extracted and committed ({clock})", few, "s", 3)
        report(f"1,000 learnings over 100 ({clock})", many / few, "x", 15)
    report("reading that library, as most commands do (cpu)", min(pair[1][2] for pair in runs), "s", 0.25)


if __name__ == "__main__":
    main()
