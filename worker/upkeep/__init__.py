"""Keeping rules true and the database small."""
