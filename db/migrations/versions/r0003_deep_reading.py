"""Consent to deep reading, what a model has read, and its answers."""

from alembic import op

revision = "0003"
down_revision = "0002"

_STATEMENTS = (
    "ALTER TABLE projects ADD COLUMN deep_reader TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE observations ADD COLUMN placed BOOLEAN NOT NULL DEFAULT 0",
    """CREATE TABLE read_transcripts (
        project_id INTEGER NOT NULL REFERENCES projects (id), path TEXT NOT NULL, size INTEGER NOT NULL,
        PRIMARY KEY (project_id, path))""",
    """CREATE TABLE read_lines (
        project_id INTEGER NOT NULL REFERENCES projects (id), mark TEXT NOT NULL,
        PRIMARY KEY (project_id, mark)) WITHOUT ROWID""",
    "CREATE TABLE answers (number INTEGER NOT NULL PRIMARY KEY, key TEXT NOT NULL UNIQUE, value JSON)",
    # They answered questions that are no longer asked.
    "DELETE FROM facts WHERE name IN ('assist.answers', 'assist.failure')",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
