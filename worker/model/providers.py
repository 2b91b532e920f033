"""The one way to any provider: an endpoint, or an agent's own CLI."""

from engrain.core.settings import AssistSettings
from engrain.worker.model.calls import ModelError, Reply, Request
from engrain.worker.model.endpoint import ask_endpoint, missing_key
from engrain.worker.model.headless import ask_agent, missing_program
from engrain.worker.model.questions import excerpt


def send(settings: AssistSettings, request: Request) -> Reply:
    """Raises ModelError, or TimeoutError after `timeout_seconds`."""
    return (ask_endpoint if settings.provider == "openai" else ask_agent)(settings, request)


def obstacle(settings: AssistSettings) -> ModelError | None:
    """What keeps any call from being made."""
    return missing_key(settings) if settings.provider == "openai" else missing_program(settings)


def model_label(settings: AssistSettings) -> str:
    unnamed = "the endpoint's model" if settings.provider == "openai" else settings.provider
    return excerpt(settings.model, 60) or unnamed
