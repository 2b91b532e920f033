"""Other tools' files: for each tool, its queue and its output."""
