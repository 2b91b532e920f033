"""What our plugin sends from OpenCode. It uses Claude Code's names for events and fields."""

from engrain.worker.agents.hook_events import AFTER_COMMAND, BEFORE_COMMAND, PROMPT, START, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from engrain.worker.agents.last_run import Call

SHELL = "bash"
EDITORS = ("edit", "multiedit", "write", "patch", "apply_patch")
EVENTS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE_COMMAND,
    "PostToolUse": AFTER_COMMAND,
}
_CALLS = f"""
    WITH RECURSIVE family(id) AS (
        SELECT ? UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id
    )
    SELECT time_created, CASE json_extract(data, '$.tool') WHEN '{SHELL}'
        THEN json_extract(data, '$.state.input.command') END,
        coalesce(json_extract(data, '$.state.output'), '')
    FROM part WHERE session_id IN family AND json_extract(data, '$.state.status') = 'completed'
        AND (json_extract(data, '$.tool') IN {EDITORS} OR json_extract(data, '$.tool') = '{SHELL}'
            AND json_extract(data, '$.state.metadata.exit') = 0)
    ORDER BY time_created DESC, id DESC
"""


def outcome(payload: dict[str, object]) -> tuple[str, int | None]:
    response = payload.get("tool_response")
    status = response.get("exit") if isinstance(response, dict) else None
    return text_at(response, "output"), status if isinstance(status, int) else None


def stored_calls(payload: dict[str, object]) -> "Iterator[Call]":
    """As `latest_calls`, for the session and its sub-agents."""
    import sqlite3

    from engrain.worker.agents.opencode import database

    session = text_at(payload, "session_id")
    for path in database.paths():
        try:
            connection = database.connect(path)
            try:
                if connection.execute("SELECT 1 FROM session WHERE id = ?", (session,)).fetchone():
                    yield from connection.execute(_CALLS, (session,))
                    return
            finally:
                connection.close()
        except sqlite3.Error:
            continue
    raise LookupError(session)
