"""The `engrain` command."""

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Annotated

import typer

from engrain.cli.help import Commands
from engrain.cli.output import note
from engrain.cli.resources import OPENED
from engrain.core.errors import EngrainError, explain
from engrain.core.text import as_read

_COMMAND_MODULES = ("start", "agents", "collect", "decide", "rules", "recall", "library", "upkeep", "service")


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="engrain",
        cls=Commands,
        help="Notices what your coding agents keep getting wrong, and turns what you approve into rules.",
        epilog="New here? Try `engrain scan`, then `engrain setup`.",
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_options)
    for name in _COMMAND_MODULES:
        import_module(f"engrain.cli.commands.{name}").register(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # They may be closed.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # An ASCII locale must not make non-English text an error.
            stream.reconfigure(errors="replace")
    try:
        with OPENED:
            OPENED.callback(_flush_output)
            _dispatch(sys.argv[1:] if arguments is None else arguments)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        pass
    except Exception as error:
        if os.environ.get("ENGRAIN_DEBUG"):
            raise
        _report(error)
        sys.exit(1)


def _flush_output() -> None:
    """While a full disk can still be reported as a failure."""
    with suppress(BrokenPipeError):
        sys.stdout.flush()


def _dispatch(arguments: list[str]) -> None:
    for argument in arguments:
        if (shown := as_read(argument)) != argument and not os.path.lexists(argument):
            raise EngrainError(
                f"The argument “{shown}” is not UTF-8.", "Set your terminal or script to UTF-8."
            )
    # Shell prompts and status bars poll these two, and parsing options takes a fifth of their time.
    if arguments in (["status"], ["status", "--json"]):
        from engrain.cli.status import show_status

        sys.exit(0 if show_status(None, as_json=len(arguments) > 1) else 3)
    _parser()(arguments, prog_name="engrain")


@cache
def _parser() -> Callable[..., object]:
    return typer.main.get_command(build_app())


def _report(error: Exception) -> None:
    from engrain.core.redact import redact

    if isinstance(error, EngrainError):
        lines = [error.cause, error.fix]
    elif isinstance(error, OSError):
        lines = [explain(error), "Check the path, its permissions and the disk's free space."]
    elif isinstance(error, UnicodeEncodeError):
        lines = [f"“{as_read(error.object)[:200]}” is not UTF-8.", "Rename it, or give it in UTF-8."]
    else:
        lines = [f"unexpected {explain(error)}", "This is a bug. ENGRAIN_DEBUG=1 shows where it happened."]
    note(redact("engrain: " + "\n".join(filter(None, lines))))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"engrain {version('engrain')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass
