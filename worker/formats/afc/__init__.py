"""afc (all-for-claudecode)."""
