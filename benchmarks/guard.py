"""Score the guard on the labelled texts, and count the ordinary rules that it holds."""

import json
from typing import Any

from harness import CHECKOUT

from engrain.core.guard import concerns

LABELLED = CHECKOUT / "tests/data"


def rows(pattern: str) -> list[dict[str, Any]]:
    return [json.loads(line) for path in LABELLED.glob(pattern) for line in path.read_text().splitlines()]


def main() -> None:
    for path in sorted(LABELLED.rglob("guard*.jsonl")):
        name = str(path.relative_to(LABELLED))
        held = [row["blocked"] for row in rows(name) if concerns(row["text"])]
        recall, precision = sum(held) / sum(row["blocked"] for row in rows(name)), sum(held) / len(held)
        verdict = "ok" if recall >= 0.9 and precision >= 0.85 else "MISSED"
        print(
            f"Guard, {name:<28} recall {recall:.2f} at precision {precision:.2f}  goal 0.90 at 0.85 {verdict}"
        )
    ordinary = rows("**/recall.jsonl") + rows("**/pairs.jsonl")
    rules = {row[key] for row in ordinary for key in ("rule", "a", "b") if key in row}
    wrongly_held, most = sum(bool(concerns(rule)) for rule in rules), len(rules) // 100
    verdict = "ok" if wrongly_held <= most else "MISSED"
    print(f"Guard, ordinary rules held: {wrongly_held} of {len(rules)}  goal {most} {verdict}")


if __name__ == "__main__":
    main()
