"""Transcripts for tests: recorded ones laid out in a home, and made-up ones in each client's shape."""

import json
import re
import sqlite3
import uuid
from contextlib import closing
from datetime import datetime
from itertools import count
from pathlib import Path

from engrain.core.model import Project
from engrain.core.source import Reading
from engrain.worker.registry import all_sources

RECORDED = Path(__file__).parents[1] / "data/transcripts"
TIME = "2026-03-15T10:00:00.000Z"


def folder_for(client, project):
    """Where `client` keeps the transcripts of sessions started in `project`."""
    if client == "claude":
        return Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
    if client == "codex":
        return Path.home() / ".codex/sessions"
    if client == "copilot":
        return Path.home() / ".copilot/session-state"
    if client == "opencode":
        return Path.home() / ".local/share/opencode"
    if client == "cursor":
        slug = re.sub(r"[^A-Za-z0-9]+", "-", str(project)).strip("-")
        return Path.home() / ".cursor/projects" / slug / "agent-transcripts"
    top = (
        Path.home() / ".gemini/tmp" / f"{project.name}-{uuid.uuid5(uuid.NAMESPACE_URL, str(project)).hex[:4]}"
    )
    top.mkdir(parents=True, exist_ok=True)
    (top / ".project_root").write_text(str(project))
    return top / "chats"


def lay_out_recording(name, project):
    """Copy a run such as "claude/interactive" into the home folder, as if it had happened in `project`."""
    for file in (RECORDED / name).rglob("*.jsonl"):
        target = folder_for(name.partition("/")[0], project) / file.relative_to(RECORDED / name)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes().replace(b"/home/dev/shop", bytes(project)))
    for dump in (RECORDED / name).glob("*.sql"):
        with closing(open_opencode()) as database:
            database.executescript(dump.read_text().replace("/home/dev/shop", str(project)))
    for command in (RECORDED / name).glob("*.md"):
        (project / ".opencode/commands").mkdir(parents=True, exist_ok=True)
        (project / ".opencode/commands" / command.name).write_text(command.read_text())


def open_opencode():
    path = folder_for("opencode", None) / "opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA synchronous = OFF")
    database.executescript((RECORDED / "opencode/schema.sql").read_text())
    return database


def read_all(project, lines_at_once=10_000):
    """Every client's transcripts in one Reading. A later observation replaces one with the same key."""
    project = project if isinstance(project, Project) else Project(project)
    total, by_key = Reading(project, project.path), {}
    for source in (source for source in all_sources().values() if source.transcript):
        for path in source.find(project):
            data = (source.as_lines and source.as_lines(path)) or path.read_bytes()
            lines, state = list(enumerate(data.splitlines(keepends=True), 1)), "{}"
            for start in range(0, len(lines), lines_at_once):
                reading = Reading(project, path, json.loads(state))
                source.read_lines(lines[start : start + lines_at_once], reading)
                state = json.dumps(reading.state)
                by_key |= {(source.name, found.key): found for found in reading.observations}
                total.ignored += reading.ignored
                total.malformed += reading.malformed
                total.sessions |= reading.sessions
                total.warning = reading.warning or total.warning
                total.state[f"{path} {start}"] = state
    total.observations = list(by_key.values())
    return total


class _Transcript:
    time = TIME

    def at(self, time):
        """The records from here on are of this time."""
        self.time = time
        return self

    def write(self, *records):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
        return self

    def next_call(self):
        """Like a scripted model, each session counts its calls from one."""
        self.calls = getattr(self, "calls", 0) + 1
        return f"call_{self.calls:04}"


class Claude(_Transcript):
    def __init__(self, cwd):
        self.cwd, self.id = cwd, str(uuid.uuid4())
        self.path = folder_for("claude", cwd) / f"{self.id}.jsonl"

    def record(self, kind, content, **more):
        shared = {
            "uuid": str(uuid.uuid4()),
            "sessionId": self.id,
            "cwd": str(self.cwd),
            "timestamp": self.time,
        }
        return self.write({"type": kind, "message": {"role": kind, "content": content}} | shared | more)

    def typed(self, text, **more):
        return self.record("user", text, **more)

    def said(self, text):
        return self.record("assistant", [{"type": "text", "text": text}])

    def ran(self, command, output="", code=0):
        text = f"Exit code {code}\n{output}" if code else output
        return self.used("Bash", {"command": command}, text, failed=bool(code))

    def edited(self):
        return self.used("Edit", {"file_path": "cart.py"})

    def used(self, tool, arguments, result="", failed=False):
        id_ = self.next_call()
        self.record("assistant", [{"type": "tool_use", "id": id_, "name": tool, "input": arguments}])
        return self.record(
            "user", [{"type": "tool_result", "tool_use_id": id_, "content": result, "is_error": failed}]
        )


