"""Redaction of whole JSON values, for what goes to a model or into a trajectory."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memory_engine.code.secrets import redact

# Opaque seals on a model's thoughts, which its provider wants back unchanged.
_SEALS = {"signature", "thought_signature"}


def scrub(value: Any, secrets: Sequence[str] = ()) -> Any:
    """The value without these secrets, or anything else that looks like one."""
    if isinstance(value, dict):
        return {key: item if key in _SEALS else scrub(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [scrub(item, secrets) for item in value]
    return _scrub_text(value, secrets) if isinstance(value, str) else value


def storable(text: str, secrets: Sequence[str] = ()) -> str:
    """For a column of text, in which PostgreSQL takes no NUL."""
    return _scrub_text(text, secrets).replace("\0", "")


def _scrub_text(text: str, secrets: Sequence[str]) -> str:
    if text.startswith(("{", "[")):
        # Redacting across the escapes of a model's JSON reply would leave it unreadable.
        with suppress(ValueError, RecursionError):
            parsed = json.loads(text)
            if (clean := scrub(parsed, secrets)) != parsed:
                return json.dumps(clean)
    return redact(text.encode(errors="replace").decode(), secrets)
