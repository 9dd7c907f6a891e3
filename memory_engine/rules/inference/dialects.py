"""Signs that an example was written for another language, although it parses in this one."""

import re

from memory_engine.rules.inference import nodes
from memory_engine.rules.inference.difference import Difference
from memory_engine.rules.inference.sentence import Sentence
from memory_engine.rules.inference.snippets import Snippet
from memory_engine.rules.inference.tokens import Role, Token
from memory_engine.rules.languages import DATA_GRAMMARS, family

_JAVASCRIPT = family("javascript")
_JVM = ("java", "kotlin", "scala")
# Other grammars accept these as plain names, or as operators with another meaning.
_HOME_LANGUAGES = {
    "===": (*_JAVASCRIPT, "php"),
    "!==": (*_JAVASCRIPT, "php"),
    "undefined": _JAVASCRIPT,
    "nullptr": family("c"),
    "NULL": (*family("c"), "php", "bash"),
    "nil": ("go", "ruby", "swift", "lua", "elixir"),
    "True": ("python", "yaml"),
    "False": ("python", "yaml"),
    "equals": _JVM,
    "Equals": ("csharp",),
    **dict.fromkeys(("validates", "attr_accessor", "before_action"), ("ruby",)),
}
# Ruby, Kotlin and Bash read two words in a row as a call, and C and Java as a declaration.
_KEYWORD = re.compile(
    r"func|fun|fn|def|function|val|const|import|from|await|async|new|static|final|suspend|defer"
    r"|rescue|except|catch|unsafe|go|with|using"
)
_WITH_DOLLAR_NAMES = (*_JAVASCRIPT, "php", "bash", *DATA_GRAMMARS)
_WITHOUT_SEMICOLONS = ("python", "ruby", "go", "kotlin", "swift", "scala", "lua", "elixir", "bash")
_ASSIGNMENTS = ("assignment", "assignment_expression")

# A shell takes nearly any line for a command: `f(x)`, `a.b`, `a = b`, `f :a, b: 1`.
_NOT_A_COMMAND = re.compile(r"[\w.]+\((?!\)\s*\{)|\w+\.(?!sh\b|py\b)\w|\w+ +(?::?= |:\w)|\w+, ")

# Other grammars take a command's flag for a subtraction.
_COMMAND = re.compile(r"[a-z][\w-]*(?: [a-z]+)? --?[a-zA-Z]")

_OPERAND = re.compile(r"//\s*(?:\(.*|(?:\d+|[a-z_][\w.]*)(?:[(\[)\],].*|\s[-+*/<>=].*)?)")
_ONE_WORD_COMMENT = re.compile(
    r"//\s*(?:no\w*|bad|wrong|avoid|unsafe|deprecated|before|after|good|ok|fine|safe|better)$"
)


def is_foreign(snippet: Snippet, sentence: Sentence) -> bool:
    """Signs in one example, or in the lesson's sentence."""
    language = snippet.language
    meant = sentence.language()
    if meant and language not in family(meant):
        return True
    code = snippet.root.text()[snippet.start - nodes.start(snippet.root) :]
    misread = _NOT_A_COMMAND if language == "bash" else _COMMAND
    if misread.match(code) and not code.startswith("return"):
        return True
    return any(_is_foreign_token(token, language) for token in snippet.tokens)


def is_foreign_correction(difference: Difference) -> bool:
    """Signs that depend on what the lesson is about."""
    if not difference.good:
        return False
    bad, good = difference.bad.tokens, difference.good.tokens
    if bad[0].text == "var" and good[0].text in ("const", "let"):
        # Elsewhere `var` is the usual declaration. Swift has both, and writes no semicolon.
        is_swift = difference.language == "swift" and good[0].text == "let" and bad[-1].text != ";"
        return difference.language not in _JAVASCRIPT and not is_swift
    # A semicolon is a weak sign, so it doesn't hold back a lesson that bans a name.
    bans_name = difference.named(difference.removed(Role.CALLED, Role.NAME))
    return difference.language in _WITHOUT_SEMICOLONS and bad[-1].text == ";" and not bans_name


def _is_foreign_token(token: Token, language: str) -> bool:
    if language not in _HOME_LANGUAGES.get(token.text, (language,)):
        return True
    if token.role == Role.VARIABLE and re.match(r"\$[a-zA-Z_]", token.text):
        return language not in _WITH_DOLLAR_NAMES
    return (
        _is_keyword_read_as_name(token, language)
        or _is_keyword_argument_read_as_assignment(token, language)
        or _is_division_read_as_comment(token)
    )


def _is_keyword_read_as_name(token: Token, language: str) -> bool:
    if token.role == Role.SYNTAX or token.is_member or not _KEYWORD.fullmatch(token.text):
        return False
    if language in ("elixir", *DATA_GRAMMARS) or (language, token.text) == ("bash", "go"):
        return False  # There these are names.
    if token.before and token.role != Role.CALLED:
        return False
    after = token.after
    return after is not None and after.text[0].isalpha() and after.role != Role.SYNTAX


def _is_keyword_argument_read_as_assignment(token: Token, language: str) -> bool:
    """Python's `f(timeout=5)` is an assignment in C, JavaScript and Ruby."""
    if token.text != "=" or language == "scala":  # Scala's grammar reads its own that way.
        return False
    assignment = token.node.parent()
    holder = assignment.parent() if assignment and assignment.kind() in _ASSIGNMENTS else None
    return holder is not None and holder.kind().startswith("argument")


def _is_division_read_as_comment(token: Token) -> bool:
    """Python's `total // len(xs)` is `total` and a comment in most other languages."""
    if token.role != Role.COMMENT or not token.before:
        return False
    is_on_same_line = token.before.node.range().end.line == token.node.range().start.line
    follows_operand = re.search(r"[\w)\]]$", token.before.text)
    is_operand = _OPERAND.fullmatch(token.text) and not _ONE_WORD_COMMENT.match(token.text)
    return bool(is_on_same_line and follows_operand and is_operand)
