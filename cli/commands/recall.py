"""`recall` and `search`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from engrain.cli.options import JsonOption, ProjectOption
from engrain.cli.output import note, print_json, relative_time, say, short_path
from engrain.core.text import clip, one_line


class Where(StrEnum):
    RULES = "rules"
    OBSERVATIONS = "observations"


def register(app: typer.Typer) -> None:
    app.command()(recall)
    app.command()(search)


def recall(
    text: Annotated[
        list[str], typer.Argument(metavar="TEXT", help="A task, as you would give it to an agent.")
    ],
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the rules that apply to a task, and why."""
    from engrain.cli.context import open_context
    from engrain.core.model import confidence_level
    from engrain.worker.delivery import lookup

    context = open_context(project)
    task = " ".join(text)
    everywhere = context.rule_holders
    found = {(r.id, r.path): r for each in everywhere for r in lookup.recall(context.db, each, task)}
    rules = sorted(found.values(), key=lambda rule: -rule.score)
    if as_json:
        print_json([vars(rule) for rule in rules])
        return
    for rule in rules:
        say(f"{rule.id}  {rule.text}")
        home, level = _home(rule.scope, rule.path, context.folder), confidence_level(rule.confidence)
        say(f"    {home}, {level} confidence: {rule.why}")
    if not rules:
        note("No rule applies to this. `engrain search WORD` looks for words instead.")
        if context.in_project and not context.project.enabled:
            note("The project's rule files are recalled once it is enabled: `engrain enable`.")


def search(
    query: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[QUERY]",
            help='Words that must all be there, and "phrases in quotes". Put -- before a word that starts '
            "with a dash. With none, the newest are listed.",
            show_default=False,
        ),
    ] = None,
    where: Annotated[Where, typer.Option("--in", help="What to search.")] = Where.RULES,
    category: Annotated[
        str | None,
        typer.Option("--category", metavar="C", help="Only this category or type, such as gotcha."),
    ] = None,
    limit: Annotated[int, typer.Option("--limit", metavar="N", min=1, help="Show at most this many.")] = 20,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find rules, learnings or observations by their words."""
    from engrain.cli.context import open_context
    from engrain.cli.views import observation_json, rule_json
    from engrain.worker.delivery.search import search_observations, search_rules

    context = open_context(project, read_only=True)
    asked = (
        context.db,
        context.rule_holders,
        " ".join(query or ()),
        category,
        limit,
    )
    rules = search_rules(*asked) if where is Where.RULES else []
    seen = search_observations(*asked) if where is Where.OBSERVATIONS else []
    if as_json:
        print_json([*map(rule_json, rules), *map(observation_json, seen)])
        return
    for rule in rules:
        say(f"{rule.id}  {clip(rule.text, 400)}")
        say(f"    {_home(rule.scope, rule.path, context.folder)}")
    for one in seen:
        when = relative_time(one.timestamp or context.now, context.now)
        say(f"{one.id}  {one.type}, {when}, from {one.source}")
        parts = {"": one.text, "$ ": one.command, "error: ": one.error, "fix: ": one.resolution}
        for label, part in parts.items():
            if part:
                say(f"    {label}{clip(one_line(part), 400)}")
    if not rules and not seen:
        note(f"No {where} found." + " Add `--in observations` to search those." * (where is Where.RULES))


def _home(scope: str, path: Path | None, folder: Path) -> str:
    return short_path(path, folder) if path else f"{scope} rule"
