"""Finds its way in the syntax trees of all grammars, which name the same things differently."""

import re
from collections.abc import Sequence

from ast_grep_py import SgNode

Kinds = tuple[str, ...]


def _kinds(names: str) -> Kinds:
    return tuple(names.split())


FUNCTIONS = _kinds("""function_definition function_declaration method_declaration method_definition
    method function_item singleton_method constructor_declaration func_literal arrow_function
    function_expression local_function_statement init_declaration anonymous_function""")
CLOSURES = _kinds("lambda lambda_literal lambda_expression closure_expression")
CALLS = _kinds("""call call_expression function_call function_call_expression member_call_expression
    scoped_call_expression method_invocation invocation_expression macro_invocation command""")
LOOPS = _kinds("""for_statement for_in_statement while_statement do_statement enhanced_for_statement
    foreach_statement for_range_loop for_expression while_expression loop_expression for while until
    do_while_statement repeat_while_statement c_style_for_statement list_comprehension
    dictionary_comprehension set_comprehension generator_expression""")
GUARDS = _kinds("""if_statement if_expression if unless if_modifier unless_modifier guard_statement
    assert_statement switch_statement match_expression when_expression conditional_expression
    ternary_expression""")
HANDLERS = _kinds("""except_clause catch_clause catch_block rescue finally_clause finally_block
    ensure""")
BLOCKS = _kinds("""block compound_statement statement_block statements statement_list body_statement
    block_body then else begin ensure program do do_group subshell else_clause elif_clause case_item
    chunk control_structure_body source_file compilation_unit module translation_unit""")
WRAPPERS = _kinds("""await_expression await parenthesized_expression cast_expression try_expression
    redirected_statement error_suppression_expression""")
COMMENTS = _kinds("comment line_comment block_comment multiline_comment")
SPREADS = _kinds("dictionary_splat spread_element hash_splat_argument variadic_unpacking")
BINARIES = _kinds(
    "binary binary_expression binary_operator comparison_operator equality_expression"
)
RETURNS = _kinds("""return_statement return return_expression jump_expression
    control_transfer_statement""")
IMPORTS = _kinds("""import_statement import_from_statement import_declaration import_header
    use_declaration using_directive namespace_use_declaration""")
ANNOTATIONS = _kinds("modifiers attribute_list decorator")
MAPPINGS = _kinds("object hash dictionary array_creation_expression literal_value")
EXPANSIONS = _kinds("simple_expansion expansion")

_CALL = re.compile(r"call$|call_expression|invocation|^command$|new_expression|object_creation")
_ARGUMENTS = re.compile(r"^(?:function_|value_)?argument|token_tree|call_suffix|block$")
_CALLEE_FIELDS = ("function", "name", "method", "macro", "constructor", "type", "target")
_TYPE_ARGUMENTS = re.compile(r"(?:(?:::)?<.*>)?", re.DOTALL)


def start(node: SgNode) -> int:
    return node.range().start.index


def end(node: SgNode) -> int:
    return node.range().end.index


def contains(outer: SgNode, inner: SgNode) -> bool:
    return start(outer) <= start(inner) and end(inner) <= end(outer)


def common_ancestor(nodes: Sequence[SgNode]) -> SgNode:
    """The smallest node that contains them all, which may be one of them."""
    found = nodes[0]
    for node in nodes:
        while not contains(found, node) and (parent := found.parent()):
            found = parent
    return found


def nearest(node: SgNode, kinds: Kinds) -> SgNode | None:
    """The nearest ancestor of one of these kinds."""
    for above in node.ancestors():
        if above.kind() in kinds:
            return above
    return None


def outermost(node: SgNode) -> SgNode:
    """Grammars wrap a token in nodes that add no text. This is the last of them."""
    while (parent := node.parent()) and parent.text() == node.text():
        node = parent
    return node


def statement_of(node: SgNode) -> SgNode:
    while (parent := node.parent()) and parent.kind() not in BLOCKS:
        node = parent
    return node


def is_call(node: SgNode) -> bool:
    return bool(_CALL.search(node.kind()))


def callee_of(call: SgNode) -> tuple[SgNode, str | None]:
    """The child that names what is called, and its field where the grammar has one."""
    for name in _CALLEE_FIELDS:
        if child := call.field(name):
            return child, name
    return call.named_children()[0], None


def call_of(name: SgNode) -> SgNode | None:
    """The call of which this token is the function's own name."""
    call = next(filter(is_call, name.ancestors()), None)
    if not call or not call.named_children():
        return None
    callee, _ = callee_of(call)
    if not contains(callee, name):
        return None
    after_name = callee.text()[end(name) - start(callee) :]
    return call if _TYPE_ARGUMENTS.fullmatch(after_name) else None


def arguments_of(call: SgNode) -> SgNode | None:
    """None in a shell, where they are the command's own children."""
    for child in call.children():
        if child.kind() == "call_suffix" and child.named_children():
            return child.named_children()[0]
        if _ARGUMENTS.search(child.kind()):
            return child
    return None


def argument_holder(call: SgNode) -> SgNode:
    """The node whose children are the arguments."""
    return arguments_of(call) or call