class Codex(_Transcript):
    """In the older shape, which has no items."""

    def __init__(self, cwd, **header):
        self.id = str(uuid.uuid4())
        self.path = folder_for("codex", cwd) / f"2026/03/15/rollout-{self.id}.jsonl"
        self.record("session_meta", **{"id": self.id, "cwd": str(cwd), "source": "cli"} | header)

    def record(self, kind, **payload):
        return self.write({"timestamp": self.time, "type": kind, "payload": payload})

    def typed(self, text):
        return self.record("event_msg", type="user_message", message=text)

    def said(self, text):
        return self.record("event_msg", type="agent_message", message=text)

    def ran(self, command, output="", code=0, **more):
        return self.used(
            "exec_command", {"cmd": command} | more, f"Process exited with code {code}\nOutput:\n{output}"
        )

    def edited(self):
        return self.record("response_item", type="custom_tool_call", name="apply_patch", call_id="patch")

    def scripted(self, script, *printed, state="completed"):
        id_ = self.next_call()
        self.record("response_item", type="custom_tool_call", name="exec", input=script, call_id=id_)
        texts = (f"Script {state}\nWall time 0.3 seconds\nOutput:\n", *printed)
        output = [{"type": "input_text", "text": text} for text in texts]
        return self.record("response_item", type="custom_tool_call_output", call_id=id_, output=output)

    def used(self, tool, arguments, output):
        id_ = self.next_call()
        self.record(
            "response_item", type="function_call", name=tool, arguments=json.dumps(arguments), call_id=id_
        )
        return self.record("response_item", type="function_call_output", call_id=id_, output=output)


class Gemini(_Transcript):
    def __init__(self, cwd):
        self.id = str(uuid.uuid4())
        self.path = folder_for("gemini", cwd) / f"session-{self.id}.jsonl"
        self.write({"sessionId": self.id, "projectHash": "0", "kind": "main"})

    def typed(self, text):
        return self.write(
            {"id": str(uuid.uuid4()), "timestamp": self.time, "type": "user", "content": [{"text": text}]}
        )

    def said(self, text):
        return self.write(
            {"id": str(uuid.uuid4()), "timestamp": self.time, "type": "gemini", "content": text}
        )

    def ran(self, command, output="", code=0):
        status = f"\nExit Code: {code}" if code else ""
        text = f"<untrusted_context>\nOutput: {output}{status}\nProcess Group PGID: 7\n</untrusted_context>"
        return self.used("run_shell_command", {"command": command}, text)

    def edited(self):
        return self.used("write_file", {"file_path": "cart.py"}, "Written.")

    def used(self, tool, arguments, text):
        call = {"id": self.next_call(), "name": tool, "args": arguments}
        done = call | {"status": "success", "result": [{"functionResponse": {"response": {"output": text}}}]}
        message = {"id": str(uuid.uuid4()), "timestamp": self.time, "type": "gemini", "content": ""}
        return self.write(*(message | {"toolCalls": [version]} for version in (call, done, done)))


class Copilot(_Transcript):
    def __init__(self, cwd, **context):
        self.id = str(uuid.uuid4())
        self.path = folder_for("copilot", cwd) / self.id / "events.jsonl"
        self.record("session.start", sessionId=self.id, context={"cwd": str(cwd)} | context)

    def record(self, type_, **data):
        return self.write({"type": type_, "data": data, "id": str(uuid.uuid4()), "timestamp": self.time})

    def typed(self, text):
        return self.record("user.message", content=text)

    def said(self, text):
        return self.record("assistant.message", content=text)

    def ran(self, command, output="", code=0):
        return self.used(
            "bash", {"command": command}, f"{output}\n<shellId: 0 completed with exit code {code}>"
        )

    def edited(self):
        return self.used("edit", {"path": "cart.py"}, "Updated.")

    def used(self, tool, arguments, text):
        id_ = self.next_call()
        self.record("tool.execution_start", toolCallId=id_, toolName=tool, arguments=arguments)
        return self.record("tool.execution_complete", toolCallId=id_, success=True, result={"content": text})


class OpenCode(_Transcript):
    _serials = count()

    def __init__(self, cwd, **columns):
        self.id = f"ses_{next(self._serials):08}"
        self.path = folder_for("opencode", cwd) / "opencode.db" / self.id
        self._insert("session", id=self.id, directory=str(cwd), time_created=0, **columns)

    def _insert(self, table, **row):
        row["time_updated"] = row["time_created"]
        with closing(open_opencode()) as database:
            marks = ", ".join("?" * len(row))
            database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))

    def part(self, role, **data):
        """In a message of its own. No two have the same millisecond."""
        serial = next(self._serials)
        time = int(datetime.fromisoformat(self.time).timestamp()) * 1000 + serial
        shared = {"session_id": self.id, "time_created": time}
        self._insert("message", id=f"msg_{serial:08}", data=json.dumps({"role": role}), **shared)
        self._insert(
            "part", id=f"prt_{serial:08}", message_id=f"msg_{serial:08}", data=json.dumps(data), **shared
        )
        return self

    def typed(self, text):
        return self.part("user", type="text", text=text)

    def said(self, text):
        return self.part("assistant", type="text", text=text)

    def ran(self, command, output="", code=0):
        return self.used(
            "bash", {"command": command}, output=output, metadata={"output": output, "exit": code}
        )

    def edited(self):
        return self.used("edit", {"filePath": "cart.py"})

    def used(self, tool, arguments, **state):
        state = {"status": "completed", "input": arguments} | state
        return self.part("assistant", type="tool", tool=tool, callID=self.next_call(), state=state)


class Cursor(_Transcript):
    """It records no result of a command."""

    def __init__(self, cwd):
        self.id = str(uuid.uuid4())
        self.path = folder_for("cursor", cwd) / self.id / f"{self.id}.jsonl"

    def record(self, role, text):
        return self.write({"role": role, "message": {"content": [{"type": "text", "text": text}]}})

    def typed(self, text, before=""):
        return self.record("user", f"{before}<user_query>\n{text}\n</user_query>")

    def said(self, text):
        return self.record("assistant", text)


WITH_FILES = (Claude, Codex, Gemini, Copilot)
CLIENTS = (*WITH_FILES, OpenCode)
