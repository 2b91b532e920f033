"""Precision and recall of the preferences taken from transcripts, through the installed command line.

All sets are model-labelled. Those in `labelled` informed the cues, so only `unseen` tells what to expect.
"""

import json
import subprocess
import uuid
from pathlib import Path

from harness import CHECKOUT, run, sandbox

GOAL_PRECISION, GOAL_RECALL = 0.75, 0.55


def typed(project: Path, text: str) -> str:
    """Record a Claude Code session with one prompt, and return its id."""
    session = str(uuid.uuid4())
    folder = Path.home() / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(project))
    folder.mkdir(parents=True, exist_ok=True)
    record = {"type": "user", "uuid": session, "sessionId": session, "cwd": str(project)}
    (folder / f"{session}.jsonl").write_text(json.dumps(record | {"message": {"content": text}}) + "\n")
    return session


def main() -> None:
    for name in ("labelled/prompts", "labelled/prompts_more", "unseen/prompts"):
        lines = (CHECKOUT / f"tests/data/{name}.jsonl").read_text().splitlines()
        with sandbox() as project:
            durable = {typed(project, row["text"]): row["durable"] for row in map(json.loads, lines)}
            run(["engrain", "enable", "--transcripts"])
            run(["engrain", "consolidate", "--force"])
            search = ["engrain", "search", "--json", "--in", "observations", "--limit", "10000"]
            taken = {found["session"] for found in json.loads(subprocess.check_output(search))}
        hits = sum(durable[session] for session in taken)
        precision, recall = hits / max(len(taken), 1), hits / sum(durable.values())
        verdict = "ok" if precision >= GOAL_PRECISION and recall >= GOAL_RECALL else "MISSED"
        print(
            f"Capture on {name} ({len(lines)}): precision {precision:.2f}, recall {recall:.2f}"
            f"   goal {GOAL_PRECISION} at {GOAL_RECALL} {verdict}"
        )


if __name__ == "__main__":
    main()
