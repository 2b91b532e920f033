"""Asking an OpenAI-compatible endpoint: Ollama, llama.cpp or a hosted one."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from engrain.core import clock
from engrain.core.settings import AssistSettings
from engrain.worker.model.calls import Completion, ModelError, Request, TooLongError
from engrain.worker.model.keys import api_key
from engrain.worker.model.questions import excerpt
from engrain.worker.model.refusals import is_filtered, is_too_long, refusal

_LARGEST_REPLY = 1 << 20
_LONGEST_REST_SECONDS = 24 * 3600
_ROOM_TO_THINK_TOKENS = 4000


@dataclass(frozen=True)
class _Response:
    status: int
    document: Any  # None unless the body is JSON.
    complaint: str
    rest: timedelta | None


def ask_endpoint(settings: AssistSettings, request: Request) -> Completion:
    plain: dict[str, Any] = {"messages": [{"role": "user", "content": request.prompt}]}
    if settings.model:
        plain["model"] = settings.model
    options: dict[str, Any] | None = _options(request)
    while options is not None:
        response = _post(settings, plain | options)
        options = _fewer(options, response) if response.status in (400, 422) else None
    if response.status == 200 and not response.complaint:
        return _reply(response.document)
    is_key = response.status in (401, 403)
    fix = "the key in assist.api_key_file or assist.api_key_env" if is_key else "assist.url and assist.model"
    what = "an error" if response.status == 200 else f"HTTP {response.status}"
    raise refusal(
        f"The endpoint answered with {what}",
        response.complaint,
        f"Check {fix}.",
        status=response.status,
        rest=response.rest,
    )


def _options(request: Request) -> dict[str, Any]:
    """What not every server takes, the least widely known first."""
    # In a small context, a model that thinks uses up the reply before it has begun to answer.
    brief = {"reasoning_effort": "none"} if request.reply_tokens < _ROOM_TO_THINK_TOKENS else {}
    shape = {"name": "answers", "strict": True, "schema": request.schema}
    return brief | {
        "response_format": {"type": "json_schema", "json_schema": shape},
        "temperature": 0,
        "max_tokens": request.reply_tokens,
    }


def _fewer(options: dict[str, Any], refused: _Response) -> dict[str, Any] | None:
    """The options without the one that was refused. None when they are not the trouble."""
    named = [name for name in options if name in refused.complaint]
    is_about_text = is_too_long(refused.status, refused.complaint) or is_filtered(refused.complaint)
    if not options or (is_about_text and not named):
        return None
    dropped = next(iter(named or options))
    kept = {name: value for name, value in options.items() if name != dropped}
    if dropped == "max_tokens" and "max_completion_tokens" in refused.complaint:
        kept["max_completion_tokens"] = options[dropped]
    return kept


def _post(settings: AssistSettings, body: dict[str, Any]) -> _Response:
    key = api_key(settings)
    headers = {"Content-Type": "application/json", "User-Agent": "engrain"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    deadline = time.monotonic() + settings.timeout_seconds
    content = b""
    try:
        # The key and the text go to this address alone: no redirect is followed, no local call is proxied.
        with httpx2.stream(
            "POST",
            settings.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions",
            content=json.dumps(body),
            headers=headers,
            timeout=settings.timeout_seconds,
            follow_redirects=False,
            trust_env=not settings.is_local,
        ) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:  # The client's own limit is for each silence.
                    raise httpx2.ReadTimeout("")
                if len(content) > _LARGEST_REPLY:
                    raise ModelError("The endpoint's reply is larger than 1 MB.", "Check assist.url.")
    except (httpx2.ReadTimeout, httpx2.WriteTimeout):
        raise TimeoutError from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
        # The last three come from the proxy and certificate variables.
        said = excerpt(str(error), 200).rstrip(".") or type(error).__name__
        raise ModelError(
            f"The endpoint cannot be reached: {said}.", "Start it, or correct assist.url."
        ) from None
    document, complaint = None, "" if response.is_success else content.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        document = json.loads(content)
        complaint = _complaint(_error_within(document) if response.is_success else document)
    complaint = complaint.replace(key, "[key]") if key else complaint
    return _Response(
        response.status_code, document, complaint, _rest(response.headers.get("Retry-After", ""))
    )


def _error_within(document: Any) -> Any:
    """A gateway that has already sent its 200 can only put a failure in the body."""
    with suppress(LookupError, TypeError, AttributeError):
        return document.get("error") or document["choices"][0]["error"]
    return None


def _complaint(error: Any) -> str:
    """The message, however a server nests it."""
    if isinstance(error, list) and error:
        return _complaint(error[0])
    if isinstance(error, dict):
        inner = (error[name] for name in ("message", "error", "detail", "msg") if error.get(name))
        return _complaint(next(inner, json.dumps(error)))
    return str(error or "")


def _rest(retry_after: str) -> timedelta | None:
    """The header holds seconds or a date."""
    with suppress(ValueError, TypeError, OverflowError):
        if retry_after[:1].isalpha():
            seconds = (parsedate_to_datetime(retry_after) - clock.now()).total_seconds()
        else:
            seconds = float(retry_after)
        return timedelta(seconds=min(max(seconds, 0), _LONGEST_REST_SECONDS))
    return None


def _reply(document: Any) -> Completion:
    tokens = 0
    with suppress(LookupError, TypeError, AttributeError, ValueError, OverflowError):
        usage = document["usage"]
        tokens = int(usage.get("total_tokens") or usage["prompt_tokens"] + usage["completion_tokens"])
    try:
        choice = document["choices"][0]
        if choice.get("finish_reason") == "length":
            raise TooLongError("The model's answer was cut off.", tokens=tokens)
        if choice.get("finish_reason") == "content_filter":
            raise refusal("The model's answer was withheld", "content filter", "", tokens=tokens)
        content = choice["message"]["content"] or ""
        if not isinstance(content, str):
            content = "".join(part["text"] for part in content if part["type"] == "text")
    except (LookupError, TypeError, AttributeError):
        raise ModelError(
            "The endpoint's reply is not a chat completion.", "Check assist.url, which usually ends in /v1."
        ) from None
    return Completion(content, tokens)
