"""Read 500 MB of transcripts through the installed command line, against a bare `json.loads` of every line.

The sessions are made up, in the record shapes of the three clients. Their text is this project's own source,
so that it has the escapes, and the words of errors, that real files and tool output have.
"""

import json
import random
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import CHECKOUT, installed, report, run, sandbox

Record = dict[str, Any]
Turn = tuple[str, str, str, int]  # Its kind, what was asked, what came back, and an exit code.

TIME = "2026-03-15T10:00:00.000Z"
BASELINE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
"""
COMMANDS = ("git status", "git diff | head -80", "pytest -q 2>&1 | tail -30", "rg -n order src", "make lint")
USAGE = {
    "input_tokens": 10,
    "cache_creation_input_tokens": 812,
    "cache_read_input_tokens": 48211,
    "output_tokens": 145,
    "service_tier": "standard",
    "cache_creation": {"ephemeral_1h_input_tokens": 812, "ephemeral_5m_input_tokens": 0},
}


class Script:
    """Sessions with a prompt for every 15 tool calls, a third of which are shell commands."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        self.source = "".join(path.read_text() for path in sorted(CHECKOUT.glob("[cdw]*/**/*.py")))
        labelled = (CHECKOUT / "tests/data/labelled/prompts.jsonl").read_text().splitlines()
        rows = [json.loads(line) for line in labelled]
        self.prompts = [row["text"] for row in rows if not row["durable"]]
        self.lessons = [row["text"] for row in rows if row["durable"]][:20]

    def id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128)))

    def text(self, typical: int) -> str:
        size = min(int(self.random.lognormvariate(0, 1) * typical), 30_000)
        start = self.random.randrange(len(self.source) - size)
        return self.source[start : start + size]

    def turns(self) -> Iterator[Turn]:
        for _ in range(self.random.randint(20, 280)):
            chance = self.random.random()
            if self.random.random() < 1 / 15:
                yield "prompt", self.random.choice(self.lessons if chance < 0.02 else self.prompts), "", 0
            if chance < 0.003:
                yield "shell", "python manage.py check", "zsh: command not found: python", 127
                yield "shell", "python3 manage.py check", "System check identified no issues.", 0
            elif chance < 0.02:
                yield "shell", "pytest -q", self.text(1000) + "\nFAILED tests/test_cart.py\n1 failed", 1
            elif chance < 0.33:
                yield "shell", self.random.choice(COMMANDS), self.text(600), 0
            elif chance < 0.55:
                yield "edit", self.text(400), self.text(3000), 0
            else:
                yield "read", "src/cart.py", self.text(2500), 0
            if self.random.random() < 0.5:
                yield "reply", "", self.text(300), 0


def claude(script: Script, session: str, cwd: str) -> Iterator[Record]:
    def record(kind: str, message: Record, **more: Any) -> Record:
        head = {"parentUuid": script.id(), "isSidechain": False, "type": kind}
        tail = {"userType": "external", "cwd": cwd, "sessionId": session, "version": "2.1.358"}
        own = {"uuid": script.id(), "timestamp": TIME, "gitBranch": "main"}
        return head | {"message": {"role": kind} | message} | own | more | tail

    def said(block: Record) -> Record:
        return record("assistant", {"id": script.id(), "model": "model", "content": [block], "usage": USAGE})

    for kind, asked, answer, code in script.turns():
        if kind == "prompt":
            yield record("user", {"content": asked})
        elif kind == "reply":
            yield said({"type": "text", "text": answer})
        else:
            id_, name = f"toolu_{script.id()}", {"shell": "Bash", "edit": "Edit", "read": "Read"}[kind]
            arguments = {"command" if kind == "shell" else "file_path": asked}
            yield said({"type": "tool_use", "id": id_, "name": name, "input": arguments})
            shown = "The file has been updated." if kind == "edit" else answer
            result = {"tool_use_id": id_, "type": "tool_result", "content": shown, "is_error": bool(code)}
            yield record("user", {"content": [result]}, toolUseResult={"stdout": answer, "stderr": ""})


