"""Databases as earlier versions left them."""

import sqlite3
from contextlib import closing
from importlib.resources import files

from alembic import command
from alembic.config import Config
from sqlalchemy import NullPool, create_engine


def at_first_revision(path, project):
    """The oldest schema, holding one project with one observation."""
    path.parent.mkdir(exist_ok=True)
    with create_engine(f"sqlite:///{path}", poolclass=NullPool).begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(files("engrain.db") / "migrations"))
        command.upgrade(config, "0001")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO projects VALUES (1, ?, 1, 0, 0, '[]', '[]', 0, NULL)", (str(project),))
        db.execute(
            "INSERT INTO observations (project_id, source, key, stage, type, voice, category, topic, origin,"
            " copy, count, timestamp, stored_at, text, command, error, resolution, context)"
            " VALUES (1, 'queue', '=1', 'new', 'discovery', 'note', '', '', '',"
            " 0, 1, 0, 0, 'kept', '', '', '', '')"
        )
