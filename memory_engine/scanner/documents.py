"""Reads the sections of Markdown, reStructuredText, Gherkin and plain text."""

import re
from collections.abc import Iterator

from memory_engine.code.secrets import redact
from memory_engine.scanner.outline import TEXT_CHARS, Outline, Part

_MARKDOWN_BLOCK = re.compile(
    r"""\A---\n(?s:.*?)\n---$                                        # front matter
      | ^\ {0,3}(?P<fence>`{3,}|~{3,})(?s:.*?)(?:^\ {0,3}(?P=fence)|\Z)  # a heading in code is none
      | ^\ {0,3}\#{1,6}[ \t]+(?P<name>\S.*)
      | (?:\A|(?<=\n\n))(?P<underlined>\w.*)\n(?:={3,}|-{3,})[ \t]*$""",
    re.MULTILINE | re.VERBOSE,
)
_RST_BLOCK = re.compile(
    r"^(?:[=#*-]{3,}\n)?(?P<name>[\w`:].*)\n(?:={3,}|-{3,}|~{3,}|\^{3,}|#{3,}|\*{3,})$",
    re.MULTILINE,
)
_GHERKIN_BLOCK = re.compile(
    r"^(?:[ \t]*@.*\n)?[ \t]*"
    r"(?P<name>(?:Feature|Rule|Background|Scenario(?: Outline| Template)?|Example):.*)",
    re.MULTILINE,
)
# Gherkin has keywords in seventy languages, but only a heading has a colon after its first words.
_LOCALIZED_BLOCK = re.compile(r"^[ \t]*(?P<name>[^\W\d_][\w' ]{0,30}: +\S.*)", re.MULTILINE)
_LANGUAGE_HEADER = re.compile(r"\s*#\s*language:\s*(?!en\b)\w")
_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]*\w\.[A-Za-z]\w{0,6}\b")


def read_markdown(text: str) -> Outline:
    return Outline(_sections(text, _MARKDOWN_BLOCK), _FILE_NAME.findall(text))


def read_rst(text: str) -> Outline:
    return Outline(_sections(text, _RST_BLOCK))


def read_gherkin(text: str) -> Outline:
    localized = _LANGUAGE_HEADER.match(text)
    return Outline(_sections(text, _LOCALIZED_BLOCK if localized else _GHERKIN_BLOCK))


def read_plain(text: str) -> Outline:
    return Outline(list(_pieces(Part("", 1, text))))


def _sections(text: str, block: re.Pattern[str]) -> list[Part]:
    headings = [
        (found.start(), name.rstrip("# \t") or name)
        for found in block.finditer(text)
        if (name := found["name"] or found.groupdict().get("underlined"))
    ]
    bounds = [(0, ""), *headings]
    ends = [*(start for start, _ in headings), len(text)]
    sections, line = [], 1
    for (start, name), end in zip(bounds, ends, strict=True):
        sections.append(Part(name, line, text[start:end]))
        line += text.count("\n", start, end)
    file, *named = sections
    contents = "Sections: " + "; ".join(part.name for part in named) if named else ""
    file = file._replace(text=file.text + contents)
    return [piece for section in (file, *named) for piece in _pieces(section)]


def _pieces(part: Part) -> Iterator[Part]:
    """Prose is kept whole, so a long section goes on in further glyphs."""
    # Cutting first could leave a secret that no longer looks like one.
    text = redact(part.text) if len(part.text) > TEXT_CHARS else part.text
    start, line = 0, part.line
    while len(text) - start > TEXT_CHARS:
        window = (start + TEXT_CHARS // 2, start + TEXT_CHARS)
        breaks = (text.rfind(gap, *window) + len(gap) for gap in ("\n\n", "\n", " "))
        end = next((at for at in breaks if at > window[0]), window[1])
        yield Part(part.name, line, text[start:end])
        start, line = end, line + text.count("\n", start, end)
    if not start or text[start:].strip():
        yield Part(part.name, line, text[start:])
