"""The launchd agent template."""
