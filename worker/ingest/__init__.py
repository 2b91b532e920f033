"""Files to stored observations."""