def codex(script: Script, session: str, cwd: str) -> Iterator[Record]:
    def record(kind: str, **payload: Any) -> Record:
        return {"timestamp": TIME, "type": kind, "payload": payload}

    def item(**fields: Any) -> Record:
        return record("event_msg", type="item_completed", thread_id=session, item=fields)

    yield record("session_meta", id=session, cwd=cwd, source="cli")
    for kind, asked, answer, code in script.turns():
        id_ = f"call_{script.id()}"
        if kind in ("prompt", "reply"):
            content = [{"type": "text", "text": asked or answer}]
            yield record("response_item", type="message", content=content)
            yield item(type="UserMessage" if asked else "AgentMessage", id=id_, content=content)
        elif kind == "edit":
            yield record("response_item", type="custom_tool_call", name="apply_patch", input=asked)
        else:
            command = asked if kind == "shell" else f"sed -n 1,200p {asked}"
            arguments = json.dumps({"cmd": command})
            yield record(
                "response_item", type="function_call", name="exec_command", arguments=arguments, call_id=id_
            )
            ran = {"command": ["/bin/bash", "-lc", command], "cwd": f"file://{cwd}", "exit_code": code}
            yield item(type="CommandExecution", id=id_, aggregated_output=answer, **ran)
            yield record("response_item", type="function_call_output", call_id=id_, output=answer)
        yield record("event_msg", type="token_count", info={"total": USAGE, "last": USAGE})


def gemini(script: Script, session: str, cwd: str) -> Iterator[Record]:
    yield {"sessionId": session, "projectHash": "0" * 64, "startTime": TIME, "kind": "main"}
    for kind, asked, answer, code in script.turns():
        message = {"id": script.id(), "timestamp": TIME, "type": "gemini", "content": "", "tokens": USAGE}
        if kind == "prompt":
            yield message | {"type": "user", "content": [{"text": asked}]}
        elif kind == "reply":
            yield message | {"content": answer}
        else:
            name = {"shell": "run_shell_command", "edit": "replace", "read": "read_file"}[kind]
            call = {"id": script.id(), "name": name, "args": {"command": asked}}
            output = f"Output: {answer}\nExit Code: {code}\nProcess Group PGID: 7"
            result = [{"functionResponse": {"response": {"output": output}}}]
            yield message | {"toolCalls": [call | {"status": "scheduled"}]}
            yield message | {"toolCalls": [call | {"status": "success", "result": result}]}
            yield {"id": script.id(), "timestamp": TIME, "type": "user", "content": result}
        yield {"$set": {"lastUpdated": TIME}}


def write_history(project: Path, megabytes: int) -> None:
    """Seven sessions in ten are Claude Code's, two Codex's and one Gemini's."""
    home, script = Path.home(), Script()
    slug = "".join(char if char.isalnum() else "-" for char in str(project))
    clients = [
        *[(claude, home / ".claude/projects" / slug)] * 7,
        *[(codex, home / ".codex/sessions/2026/03/15")] * 2,
        (gemini, home / ".gemini/tmp/shop/chats"),
    ]
    for _, folder in clients:
        folder.mkdir(parents=True, exist_ok=True)
    (home / ".gemini/tmp/shop/.project_root").write_text(str(project))
    left = megabytes << 20
    while left > 0:
        for client, folder in clients:
            session = script.id()
            records = client(script, session, str(project))
            lines = "".join(json.dumps(r, separators=(",", ":"), ensure_ascii=False) + "\n" for r in records)
            left -= (folder / f"{session}.jsonl").write_bytes(lines.encode())


def main(megabytes: int = 500) -> None:
    with sandbox() as project:
        write_history(project, megabytes)
        bare = run([installed() / "python", "-c", BASELINE, Path.home()])
        report(
            f"Scan {megabytes} MB of transcripts, against json.loads",
            run(["engrain", "scan"]).cpu / bare.cpu,
            "x",
            1,
        )
        run(["engrain", "enable", "--transcripts"])
        first = run(["engrain", "consolidate", "--force"])
        report(
            f"Read {megabytes} MB of transcripts, against json.loads", first.cpu / bare.cpu, "x", at_most=1.5
        )
        report("Its peak memory", first.peak_mb, "MB", at_most=200)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
