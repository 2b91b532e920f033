"""The long-form learnings library in docs/learnings."""
