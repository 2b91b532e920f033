"""The daemon's log: a JSON object a line, redacted, rotated and readable by its owner alone."""

import logging
import os
import sys
from collections.abc import MutableMapping
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from typing import Any

from engrain.core.files import private_dir
from engrain.core.scrub import safe
from engrain.daemon.logfile import KEPT_FILES, MAX_BYTES, log_file, readable

# Where structlog finds rich, it loads it for a console renderer that we do not use: 4 MB for good.
_hiding_rich = sys.modules.setdefault("rich", None) is None  # type: ignore[arg-type]
import structlog  # noqa: E402

if _hiding_rich:
    del sys.modules["rich"]

log: structlog.stdlib.BoundLogger = structlog.get_logger("engrain")


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        private_dir(log_file().parent)
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8")

    def emit(self, record: logging.LogRecord) -> None:
        if self.stream and os.fstat(self.stream.fileno()).st_nlink == 0:  # Someone deleted the logs.
            self.stream.close()
            self.stream = None
        super().emit(record)


def start_logging() -> None:
    """Send our events, and the libraries' warnings, to the log file and to the terminal if there is one."""
    file = _PrivateFile(log_file(), maxBytes=MAX_BYTES, backupCount=KEPT_FILES)
    file.setFormatter(_formatter(structlog.processors.JSONRenderer()))
    handlers: list[logging.Handler] = [file]
    if sys.stderr.isatty():
        handlers.append(logging.StreamHandler())
        handlers[-1].setFormatter(_formatter(lambda _logger, _level, event: readable(event)))
    logging.raiseExceptions = False  # A full disk costs log lines and nothing else.
    logging.basicConfig(level=logging.WARNING, handlers=handlers, force=True)
    logging.getLogger("engrain").setLevel(logging.INFO)
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )


def _formatter(renderer: structlog.typing.Processor) -> logging.Formatter:
    return structlog.stdlib.ProcessorFormatter(
        processors=[
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.processors.format_exc_info,
            _redact,
            structlog.stdlib.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            renderer,
        ]
    )


def _redact(_logger: object, _level: str, event: MutableMapping[str, Any]) -> dict[str, Any]:
    return {
        name: value if isinstance(value, int | float | None) else safe(str(value))
        for name, value in event.items()
    }
