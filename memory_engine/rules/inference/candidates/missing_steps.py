"""A call that lacks a step which the correction adds: a check, a wrapper or a clean-up."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.rules.inference import nodes, results
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import (
    Shape,
    anywhere_in,
    either,
    every,
    function_has,
    is_or_has,
    kinds,
    mention,
    within,
    word,
)
from memory_engine.rules.inference.tokens import Role, Token, having, inside, outside

# Keywords that put a construct around a call, the most telling first.
_CONSTRUCTS = ("finally", "ensure", "defer", "with", "using", "use", "try", "synchronized", "lock")
_CLOSING_CONSTRUCTS = ("with", "using", "use", "try")
_CLEAN_UP: Shape = {"regex": "^(?:finally|ensure)$"}
_ASSERTION: Shape = {"regex": r"(?i)^\w*(assert|check|require)"}


def shapes(call: SgNode, corrected: SgNode, difference: Difference) -> Iterator[Shape]:
    """What the code around the call must lack, the likeliest first."""
    yield from _result_dropped(call, corrected, difference.language)
    yield from _not_wrapped(corrected, difference)
    yield from _without_companion(call, corrected, difference)
    yield from unguarded(corrected, difference)


def _result_dropped(call: SgNode, corrected: SgNode, language: str) -> Iterator[Shape]:
    """The correction checks, awaits or keeps what the call returns."""
    for through in (nodes.WRAPPERS, ("parenthesized_expression",)):
        discarded = results.discarded(language, through)
        if call.matches(**discarded) and not corrected.matches(**discarded):
            yield discarded
            return


def _not_wrapped(corrected: SgNode, difference: Difference) -> Iterator[Shape]:
    """The correction wraps the call, or chains another to it, in the same statement."""
    statement = nodes.statement_of(corrected)
    added = inside(statement, difference.added(Role.CALLED, Role.SYNTAX))
    if body := statement.field("body") or statement.field("consequence"):
        added = outside(body, added)
    cures = [token for token in added if token.role == Role.CALLED or token.text in _CONSTRUCTS]
    if not cures:
        return
    cure, language = difference.named_first(cures)[0], difference.language
    blocks, has_cure = kinds(nodes.BLOCKS, language), anywhere_in(mention(cure))
    unwrapped = {"not": within(every({"not": blocks}, has_cure), stop=blocks)}
    excuses = [results.used_later(every(has_cure, anywhere_in(results.VARIABLE)), language)]
    if cure.text in _CLOSING_CONSTRUCTS:
        excuses += [results.handed_on(language), function_has(_CLEAN_UP, language)]
    elif cure.text == "catch":
        excuses.append(results.returned(language))
    yield every(unwrapped, {"not": either(*excuses)})
    yield unwrapped


def _without_companion(call: SgNode, corrected: SgNode, difference: Difference) -> Iterator[Shape]:
    """The correction puts another statement before or after, or a construct around."""
    added = outside(corrected, difference.added(Role.CALLED, Role.NAME, Role.SYNTAX))
    added = [token for token in added if not _is_in_guard(token)]
    annotations = [token for token in having(added, Role.NAME) if token.follows("@", "[")]
    names = having(added, Role.CALLED) or annotations
    keywords = [token for keyword in _CONSTRUCTS for token in added if token.text == keyword]
    before = [name for name in names if nodes.start(name.node) < nodes.start(corrected)]
    after = [name for name in names if name not in before]
    if before and after:
        yield _not_between(before[-1], after[0], difference.language)
    for cure in difference.named_first(names + keywords)[:2]:
        absent = {"not": function_has(mention(cure), difference.language)}
        if cure in annotations:
            absent = every(absent, _not_in_annotated_class(cure, difference.language))
        shape = every(absent, _with_partner(call, difference))
        if cure not in before:
            yield every(shape, {"not": results.handed_on(difference.language)})
        yield shape


def _not_between(opening: Token, closing: Token, language: str) -> Shape:
    """Such as a lock and its release."""
    still_open = {**is_or_has(mention(opening)), "stopBy": is_or_has(mention(closing))}
    return {"not": within({"follows": still_open}, kinds(nodes.FUNCTIONS, language))}


def _not_in_annotated_class(annotation: Token, language: str) -> Shape:
    annotated = {"has": {**kinds(nodes.ANNOTATIONS, language), "regex": word(annotation.text)}}
    return {"not": within(annotated)}


def _with_partner(call: SgNode, difference: Difference) -> Shape:
    """Another call that the lesson names, such as the `unlock` of a `lock`, must be there too."""
    for name in outside(call, difference.named(difference.kept(Role.CALLED))):
        if not nodes.contains(name.extent, call):
            return function_has(mention(name), difference.language)
    return {}


def _is_in_guard(token: Token) -> bool:
    return nodes.nearest(token.node, nodes.GUARDS) is not None


def unguarded(corrected: SgNode, difference: Difference) -> Iterator[Shape]:
    """The correction adds a condition: after the statement, before it, or around it."""
    added = list(filter(_is_in_guard, difference.added(*Role)))
    if not added:
        return
    language = difference.language
    is_after = nodes.start(added[0].node) > nodes.end(corrected)
    tests = [token for token in added if token.role == Role.CALLED or token.is_member]
    if named := difference.named(tests):
        untested = {"not": function_has(mention(named[0]), language)}
        if is_after:
            yield every(untested, {"not": results.returned(language)})
        yield untested
    if is_after:
        yield every(_unchecked_after(language), {"not": results.returned(language)})
        yield _unchecked_after(language)
    else:
        yield _unchecked_before(language)


def _unchecked_after(language: str) -> Shape:
    guard, blocks = kinds(nodes.GUARDS, language), kinds(nodes.BLOCKS, language)
    past_comments = {"not": kinds(nodes.COMMENTS, language)}
    checked_next = {"precedes": {**either(guard, _ASSERTION), "stopBy": past_comments}}
    tests_variable = every(guard, {"has": {"nthChild": 1, **is_or_has(results.VARIABLE)}})
    checked_later = results.used_later(is_or_has(tests_variable), language)
    return {"not": either(within(either(guard, checked_next), stop=blocks), checked_later)}


def _unchecked_before(language: str) -> Shape:
    guard, function = kinds(nodes.GUARDS, language), kinds(nodes.FUNCTIONS, language)
    after_guard = {"follows": {**is_or_has(guard), "stopBy": "end"}}
    return {"not": either(after_guard, within(either(guard, after_guard), stop=function))}
