"""Each provider's client. A client belongs to one event loop, so each call opens its own."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic_ai.models import Model

from app.models.choice import is_compatible_server
from app.models.errors import ModelError
from app.settings import Settings

if TYPE_CHECKING:
    from pydantic_ai.embeddings import EmbeddingModel
    from pydantic_ai.providers import Provider

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]

# Google's SDK warns of "non-text parts" when a model that was given a schema calls a tool.
logging.getLogger("google_genai.types").setLevel(logging.ERROR)


@asynccontextmanager
async def language_model(settings: Settings, name: str) -> AsyncIterator[Model]:
    if settings.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel

        async with _anthropic(settings) as provider:
            yield AnthropicModel(name, provider=provider)
    elif settings.provider == "openai":
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile

        # Ollama ignores the newer name for the limit on output, and would write without end.
        newer = not is_compatible_server(settings)
        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=newer)
        async with _openai(settings) as provider:
            yield OpenAIChatModel(name, provider=provider, profile=profile)
    else:
        from pydantic_ai.models.google import GoogleModel

        async with _google(settings) as provider:
            yield GoogleModel(name, provider=provider)


@asynccontextmanager
async def embedding_model(settings: Settings, name: str) -> "AsyncIterator[EmbeddingModel]":
    if settings.provider == "openai":
        from pydantic_ai.embeddings.openai import OpenAIEmbeddingModel

        async with _openai(settings) as provider:
            yield OpenAIEmbeddingModel(name, provider=provider)
    else:
        from pydantic_ai.embeddings.google import GoogleEmbeddingModel

        async with _google(settings) as provider:
            yield GoogleEmbeddingModel(name, provider=provider)


def enforces_schema(settings: Settings, model: Model, *, with_tools: bool) -> bool:
    """Whether the provider can hold a reply to a schema. If not, the prompt states the schema."""
    if with_tools and settings.provider in ("vertex", "gemini"):
        return bool(model.profile.get("google_supports_tool_combination"))
    if is_compatible_server(settings):
        # These servers enforce a schema with a grammar, which leaves no way to call a tool.
        return not with_tools
    return bool(model.profile.get("supports_json_schema_output"))


@asynccontextmanager
async def _google(settings: Settings) -> "AsyncIterator[Provider[Any]]":
    from google import genai
    from pydantic_ai.providers.google import GoogleProvider
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    vertex = settings.provider == "vertex"
    options = genai.types.HttpOptions(
        base_url=settings.model_base_url,
        api_version="v1" if vertex else "v1beta",
        timeout=int(settings.model_timeout_seconds * 1000),
    )
    access = _vertex_access(settings) if vertex else {"api_key": _key(settings)}
    with genai.Client(vertexai=vertex, http_options=options, **access) as client:
        async with client.aio:
            yield GoogleCloudProvider(client=client) if vertex else GoogleProvider(client=client)


def _vertex_access(settings: Settings) -> dict[str, Any]:
    from google.oauth2.credentials import Credentials

    project = settings.google_cloud_project
    if settings.vertex_token:
        credentials = Credentials(settings.vertex_token.get_secret_value())  # type: ignore[no-untyped-call]
    else:
        credentials, default_project = _default_credentials()
        project = project or default_project
    if not project:
        raise ModelError("refused", "it has no Google Cloud project", "Set GOOGLE_CLOUD_PROJECT.")
    location = settings.google_cloud_location
    return {"credentials": credentials, "project": project, "location": location}


@cache
def _default_credentials() -> tuple[Any, str | None]:
    import google.auth

    return google.auth.default(scopes=_SCOPES)


@asynccontextmanager
async def _openai(settings: Settings) -> "AsyncIterator[Provider[Any]]":
    from openai import AsyncOpenAI
    from pydantic_ai.providers.openai import OpenAIProvider

    async with AsyncOpenAI(**_client_options(settings)) as client:
        yield OpenAIProvider(openai_client=client)


@asynccontextmanager
async def _anthropic(settings: Settings) -> "AsyncIterator[Provider[Any]]":
    from anthropic import AsyncAnthropic
    from pydantic_ai.providers.anthropic import AnthropicProvider

    async with AsyncAnthropic(**_client_options(settings)) as client:
        yield AnthropicProvider(anthropic_client=client)


def _client_options(settings: Settings) -> dict[str, Any]:
    return {
        "api_key": _key(settings),
        "base_url": settings.model_base_url,
        "timeout": settings.model_timeout_seconds,
        "max_retries": 0,
    }


def _key(settings: Settings) -> str:
    # Given none, the client would send OPENAI_API_KEY to whichever server is configured.
    return settings.model_api_key.get_secret_value() if settings.model_api_key else "none"
