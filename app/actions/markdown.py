"""Precedents as Markdown for a prompt."""

from memory_engine import Precedent


def render(precedent: Precedent) -> str:
    return f"- {precedent.text}"
