"""How well the installed hook picks rules, on each model-labelled set."""

import json
import subprocess
from pathlib import Path

from harness import CHECKOUT, run, sandbox

LABELLED = CHECKOUT / "tests/data/labelled"
SETS = {"web and Python": ".", "other stacks": "second", "rarer fields": "third", "unseen": "../unseen"}
LEAST_HIT_RATE, MOST_FALSE = 0.6, 3


def injected(project: Path, prompt: str) -> str:
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(project), "prompt": prompt})
    done = subprocess.run(
        ["engrain-hook", "claude"], input=payload, capture_output=True, text=True, check=True
    )
    return str(json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]) if done.stdout else ""


def measure(name: str, file: Path) -> None:
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    rules = {row["rule_id"]: row["rule"] for row in rows if "rule" in row}
    with sandbox() as project:
        exported = project.parent / "rules.jsonl"
        exported.write_text("".join(json.dumps({"text": text}) + "\n" for text in rules.values()))
        run(["engrain", "enable"])
        run(["engrain", "import", exported, "--yes", "--override", "--confirm-sensitive"])
        answers = [(row["relevant"], injected(project, row["prompt"])) for row in rows if "prompt" in row]
    right = [sum(rules[rule] in context for rule in relevant) for relevant, context in answers if relevant]
    false = [bool(context) for relevant, context in answers if not relevant]
    hit_rate = sum(map(bool, right)) / len(right)
    precision = sum(right) / sum(context.count("\n- ") for _, context in answers)
    verdict = "ok" if hit_rate >= LEAST_HIT_RATE and sum(false) <= MOST_FALSE else "MISSED"
    print(
        f"recall, {name:<15} hit rate {hit_rate:.2f} (goal {LEAST_HIT_RATE}), false injections {sum(false)} "
        f"of {len(false)} (goal {MOST_FALSE}), precision {precision:.2f}  {verdict}",
        flush=True,
    )


def main() -> None:
    for name, folder in SETS.items():
        measure(name, LABELLED / folder / "recall.jsonl")


if __name__ == "__main__":
    main()
