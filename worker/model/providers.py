"""The one way to any provider: an endpoint, or an agent's own CLI."""

from engrain.core.settings import AssistSettings
from engrain.worker.model.calls import Completion, ModelError, Request
from engrain.worker.model.headless import ask_agent, missing_program
from engrain.worker.model.keys import api_key
from engrain.worker.model.questions import excerpt


def send(settings: AssistSettings, request: Request) -> Completion:
    """Raises ModelError, or TimeoutError after `timeout_seconds`."""
    if settings.provider != "openai":
        return ask_agent(settings, request)
    from engrain.worker.model.endpoint import ask_endpoint  # The HTTP client is slow to import.

    return ask_endpoint(settings, request)


def obstacle(settings: AssistSettings) -> ModelError | None:
    """What keeps any call from being made."""
    if settings.provider != "openai":
        return missing_program(settings)
    try:
        api_key(settings)
    except ModelError as error:
        return error
    return None


def model_label(settings: AssistSettings) -> str:
    unnamed = "the endpoint's model" if settings.provider == "openai" else settings.provider
    return excerpt(settings.model, 60) or unnamed
