"""Checks the choice of provider without loading its library."""

from importlib.util import find_spec

from app.settings import Settings
from memory_engine import PrecedentError

DEFAULT_MODELS = {
    "vertex": "gemini-3.8-flash",
    "gemini": "gemini-3.8-flash",
    "openai": "gpt-6.1-terra",
    "anthropic": "claude-sonnet-5-5",
}
BRIEF_RETRY_SECONDS = 2


def impatient(settings: Settings) -> Settings:
    """For a call whose failure is more use to the user than a long wait."""
    seconds = min(settings.model_retry_seconds, BRIEF_RETRY_SECONDS)
    return settings.model_copy(update={"model_retry_seconds": seconds})


def is_compatible_server(settings: Settings) -> bool:
    """Ollama, llama.cpp and the like: OpenAI's protocol at another address."""
    return settings.provider == "openai" and settings.model_base_url is not None


def check_provider(settings: Settings) -> None:
    provider = settings.provider
    if provider in ("openai", "anthropic") and not find_spec(provider):
        raise PrecedentError(f"The provider {provider} needs precedent-review[{provider}].")
    if provider == "vertex":
        if settings.vertex_token:
            settings.require("google_cloud_project")
    elif not is_compatible_server(settings):
        settings.require("model_api_key")


def chosen_model(settings: Settings) -> str:
    check_provider(settings)
    if is_compatible_server(settings):
        settings.require("model")
    return settings.model or DEFAULT_MODELS[settings.provider]
