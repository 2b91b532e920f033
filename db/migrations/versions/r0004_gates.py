"""Gates and their stops, and how often a candidate broke the rule that documents it."""

from alembic import op

revision = "0004"
down_revision = "0003"

_STATEMENTS = (
    "ALTER TABLE rules ADD COLUMN gate JSON",
    "CREATE INDEX rules_with_gates ON rules (active, project_id) WHERE gate IS NOT NULL",
    "ALTER TABLE candidates ADD COLUMN gate JSON",
    "ALTER TABLE candidates ADD COLUMN broken INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE candidates ADD COLUMN citations JSON NOT NULL DEFAULT '[]'",
    """CREATE TABLE stops (
        id INTEGER NOT NULL PRIMARY KEY, project_id INTEGER NOT NULL, rule_id TEXT NOT NULL,
        session TEXT NOT NULL, command TEXT NOT NULL, overridden BOOLEAN NOT NULL,
        stopped_at FLOAT NOT NULL)""",
    "CREATE INDEX stops_by_command ON stops (session, command)",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
