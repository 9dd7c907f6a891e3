"""A function, member, type or constant that the correction does without."""

from collections.abc import Iterator

from memory_engine.code.tokens import LIBRARIES
from memory_engine.rules.inference import nodes
from memory_engine.rules.inference.candidates import syntax
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.outer_calls import enclosing_call
from memory_engine.rules.inference.outlines import outline
from memory_engine.rules.inference.shapes import (
    Candidate,
    Shape,
    every,
    is_distinctive,
    kinds,
    unquoted_variable,
    within,
)
from memory_engine.rules.inference.tokens import Role, Token, having, inside, outside

_AFTER_DOT: Shape = {"follows": {"regex": r"^(\??\.|->|::)$"}}
_BEFORE_SIGN: Shape = {"precedes": {"regex": r"^[+.]?=$"}}
_ASSIGNED_TO = within(_BEFORE_SIGN, stop={"regex": "[=;]"})
_EVERYDAY = ("add", "append", "push", "put", "get", "set", "len", "size", "str", "tostring", "map")
_ABOUT_MODULES = r"deprecated|package|module"
_ABOUT_VARIABLES = r"quot|variable"


def candidates(difference: Difference) -> Iterator[Candidate]:
    removed = difference.removed(Role.CALLED, Role.NAME, Role.VARIABLE)
    removed = [token for token in removed if _is_fixed_name(token, difference)]
    if not difference.good and (not difference.named(removed) or syntax.joins_calls(difference)):
        yield from _using(_all_but_variables(difference), difference)
    for keep in _choices(removed, difference):
        if not difference.good:
            keep += difference.named(difference.bad.having(Role.TEXT)) + _options(keep, difference)
        keep += _neighbours(keep, removed) + _named_keywords(keep, difference)
        yield from _using(keep, difference)


def _is_fixed_name(token: Token, difference: Difference) -> bool:
    """A module or a PHP superglobal looks like a variable, but can't be renamed."""
    if token.role != Role.VARIABLE or token.text.startswith("$_"):
        return True
    if not token.precedes(".", "->"):
        return False
    is_module = is_distinctive(token.text) or difference.sentence.says(_ABOUT_MODULES)
    return token.text in LIBRARIES or (is_module and difference.is_named(token))


def _all_but_variables(difference: Difference) -> list[Token]:
    keep = difference.bad.having(Role.CALLED, Role.NAME, Role.LABEL)
    for token in difference.bad.tokens:
        if token.is_constant_word or syntax.is_telling(token):
            keep.append(token)
    return keep


def _choices(removed: list[Token], difference: Difference) -> Iterator[list[Token]]:
    """Which of the removed names the lesson may be about."""
    named = difference.named(removed)
    if len(named) > 1:
        named_calls = having(named, Role.CALLED)
        yield [token for token in named if not _is_call_around(token, named_calls)]
    for token in named or _unnamed(removed, difference):
        yield [token]


def _unnamed(removed: list[Token], difference: Difference) -> list[Token]:
    """Of names that the lesson doesn't use, one that shares a part with it is the likeliest."""

    def rank(token: Token) -> tuple[bool, bool]:
        return not difference.sentence.part_named(token.text), token.text.lower() in _EVERYDAY

    return sorted(having(removed, Role.CALLED) or removed[::-1], key=rank)


def _is_call_around(token: Token, others: list[Token]) -> bool:
    arguments = nodes.arguments_of(token.extent) if token.role == Role.CALLED else None
    return bool(arguments and inside(arguments, others))


def _neighbours(keep: list[Token], removed: list[Token]) -> list[Token]:
    """`Rollout` alone may be any use of it, but `Rollout.active?` is what the example shows."""
    found = []
    for token in keep:
        if token.member:
            found.append(token.member)
        if token.role == Role.CALLED and token.receiver and token.receiver in removed:
            found.append(token.receiver)
    return found


def _named_keywords(keep: list[Token], difference: Difference) -> list[Token]:
    """Such as the `async` in `forEach(async ...)`, or the `==` in `type(a) == int`."""
    found = []
    for name in having(keep, Role.CALLED):
        found += inside(name.extent, difference.named(difference.removed(Role.SYNTAX)))
        comparison = name.extent.parent()
        if (
            comparison
            and comparison.kind() in nodes.BINARIES
            and difference.sentence.says("compar")
        ):
            found += outside(name.extent, inside(comparison, difference.removed(Role.SYNTAX)))
    return list(filter(syntax.is_telling, found))


def _options(keep: list[Token], difference: Difference) -> list[Token]:
    """With no good example, a flag or a truth value among the arguments is there for a reason."""
    options = [token for token in difference.bad.tokens if token.is_flag or token.is_constant_word]
    found = []
    for name in having(keep, Role.CALLED):
        found += inside(name.extent, options)
    return found


def _using(keep: list[Token], difference: Difference) -> Iterator[Candidate]:
    keep = [token for token in difference.bad.tokens if token in keep]
    if len(keep) == 1 and keep[0].role == Role.NAME:
        yield from _uses_of(_uncalled_name(keep[0], difference), keep[0], difference.language)
    elif keep:
        node, shape, *_ = outline(keep, difference)
        if _is_about_shell_variable(keep, difference):
            yield Candidate(node, every(shape, unquoted_variable()))
        yield Candidate(node, shape, _renaming(keep, difference))


def _is_about_shell_variable(keep: list[Token], difference: Difference) -> bool:
    """Without a good example, `rm -rf $DIR` is taken to be about more than `rm -rf`."""
    if difference.language != "bash" or difference.good:
        return False
    return any(token.is_flag for token in keep) or difference.sentence.says(_ABOUT_VARIABLES)


def _uncalled_name(name: Token, difference: Difference) -> Candidate:
    """A constant, type, member or flag. A short one needs its owner."""
    command = enclosing_call(name.node, difference)
    if name.is_flag and command:
        return outline([command, name], difference)
    alone = outline([name], difference)
    receiver = name.receiver
    if is_distinctive(name.text):
        return alone
    if not receiver:
        return Candidate(alone.node, every(alone.shape, {"not": _AFTER_DOT}))
    is_spelled = difference.sentence.spells(receiver.text, name.text)
    if is_spelled or receiver.text[0].isupper() or receiver.text in LIBRARIES:
        return outline([receiver, name], difference)
    return Candidate(alone.node, every(alone.shape, _AFTER_DOT))


def _uses_of(found: Candidate, name: Token, language: str) -> Iterator[Candidate]:
    """The use that the example shows: setting or reading, and not comparing or importing."""
    node, shape = found.node, found.shape
    if name.is_member and name.precedes("=", "+="):
        yield Candidate(node, every(shape, _ASSIGNED_TO))
    elif name.is_member:
        shape = every(shape, {"not": {"inside": _BEFORE_SIGN}})
    comparison = {**kinds(nodes.BINARIES, language), "has": {"regex": "^[=!]==?$"}}
    compared = within(comparison, stop={"regex": r"[;{\n]"})
    imported = within(kinds(nodes.IMPORTS, language))
    yield Candidate(node, every(shape, {"not": compared}, {"not": imported}))
    yield found


def _renaming(keep: list[Token], difference: Difference) -> tuple[str, str] | None:
    """The old name and the new, if that is all that differs."""
    removed, added = difference.removed(*Role), difference.added(*Role)
    if len(removed) != 1 or len(added) != 1:
        return None
    old, new = removed[0], added[0]
    return (old.text, new.text) if old in keep and old.role == new.role == Role.CALLED else None
