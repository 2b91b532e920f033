"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Mode(StrEnum):
    DETAILED = "detailed"
    SMART = "smart"
    YOLO = "yolo"


ProjectOption = Annotated[
    Path | None,
    typer.Option(
        "--project", metavar="PATH", help="Act on this project, not the current one.", show_default=False
    ),
]
AllProjectsOption = Annotated[bool, typer.Option("--all", help="Every project that has sessions.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. Needed without a terminal.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what would happen and change nothing.")]
OverrideOption = Annotated[
    bool,
    typer.Option("--override", help="Go ahead despite a conflict, retiring our rules that it contradicts."),
]
KeepBothOption = Annotated[
    bool, typer.Option("--keep-both", help="Go ahead despite a conflict, and retire nothing.")
]
SensitiveOption = Annotated[
    bool, typer.Option("--confirm-sensitive", help="Confirm text about permissions, approvals or checks.")
]
TargetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--target",
        metavar="NAME",
        help="Where the rule goes; may be repeated: an agent's files, such as claude or agents; another "
        "tool's, such as skill[:NAME]; personal or personal:global. A wrong name lists them all.",
        show_default=False,
    ),
]
RecallOnlyOption = Annotated[
    bool, typer.Option("--recall-only", help="Keep it out of the rule files; give it only when it fits.")
]
BranchOption = Annotated[bool, typer.Option("--branch", help="Commit the change on a new branch.")]
ModeOption = Annotated[
    Mode,
    typer.Option(
        "--mode",
        metavar="detailed|smart|yolo",
        help="Ask about each, only about the doubtful, or once about all.",
    ),
]


def refuse_both(everywhere: bool, project: Path | None) -> None:
    if everywhere and project:
        raise typer.BadParameter("--all covers every project, so it cannot go with --project.")
