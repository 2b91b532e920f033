"""About how many tokens deep reading would take, worked out before anything is sent."""

from collections.abc import Sequence
from math import ceil

from engrain.core.model import Project
from engrain.worker.consolidate.with_model.deep_reading import READ, digests_of
from engrain.worker.consolidate.with_model.lessons import numbered, room_for_lines
from engrain.worker.model.asking import Model
from engrain.worker.model.calls import estimated_tokens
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
    digests = digests_of(project, session).values()
    lines = (numbered(n, line.shown) for file in digests for n, line in enumerate(file))
    return sum(map(estimated_tokens, lines))
