"""An argument or a setting whose value is wrong, or that should not be given at all."""

import re
from collections.abc import Iterator

from memory_engine.rules.inference import calls, nodes
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.outer_calls import enclosing_call
from memory_engine.rules.inference.shapes import (
    Candidate,
    Shape,
    anywhere_in,
    either,
    escaped,
    every,
    exactly,
    is_distinctive,
    lacking,
    name_like,
    within,
    word,
)
from memory_engine.rules.inference.tokens import Role, Token

_INTERPOLATION_KIND = re.compile(r"interpolat\w+(?<!_start)$|substitution|variable_name|expansion")
_STRING_PIECE = re.compile(r"%\w|\w+|[^\w\s]")
_SIGNS = ("=", ":", "=>", ":=")
_AFTER_SIGN: Shape = {"follows": {"regex": f"^({'|'.join(_SIGNS)})$"}}
_STRING: Shape = {"regex": r"^[f$]?[\"'`]"}
_NOT_EMPTY = r"\w"


def candidates(difference: Difference) -> Iterator[Candidate]:
    def rank(value: Token) -> tuple[bool, bool, bool]:
        return not difference.is_named(value), not _label_of(value), value.role == Role.TEXT

    for value in sorted(difference.removed(Role.VALUE, Role.TEXT), key=rank):
        if value.role == Role.TEXT:
            for wanted in _similar_strings(value, difference):
                yield from _in_place(value, wanted, difference)
        if not _is_any_number(value, difference):
            yield from _in_place(value, exactly(value), difference)
    for label in difference.removed(Role.LABEL):
        yield Candidate(label.node, _with_any_value(label))


def bare_literals(difference: Difference) -> Iterator[Candidate]:
    """A string that the correction only wraps in a call, as in `throw new Error("gone")`."""
    if difference.removed(Role.CALLED, Role.NAME, Role.VARIABLE, Role.SYNTAX):
        return
    for value in difference.kept(Role.TEXT):
        corrected = difference.counterpart.get(value)
        if not corrected or not corrected.follows("(") or not corrected.precedes(")"):
            continue
        wrappers = [name.extent for name in difference.added(Role.CALLED)]
        if not any(nodes.contains(wrapper, corrected.node) for wrapper in wrappers):
            continue
        node, outer = nodes.outermost(value.node), enclosing_call(value.node, difference)
        holder, label = node.parent() or node, _label_of(value)
        if label and label.role != Role.VARIABLE:
            yield _given_to(label, value, _STRING, difference)
        elif outer and holder == nodes.arguments_of(outer.extent):
            passes = calls.has_argument(holder, holder.named_children().index(node) + 1, _STRING)
            yield Candidate(outer.extent, every(calls.call(outer, difference.sentence), passes))
        elif value.before and value.follows("throw", "raise"):
            start = rf"^{value.before.text}\s*{_STRING['regex'][1:]}"
            yield Candidate(holder, {"kind": holder.kind(), "regex": start})


def default_literals(difference: Difference) -> Iterator[Candidate]:
    """An empty list or dictionary as a parameter's default."""
    for bracket in difference.removed(Role.PUNCTUATION):
        if bracket.text in ("[", "{") and bracket.follows("="):
            literal, owner = [*bracket.node.ancestors(), bracket.node][:2]
            if "param" in owner.kind():
                yield Candidate(literal, {"kind": literal.kind(), "inside": {"kind": owner.kind()}})


def _is_any_number(value: Token, difference: Difference) -> bool:
    """An argument that becomes a string or a name was wrong for being a number at all."""
    if value.role != Role.VALUE or value.is_constant_word or difference.is_named(value):
        return False
    is_argument = enclosing_call(value.node, difference) in difference.counterpart
    changes_kind = difference.added(Role.TEXT, Role.NAME) and not difference.added(Role.VALUE)
    return bool(is_argument and changes_kind and not _label_of(value))


