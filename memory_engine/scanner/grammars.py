"""For each language, the tree-sitter query that finds what the scanner keeps.

@function  a definition whose inner definitions stay part of it
@scope     a definition whose inner definitions get glyphs of their own
@name      the name of either; @owner goes before it
@lead      belongs to the definition right below it, as a comment or a decorator does
@import    another module; @member may be a module inside it
"""

_JAVASCRIPT = """
[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)
 (method_definition name: (_) @name)] @function
[(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)])
 (pair key: (property_identifier) @name value: [(arrow_function) (function_expression)])
 (assignment_expression left: (_) @name right: [(arrow_function) (function_expression)])] @function
(export_statement
  (lexical_declaration (variable_declarator name: (identifier) @name value: (call_expression))))
  @function
(call_expression function: (identifier) @_call (#any-of? @_call "it" "test")
  arguments: (arguments . (string (string_fragment) @name))) @function
(class_declaration name: (_) @name) @scope
[(comment) (decorator)] @lead
(import_statement source: (string (string_fragment) @import))
(export_statement source: (string (string_fragment) @import))
(call_expression function: [(identifier) (import)] @_call (#any-of? @_call "require" "import")
  arguments: (arguments . (string (string_fragment) @import)))
"""

_TYPESCRIPT = f"""{_JAVASCRIPT}
[(interface_declaration name: (_) @name) (type_alias_declaration name: (_) @name)
 (enum_declaration name: (_) @name)
 (public_field_definition name: (_) @name value: (arrow_function))] @function
[(abstract_class_declaration name: (_) @name) (internal_module name: (_) @name)] @scope
"""

_C = """
(function_definition declarator: [
  (function_declarator declarator: (_) @name)
  (_ (function_declarator declarator: (_) @name))
  (_ (_ (function_declarator declarator: (_) @name)))]) @function
[(type_definition type: (_ body: (_)) declarator: (type_identifier) @name)
 (enum_specifier name: (_) @name body: (_)) (preproc_function_def name: (_) @name)] @function
[(struct_specifier name: (_) @name body: (_)) (union_specifier name: (_) @name body: (_))] @scope
(comment) @lead
(preproc_include path: [(string_literal) (system_lib_string)] @import)
"""

QUERIES = {
    "python": """
        (function_definition name: (_) @name) @function
        (class_definition name: (_) @name) @scope
        [(comment) (decorator)] @lead
        (import_statement name: [(dotted_name) @import (aliased_import name: (_) @import)])
        (import_from_statement module_name: (_) @import
          name: [(dotted_name) @member (aliased_import name: (_) @member)])
        (import_from_statement module_name: (_) @import (wildcard_import))
    """,
    "javascript": f"""{_JAVASCRIPT}
        (field_definition property: (_) @name value: (arrow_function)) @function
    """,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "java": """
        [(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)] @function
        [(class_declaration name: (_) @name) (interface_declaration name: (_) @name)
         (enum_declaration name: (_) @name) (record_declaration name: (_) @name)
         (annotation_type_declaration name: (_) @name)] @scope
        [(line_comment) (block_comment)] @lead
        (import_declaration (scoped_identifier) @import)
    """,
    "go": """
        [(function_declaration name: (_) @name) (type_spec name: (_) @name)] @function
        (method_declaration
          receiver: (parameter_list (parameter_declaration type: (_) @owner))
          name: (_) @name) @function
        (comment) @lead
        (import_spec path: (_) @import)
    """,
    "rust": """
        [(function_item name: (_) @name) (function_signature_item name: (_) @name)
         (struct_item name: (_) @name) (enum_item name: (_) @name) (union_item name: (_) @name)
         (macro_definition name: (_) @name)] @function
        (source_file (type_item name: (_) @name) @function)
        [(trait_item name: (_) @name) (impl_item type: (_) @name)
         (mod_item name: (_) @name body: (_))] @scope
        [(line_comment) (block_comment) (attribute_item)] @lead
        (mod_item name: (_) @import !body)
        (use_declaration argument: [
          (scoped_identifier) @import (use_wildcard (_) @import) (use_as_clause path: (_) @import)
          (scoped_use_list path: (_) @import list: (use_list (_) @member))])
    """,
    "csharp": """
        [(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)
         (enum_declaration name: (_) @name) (delegate_declaration name: (_) @name)] @function
        [(class_declaration name: (_) @name) (interface_declaration name: (_) @name)
         (struct_declaration name: (_) @name) (record_declaration name: (_) @name)] @scope
        [(comment) (documentation_comment)] @lead
        (using_directive (qualified_name) @import)
    """,
    "c": _C,
    "cpp": f"""{_C}
        (class_specifier name: (_) @name body: (_)) @scope
        (template_parameter_list) @lead
    """,
    "ruby": """
        [(method name: (_) @name) (singleton_method name: (_) @name)] @function
        [(class name: (_) @name) (module name: (_) @name)] @scope
        (comment) @lead
        (call method: (identifier) @_call (#any-of? @_call "require" "require_relative")
          arguments: (argument_list . (string (string_content) @import)))
    """,
    "php": """
        [(function_definition name: (_) @name) (method_declaration name: (_) @name)] @function
        [(class_declaration name: (_) @name) (interface_declaration name: (_) @name)
         (trait_declaration name: (_) @name) (enum_declaration name: (_) @name)] @scope
        (comment) @lead
        (namespace_use_clause (qualified_name) @import)
        (namespace_use_declaration (namespace_name) @import
          body: (_ (namespace_use_clause . (_) @member)))
        [(require_expression (_ (string_content) @import))
         (require_once_expression (_ (string_content) @import))]
    """,
    "kotlin": """
        [(function_declaration (simple_identifier) @name)
         (secondary_constructor "constructor" @name)
         (type_alias (type_identifier) @name)] @function
        [(class_declaration (type_identifier) @name)
         (object_declaration (type_identifier) @name)] @scope
        [(line_comment) (multiline_comment)] @lead
        (import_header (identifier) @import)
    """,
    "swift": """
        [(function_declaration name: (simple_identifier) @name)
         (init_declaration "init" @name)
         (protocol_function_declaration name: (simple_identifier) @name)
         (property_declaration name: (pattern) @name computed_value: (_))] @function
        [(class_declaration name: (_) @name) (protocol_declaration name: (_) @name)] @scope
        [(comment) (multiline_comment)] @lead
    """,
}
