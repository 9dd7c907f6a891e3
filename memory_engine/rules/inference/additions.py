"""Candidate rules for something that the correction adds: "X without Y"."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from memory_engine.rules.inference import shapes
from memory_engine.rules.inference.context import Candidate
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.shapes import (
    Shape,
    anywhere_in,
    every,
    is_or_has,
    kinds,
    within,
    word,
)
from memory_engine.rules.inference.snippets import Role, Token, arguments_of, call_of, contains

_CURES = (Role.LABEL, Role.CALLED, Role.NAME)
_STRUCTURE = ("finally", "ensure", "defer", "with", "using", "use", "try", "synchronized", "lock")
_LITERALS = ("object", "hash", "dictionary", "array_creation_expression", "literal_value")


def calls(difference: Difference) -> Iterator[Candidate]:
    """A call that stays, and what it lacked: an argument, a use of its result, or a companion."""
    for name in _anchors(difference):
        node, right = call_of(name.node), call_of(difference.counterpart[name].node)
        if not node or not right:
            continue
        call = shapes.call(name, difference.sentence)
        for lack in (_argument, _result, _in_statement, _companion, _guard):
            for shape in lack(node, right, difference):
                yield Candidate(node, every(call, shape))


def _anchors(difference: Difference) -> list[Token]:
    """The calls that the lesson names come first, then those whose own arguments changed."""
    kept = [token for token in difference.kept(Role.CALLED) if token in difference.counterpart]
    added = difference.added(*_CURES, Role.VALUE, Role.TEXT, Role.VARIABLE)

    def rank(name: Token) -> tuple[bool, int]:
        right = call_of(difference.counterpart[name].node)
        grew = right and any(contains(arguments_of(right) or right, t.node) for t in added)
        size = len(right.text()) if right and grew else 10**6
        return not difference.sentence.names(name.text), size

    return sorted(kept, key=rank)


def _mention(token: Token) -> Shape:
    """A name, but not the same word in a string or a comment."""
    return {"regex": f"^[\"':]?{shapes.escaped(token.text.strip(chr(34) + chr(39) + ':'))}[\"']?$"}


def _argument(node: SgNode, right: SgNode, difference: Difference) -> Iterator[Shape]:
    mine, theirs = arguments_of(node) or node, arguments_of(right) or right
    added = [t for t in difference.added(*Role) if contains(theirs, t.node)]
    labels = difference.named_first(
        [
            t
            for t in added
            if t.role == Role.LABEL or t.text.startswith("-") or "shorthand" in t.node.kind()
        ]
    )
    for label in labels[:1]:
        # Options that are built elsewhere may well have it.
        hidden = kinds(shapes.SPREADS, difference.language)
        lacks = {"not": anywhere_in({"any": [_mention(label), *hidden["any"]]})}
        literal = next(
            (a for a in label.node.ancestors() if a.kind() in _LITERALS and contains(theirs, a)),
            None,
        )
        if literal and mine.find(kind=literal.kind()):
            yield every(anywhere_in({"kind": literal.kind()}), lacks)
        elif literal:
            too_few = {"not": _has_argument(mine, len(theirs.named_children()))}
            yield every({"any": [anywhere_in({"kind": literal.kind()}), too_few]}, lacks)
        yield lacks
    cures = difference.named([t for t in added if t.role in _CURES])
    count = len(mine.named_children())
    if len(theirs.named_children()) > count and mine is not node:
        fewer = {"not": _has_argument(mine, count + 1)}
        # `make(chan error)` lacks a size, but `make(map[string]int)` does not.
        words = [
            t for t in difference.kept(Role.SYNTAX) if contains(mine, t.node) and t.text.isalpha()
        ]
        same = [anywhere_in(shapes.exactly(t)) for t in words[:1]]
        yield every(fewer, *same)
    for cure in (cures or [t for t in added if t.role in _CURES])[:1]:
        if cure.role != Role.NAME or not cure.is_member or cures:
            yield every({"not": anywhere_in(_mention(cure))}, _not_constant(mine))


def _not_constant(arguments: SgNode) -> Shape:
    """A plain string needs no escaping."""
    return (
        {"not": {"regex": r"\(\s*(\"[^\"$]*\"|'[^']*')\s*\)$"}}
        if not re.search(r"\(\s*[\"']", arguments.text())
        else {}
    )


def _has_argument(arguments: SgNode, position: int) -> Shape:
    shape = {"kind": arguments.kind(), "has": {"nthChild": position}}
    return {"has": {"any": [shape, {"has": shape, "regex": r"^\("}]}}


def _discarded(language: str, through: str = shapes.WRAPPERS) -> Shape:
    """A node whose value nothing takes."""
    if kinds("expression_statement", language)["any"]:
        alone: Shape = {"inside": {"kind": "expression_statement"}}
    else:
        tested = {"precedes": {"regex": "^then", "stopBy": "end"}}
        alone = every({"inside": kinds(shapes.BLOCKS, language)}, {"not": tested})
    wrappers = kinds(through, language)
    if not wrappers["any"]:
        return alone
    return {"any": [alone, within(every(wrappers, alone), {"not": wrappers})]}


def _result(node: SgNode, right: SgNode, difference: Difference) -> Iterator[Shape]:
    """The correction checks, awaits or keeps what the call returns."""
    language = difference.language
    for through in (shapes.WRAPPERS, "parenthesized_expression"):
        discarded = _discarded(language, through)
        if node.matches(**discarded) and not right.matches(**discarded):
            yield discarded
            return


def _statement(node: SgNode, language: str) -> SgNode:
    blocks = [*shapes.BLOCKS.replace("if_statement", "").split(), "module", "translation_unit"]
    for above in (node, *node.ancestors()):
        parent = above.parent()
        if parent is None or parent.kind() in blocks:
            return above
    return node


def _blocks(language: str) -> Shape:
    return kinds(shapes.BLOCKS.replace("if_statement", "") + " module", language)


def _in_statement(node: SgNode, right: SgNode, difference: Difference) -> Iterator[Shape]:
    """The correction wraps the call or chains another to it."""
    statement, blocks = _statement(right, difference.language), _blocks(difference.language)
    body = statement.field("body") or statement.field("consequence")
    added = [t for t in difference.added(Role.CALLED, Role.SYNTAX) if contains(statement, t.node)]
    added = [
        t
        for t in added
        if not (body and contains(body, t.node)) and (t.role == Role.CALLED or t.text in _STRUCTURE)
    ]
    for cure in difference.named_first(added)[:1]:
        in_statement = every({"not": blocks}, anywhere_in(_mention(cure)))
        yield {"not": within(in_statement, blocks)}


def _companion(node: SgNode, right: SgNode, difference: Difference) -> Iterator[Shape]:
    """The correction puts another statement before or after, or a construct around."""
    function = kinds(shapes.FUNCTIONS, difference.language)
    added = [
        t
        for t in difference.added(Role.CALLED, Role.NAME, Role.SYNTAX)
        if not contains(right, t.node)
    ]
    outside_guards = [t for t in added if not _is_in_guard(t, difference)]
    names = [t for t in outside_guards if t.role == Role.CALLED] or [
        t for t in outside_guards if t.role == Role.NAME and t.before and t.before.text in "@["
    ]
    keywords = sorted(
        (t for t in outside_guards if t.text in _STRUCTURE), key=lambda t: _STRUCTURE.index(t.text)
    )
    # The other calls that the lesson names, such as the `unlock` of a `lock`.
    partners = [
        t
        for t in difference.named(difference.kept(Role.CALLED))
        if not contains(node, t.node) and not contains(call_of(t.node) or t.node, node)
    ]
    with_partners = [within(anywhere_in(_mention(t)), function) for t in partners[:1]]
    before = [t for t in names if t.node.range().start.index < right.range().start.index]
    after = [t for t in names if t not in before]
    if before and after:  # A lock and its release.
        opened = {**is_or_has(_mention(before[-1])), "stopBy": is_or_has(_mention(after[0]))}
        yield {"not": within({"follows": opened}, function)}
    for cure in difference.named_first(names + keywords)[:2]:
        yield every(
            {"not": within(anywhere_in(_mention(cure)), function)},
            *with_partners,
            _not_returned(difference),
        )


def _not_returned(difference: Difference) -> Shape:
    """What is returned is the caller's to look after."""
    returns = {**kinds(shapes.RETURNS, difference.language), "regex": "^return"}
    shown = any(token.text == "return" for token in difference.bad.tokens)
    return {} if shown or not returns["any"] else {"not": {"inside": returns}}


