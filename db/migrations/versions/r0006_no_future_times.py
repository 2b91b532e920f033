"""An entry dated in the future counts as of when it was stored."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("UPDATE observations SET timestamp = stored_at WHERE timestamp > stored_at + 86400")
    for column, pick in (("first_seen", "min"), ("last_seen", "max")):
        seen = f"(SELECT {pick}(timestamp) FROM observations WHERE candidate_id = candidates.id)"
        ahead = f"{column} > (SELECT max(stored_at) FROM observations) + 86400"
        op.execute(f"UPDATE candidates SET {column} = coalesce({seen}, {column}) WHERE {ahead}")
