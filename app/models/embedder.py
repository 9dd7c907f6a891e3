"""The provider's embeddings, as an optional signal for recall."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from app.models.choice import check_provider
from app.models.errors import ModelError
from app.runs.scrub import scrub
from app.settings import Settings
from memory_engine import PrecedentError

BATCH = 32
MAX_CHARACTERS = 2_000
"""Of each text. A full batch then stays within every provider's limit on one request."""

_Purpose = Literal["query", "document"]


@dataclass(frozen=True)
class Embedder:
    name: str
    settings: Settings
    sleep: Callable[[float], None] = time.sleep

    def documents(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit row for each text."""
        starts = range(0, len(texts), BATCH)
        batches = [self._embed(texts[start : start + BATCH], "document") for start in starts]
        return np.concatenate(batches) if batches else np.empty((0, 0), np.float32)

    def query(self, text: str) -> NDArray[np.float32]:
        """One unit vector."""
        return self._embed([text], "query").ravel()

    def _embed(self, texts: Sequence[str], purpose: _Purpose) -> NDArray[np.float32]:
        from app.models.calls import call, with_retries
        from app.models.providers import embedding_model

        clean = [text[:MAX_CHARACTERS] or " " for text in scrub([*texts], self.settings.secrets())]

        async def request() -> NDArray[np.float32]:
            async with embedding_model(self.settings, self.name) as model:
                result = await model.embed(clean, input_type=purpose)
            return np.array(result.embeddings, np.float32)

        vectors = with_retries(lambda: call(request, self.settings), self.settings, self.sleep)
        if len(vectors) != len(texts):
            raise ModelError("unusable", f"it gave {len(vectors)} vectors for {len(texts)} texts")
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors


def build_embedder(settings: Settings) -> Embedder | None:
    """None unless both a provider and an embedding model are chosen."""
    if settings.provider == "none" or not settings.embedding_model:
        return None
    if settings.provider == "anthropic":
        raise PrecedentError("Anthropic offers no embeddings. Unset PRECEDENT_EMBEDDING_MODEL.")
    check_provider(settings)
    return Embedder(settings.embedding_model, settings)
