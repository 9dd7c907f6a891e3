"""What is put to a model, and how its reply is read."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from app.models.errors import ModelError

Reply = TypeVar("Reply", bound=BaseModel)

_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_OPENING_FENCE = re.compile(r"^```(?:json)?\s*(?=[\[{])", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Question(Generic[Reply]):
    name: str
    """Unique in its run."""
    instructions: str
    prompt: str
    reply: type[Reply]
    tools: Sequence[Callable[..., str]] = ()
    """Read-only functions. The model sees their names, signatures and docstrings."""
    repairs: int = 1
    """How often to ask again after a reply that can't be read."""

    def read(self, text: str) -> Reply:
        """Forgives a fence, prose around the JSON, and a list in place of the object."""
        try:
            return self.reply.model_validate(self._as_object(json.loads(_json_within(text))))
        except ValidationError as error:
            flaws = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
            raise ModelError(
                "unusable", "its reply had the wrong shape", "; ".join(flaws)
            ) from None
        except (ValueError, RecursionError):
            raise ModelError("unusable", "its reply was not JSON") from None

    def _as_object(self, value: Any) -> Any:
        # An empty list stays as it is: it is too little to take for "nothing found".
        if not isinstance(value, list) or not value:
            return value
        field = next(iter(self.reply.model_fields))
        wrapped = len(value) == 1 and isinstance(value[0], dict) and field in value[0]
        return value[0] if wrapped else {field: value}


def estimate_tokens(text: str) -> int:
    """On the high side for prose and ordinary code, with no tokenizer at hand."""
    return (len(text.encode(errors="replace")) * 2 + 4) // 5


def _json_within(text: str) -> str:
    text = _THOUGHTS.sub("", text)
    if (fence := _OPENING_FENCE.search(text)) and "{" not in text[: fence.start()]:
        text = text[fence.end() :]
    start = re.search(r"[\[{]", text)
    return text[start.start() : max(text.rfind("}"), text.rfind("]")) + 1] if start else text
