"""An agent's settings as text that is read as data and changed one value at a time, in JSON or TOML."""

import tomllib
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engrain.core.edits import append_paragraph
from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.worker.agents import json_text
from engrain.worker.agents.catalog import Agent
from engrain.worker.agents.json_text import Address

# Claude Code's state file has been seen to grow far beyond the usual limit.
LARGEST = 256 << 20


@dataclass
class SettingsText:
    path: Path
    text: str
    comments: bool = False

    def __post_init__(self) -> None:
        self._data = self._parse()

    @property
    def is_toml(self) -> bool:
        return self.path.suffix == ".toml"

    @property
    def is_blank(self) -> bool:
        return self.text.strip() in ("", "{}")

    def get(self, *address: str | int) -> Any:
        """The value at `address`, or None."""
        value: Any = self._data
        for key in address:
            try:
                value = None if isinstance(value, str) else value[key]
            except (LookupError, TypeError):
                return None
        return value

    def require(self, kind: type, *address: str) -> Any:
        """The table or list at `address`, empty if there is none. Anything else there is refused."""
        holder = self.require(dict, *address[:-1]) if len(address) > 1 else self._data
        value = holder.get(address[-1], kind())
        if not isinstance(value, kind):
            wanted = "a list" if kind is list else "a table" if self.is_toml else "an object"
            raise self._refusal(f"has a `{'.'.join(address)}` that is not {wanted}")
        return value

    def put(self, address: Address, value: object) -> None:
        if self.get(*address) == value:
            return
        if self.is_toml:
            self._change_toml(address, value)
        else:
            self.text = json_text.put(self.text if self.text.strip() else "{}\n", address, value)
        self._data = self._parse()

    def remove(self, address: Address) -> None:
        """Take a value out, and with it whatever held nothing else."""
        while len(address) > 1 and len(self.get(*address[:-1])) == 1:
            address = address[:-1]
        if self.is_toml:
            self._change_toml(address, None)
        else:
            self.text = json_text.remove(self.text, address)
        self._data = self._parse()

    def _change_toml(self, address: Address, value: object) -> None:
        """tomlkit can move a key into another table, so a new text counts only if it reads back right."""
        import tomlkit
        from tomlkit.exceptions import TOMLKitError

        wanted = _changed(deepcopy(self._data), address, value)
        attempts: list[Callable[[], str]] = [
            lambda: append_paragraph(self.text, tomlkit.dumps(_changed({}, address, value))),
            lambda: _changed(tomlkit.parse(self.text), address, value).as_string(),
        ]
        for attempt in attempts:
            with suppress(TOMLKitError, ValueError, KeyError):
                if tomllib.loads(text := attempt()) == wanted:
                    self.text = text
                    return
        raise self._refusal(f"is laid out so that `{'.'.join(map(str, address))}` cannot be changed safely")

    def _parse(self) -> dict[str, Any]:
        try:
            if self.is_toml:
                return tomllib.loads(self.text)
            data = json_text.parse(self.text, comments=self.comments) if self.text.strip() else {}
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"is not valid {'TOML' if self.is_toml else 'JSON'}: {error}") from None
        if not isinstance(data, dict):
            raise self._refusal("does not hold a JSON object")
        return data

    def _refusal(self, fault: str) -> EngrainError:
        return EngrainError(f"{self.path} {fault}.", "It was left as it is: correct it and try again.")


def _changed(document: Any, address: Address, value: object) -> Any:
    """Set a value in nested tables, or with None delete it."""
    table = document
    for key in address[:-1]:
        table = table.setdefault(key, {})
    if value is None:
        del table[address[-1]]
    else:
        table[address[-1]] = value
    return document


def read_settings(path: Path, *, comments: bool = False) -> SettingsText:
    """The file's settings, none if it is missing."""
    return SettingsText(path, read_text(path, LARGEST) or "", comments)


def effective(agent: Agent, root: Path | None, *address: str) -> tuple[Any, Path | None]:
    """A setting as the agent sees it in the project at `root`, and the file that decides it."""
    nearest_first = [root / name for name in agent.project_settings if root] + agent.settings_files
    for path in nearest_first:
        value = read_settings(path, comments=agent.comments).get(*address)
        if value is not None:
            return value, path
    return None, None


def names_in(setting: object) -> list[str]:
    """A setting that may be one name or a list of them."""
    return [name for name in (setting if isinstance(setting, list) else [setting]) if isinstance(name, str)]
