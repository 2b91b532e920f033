"""The tables as queries see them. Only migrations create them; a test keeps the two alike."""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
    text,
)

from engrain.core.model import Gate, Replay


class Time(TypeDecorator[datetime]):
    """Seconds since 1970, which the hook can compare without importing datetime."""

    impl = Float
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> float | None:
        return None if value is None else value.timestamp()

    def process_result_value(self, value: float | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class StoredGate(TypeDecorator[Gate]):
    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: Gate | None, dialect: Dialect) -> dict[str, Any] | None:
        return asdict(value) if value else None

    def process_result_value(self, value: dict[str, Any] | None, dialect: Dialect) -> Gate | None:
        return gate_from(value)


def gate_from(stored: dict[str, Any] | None) -> Gate | None:
    if not stored:
        return None
    replay = stored["replay"] and Replay(**stored["replay"] | {"others": tuple(stored["replay"]["others"])})
    return replace(Gate(**stored), replay=replay)


def _project_id(*, primary_key: bool = False, nullable: bool = False) -> Column[int]:
    return Column(
        "project_id", Integer, ForeignKey("projects.id"), primary_key=primary_key, nullable=nullable
    )


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]


metadata = MetaData()

projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("path", Text, nullable=False, unique=True),
    Column("enabled", Boolean, nullable=False),
    Column("transcripts", Boolean, nullable=False),
    Column("drain", Boolean, nullable=False),
    Column("worktrees", JSON, nullable=False),
    Column("created_files", JSON, nullable=False),
    Column("enabled_at", Time),
    Column("last_run", Time),
    *(
        Column(name, Text, nullable=False, server_default="")
        for name in ("deep_reader", "mark", "git_folder", "remote", "first_commit")
    ),
)

cursors = Table(
    "cursors",
    metadata,
    _project_id(primary_key=True),
    Column("source", Text, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("offset", Integer, nullable=False),
    Column("line", Integer, nullable=False),
    Column("fingerprint", Text),
    *_texts("inode", "stamp"),
    Column("state", JSON, nullable=False),
    Column("ignored", JSON, nullable=False),
    Column("problem", Text),
    Column("warning", Text),
)

malformed = Table(
    "malformed",
    metadata,
    _project_id(primary_key=True),
    Column("key", Text, primary_key=True),
    *_texts("path", "reason"),
    Column("line", Integer),  # Null once the line has left its file.
)

sessions = Table(
    "sessions",
    metadata,
    _project_id(primary_key=True),
    Column("id", Text, primary_key=True),
    Column("started_at", Time, nullable=False),
)

observations = Table(
    "observations",
    metadata,
    Column("id", Integer, primary_key=True),
    _project_id(),
    *_texts("source", "key"),
    Column("copy", Integer, nullable=False),  # Its position among identical entries.
    Column("stage", Text, nullable=False),
    Column("candidate_id", Text),
    *_texts("type", "voice", "category", "text", "command", "error", "resolution", "context"),
    *_texts("topic", "origin"),
    Column("files", JSON),
    Column("extra", JSON),
    Column("session", Text),
    Column("source_id", Text),
    Column("count", Integer, nullable=False),
    Column("timestamp", Time, nullable=False),
    Column("stored_at", Time, nullable=False),
    Column("archived_at", Time),
    Column("placed", Boolean, nullable=False, server_default=false()),
    Index("observations_identity", "project_id", "source", "key", "copy", unique=True),
    Index("observations_by_stage", "project_id", "stage"),
    Index("observations_by_candidate", "candidate_id"),
    sqlite_autoincrement=True,
)

separations = Table(
    "separations",
    metadata,
    _project_id(primary_key=True),
    Column("one", Integer, primary_key=True),
    Column("other", Integer, primary_key=True),
)

candidates = Table(
    "candidates",
    metadata,
    Column("id", Text, primary_key=True),
    _project_id(),
    *_texts("state", "type"),
    Column("draft", JSON, nullable=False),
    Column("count", Integer, nullable=False),
    Column("sessions", Integer, nullable=False),
    Column("first_seen", Time, nullable=False),
    Column("last_seen", Time, nullable=False),
    Column("ripe", Boolean, nullable=False),
    Column("matches", JSON, nullable=False),
    Column("rule_id", Text),
    Column("created_at", Time, nullable=False),
    Column("notified_at", Time),
    Column("reminded_at", Time),
    Column("gate", StoredGate),
    Column("broken", Integer, nullable=False, server_default="0"),
    Column("citations", JSON, nullable=False, server_default="[]"),
    Column("shared", Text),
    Index("candidates_by_state", "project_id", "state"),
    Index("candidates_by_lesson", "shared"),
)

rules = Table(
    "rules",
    metadata,
    # A project rule's id travels by git, so two clones on one machine may hold the same one.
    Column("number", Integer, primary_key=True),
    _project_id(nullable=True),
    *_texts("id", "scope", "text", "title", "type", "rule_type", "category", "domain"),
    Column("confidence", Float, nullable=False),
    Column("globs", JSON, nullable=False),
    Column("always", Boolean, nullable=False),
    Column("places", JSON, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("superseded_by", Text),
    Column("approved_at", Time, nullable=False),
    Column("gate", StoredGate),
    Index("rules_by_id", "id"),
    Index("rules_by_project", "project_id"),
    Index("rules_with_gates", "active", "project_id", sqlite_where=text("gate IS NOT NULL")),
)

stops = Table(
    "stops",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("project_id", Integer, nullable=False),  # 0 outside any project.
    *_texts("rule_id", "session", "command"),
    Column("overridden", Boolean, nullable=False),
    Column("stopped_at", Time, nullable=False),
    Index("stops_by_command", "session", "command"),
)

decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    _project_id(),
    *_texts("action", "subject", "summary", "progress"),
    Column("made_at", Time, nullable=False),
    Column("files", JSON, nullable=False),
    Column("previous", JSON, nullable=False),
    Index("decisions_by_progress", "progress"),
    sqlite_autoincrement=True,
)

read_transcripts = Table(
    "read_transcripts",
    metadata,
    _project_id(primary_key=True),
    Column("path", Text, primary_key=True),
    Column("size", Integer, nullable=False),  # The offset of its cursor when a model had read all of it.
)

read_lines = Table(
    "read_lines",
    metadata,
    _project_id(primary_key=True),
    Column("mark", Text, primary_key=True),  # A hash of the id of a digest's line, never its text.
    sqlite_with_rowid=False,
)

answers = Table(
    "answers",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("value", JSON),
)

facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)
