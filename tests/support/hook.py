"""Giving a project rules, and playing an agent's part against the hook."""

import json
from contextlib import closing
from datetime import UTC, datetime
from itertools import count

from engrain.cli.hook import reply
from engrain.core.model import Rule, Scope
from engrain.core.text import digest
from engrain.db import projects, rules
from engrain.db.engine import open_database
from engrain.worker.delivery.prepare import prepare_recall

_numbers = count()


def save_rules(root, *texts, enabled=True, prepare=True, scope=Scope.PERSONAL, **fields):
    """Register the project at `root` and store rules as if they were approved. Returns their ids."""
    with closing(open_database()) as db:
        with db.write() as connection:
            project = projects.change(connection, projects.register(connection, root), enabled=enabled)
            owner = None if scope is Scope.GLOBAL else project.id
            known = {"project_id": owner, "scope": scope, "approved_at": datetime.now(UTC)} | fields
            saved = [Rule(**{"id": digest(text, 8), "text": text, "title": text} | known) for text in texts]
            rules.save(connection, project.id, saved)
        if prepare:
            prepare_recall(db, project)
    return [rule.id for rule in saved]


class Session:
    """One session of an agent. Each method returns the context that the model is given."""

    def __init__(self, folder, agent="claude"):
        self.folder, self.agent, self.id = folder, agent, f"session-{next(_numbers)}"
        self.notice = ""

    def payload(self, event, **fields):
        return {"hook_event_name": event, "session_id": self.id, "cwd": str(self.folder), **fields}

    def send(self, event, **fields):
        answer = json.loads(reply(self.agent, self.payload(event, **fields)) or "{}")
        if self.agent == "copilot":
            return answer.get("additionalContext", "")
        assert set(answer) <= {"hookSpecificOutput", "systemMessage"}  # Codex drops a reply with any other.
        self.notice = answer.get("systemMessage", "")
        output = answer.get("hookSpecificOutput", {"hookEventName": event, "additionalContext": ""})
        assert output["hookEventName"] == event
        return output["additionalContext"]

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text, **fields):
        return self.send(
            "BeforeAgent" if self.agent == "gemini" else "UserPromptSubmit", prompt=text, **fields
        )

    def about_to_run(self, command, **fields):
        """The reason why the command is stopped, or None if it runs."""
        event = "BeforeTool" if self.agent == "gemini" else "PreToolUse"
        tool = {"gemini": "run_shell_command", "opencode": "bash"}.get(self.agent, "Bash")
        said = reply(
            self.agent, self.payload(event, tool_name=tool, tool_input={"command": command}, **fields)
        )
        if not said:
            return None
        answer = json.loads(said)
        if self.agent == "copilot":
            assert answer["permissionDecision"] == "deny"
            return answer["permissionDecisionReason"]
        assert (set(answer), answer["decision"]) == ({"decision", "reason"}, "block")
        return answer["reason"]

    def ran(self, command, output, code, **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call_1", **fields}
        if self.agent == "codex":
            return self.send("PostToolUse", tool_response=output, **call)
        if self.agent == "gemini":
            status = f"Exit Code: {code}\n" if code else ""
            content = (
                f"<untrusted_context>\nOutput: {output}\n{status}Process Group PGID: 84\n</untrusted_context>"
            )
            call["tool_name"] = "run_shell_command"
            return self.send("AfterTool", tool_response={"llmContent": content}, **call)
        if self.agent == "copilot":
            result = {"text_result_for_llm": f"{output}\n<shellId: 0 completed with exit code {code}>"}
            return self.send("PostToolUse", tool_result=result, **call)
        if self.agent == "opencode":
            call["tool_name"] = "bash"
            return self.send("PostToolUse", tool_response={"output": output, "exit": code}, **call)
        if code:
            return self.send("PostToolUseFailure", error=f"Exit code {code}\n{output}", **call)
        return self.send("PostToolUse", tool_response={"stdout": output, "stderr": ""}, **call)
