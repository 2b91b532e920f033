"""The index that the hook reads, and what it has delivered. Described in db/recall_index.py."""

from alembic import op

revision = "0002"
down_revision = "0001"

_STATEMENTS = (
    """CREATE TABLE recall_sources (
        project_id INTEGER NOT NULL, name TEXT NOT NULL, stamp TEXT NOT NULL, watched BLOB NOT NULL,
        size INTEGER NOT NULL, PRIMARY KEY (project_id, name))""",
    """CREATE TABLE recall_entries (
        id INTEGER PRIMARY KEY, project_id INTEGER NOT NULL, fingerprint TEXT NOT NULL, key TEXT NOT NULL,
        rule_id TEXT NOT NULL, text TEXT NOT NULL, scope TEXT NOT NULL, correction INTEGER NOT NULL,
        confidence REAL NOT NULL, always INTEGER NOT NULL, edited INTEGER NOT NULL, terms TEXT NOT NULL,
        signatures TEXT NOT NULL, UNIQUE (project_id, fingerprint))""",
    "CREATE INDEX recall_entries_always ON recall_entries (project_id) WHERE always",
    "CREATE INDEX recall_entries_edited ON recall_entries (rule_id, project_id) WHERE edited",
    "CREATE INDEX recall_entries_by_key ON recall_entries (key)",
    """CREATE TABLE recall_places (
        serial INTEGER PRIMARY KEY AUTOINCREMENT, entry_id INTEGER NOT NULL, project_id INTEGER NOT NULL,
        source TEXT NOT NULL, path TEXT NOT NULL, scoped INTEGER NOT NULL)""",
    "CREATE INDEX recall_places_by_entry ON recall_places (entry_id)",
    """CREATE TABLE recall_terms (
        project_id INTEGER NOT NULL, term TEXT NOT NULL, entry_id INTEGER NOT NULL,
        PRIMARY KEY (project_id, term, entry_id)) WITHOUT ROWID""",
    """CREATE TABLE recall_sessions (
        id TEXT PRIMARY KEY, loaded_up_to INTEGER NOT NULL, seen_at REAL NOT NULL) WITHOUT ROWID""",
    """CREATE TABLE recall_deliveries (
        session TEXT NOT NULL, key TEXT NOT NULL, after_failure INTEGER NOT NULL, given_at REAL NOT NULL,
        PRIMARY KEY (session, key, after_failure)) WITHOUT ROWID""",
    """CREATE TABLE recall_totals (
        project_id INTEGER NOT NULL, rule_id TEXT NOT NULL, count INTEGER NOT NULL, last_at REAL NOT NULL,
        PRIMARY KEY (project_id, rule_id)) WITHOUT ROWID""",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.execute(statement)
