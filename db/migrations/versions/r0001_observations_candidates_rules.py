"""Projects, observations, candidates, rules and the journal of decisions."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _key(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, primary_key=True) for name in names]


def _project_id(*, primary_key: bool = False, nullable: bool = False) -> Column[int]:
    return Column(
        "project_id", Integer, ForeignKey("projects.id"), primary_key=primary_key, nullable=nullable
    )


def upgrade() -> None:
    op.create_table(
        "projects",
        *_key(Integer, "id"),
        Column("path", Text, nullable=False, unique=True),
        *_required(Boolean, "enabled", "transcripts", "drain"),
        *_required(JSON, "worktrees", "created_files"),
        *_optional(Float, "enabled_at", "last_run"),
    )
    op.create_table(
        "cursors",
        _project_id(primary_key=True),
        *_key(Text, "source", "path"),
        *_required(Integer, "offset", "line"),
        *_required(Text, "inode", "stamp"),
        *_required(JSON, "state", "ignored"),
        *_optional(Text, "fingerprint", "problem", "warning"),
    )
    op.create_table(
        "malformed",
        _project_id(primary_key=True),
        *_key(Text, "key"),
        *_required(Text, "path", "reason"),
        *_optional(Integer, "line"),
    )
    op.create_table(
        "sessions", _project_id(primary_key=True), *_key(Text, "id"), *_required(Float, "started_at")
    )
    op.create_table(
        "observations",
        *_key(Integer, "id"),
        _project_id(),
        *_required(Text, "source", "key", "stage", "type", "voice", "category", "topic", "origin"),
        *_required(Integer, "copy", "count"),
        *_required(Float, "timestamp", "stored_at"),
        *_optional(Float, "archived_at"),
        *_optional(Text, "candidate_id", "session", "source_id"),
        *_required(Text, "text", "command", "error", "resolution", "context"),
        *_optional(JSON, "files", "extra"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "observations_identity", "observations", ["project_id", "source", "key", "copy"], unique=True
    )
    op.create_index("observations_by_stage", "observations", ["project_id", "stage"])
    op.create_index("observations_by_candidate", "observations", ["candidate_id"])
    op.execute("CREATE VIRTUAL TABLE observation_terms USING fts5(terms, detail=none)")
    op.execute("CREATE VIRTUAL TABLE observation_terms_vocabulary USING fts5vocab(observation_terms, row)")
    op.create_table("separations", _project_id(primary_key=True), *_key(Integer, "one", "other"))
    op.create_table(
        "candidates",
        *_key(Text, "id"),
        _project_id(),
        *_required(Text, "state", "type"),
        *_required(JSON, "draft", "matches"),
        *_required(Integer, "count", "sessions"),
        *_required(Float, "first_seen", "last_seen", "created_at"),
        *_required(Boolean, "ripe"),
        *_optional(Text, "rule_id"),
        *_optional(Float, "notified_at", "reminded_at"),
    )
    op.create_index("candidates_by_state", "candidates", ["project_id", "state"])
    op.create_table(
        "rules",
        *_key(Integer, "number"),
        _project_id(nullable=True),
        *_required(Text, "id", "scope", "text", "title", "type", "rule_type", "category", "domain"),
        *_required(Float, "confidence", "approved_at"),
        *_required(JSON, "globs", "places"),
        *_required(Boolean, "always", "active"),
        *_optional(Text, "superseded_by"),
    )
    op.create_index("rules_by_id", "rules", ["id"])
    op.create_index("rules_by_project", "rules", ["project_id"])
    op.create_table(
        "decisions",
        *_key(Integer, "id"),
        _project_id(),
        *_required(Text, "action", "subject", "summary", "progress"),
        *_required(Float, "made_at"),
        *_required(JSON, "files", "previous"),
        sqlite_autoincrement=True,
    )
    op.create_index("decisions_by_progress", "decisions", ["progress"])
    op.create_table("facts", *_key(Text, "name"), *_required(JSON, "value"))
