import os

import pytest

from support.assist import model_with
from support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer() as server:
        server.answer = lambda request: '{"count": 3}'
        yield server


@pytest.fixture
def endpoint(server):
    """Makes a model on `server`, with further settings. The clock stands at noon."""
    os.environ["ENGRAIN_NOW"] = "2026-03-02T12:00:00Z"
    return lambda **more: model_with(provider="openai", url=f"{server.url}/v1", model="small", **more)


@pytest.fixture
def doctor(engrain):
    """What `doctor` says about the model."""
    engrain("enable")
    return lambda: next(c for c in engrain.json("doctor", code=None)["checks"] if c["area"] == "model assist")
