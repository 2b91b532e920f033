"""What happens in a session, whichever agent it was with. No text here is redacted yet.

An event's `id` is the same in every copy of its session, and in no other session.
"""

from dataclasses import dataclass

from engrain.core.faults import with_missing_named


@dataclass(frozen=True, slots=True)
class Prompt:
    """What the person typed, without what their client put around it."""

    id: str
    time: str
    text: str
    is_command: bool = False  # A slash command with its arguments.
    scripted: bool = False  # It opened a headless run, so it is likely a script's fixed text.


@dataclass(frozen=True, slots=True)
class Reply:
    text: str


@dataclass(frozen=True, slots=True)
class Command:
    """A shell command that ran to its end."""

    id: str
    time: str
    line: str
    output: str
    failed: bool
    folder: str = ""  # Redacted. Where it was told to run, if the client says so apart from the command.
    unconfined: bool = False  # It was let out of the sandbox, which explains a success but fixes nothing.


def finished(
    id_: str, time: str, line: str, output: str, status: int, folder: str = "", unconfined: bool = False
) -> Command:
    """The event for a command with this exit status."""
    return Command(id_, time, line, with_missing_named(line, output, status), status != 0, folder, unconfined)


@dataclass(frozen=True, slots=True)
class ToolUse:
    """A call of any tool but the shell."""

    call: str  # The tool's name, and what it was used on. Never a file's content.
    edits: bool = False


@dataclass(frozen=True, slots=True)
class ToolError:
    """Such a call that failed, or a command that a hook or a permission rule refused."""

    id: str
    time: str
    call: str
    error: str


@dataclass(frozen=True, slots=True)
class Rejection:
    """The person turned a call down, or interrupted the agent."""

    id: str
    time: str
    call: str = ""
    feedback: str = ""  # What they typed as they did.


Event = Prompt | Reply | Command | ToolUse | ToolError | Rejection
