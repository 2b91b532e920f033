"""claude-dash."""
