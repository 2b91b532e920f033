"""What the installed hook costs an agent, with 5,000 rules."""

import json
import random
import statistics
import subprocess
from itertools import count
from pathlib import Path

from harness import CHECKOUT, installed, report, run, sandbox, startup_ratio

RULES = 5000


def rule_texts() -> list[str]:
    """The labelled rules, each said of many different services, so that a task's words are in many rules."""
    files = sorted((CHECKOUT / "tests/data/labelled").rglob("recall.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    texts = [row["rule"] for row in rows if "rule" in row]
    chance = random.Random(1)
    names = ("".join(chance.choices("bcdfgklmnprstvz", k=7)) for _ in range(RULES))
    return [f"In {name}: {texts[number % len(texts)]}" for number, name in enumerate(names)]


def payload(project: Path, event: str, **fields: object) -> bytes:
    return json.dumps({"hook_event_name": event, "cwd": str(project), **fields}).encode()


def main() -> None:
    with sandbox() as project:
        hook: list[str | Path] = [installed() / "engrain-hook", "claude"]
        texts = rule_texts()
        file = project.parent / "rules.jsonl"
        file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        run(["engrain", "enable"])
        run(["engrain", "import", file, "--yes", "--override", "--confirm-sensitive"])

        # With no session to remember it by, a rule is delivered and counted on every run.
        task = f"cache the exchange rates of {texts[51].split()[1]} in redis, and add tests for the endpoint"
        recalling = payload(project, "UserPromptSubmit", prompt=task)
        if texts[51] not in subprocess.run(hook, input=recalling, capture_output=True).stdout.decode():
            raise SystemExit("The hook did not recall the rule that fits.")
        shell = {"tool_name": "Bash", "tool_input": {"command": "docker ps"}}
        cases = {
            "a prompt that recalls rules": recalling,
            "a prompt that recalls none": payload(project, "UserPromptSubmit", prompt="yes, go ahead"),
            "a prompt of 2,000 characters": payload(
                project, "UserPromptSubmit", prompt=" ".join(texts)[:2000]
            ),
            "a failed command": payload(
                project, "PostToolUseFailure", error="Docker daemon unreachable", **shell
            ),
            "a command that worked": payload(project, "PostToolUse", tool_response={"stdout": "ok"}, **shell),
            "a session's start": payload(project, "SessionStart", session_id="one", source="startup"),
        }
        for name, stdin in cases.items():
            goal = 2.4 if stdin is recalling else 3
            report(f"hook / bare Python: {name}", startup_ratio(hook, stdin), "x", goal)

        huge = payload(project, "UserPromptSubmit", prompt="cache it in redis\n" * 600_000)
        report("hook, CPU: a 10 MB prompt", 1000 * run(hook, huge).cpu, "ms", at_most=250)
        edits = count()

        def after_a_pull(added: int) -> float:
            lines = (f"- {text} ({next(edits)})\n" for text in texts[:added])
            (project / "AGENTS.md").write_text("".join(lines))
            return 1000 * run(hook, recalling).cpu

        for added in (3, 500):
            median = statistics.median(after_a_pull(added) for _ in range(5))
            report(f"hook, CPU: {added} rules have just been pulled", median, "ms", at_most=250)


if __name__ == "__main__":
    main()
