"""Proposes rules for a difference. Each module knows one sort of mistake.

What the correction takes away: `comments`, `names`, `values`, `syntax` and `arguments`.
What it adds: `missing_arguments`, `missing_steps` and `missing_parts`.
"""

from collections.abc import Callable, Iterator

from memory_engine.rules.inference import calls, nodes
from memory_engine.rules.inference.candidates import (
    arguments,
    comments,
    missing_arguments,
    missing_parts,
    missing_steps,
    names,
    syntax,
    values,
)
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import Candidate, every
from memory_engine.rules.inference.tokens import Role, Token, inside

_Proposer = Callable[[Difference], Iterator[Candidate]]

_ABOUT_PLACE = r"\b(?:inside|within|outside|loops?)\b"
_ARGUMENT_ROLES = (Role.LABEL, Role.CALLED, Role.NAME, Role.VALUE, Role.TEXT, Role.VARIABLE)


def candidates(difference: Difference) -> Iterator[Candidate]:
    """The likeliest meaning first: what the lesson names, then what went, then what came."""
    proposers: list[_Proposer] = [
        comments.candidates,
        values.bare_literals,
        _likeliest(difference),
        names.candidates,
        values.candidates,
        syntax.candidates,
        _incomplete_calls,
        _misplaced_calls,
        arguments.named_variables,
        arguments.wrong_kinds,
        values.default_literals,
        missing_parts.candidates,
    ]
    for propose in dict.fromkeys(proposers):
        yield from propose(difference)


def _likeliest(difference: Difference) -> _Proposer:
    """The sort of mistake that the lesson's sentence points to."""
    named, removed = difference.named, difference.removed
    if not difference.good and syntax.joins_calls(difference):
        return names.candidates
    if any(token.text == "_" for token in removed(Role.SYNTAX)):  # A result that was thrown away.
        return syntax.candidates
    if named(removed(Role.CALLED, Role.NAME)):
        return names.candidates
    if named(removed(Role.SYNTAX)):
        return syntax.candidates
    if named(removed(Role.VALUE, Role.TEXT, Role.LABEL)):
        return values.candidates
    names_cure = named(difference.added(Role.LABEL, Role.CALLED))
    if names_cure and named(difference.kept(Role.CALLED)) and not removed(Role.SYNTAX):
        return _incomplete_calls
    if difference.sentence.says(_ABOUT_PLACE) and not removed(Role.CALLED, Role.NAME):
        return _misplaced_calls
    return names.candidates


def _misplaced_calls(difference: Difference) -> Iterator[Candidate]:
    """A call that is wrong only where it stood, such as in a loop. `context` adds the place."""
    innermost_first = difference.kept(Role.CALLED)[::-1]
    for name in difference.named_first(innermost_first):
        yield Candidate(name.extent, calls.call(name, difference.sentence))


def _incomplete_calls(difference: Difference) -> Iterator[Candidate]:
    """A call that stays, and what it lacked: an argument, or a step before or after."""

    def rank(name: Token) -> tuple[bool, float, bool]:
        corrected = difference.counterpart[name].extent
        grew = inside(nodes.argument_holder(corrected), difference.added(*_ARGUMENT_ROLES))
        size = len(corrected.text()) if grew else float("inf")
        is_chained = bool(missing_steps.on_same_source(name, difference))
        return not difference.is_named(name), size, not is_chained

    for name in sorted(difference.kept_calls(), key=rank):
        source = missing_steps.on_same_source(name, difference)
        call = every(calls.call(name, difference.sentence), source)
        node, corrected = name.extent, difference.counterpart[name].extent
        for lacks in (missing_arguments.shapes, missing_steps.shapes):
            for shape in lacks(node, corrected, difference):
                yield Candidate(node, every(call, shape))
