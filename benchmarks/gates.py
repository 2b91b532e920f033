"""What gates cost: the hook before each command, and the replay."""

import json
import subprocess
from pathlib import Path

from harness import installed, report, run, sandbox, startup_ratio

GATES = 200
SESSION_BYTES = 50 << 20
COMMANDS = 20_000


def exchange(
    project: Path, session: str, number: int, command: str, output: str, failed: bool = False
) -> str:
    call = {"type": "tool_use", "id": f"call_{number}", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": output, "is_error": failed}
    shared = {"sessionId": session, "cwd": str(project), "timestamp": "2026-03-15T10:00:00Z"}
    records = (
        {"type": role, "uuid": f"{session}-{number}-{role}", "message": {"content": [block]}} | shared
        for role, block in (("assistant", call), ("user", result))
    )
    return "".join(json.dumps(record) + "\n" for record in records)


def before_a_command(project: Path) -> None:
    hook: list[str | Path] = [installed() / "engrain-hook", "claude"]
    rules = [{"text": f"Leave tool{n} alone.", "gate": {"on": f"tool{n} run --x"}} for n in range(GATES - 1)]
    rules.append({"text": "Check first.", "gate": {"on": "git commit", "unless_ran": "make check"}})
    run(["engrain", "import", "-", "--yes", "--override"], "\n".join(map(json.dumps, rules)).encode())

    transcript, output = project.parent / "long.jsonl", "    total += line.price * line.count\n" * 130
    with transcript.open(
        "w"
    ) as file:  # The worst case: the only run is the first line, and nothing is edited.
        file.write(exchange(project, "long", 0, "make check", "ok"))
        while file.tell() < SESSION_BYTES:
            file.write(exchange(project, "long", file.tell(), "cat src/cart.py", output))

    def payload(command: str) -> bytes:
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "transcript_path": str(transcript)}
        return json.dumps({"hook_event_name": "PreToolUse", "cwd": str(project), **call}).encode()

    def is_stopped(command: str) -> bool:
        return bool(subprocess.run(hook, input=payload(command), capture_output=True).stdout)

    if not is_stopped("tool7 run --x") or is_stopped("git commit -m x"):
        raise SystemExit("The gates did not answer as they should.")
    usual = payload("git status && pnpm test --filter cart 2>&1 | tail -20")
    report(f"hook / bare Python: none of {GATES} gates matches", startup_ratio(hook, usual), "x", at_most=2)
    checked = startup_ratio(hook, payload("git commit -m x"))
    report("hook / bare Python: unless_ran in a 50 MB session", checked, "x", at_most=10)


def review_beside_history(project: Path) -> None:
    folder = Path.home() / ".claude/projects/shop"
    folder.mkdir(parents=True)

    def add_session(name: str, commands: int) -> None:
        calls = [("python job.py", "bash: python: command not found", True), ("python3 job.py", "", False)]
        calls += [(f"pnpm test --filter part{n}", "ok", False) for n in range(commands - 2)]
        lines = (exchange(project, name, number, *call) for number, call in enumerate(calls))
        (folder / f"{name}.jsonl").write_text("".join(lines))

    def first_card() -> float:
        """CPU time of a review that is quit at once, just after a new failure has outdated the replay."""
        add_session(f"new-{len(list(folder.iterdir()))}", 2)
        return run(["script", "-qec", "engrain review", "/dev/null"], b"q").cpu

    for number in range(3):
        add_session(f"short-{number}", 2)
    run(["engrain", "enable", "--transcripts"])
    run(["engrain", "consolidate", "--force"])
    short = min(first_card() for _ in range(3))
    for number in range(COMMANDS // 200):
        add_session(f"long-{number}", 200)
    run(["engrain", "consolidate", "--force"])
    long = min(first_card() for _ in range(3))
    report(f"review: {COMMANDS:,} past commands / a dozen", long / short, "x", at_most=1.3)
    report(
        "consolidate --force, which replays them / that review",
        run(["engrain", "consolidate", "--force"]).cpu / long,
        "x",
        at_most=3,
    )


def main() -> None:
    for measure in (before_a_command, review_beside_history):
        with sandbox() as project:
            run(["engrain", "enable"])
            measure(project)


if __name__ == "__main__":
    main()
