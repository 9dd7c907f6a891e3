"""A call that lacks a step which the correction adds: a check, a wrapper or a clean-up."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.rules.inference import calls, nodes, results
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import (
    Shape,
    anywhere_in,
    either,
    escaped,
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
_GENERIC_METHODS = ("get", "value", "first", "last", "next", "item", "at", "set", "put", "add")
_CLEAN_UP: Shape = {"regex": "^(?:finally|ensure)$"}
_ASSERTION: Shape = {"regex": r"(?i)^\w*(assert|check|require)"}


def shapes(call: SgNode, corrected: SgNode, difference: Difference) -> Iterator[Shape]:
    """What the code around the call must lack, the likeliest first."""
    yield from _result_dropped(call, corrected, difference.language)
    if _is_behind_new_guard(corrected, difference):  # What else is new only fills its branch.
        yield from unguarded(corrected, difference)
    yield from _not_wrapped(corrected, difference)
    yield from _without_companion(call, corrected, difference)
    yield from unguarded(corrected, difference)


def on_same_source(name: Token, difference: Difference) -> Shape:
    """The `get` of `findById(id).get()` is one on what that call returns, or on its named type."""
    chained = [
        other
        for other in difference.bad.having(Role.CALLED)
        if name.receiver and nodes.end(other.extent) == nodes.end(name.receiver.node)
    ]
    if name.text.lower() not in _GENERIC_METHODS or not chained:
        return {}
    language, source = difference.language, chained[0]
    is_receiver = {"precedes": {"regex": r"^\s*[?!&]*(?:\.|->)"}}
    sources = [source, *difference.named(difference.added(Role.NAME))]
    names_source = {"regex": "|".join(word(token.text) for token in sources)}
    declared = every(names_source, {"regex": r"^[^;{\n]*(?:=[^=][^;{]*)?;?$"})
    declares = every(declared, {"has": either(results.VARIABLE, {"has": results.VARIABLE})})
    variable = every(is_receiver, {"regex": r"^\$?\w+$"}, results.VARIABLE)
    direct = every(is_receiver, calls.by_name(source))

    def on(receiver: Shape) -> Shape:
        return {"has": either(receiver, {"nthChild": 1, "has": receiver})}

    is_statement = {"inside": kinds((*nodes.BLOCKS, "formal_parameters"), language)}
    stored = function_has(every(is_statement, declares), language)
    return either(on(direct), every(on(variable), stored))


def _result_dropped(call: SgNode, corrected: SgNode, language: str) -> Iterator[Shape]:
    """The correction checks, awaits or keeps what the call returns."""
    unawaited = tuple(kind for kind in nodes.WRAPPERS if "await" not in kind)
    for through in (unawaited, nodes.WRAPPERS, ("parenthesized_expression",)):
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
    if cure.text in _CLOSING_CONSTRUCTS and not _adds_catch(difference):
        excuses += [results.handed_on(language), function_has(_CLEAN_UP, language)]
    elif cure.text == "catch":
        excuses.append(results.returned(language))
    yield every(unwrapped, {"not": either(*excuses)})
    yield unwrapped


def _without_companion(call: SgNode, corrected: SgNode, difference: Difference) -> Iterator[Shape]:
    """The correction puts another statement before or after, or a construct around."""
    language = difference.language
    added = outside(corrected, difference.added(Role.CALLED, Role.NAME, Role.SYNTAX))
    added = [token for token in added if not _is_in_guard(token)]
    annotations = [token for token in having(added, Role.NAME) if token.follows("@", "[")]
    names = having(added, Role.CALLED) or annotations
    keywords = [token for keyword in _CONSTRUCTS for token in added if token.text == keyword]
    before = [name for name in names if nodes.start(name.node) < nodes.start(corrected)]
    after = [name for name in names if name not in before]
    if before and after:
        yield _not_between(before[-1], after[0], language)
    for cure in difference.named_first(names + keywords)[:2]:
        shape = every(_nowhere_near(cure, language), _with_partner(call, difference))
        if cure not in before and not _adds_catch(difference):
            by_other_name = function_has(_longer_name(cure), language)
            yield every(shape, {"not": either(results.handed_on(language), by_other_name)})
        yield shape


def _adds_catch(difference: Difference) -> bool:
    """Then the lesson is about an exception, and not about closing what the call returns."""
    added = difference.added(Role.SYNTAX)
    return any(token.text in ("catch", "except", "rescue") for token in added)


def _longer_name(cure: Token) -> Shape:
    """`drainAndClose` and `close_quietly` do what `close` does."""
    name = escaped(cure.text)
    is_called = {"precedes": {"regex": r"^\("}}
    longer = rf"(?:^|\W|_)(?i:{name})[A-Z_]\w*$|(?:[a-z]{name.capitalize()}|_{name})$"
    return every({"regex": longer}, is_called)


def _not_between(opening: Token, closing: Token, language: str) -> Shape:
    """Such as a lock and its release."""
    still_open = {**is_or_has(mention(opening)), "stopBy": is_or_has(mention(closing))}
    return {"not": within({"follows": still_open}, kinds(nodes.FUNCTIONS, language))}


def _nowhere_near(cure: Token, language: str) -> Shape:
    """Neither in the function, nor in an annotation of the function or its class."""
    annotated = {"has": {**kinds(nodes.ANNOTATIONS, language), "regex": word(cure.text)}}
    if cure.follows("@", "["):  # The call may itself be a decorator, which is in no function.
        return {"not": within(annotated)}
    return {"not": either(function_has(mention(cure), language), within(annotated))}


def _with_partner(call: SgNode, difference: Difference) -> Shape:
    """Another call that the lesson names, such as the `unlock` of a `lock`, must be there too."""
    for name in outside(call, difference.named(difference.kept(Role.CALLED))):
        if not nodes.contains(name.extent, call):
            return function_has(mention(name), difference.language)
    return {}


def _is_in_guard(token: Token) -> bool:
    return nodes.nearest(token.node, nodes.GUARDS) is not None


def _is_behind_new_guard(corrected: SgNode, difference: Difference) -> bool:
    """Whether the correction puts the call in a branch, and not in the condition."""
    guard = nodes.nearest(corrected, nodes.GUARDS)
    if not guard or not inside(guard.children()[0], difference.added(Role.SYNTAX)):
        return False
    return not nodes.contains(guard.field("condition") or guard.named_children()[0], corrected)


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
        else:
            yield every(untested, {"not": _receiver_tested(language)})
        yield untested
    if is_after:
        yield every(_unchecked_after(language), {"not": results.returned(language)})
        yield _unchecked_after(language)
    else:
        before = [test for test in tests if nodes.end(test.node) < nodes.start(corrected)]
        if before:  # It may also stand in an `&&`, a loop's condition or an assertion.
            untested = {"not": function_has(mention(before[0]), language)}
            yield every(_unchecked_before(language), untested)
        yield _unchecked_before(language)


def _testing_variable(language: str) -> Shape:
    condition = {"nthChild": 1, **is_or_has(results.VARIABLE)}
    return every(kinds(nodes.GUARDS, language), {"has": condition})


def _receiver_tested(language: str) -> Shape:
    """Any test of the same object will do, such as `isEmpty` for `isPresent`."""
    receiver = {"regex": r"^\$?[a-z_]\w*$", "precedes": {"regex": r"^(\.|->)$"}, **results.VARIABLE}
    return every(anywhere_in(receiver), function_has(_testing_variable(language), language))


def _unchecked_after(language: str) -> Shape:
    guard, blocks = kinds(nodes.GUARDS, language), kinds(nodes.BLOCKS, language)
    past_comments = {"not": kinds(nodes.COMMENTS, language)}
    checked_next = {"precedes": {**either(guard, _ASSERTION), "stopBy": past_comments}}
    checked_later = results.used_later(is_or_has(_testing_variable(language)), language)
    return {"not": either(within(either(guard, checked_next), stop=blocks), checked_later)}


def _unchecked_before(language: str) -> Shape:
    guard, function = kinds(nodes.GUARDS, language), kinds(nodes.FUNCTIONS, language)
    after_guard = {"follows": {**is_or_has(guard), "stopBy": "end"}}
    return {"not": either(after_guard, within(either(guard, after_guard), stop=function))}
