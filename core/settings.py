"""config.toml, checked key by key."""

import difflib
import re
import tomllib
from dataclasses import Field, dataclass, field, fields
from datetime import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from engrain.core import paths
from engrain.core.agents import CLIENTS
from engrain.core.errors import EngrainError
from engrain.core.files import read_text

_CLOCK_TIME = r"([01]?\d|2[0-3]):([0-5]\d)"
_QUIET_HOURS = re.compile(rf"{_CLOCK_TIME} *[-–] *{_CLOCK_TIME}")
_LARGEST = 100_000_000  # Keeps date arithmetic on seconds in range.


def _number(default: int, least: int = 1, most: int = _LARGEST) -> int:
    return field(default=default, metadata={"range": (least, most)})


def _days(default: int) -> int:
    return _number(default, most=36_500)


def _choice(*choices: str) -> str:
    return field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True)
class ConsolidateSettings:
    threshold: int = _number(10)
    interval_seconds: int = _number(3600)
    grouping: str = _choice("similar", "keywords")


@dataclass(frozen=True)
class CaptureSettings:
    excerpt_chars: int = _number(240, least=40)


@dataclass(frozen=True)
class NotifySettings:
    enabled: bool = True
    quiet_hours: str = "off"
    remind_after_days: int = _days(3)
    terminal: str = ""

    @property
    def quiet_span(self) -> tuple[time, time] | None:
        """Start and end of the quiet hours, in local time."""
        found = _QUIET_HOURS.fullmatch(self.quiet_hours)
        if not found:
            return None
        start_hour, start_minute, end_hour, end_minute = map(int, found.groups())
        return time(start_hour, start_minute), time(end_hour, end_minute)


@dataclass(frozen=True)
class RecallSettings:
    hand_written: bool = False


@dataclass(frozen=True)
class PruneSettings:
    observation_days: int = _days(90)
    candidate_days: int = _days(180)


@dataclass(frozen=True)
class DaemonSettings:
    sweep_seconds: int = _number(60)


@dataclass(frozen=True)
class AssistSettings:
    provider: str = _choice("off", "openai", *CLIENTS)
    url: str = ""
    model: str = ""
    api_key_env: str = ""
    api_key_file: str = ""
    projects: str = _choice("all", "deep")
    daily_calls: int = _number(20, least=0)
    daily_tokens: int = _number(500_000, least=0)
    context_tokens: int = _number(0, least=0)
    timeout_seconds: int = _number(300)

    @property
    def recipient(self) -> str:
        """Where the text goes: an agent's CLI, or an endpoint's host."""
        if self.provider == "openai":
            return urlsplit(self.url).hostname or self.url
        return "" if self.provider == "off" else self.provider

    @property
    def is_local(self) -> bool:
        return self.recipient in ("localhost", "127.0.0.1", "::1")

    @property
    def context(self) -> int:
        """A local model is taken to have Ollama's smallest default, past which text is cut in silence."""
        return self.context_tokens or (4096 if self.is_local else 128_000)


@dataclass(frozen=True)
class Settings:
    consolidate: ConsolidateSettings = ConsolidateSettings()
    capture: CaptureSettings = CaptureSettings()
    notify: NotifySettings = NotifySettings()
    recall: RecallSettings = RecallSettings()
    prune: PruneSettings = PruneSettings()
    daemon: DaemonSettings = DaemonSettings()
    assist: AssistSettings = AssistSettings()


def load_settings() -> Settings:
    path = Path(paths.config_file())
    try:
        return _parse(tomllib.loads(read_text(path) or ""))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise EngrainError(f"{path} is not valid TOML: {error}.", "Correct that line.") from None
    except ValueError as error:
        raise EngrainError(f"{path}: {error}.", "Correct the key, or remove it to get the default.") from None


def _parse(document: dict[str, Any]) -> Settings:
    sections: dict[str, Any] = {section.name: section.type for section in fields(Settings)}
    known = {f"{name}.{key.name}": key for name, section in sections.items() for key in fields(section)}
    chosen: dict[str, dict[str, Any]] = {name: {} for name in sections}
    for section, table in document.items():
        pairs = table.items() if isinstance(table, dict) else [("", table)]
        for key, value in pairs:
            name = f"{section}.{key}".rstrip(".")
            if name not in known:
                nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.5)
                hint = f" (did you mean {nearest[0]}?)" if nearest else ""
                raise ValueError(f"{name} is not a setting{hint}")
            _check(name, value, known[name])
            chosen[section][key] = value
    settings = Settings(**{name: sections[name](**values) for name, values in chosen.items()})
    if settings.notify.quiet_hours not in ("off", "") and not settings.notify.quiet_span:
        raise ValueError('notify.quiet_hours must be "off" or a range like "22:00-08:00"')
    if settings.assist.provider == "openai" and not _is_address(settings.assist.url):
        raise ValueError('assist.url must be an address like "http://localhost:11434/v1"')
    return settings


def _is_address(url: str) -> bool:
    try:
        return url.startswith(("http://", "https://")) and bool(urlsplit(url).hostname)
    except ValueError:
        return False


def _check(name: str, value: object, key: "Field[Any]") -> None:
    if type(value) is not key.type:
        wanted = {int: "a whole number", bool: "true or false", str: "text in quotes"}[type(key.default)]
        raise ValueError(f"{name} must be {wanted}")
    if (choices := key.metadata.get("choices")) and value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    if (bounds := key.metadata.get("range")) and not bounds[0] <= value <= bounds[1]:
        raise ValueError(f"{name} must be from {bounds[0]} to {bounds[1]:,}, not {value}")
