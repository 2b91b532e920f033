"""What a person decides: planned, shown, journalled, written and undone."""
