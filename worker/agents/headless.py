"""What each agent's `headless` module provides, so that its CLI can be asked a question."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol


@dataclass(frozen=True)
class Printed:
    text: str = ""
    tokens: int = 0
    error: str = ""
    status: int = 0  # The HTTP status behind the error, if the CLI says.


class Headless(Protocol):
    NEEDS: str  # Ends the sentence "Check that it is up to date and ...".

    def variables(self, scratch: Path) -> dict[str, str]:
        """For its environment. `scratch` is a private folder that is deleted after the run."""

    def arguments(self, folder: Path, schema_file: Path) -> list[str]:
        """For a run in `folder` that takes its prompt from stdin, with tools, hooks and MCP off.

        `schema_file` lies in `scratch`.
        """

    def read(self, output: str, errors: str, scratch: Path) -> Printed:
        """Output of another shape may raise ValueError, LookupError, TypeError or AttributeError."""

    def forget(self, folder: Path) -> None:
        """Delete what the CLI kept of the prompts that it was given in `folder`."""


def json_lines(output: str) -> list[Any]:
    """Without the notices that a launcher may print among them."""
    return [json.loads(line) for line in output.split("\n") if line.startswith("{")]