def _similar_strings(value: Token, difference: Difference) -> Iterator[Shape]:
    """What may be wrong with a string, apart from being this very one."""
    kind = value.node.kind()
    for child in value.node.named_children():
        if _INTERPOLATION_KIND.search(child.kind()):
            if child.kind() == "simple_expansion":  # `${name}` is the same as `$name`.
                yield {"kind": kind, "has": {"regex": r"^\$(?:\w+|\{\w+\})$"}}
            yield {"kind": kind, "has": {"kind": child.kind()}}
            break
    replacements = " ".join(token.text for token in difference.added(Role.TEXT))
    if piece := _edited_piece(value.text, replacements):
        shape: Shape = {"kind": kind, "regex": piece}
        cure = _edited_piece(replacements, value.text)
        if cure and cure.startswith("%"):  # A `%v` may stand beside a `%w`.
            shape["not"] = {"regex": cure}
        yield shape
    becomes_name = difference.added(Role.CALLED, Role.NAME, Role.VARIABLE) and not replacements
    if becomes_name and not difference.is_named(value):  # Any literal, as for a password.
        yield {"kind": kind, "regex": _NOT_EMPTY}


def _edited_piece(old: str, new: str) -> str | None:
    """A regex for what went from a string that is much the same, as when `http` gains its `s`."""
    pieces, remaining = _STRING_PIECE.findall(old), set(_STRING_PIECE.findall(new))
    gone = [at for at, piece in enumerate(pieces) if piece not in remaining]
    shared_words = [piece for piece in pieces if piece in remaining and piece[-1].isalnum()]
    if not gone or len(shared_words) < len(gone):
        return None
    first = gone[0]
    if len(pieces[first]) == 1 and first > 0:  # One character says too little by itself.
        return word(pieces[first - 1]) + r"\s*" + word(pieces[first])
    return word(pieces[first])


def _label_of(value: Token) -> Token | None:
    """What the value is given to: `verify` in `verify=False` and in `session.verify = False`."""
    label = value.before.before if value.before and value.follows(*_SIGNS) else None
    return label if label and re.search(r"\w", label.text) else None


def _in_place(value: Token, wanted: Shape, difference: Difference) -> Iterator[Candidate]:
    label, outer = _label_of(value), enclosing_call(value.node, difference)
    if label and (label.role != Role.VARIABLE or difference.sentence.part_named(label.text)):
        yield _given_to(label, value, wanted, difference)
    elif outer:
        yield from _passed_to(outer, value, wanted, difference)
    elif value.role == Role.TEXT and wanted.get("regex", _NOT_EMPTY) != _NOT_EMPTY:
        yield Candidate(value.node, {"kind": value.node.kind(), **wanted})


def _given_to(label: Token, value: Token, wanted: Shape, difference: Difference) -> Candidate:
    """Whether as an argument, a key or an assignment."""
    name = r"\b" + escaped(label.text.strip("\"':$"))
    if label.role == Role.VARIABLE:
        name = name_like(label.text, difference.sentence.part_named(label.text) or label.text)
    after_label = {"follows": {"regex": name + r"[\"']?$", "stopBy": "end"}}
    node = nodes.outermost(value.node)
    if node.kind() == value.node.kind():
        own = {"kind": node.kind(), **wanted}
    else:
        own = every({"kind": node.kind()}, anywhere_in(wanted), lacking({"nthChild": 2}))
    shape = every(own, after_label, _AFTER_SIGN)
    outer = enclosing_call(value.node, difference)
    if outer and not difference.is_named(label) and not is_distinctive(label.text):
        shape = every(shape, within(calls.call(outer, difference.sentence)))
    return Candidate(node, shape)


def _passed_to(
    outer: Token, value: Token, wanted: Shape, difference: Difference
) -> Iterator[Candidate]:
    node, call = outer.extent, calls.call(outer, difference.sentence)
    if arguments := nodes.arguments_of(node):
        for has_value in (_as_argument(value, wanted), anywhere_in(wanted)):
            yield Candidate(node, every(call, {"has": {"kind": arguments.kind(), **has_value}}))
    yield Candidate(node, every(call, anywhere_in(wanted)))


def _as_argument(value: Token, wanted: Shape) -> Shape:
    """The value as a whole argument, and not somewhere in one."""
    wrapper = nodes.outermost(value.node).kind()
    argument = either(wanted, {"kind": wrapper, **anywhere_in(wanted)})
    if value.role == Role.TEXT and value.follows("("):  # Later strings are data, and not the query.
        argument["nthChild"] = 1
    return {"has": argument}


def _with_any_value(label: Token) -> Shape:
    pair = nodes.common_ancestor([label.node, (label.after or label).node])
    name = escaped(label.text.strip("\"':"))
    return {"kind": pair.kind(), "regex": rf"^[\"':]?{name}[\"']?\s*[:=]"}
