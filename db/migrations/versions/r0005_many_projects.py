"""What identifies a project wherever it lies, and lessons that several projects share."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("mark", "git_folder", "remote", "first_commit"):
        op.execute(f"ALTER TABLE projects ADD COLUMN {name} TEXT NOT NULL DEFAULT ''")
    op.execute("ALTER TABLE candidates ADD COLUMN shared TEXT")
    op.execute("CREATE INDEX candidates_by_lesson ON candidates (shared)")
