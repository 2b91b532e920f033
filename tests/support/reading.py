"""Sessions that repeat one lesson, and a scripted model that finds it."""

import threading
from contextlib import contextmanager

from support.assist import answering_lessons, configure, lines_of
from support.model_server import ModelServer
from support.transcripts import Claude

RULE = "Add a changelog entry with each change."


def finish_sessions(folder, count, client=Claude):
    return [client(folder).typed(f"and what about the changelog for part {n}?") for n in range(count)]


class Reader(ModelServer):
    """It answers only while `free` is set."""

    def __init__(self):
        super().__init__()
        self.free, finds = threading.Event(), answering_lessons({"changelog": RULE})
        self.free.set()
        self.answer = lambda request: self.free.wait() and finds(request)

    def configure(self, **settings):
        configure(**{"provider": "openai", "url": f"{self.url}/v1", "context_tokens": 128_000} | settings)

    @property
    def typed(self):
        """What it was shown of the person's words in sessions."""
        lines = (line for request in self.requests for line in lines_of(request).values())
        return [line["person"] for line in lines if "person" in line]


@contextmanager
def reader():
    with Reader() as model:
        try:
            yield model
        finally:
            model.free.set()
