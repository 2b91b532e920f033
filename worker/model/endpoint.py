"""Asking an OpenAI-compatible endpoint: Ollama, llama.cpp or a hosted one."""

import json
import os
import time
from http.client import HTTPException
from typing import Any
from urllib import request as http
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit

from engrain.core.settings import AssistSettings
from engrain.worker.model.calls import ModelError, Reply, Request

_LARGEST_REPLY = 1 << 20
_REFUSED_REQUEST = (400, 422)


class _NoRedirects(http.HTTPRedirectHandler):
    """The key and the excerpts go to the configured address and nowhere else."""

    def redirect_request(self, *details: object) -> None:
        return None


def ask_endpoint(settings: AssistSettings, request: Request) -> Reply:
    prompt, schema = request.prompt, request.schema
    plain = {"messages": [{"role": "user", "content": prompt}]} | (
        {"model": settings.model} if settings.model else {}
    )
    shape = {"type": "json_schema", "json_schema": {"name": "answers", "strict": True, "schema": schema}}
    options = {"response_format": shape, "temperature": 0, "max_tokens": request.reply_tokens}
    try:
        try:
            reply = _post(settings, plain | options)
        except HTTPError as error:
            if error.code not in _REFUSED_REQUEST:
                raise
            error.close()
            reply = _post(settings, plain)  # Not every server knows these options.
    except HTTPError as error:
        error.close()
        setting = "assist.api_key_env" if error.code in (401, 403) else "assist.url and assist.model"
        raise ModelError(f"The endpoint answered HTTP {error.code}.", f"Check {setting}.") from None
    except (OSError, HTTPException, ValueError) as error:
        reason = error.reason if isinstance(error, URLError) else error
        if isinstance(reason, TimeoutError):
            raise reason from None
        said = reason.strerror if isinstance(reason, OSError) and reason.strerror else type(reason).__name__
        raise ModelError(
            f"The endpoint cannot be reached: {said}.", "Start it, or correct assist.url."
        ) from None
    return Reply(_content(reply))


def missing_key(settings: AssistSettings) -> ModelError | None:
    if settings.api_key_env and not os.environ.get(settings.api_key_env, "").strip():
        return ModelError(
            "The variable that assist.api_key_env names is not set.",
            "Set it wherever engrain runs, the service included.",
        )
    return None


def _post(settings: AssistSettings, body: dict[str, Any]) -> bytes:
    headers = {"Content-Type": "application/json"}
    if settings.api_key_env:
        headers["Authorization"] = f"Bearer {os.environ[settings.api_key_env].strip()}"
    url = settings.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    opener = http.build_opener(_NoRedirects, http.ProxyHandler({} if is_local else None))
    deadline = time.monotonic() + settings.timeout_seconds
    call = http.Request(url, json.dumps(body).encode(), headers)
    reply = b""
    with opener.open(call, timeout=settings.timeout_seconds) as response:
        while chunk := response.read1(1 << 16):
            reply += chunk
            if time.monotonic() > deadline:
                raise TimeoutError
            if len(reply) > _LARGEST_REPLY:
                raise ModelError("The endpoint's reply is larger than 1 MB.", "Check assist.url.")
    return reply


def _content(reply: bytes) -> str:
    try:
        content = json.loads(reply)["choices"][0]["message"]["content"]
    except (ValueError, LookupError, TypeError, RecursionError):
        content = None
    if not isinstance(content, str):
        raise ModelError(
            "The endpoint's reply is not a chat completion.", "Check assist.url, which usually ends in /v1."
        )
    return content
