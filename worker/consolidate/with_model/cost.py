"""About how many tokens deep reading would take, worked out before anything is sent."""

from collections.abc import Sequence
from contextlib import suppress
from math import ceil
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.model import Project
from engrain.worker.consolidate.with_model.deep_reading import READ
from engrain.worker.consolidate.with_model.lessons import numbered, room_for_lines
from engrain.worker.model.asking import Model
from engrain.worker.model.calls import estimated_tokens
from engrain.worker.registry import all_sources
from engrain.worker.sessions.digest import digest_file
from engrain.worker.sessions.mining import TranscriptSource
from engrain.worker.sessions.unread import UnreadSession

_SAMPLE = 40


def tokens_to_read(model: Model, project: Project, sessions: Sequence[UnreadSession]) -> int:
    """Sessions differ in length a hundredfold, so a long history is sampled evenly by size."""
    by_size = sorted(sessions, key=lambda session: sum(file.size for file in session.files))
    step = ceil(len(by_size) / _SAMPLE) or 1
    sample = by_size[step // 2 :: step]
    digests = sum(_digest_tokens(project, session) for session in sample) * len(sessions) / (len(sample) or 1)
    room = room_for_lines(model, READ)
    # Every call holds the question. The share that is kept for known lessons stands in for the answers too.
    return round(digests * model.room(READ) / room + ceil(digests / room) * estimated_tokens(READ.prompt("")))


def _digest_tokens(project: Project, session: UnreadSession) -> int:
    tokens = 0
    for file in session.files:
        source = all_sources()[file.source]
        assert isinstance(source, TranscriptSource)
        with suppress(OSError, EngrainError):  # Reading will pass over it too.
            lines = digest_file(project, source, Path(file.path))
            tokens += sum(estimated_tokens(numbered(n, line.shown)) for n, line in enumerate(lines))
    return tokens