def _is_in_guard(token: Token, difference: Difference) -> bool:
    guards = shapes.GUARDS.split()
    return any(above.kind() in guards for above in token.node.ancestors())


def _guard(node: SgNode, right: SgNode, difference: Difference) -> Iterator[Shape]:
    yield from _unguarded(right, difference)


def _unguarded(right: SgNode, difference: Difference) -> Iterator[Shape]:
    """The correction adds a condition: after the statement, before it, or around it."""
    language = difference.language
    added = [t for t in difference.added(*Role) if _is_in_guard(t, difference)]
    if not added:
        return
    function, blocks = kinds(shapes.FUNCTIONS, language), _blocks(language)
    guard = kinds(shapes.GUARDS, language)
    tests = [t for t in difference.named(added) if t.role == Role.CALLED]
    if tests:
        yield {"not": within(anywhere_in(_mention(tests[0])), function)}
    if added[0].node.range().start.index > right.range().end.index:
        checked = {"any": [guard, {"regex": r"(?i)^\w*(assert|check|require)"}]}
        following = {"precedes": {**checked, "stopBy": {"not": kinds(shapes.COMMENTS, language)}}}
        yield every({"not": within({"any": [guard, following]}, blocks)}, _not_returned(difference))
    else:
        earlier = {"follows": {**is_or_has(guard), "stopBy": "end"}}
        yield every({"not": earlier}, {"not": within({"any": [guard, earlier]}, function)})


