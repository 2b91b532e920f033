"""Alembic's environment for the engrain database."""
