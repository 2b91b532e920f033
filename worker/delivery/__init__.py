"""Finding the rules that apply to a task."""
