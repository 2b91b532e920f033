"""What a command has opened. `app.main` closes it when the command ends."""

from contextlib import ExitStack

OPENED = ExitStack()
