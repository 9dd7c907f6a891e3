"""Redaction of whole JSON values, for what goes to a model or into a trajectory."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from memory_engine import Change, Hunk
from memory_engine.code.secrets import REDACTED, redact, redact_change

# A shorter setting, such as the key `none` for a local server, would blank ordinary words.
_SHORTEST_SECRET = 8

# Opaque seals on a model's thoughts, which its provider wants back unchanged.
_SEALS = {"signature", "thought_signature"}


def scrub(value: Any, secrets: Sequence[str] = ()) -> Any:
    """The value without these secrets, or anything else that looks like one."""
    if isinstance(value, dict):
        return {key: item if key in _SEALS else scrub(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [scrub(item, secrets) for item in value]
    return _scrub_text(value, secrets) if isinstance(value, str) else value


def scrub_change(change: Change, secrets: Sequence[str]) -> Change:
    """Line numbers stay as they are."""

    def clean(hunk: Hunk) -> Hunk:
        return replace(hunk, rows=tuple(_without(row, secrets) for row in hunk.rows))

    files = tuple(replace(file, hunks=tuple(map(clean, file.hunks))) for file in change.files)
    return redact_change(replace(change, files=files))


def _scrub_text(text: str, secrets: Sequence[str]) -> str:
    if text.startswith(("{", "[")):
        # Redacting across the escapes of a model's JSON reply would leave it unreadable.
        with suppress(ValueError, RecursionError):
            parsed = json.loads(text)
            if (clean := scrub(parsed, secrets)) != parsed:
                return json.dumps(clean)
    return redact(_without(text, secrets).encode(errors="replace").decode())


def _without(text: str, secrets: Sequence[str]) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, REDACTED)
    return text
