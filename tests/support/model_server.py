"""A scripted model on loopback, which speaks the protocols of the agents and OpenAI's chat API."""

import json
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SENT, RECEIVED = 10, 5  # The tokens that every reply reports.
_SCHEMA_TOOL = "StructuredOutput"  # How Claude Code asks for an answer in a schema.


@dataclass(frozen=True)
class Shell:
    """A step that runs a command with the client's shell tool."""

    command: str


@dataclass(frozen=True)
class Call:
    """A step that calls any other tool."""

    name: str
    arguments: dict
    namespace: str = ""


@dataclass(frozen=True)
class Script:
    """A step for Codex's newer models, which call their tools from JavaScript."""

    source: str


@dataclass(frozen=True)
class Cut:
    """A reply that stops at the limit on its length."""

    text: str


@dataclass(frozen=True)
class Raw:
    """A reply that ignores the protocol."""

    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self) -> str:
        """Every string in the request, wherever the client put it."""
        return "\n".join(_strings(self.body))

    @property
    def tools(self) -> list:
        holders = [self.body, *(item for item in self.body.get("input", []) if isinstance(item, dict))]
        offered = [tool for holder in holders for tool in holder.get("tools") or []]
        return [inner for tool in offered for inner in tool.get("functionDeclarations", [tool])]


class ModelServer(ThreadingHTTPServer):
    """A request that offers tools takes the next of `steps`. Any other gets what `answer` says."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps: list[str | Shell | Call | Script] = []
        self.last_call = ""  # Part of the id of the last tool call.
        self.before_step: Callable[[], object] = lambda: None
        self.answer: Callable[[Request], str | Cut | Raw] = lambda request: "Done."
        self.requests: list[Request] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def next_step(self, request: Request):
        if not (self.steps and request.tools):
            return _as_asked(self.answer(request), request)
        # Codex does not wait for an MCP server to start, and offers its tools in a later turn.
        awaited = getattr(self.steps[0], "namespace", "")
        if awaited and all(tool.get("name") != awaited for tool in request.tools):
            return Shell("sleep 0.5")
        self.before_step()
        return self.steps.pop(0)

    def __exit__(self, *details) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address) -> None:
        """Clients hang up early when they time out."""


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def log_message(self, *details) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if "count" in self.path.lower():
            self._send_json({"input_tokens": 10, "totalTokens": 10})
            return
        request = Request(self.path, dict(self.headers), body)
        self.server.requests.append(request)
        step = self.server.next_step(request)
        serial = uuid.uuid4().hex
        if isinstance(step, Shell | Call):
            self.server.last_call = serial
        if isinstance(step, Raw):
            self._send(step)
        elif "/chat/completions" in self.path and body.get("stream"):
            self._send_events(_chat_chunks(step, serial))
        elif "/chat/completions" in self.path:
            self._send_json(_chat(step))
        elif "/messages" in self.path:
            self._send_events(_anthropic(step, serial, body.get("model")))
        elif "/responses" in self.path:
            self._send_events(_openai(step, serial))
        elif "alt=sse" in self.path:
            self._send_events([_gemini(step)])
        else:
            self._send_json(_gemini(step))

    def _send_json(self, value: dict) -> None:
        self._send(Raw(200, json.dumps(value), {"Content-Type": "application/json"}))

    def _send_events(self, events: list[dict]) -> None:
        lines = (
            (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events
        )
        self._send(Raw(200, "".join(lines), {"Content-Type": "text/event-stream"}))

    def _send(self, reply: Raw) -> None:
        data = reply.body.encode()
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": str(len(data))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)


def _as_asked(answer, request: Request):
    """One scripted answer may serve several questions, and Claude Code refuses keys beyond the schema."""
    for schema in (tool["input_schema"] for tool in request.tools if tool.get("name") == _SCHEMA_TOOL):
        with suppress(TypeError, ValueError, AttributeError):
            given = json.loads(answer).items()
            return Call(_SCHEMA_TOOL, {key: value for key, value in given if key in schema["properties"]})
    return answer


def _chat(step: str | Cut) -> dict:
    text, reason = (step.text, "length") if isinstance(step, Cut) else (step, "stop")
    return {
        "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": reason}],
        "usage": {"prompt_tokens": SENT, "completion_tokens": RECEIVED},
    }


def _chat_chunks(step: str | Cut | Shell | Call, serial: str) -> list[dict]:
    if isinstance(step, str | Cut):
        (choice,) = _chat(step)["choices"]
        delta, reason = choice["message"], choice["finish_reason"]
    else:
        if isinstance(step, Shell):
            step = Call("bash", {"command": step.command, "description": "Run a command"})
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call_{serial}", "type": "function", "function": function}
        delta, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    head = {"id": f"chatcmpl-{serial}", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    usage = {"prompt_tokens": SENT, "completion_tokens": RECEIVED, "total_tokens": SENT + RECEIVED}
    return [
        head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


def _anthropic(step: str | Cut | Shell | Call, serial: str, model: str) -> list[dict]:
    if isinstance(step, str | Cut):
        text, stop = (step.text, "max_tokens") if isinstance(step, Cut) else (step, "end_turn")
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    else:
        call = Call("Bash", {"command": step.command}) if isinstance(step, Shell) else step
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": call.name, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}, "tool_use"
    usage = {"input_tokens": SENT, "output_tokens": RECEIVED}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model, "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step: str | Cut | Shell | Call | Script, serial: str) -> list[dict]:
    if isinstance(step, Cut):
        response = {"id": f"resp_{serial}", "incomplete_details": {"reason": "max_output_tokens"}}
        return [*_openai(step.text, serial)[:-1], {"type": "response.incomplete", "response": response}]
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step, Script):
        item = {"type": "custom_tool_call", "call_id": f"call_{serial}", "name": "exec", "input": step.source}
    else:
        call = Call("exec_command", {"cmd": step.command}) if isinstance(step, Shell) else step
        item = {"type": "function_call", "call_id": f"call_{serial}", "name": call.name}
        item["arguments"] = json.dumps(call.arguments)
        if call.namespace:
            item["namespace"] = call.namespace
    usage = {"input_tokens": SENT, "output_tokens": RECEIVED, "total_tokens": SENT + RECEIVED}
    return [
        {"type": "response.created", "response": {"id": f"resp_{serial}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{serial}", "usage": usage}},
    ]


def _gemini(step: str | Cut | Shell | Call) -> dict:
    reason = "MAX_TOKENS" if isinstance(step, Cut) else "STOP"
    if isinstance(step, str | Cut):
        part = {"text": getattr(step, "text", step)}
    else:
        call = Call("run_shell_command", {"command": step.command}) if isinstance(step, Shell) else step
        part = {"functionCall": {"name": call.name, "args": call.arguments}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": reason}],
        "usageMetadata": {
            "promptTokenCount": SENT,
            "candidatesTokenCount": RECEIVED,
            "totalTokenCount": SENT + RECEIVED,
        },
    }


def _strings(value) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []
