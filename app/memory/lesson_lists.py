"""Splits a list of rules, in Markdown or plain lines, into the text of each lesson."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from memory_engine import PrecedentError

_LISTS = ("bullet_list", "ordered_list")
_LABEL_WORDS = 3
_NOT_SHOWN = re.compile(r"\A---\n(?:\w+:.*\n(?:[ -] .*\n)*)+---$|^<!--(?s:(?!<!--).)*?-->", re.M)
_NO_RULE = re.compile(
    r"^[ \t]*(?:</?details[^>\n]*>|<summary>.*</summary>)+[ \t]*$|^\[[^\]\n]+\]: \S+$", re.MULTILINE
)
_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪\u2013][ \t]|・)", re.MULTILINE)
# Markdown wants a number's further lines indented past it, and people indent them by two.
_NUMBER = re.compile(r"^(?:(?:\d{1,3}[.)]|[a-z][.)]|\(\w{1,2}\))[ \t]+|\d{1,3}、)", re.MULTILINE)
_PASTED_MARKER = re.compile(r"^([ \t]*(?:[-*+•]|\d{1,3}[.)]))[\xa0\u3000]+", re.MULTILINE)
_QUOTE_MARK = re.compile(r"^ {0,3}> ?", re.MULTILINE)
_TITLE = re.compile(r"(?:\A|(?<=\n\n))(\w.*)\n(={3,}|-{3,})[ \t]*$", re.MULTILINE)
_CHECKBOX = re.compile(r"^\[[ xX]\] ")
_EXAMPLE = re.compile(
    r"\W*(?:❌|✅|(?:bad|good|wrong|right|(?:in)?correct|avoid|prefer|instead|before|after"
    r"|do|don't|why|(?:for )?example|e\.g)\W*(?::|$))",
    re.IGNORECASE,
)


def split_lessons(text: str) -> list[str]:
    """An item keeps its wrapped lines, examples and details. Headings are left out."""
    text = textwrap.dedent(re.sub(r"\r\n?", "\n", text).replace("\n\xa0", "\n "))
    text = _NOT_SHOWN.sub(lambda found: "\n" * found[0].count("\n"), text)
    text = _PASTED_MARKER.sub(r"\1 ", text)
    text = _TITLE.sub(_without_title, _BULLET.sub(r"\1- ", text))
    plain = _NUMBER.sub("- ", _NO_RULE.sub("", text))
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["code", "lheading", "reference", "inline"])
    blocks = SyntaxTreeNode(parser.parse(plain)).children
    return list(filter(None, _Splitter(text.split("\n")).lessons(blocks)))


def _without_title(found: re.Match[str]) -> str:
    """A short row of dashes under a long line only sets it off from the next."""
    title, underline = found.groups()
    is_title = underline[0] == "=" or len(underline) >= len(title.rstrip())
    return "\n" if is_title else found[0]


class _Splitter:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def lessons(self, blocks: Sequence[SyntaxTreeNode]) -> list[str]:
        is_markdown = any(block.type in _LISTS for block in blocks)
        lessons = [""]  # The last may still gain an example. It is empty after a heading.
        for block in blocks:
            if block.type in ("heading", "hr"):
                lessons.append("")
            elif block.type == "fence":
                self._refuse_if_open(block)
                if not lessons[-1]:
                    raise PrecedentError(
                        f"The example at line {_span(block)[0] + 1} follows no rule. "
                        "Put a line or list item above it."
                    )
                lessons[-1] += f"\n{self._source(block)}"
            elif block.type in _LISTS:
                label = lessons.pop() if _introduces(lessons[-1], block) else ""
                lessons += self._items(block, label)
            elif block.type == "blockquote":
                lessons += self._quoted(block, lessons.pop())
            elif block.type == "table":
                lessons += self._source(block).split("\n")[2:]
            else:
                for line in _unwrapped(self._source(block), is_markdown):
                    if lessons[-1] and _EXAMPLE.match(line) and _precedes_code(line, block):
                        lessons[-1] += f"\n{line}"
                    else:
                        lessons.append(line)
        return lessons

    def _quoted(self, quote: SyntaxTreeNode, before: str) -> list[str]:
        """A quoted list holds rules. Any other quotation is a note on the rule before it."""
        text = _QUOTE_MARK.sub("", self._source(quote))
        if any(block.type in _LISTS for block in quote.children):
            return [before, *split_lessons(text)]
        return [f"{before}\n{text}".strip()]

    def _items(self, items: SyntaxTreeNode, label: str) -> Iterator[str]:
        for item in items.children:
            texts = [self._text(block) for block in item.children] or [""]
            texts[0] = _CHECKBOX.sub("", texts[0])
            if _is_group(item, texts[0]):
                yield from self._items(item.children[1], f"{label} {texts[0].rstrip(':')}:")
            elif any(texts):
                yield "\n".join([f"{label} {texts[0]}".strip(), *texts[1:]])

    def _text(self, block: SyntaxTreeNode) -> str:
        if block.type == "paragraph":
            return " ".join(map(str.strip, block.children[0].content.split("\n")))
        return self._source(block)

    def _source(self, block: SyntaxTreeNode) -> str:
        start, end = _span(block)
        return textwrap.dedent("\n".join(self._lines[start:end])).rstrip()

    def _refuse_if_open(self, fence: SyntaxTreeNode) -> None:
        start, end = _span(fence)
        if end == start + 1 or not self._lines[end - 1].strip().startswith(fence.markup):
            raise PrecedentError(f"The example at line {start + 1} has no closing {fence.markup}.")


def _span(block: SyntaxTreeNode) -> tuple[int, int]:
    return block.map or (0, 0)


def _unwrapped(paragraph: str, is_markdown: bool) -> list[str]:
    """Each line stands alone, unless it is indented, or Markdown that ends in mid-sentence."""
    lines: list[str] = []
    for line in paragraph.split("\n"):
        is_cut = is_markdown and lines and not lines[-1].endswith((".", "!", "?", "。"))
        if lines and (is_cut or line[:1].isspace()):
            lines[-1] += f" {line.strip()}"
        elif line.strip("-=* \t"):
            lines.append(line.strip())
    return lines


def _precedes_code(line: str, block: SyntaxTreeNode) -> bool:
    return "`" in line or (block.next_sibling is not None and block.next_sibling.type == "fence")


def _introduces(text: str, items: SyntaxTreeNode) -> bool:
    """Such as `Never call:`, without which the items below would say the opposite."""
    before = items.previous_sibling
    return before is not None and before.type == "paragraph" and text.rstrip("*").endswith(":")


def _is_group(item: SyntaxTreeNode, text: str) -> bool:
    """A label over a list of rules, and not a rule over its details."""
    if len(item.children) != 2 or item.children[1].type not in _LISTS:
        return False
    is_label = text.rstrip("*").endswith(":") or len(text.split()) < _LABEL_WORDS
    return is_label and not _gives_examples(item.children[1])


def _gives_examples(items: SyntaxTreeNode) -> bool:
    """Whether the list starts as `- Bad: eval(x)` does."""
    first = next((node.content for node in items.walk() if node.type == "inline"), "")
    return bool(_EXAMPLE.match(first))