def others(difference: Difference) -> Iterator[Candidate]:
    """An addition to something that is no call: a tag, a definition, an assignment, a clause."""
    added = difference.added(*_CURES, Role.SYNTAX, Role.TEXT, Role.VARIABLE)
    aligned = {right: wrong for wrong, right in difference.counterpart.items()}
    for cure in difference.named_first(added)[:3]:
        for above in cure.node.ancestors():
            held = [wrong for right, wrong in aligned.items() if contains(above, right.node)]
            if any(token.role != Role.PUNCTUATION for token in held):
                yield from _lacking(held, cure, difference)
                break
    for name in difference.named_first(difference.kept(Role.NAME))[:1]:
        if right := difference.counterpart.get(name):
            node, shape = shapes.tokens_in_place([name], difference.sentence)
            for lack in _unguarded(right.node, difference):
                yield Candidate(node, every(shape, lack))


def _lacking(held: list[Token], cure: Token, difference: Difference) -> Iterator[Candidate]:
    node = shapes.common_ancestor([token.node for token in held])
    node = node if node.is_named() and not node.is_leaf() else node.parent() or node
    body = node.field("body")
    head = [t for t in held if not (body and contains(body, t.node))]
    names = [
        t
        for t in head
        if t.role in _CURES
        or "tag" in t.node.kind()
        or ("jsx" in (t.node.parent() or node).kind() and t.role == Role.VARIABLE)
    ]
    keep = difference.named(names + [t for t in head if t.role == Role.TEXT]) or names[:1]
    if keep and cure.role != Role.VARIABLE:
        has = [anywhere_in(shapes.exactly(token)) for token in keep]
        lacks = {"not": anywhere_in(_mention(cure))}
        yield Candidate(node, every({"kind": node.kind()}, *has, lacks))
        outer = {"not": {"inside": {"has": is_or_has(_mention(cure))}}}
        yield Candidate(node, every({"kind": node.kind()}, *has, lacks, outer))
    elif (
        not names
        and len(head) > 1
        and head[0].role == Role.SYNTAX
        and head[1].role == Role.PUNCTUATION
    ):
        bare = rf"^{word(head[0].text)}\s*{word(head[1].text)}"  # Such as `except:`.
        yield Candidate(node, {"kind": node.kind(), "regex": bare})
