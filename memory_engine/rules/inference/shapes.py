"""The parts of which inferred rules are made. Each is an ast-grep rule, as plain data."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from ast_grep_py import SgNode, SgRoot

from memory_engine.code.tokens import LIBRARIES
from memory_engine.index.terms import parts
from memory_engine.rules.inference.sentence import Sentence
from memory_engine.rules.inference.snippets import (
    Role,
    Token,
    arguments_of,
    call_of,
    callee_of,
    contains,
)

Shape = dict[str, Any]

# Every grammar's names for each sort of node. `kinds` keeps those that a language has.
FUNCTIONS = """function_definition function_declaration method_declaration method_definition method
    function_item singleton_method constructor_declaration func_literal arrow_function
    function_expression local_function_statement init_declaration anonymous_function"""
LOOPS = """for_statement for_in_statement while_statement do_statement enhanced_for_statement
    foreach_statement for_range_loop for_expression while_expression loop_expression for while until
    do_while_statement repeat_while_statement c_style_for_statement list_comprehension
    dictionary_comprehension set_comprehension generator_expression"""
GUARDS = """if_statement if_expression if unless if_modifier unless_modifier guard_statement
    assert_statement switch_statement match_expression when_expression conditional_expression
    ternary_expression"""
BLOCKS = """block compound_statement statement_block statements statement_list body_statement
    block_body then else begin ensure program do do_group subshell if_statement else_clause
    elif_clause case_item chunk control_structure_body source_file compilation_unit"""
WRAPPERS = """await_expression await parenthesized_expression cast_expression try_expression
    redirected_statement error_suppression_expression"""
COMMENTS = "comment line_comment block_comment multiline_comment"
SPREADS = "dictionary_splat spread_element hash_splat_argument variadic_unpacking"
COMPARISONS = "binary binary_expression comparison_operator equality_expression"
RETURNS = "return_statement return return_expression jump_expression control_transfer_statement"

_ACCESS = r"\s*(?:\??\.|\??->|::|&\.|:)\s*"
_TYPE_ARGUMENTS = r"(?:(?:::)?<[\s\S]*>)?"
_GLOBAL = r"(?:\\|::|(?:std|window|globalThis|builtins|Kernel)(?:::|\.))?"


@cache
def kinds(names: str, language: str) -> Shape:
    """Any of these kinds of node that the language has."""
    root, known = SgRoot("", language).root(), []
    for name in names.split():
        try:
            root.find(kind=name)
        except RuntimeError:
            continue
        known.append({"kind": name})
    return {"any": known}


def escaped(text: str) -> str:
    """For Rust's regexes, which refuse some of Python's escapes."""
    return re.sub(r"[\\.+*?()|\[\]{}^$#]", r"\\\g<0>", text)


def word(text: str) -> str:
    start, end = (r"\b" * bool(re.match(r"\w", edge)) for edge in (text[:1], text[-1:]))
    return start + escaped(text) + end


def exactly(token: Token) -> Shape:
    """The token, in any kind of quotes."""
    if token.role in (Role.TEXT, Role.LABEL):
        content = escaped(token.text.strip("\"'`:"))
        return {"regex": f"^[\"'`:]?{content}[\"'`]?$"}
    return {"regex": f"^{escaped(token.text)}$"}


def every(*shapes: Shape) -> Shape:
    present = [shape for shape in shapes if shape]
    return present[0] if len(present) == 1 else {"all": present}


def anywhere_in(shape: Shape) -> Shape:
    return {"has": {**every(shape), "stopBy": "end"}}


def is_or_has(shape: Shape) -> Shape:
    return {"any": [shape, anywhere_in(shape)]}


def within(shape: Shape, stop: Shape | str = "end") -> Shape:
    return {"inside": {**every(shape), "stopBy": stop}}


def is_distinctive(name: str) -> bool:
    """A name of several words, such as `findUnique`, seldom means two things in one project."""
    return len(parts(name)) > 1


def call(name: Token, sentence: Sentence, keep: Collection[Token] = ()) -> Shape:
    """A call of this function, with any arguments and in any layout."""
    node = call_of(name.node)
    assert node
    _, field = callee_of(node)
    own = rf"(?:^|\W){escaped(name.text)}{_TYPE_ARGUMENTS}$"
    place = {"field": field} if field else {"nthChild": 1}
    shape: Shape = {"kind": node.kind(), "has": {"regex": own, **place}}
    receiver, called = name.receiver, word(name.text)
    if receiver and _receiver_matters(name, receiver, sentence, keep):
        shape["regex"] = word(receiver.text) + _ACCESS + called
    elif is_distinctive(name.text):
        pass
    elif name.is_member:
        shape["regex"] = _ACCESS + called
        arguments = arguments_of(node)
        # On any object, a short name means many things: `file.delete()` is no `Files.delete(path)`.
        if arguments and not arguments.named_children():
            shape = every(shape, {"regex": rf"{called}\s*\(\s*\)$"})
    elif node.text().startswith(name.text) and node.kind() not in ("command", "macro_invocation"):
        shape["regex"] = f"^{_GLOBAL}{escaped(name.text)}"
    return shape


def _receiver_matters(
    name: Token, receiver: Token, sentence: Sentence, keep: Collection[Token]
) -> bool:
    if receiver.role not in (Role.VARIABLE, Role.NAME):
        return False
    if receiver in keep or receiver.text in LIBRARIES or receiver.text[:1].isupper():
        return True
    return not is_distinctive(name.text) and (
        (receiver.role == Role.NAME and not receiver.is_member) or sentence.spells(receiver, name)
    )


def labelled(label: Token, value: Token | None, also: Shape | None = None) -> Shape:
    """A keyword argument, key or attribute, with this value if one is given."""
    end = value or label.after or label
    pair = common_ancestor([label.node, end.node])
    name = escaped(label.text.strip("\"':"))
    shape: Shape = {"kind": pair.kind(), "regex": rf"^[\"':]?{name}[\"']?\s*[:=]"}
    return every(shape, anywhere_in(also or exactly(value))) if value else shape


def common_ancestor(nodes: Sequence[SgNode]) -> SgNode:
    path = [nodes[0], *nodes[0].ancestors()]
    return next(above for above in path if all(contains(above, node) for node in nodes))


def tokens_in_place(keep: Sequence[Token], sentence: Sentence) -> tuple[SgNode, Shape]:
    """The smallest piece of code that has all these tokens, and a rule for code like it."""
    receivers = [token.receiver for token in keep if token.role == Role.CALLED]
    own = [token for token in keep if token not in receivers]
    node = common_ancestor([_node_of(token) for token in own])
    while not node.is_named() or (
        len(own) == 1
        and own[0].role == Role.SYNTAX
        and node.is_leaf()
        and "identifier" in node.kind()
    ):
        node = node.parent() or node
    return node, _shape(node, own, keep, sentence)


def _node_of(token: Token) -> SgNode:
    return (token.role == Role.CALLED and call_of(token.node)) or token.node


def _shape(node: SgNode, own: Sequence[Token], keep: Sequence[Token], sentence: Sentence) -> Shape:
    inside = [token for token in own if contains(node, token.node)]
    for token in inside:
        if contains(_node_of(token), node) and token.role == Role.CALLED:
            shape = call(token, sentence, keep)
            others = [other for other in inside if other is not token]
            if not others:
                return shape
            break
        if contains(token.node, node):
            return every({"kind": node.kind()} if node.is_named() else {}, exactly(token))
    else:
        shape, others = {"kind": node.kind()}, inside
    below = []
    for child in node.children():
        if held := [token for token in others if contains(child, token.node)]:
            part = common_ancestor([_node_of(token) for token in held])
            part = part if contains(child, part) else child
            found = _shape(part, held, keep, sentence)
            # An operator belongs to this very node. A name may be wrapped, as in a cast.
            is_own = not child.is_named() or (
                contains(held[0].node, child) and held[0].role == Role.SYNTAX
            )
            below.append({"has": found} if is_own else anywhere_in(_any_kind(found, held)))
    return every(shape, *below)


def _any_kind(shape: Shape, held: Sequence[Token]) -> Shape:
    return exactly(held[0]) if len(held) == 1 and held[0].role == Role.TEXT else shape
