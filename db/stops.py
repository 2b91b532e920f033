"""The gates as the hook reads them, and the record of their stops. A command is kept only as a hash."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection as Driver

# The rule's id, its project's id or 0 for all, and the two patterns.
GateRow = tuple[str, int, str, str | None]


def gates(driver: "Driver") -> list[GateRow]:
    query = """SELECT id, coalesce(project_id, 0), json_extract(gate, '$.on'),
        json_extract(gate, '$.unless_ran') FROM rules WHERE gate IS NOT NULL AND active"""
    try:
        return driver.execute(query).fetchall()
    except driver.OperationalError:  # No command has yet migrated the database, so it has no gates.
        return []


def override(driver: "Driver", session: str, command: str) -> bool:
    """Note that the agent insists, if this command was stopped before. Returns whether it was."""
    query = "UPDATE stops SET overridden = 1 WHERE session = ? AND command = ?"
    return driver.execute(query, (session, command)).rowcount > 0


def settle(driver: "Driver", session: str, rule_id: str) -> None:
    """The agent has done what the rule asks, so the same command, sent later, is not it insisting."""
    driver.execute("UPDATE stops SET command = '' WHERE session = ? AND rule_id = ?", (session, rule_id))


def unsettled(driver: "Driver", session: str) -> set[str]:
    query = "SELECT rule_id FROM stops WHERE session = ? AND command != ''"
    return {rule_id for (rule_id,) in driver.execute(query, (session,))}


def add(driver: "Driver", project_id: int, rule_id: str, session: str, command: str, now: float) -> None:
    query = "INSERT INTO stops VALUES (NULL, ?, ?, ?, ?, 0, ?)"
    driver.execute(query, (project_id, rule_id, session, command, now))


def latest_id(driver: "Driver") -> int:
    return int(driver.execute("SELECT coalesce(max(id), 0) FROM stops").fetchone()[0])


def of_project(driver: "Driver", project_id: int) -> list[tuple[int, str, bool, float]]:
    """Each stop's id and rule, whether it was overridden, and its time. Oldest first."""
    query = "SELECT id, rule_id, overridden, stopped_at FROM stops WHERE project_id = ? ORDER BY id"
    return driver.execute(query, (project_id,)).fetchall()
