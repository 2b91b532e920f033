"""The top of the command line: `--help` in groups, and what must not be given twice."""

from itertools import pairwise
from typing import Any

import typer
from typer.core import TyperGroup

GROUPS = {
    "Every day": ("review", "remember", "rules", "status"),
    "Get started": ("scan", "setup", "demo", "doctor"),
    "Decide from a script": ("candidates", "approve", "dismiss", "undo", "check"),
    "Look things up": ("recall", "search", "report"),
    "Keep it tidy": ("consolidate", "prune", "refresh", "reset", "extract"),
    "Projects and machines": ("enable", "disable", "export", "import", "restore"),
    "The service and your agents": ("snooze", "service", "agents", "daemon", "mcp", "uninstall"),
}
_ORDER = [name for names in GROUPS.values() for name in names]


class Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return sorted(self.commands, key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """The commands come before the options."""
        width = max(map(len, self.commands))
        others = [
            name for name, command in self.commands.items() if name not in _ORDER and not command.hidden
        ]
        for title, names in (*GROUPS.items(), *[("Other", others)] * bool(others)):
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), _summary(self.commands[name].help)) for name in names]
                )
        with formatter.section("Options"):
            formatter.write_dl(list(filter(None, (one.get_help_record(ctx) for one in self.get_params(ctx)))))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if len(_named_projects(args)) > 1 and not ctx.resilient_parsing:
            raise typer.BadParameter(
                "it names one project. Run the command once for each, or outside a project for all.",
                ctx,
                param_hint="--project",
            )
        return super().parse_args(ctx, args)


def _summary(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0]


def _named_projects(words: list[str]) -> set[str]:
    """The parser would keep the last, and say nothing."""
    words = words[: words.index("--")] if "--" in words else words
    apart = {value for option, value in pairwise(words) if option == "--project"}
    return apart | {word.removeprefix("--project=") for word in words if word.startswith("--project=")}
