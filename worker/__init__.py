"""The work itself, as plain functions with no terminal and no scheduler."""
