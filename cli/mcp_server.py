"""The MCP server: an agent may look rules up and propose one. No tool approves."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from engrain.cli.context import Context, load_context
from engrain.core import guard
from engrain.core.errors import EngrainError, explain
from engrain.core.model import Rule, Scope, State
from engrain.core.scrub import safe
from engrain.core.text import clip, one_line
from engrain.db import rules as stored_rules
from engrain.worker.decisions.requests import request_rule
from engrain.worker.delivery import lookup
from engrain.worker.delivery.search import search_rules
from engrain.worker.projects import require_enabled

Category = Literal["decision", "pattern", "bugfix", "gotcha", "feature", "implementation"]

_INSTRUCTIONS = (
    "engrain holds the rules that the user has approved for this project. Recall them before unfamiliar "
    "work or after an error. Propose one when the user states a lasting preference."
)
_LOOKS_UP = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False)
_LONGEST_TASK = 8000
_LONGEST_RULE = 2000
_SEARCHED = 500
_LISTED = 10
_OUTCOMES = {
    State.READY: "Saved as candidate {id}. It is not a rule unless the user approves it in `engrain review`.",
    State.DOCUMENTED: "An existing rule already says this.",
}


def build_server(project: Path | None) -> MCPServer:
    """Each call opens the database afresh, so the server starts whatever is broken and holds nothing."""
    server = MCPServer("engrain", instructions=_INSTRUCTIONS, version=version("engrain"), log_level="WARNING")

    @server.tool(annotations=_LOOKS_UP, structured_output=False)
    def recall(text: Annotated[str, Field(description="The task at hand, or an error message.")]) -> str:
        """The rules that apply to a task or an error."""
        with _opened(project) as context:
            found = lookup.recall(context.db, context.project_or_folder, text[:_LONGEST_TASK])
            return _listed(filter(_may_be_given(context), found)) or "No rule applies."

    @server.tool(annotations=_LOOKS_UP, structured_output=False)
    def search(
        # Models send null for what they mean to leave out.
        query: Annotated[
            str | None, Field(description="Words that must all be there. Without any, it lists the newest.")
        ] = "",
        category: Annotated[str | None, Field(description="Only this category, such as gotcha.")] = "",
        limit: Annotated[int | None, Field(ge=1, le=50)] = _LISTED,
    ) -> str:
        """Find rules and learnings by their words."""
        with _opened(project, read_only=True) as context:
            project_only = [context.project_or_folder]
            found = search_rules(context.db, project_only, query or "", category or "", _SEARCHED)
            given = list(filter(_may_be_given(context), found))
            return _listed(given[: limit or _LISTED]) or "No rule was found."

    @server.tool(annotations=_ADDS, structured_output=False)
    def propose(
        text: Annotated[str, Field(description="One or two imperative sentences that stand alone.")],
        category: Category | None = None,
    ) -> str:
        """Propose a rule. It becomes a candidate, which only the user can approve."""
        with _opened(project) as context:
            require_enabled(context.project_or_folder)
            candidate = request_rule(
                context.db, context.project, context.settings, text, source="mcp", category=category or ""
            )
            return _OUTCOMES.get(candidate.state, "The user has decided on this before.").format(
                id=candidate.id
            )

    return server


@contextmanager
def _opened(project: Path | None, *, read_only: bool = False) -> Iterator[Context]:
    try:
        context = load_context(project, read_only=read_only)
        with closing(context.db):
            yield context
    except (EngrainError, OSError) as error:
        raise ToolError(safe(explain(error))) from None


def _may_be_given(context: Context) -> Callable[[Rule | lookup.Recalled], bool]:
    """Approved words, or words in an enabled project's files that pass the guard."""
    project = context.project_or_folder
    with context.db.read() as connection:
        approved = {rule.text for rule in stored_rules.of_project(connection, project.id) if rule.active}
    return lambda rule: (
        (project.enabled or rule.scope is not Scope.PROJECT)
        and (rule.text in approved or not guard.concerns(rule.text))
    )


def _listed(rules: Iterable[Rule | lookup.Recalled]) -> str:
    return "\n".join(f"- {clip(one_line(rule.text), _LONGEST_RULE)}" for rule in rules)
