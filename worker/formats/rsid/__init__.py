"""RSID, and the skills that it improves."""
