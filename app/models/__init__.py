"""Language and embedding models. Their libraries are slow to load, so they load on first use."""

from app.models.choice import impatient
from app.models.embedder import Embedder, build_embedder
from app.models.errors import ModelError
from app.models.model import Model, build_model, recorded_model
from app.models.question import Question, estimate_tokens
from app.runs import Usage

__all__ = [
    "Embedder",
    "Model",
    "ModelError",
    "Question",
    "Usage",
    "build_embedder",
    "build_model",
    "estimate_tokens",
    "impatient",
    "recorded_model",
]
