"""The process around the `engrain` command. It imports little, so that Ctrl-C is quiet from the start."""

import gc
import os
import sys


def run() -> None:
    gc.set_threshold(200_000)  # Collecting during imports and at exit would cost a fifth of a command's time.
    try:
        try:
            from engrain.cli.app import main

            main()
        finally:
            gc.freeze()
            _flush()
    except KeyboardInterrupt:
        sys.exit(130)


def _flush() -> None:
    """Python's own last flush would complain of a closed pipe, or of a full disk once more."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
