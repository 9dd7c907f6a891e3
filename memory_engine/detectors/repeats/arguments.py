"""Whether a call already passes the argument that a fix added, whatever its value."""

from collections.abc import Sequence

from memory_engine.code.tokens import Token

_OPENING, _CLOSING = "([{", ")]}"
_LABELS = ("=", ":", "=>", "{")
"""An argument with one of these is known by its name or its keys, and not by its position."""


def has_added_argument(
    before: Sequence[Token], after: Sequence[Token], statement: Sequence[Token]
) -> bool:
    """The fix only appended positional arguments to a call, and the statement has as many."""
    fixed, own = _calls(after), _calls(statement)
    for name, old in _calls(before).items():
        new = fixed.get(name, [])
        if len(new) > len(old) and new[: len(old)] == old and _positional(new) == len(new):
            return _positional(own.get(name, [])) >= len(new)
    return False


def _positional(arguments: list[list[str]]) -> int:
    return sum(not any(text in _LABELS for text in argument) for argument in arguments)


def _calls(tokens: Sequence[Token]) -> dict[str, list[list[str]]]:
    """The arguments of each name's first call, without what is inside their strings."""
    texts = [token.text for token in tokens if not token.quoted]
    calls: dict[str, list[list[str]]] = {}
    for at, text in enumerate(texts[:-1]):
        if text.isidentifier() and texts[at + 1] == "(" and text not in calls:
            calls[text] = _arguments(texts[at + 2 :])
    return calls


def _arguments(texts: list[str]) -> list[list[str]]:
    """Up to the bracket that closes the call."""
    arguments: list[list[str]] = [[]]
    depth = 0
    for text in texts:
        depth += (text in _OPENING) - (text in _CLOSING)
        if depth < 0:
            break
        if text == "," and not depth:
            arguments.append([])
        else:
            arguments[-1].append(text)
    return [argument for argument in arguments if argument]
