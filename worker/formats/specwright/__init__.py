"""Specwright."""
