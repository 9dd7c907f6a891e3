"""Untrusted text as GitLab Markdown that stays text.

Nothing written here runs a quick action, mentions anyone, links anywhere or opens a tag. Only code
keeps its formatting.
"""

import re
from urllib.parse import quote

from memory_engine.code.secrets import redact
from memory_engine.code.text import clip, fenced, one_line

MAX_CHARACTERS = 4000

_INVISIBLE = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# GitLab leaves mentions and addresses alone inside code, in every release.
_AS_CODE = re.compile(
    r"((?:`[^`]+`|(?:[\w.+-]{1,64})?@[\w./-]*\w|(?:\w{1,16}://|www\.)[^\s`]*[^\s`.,;:)])+)", re.I
)
_MARKUP = re.compile(
    r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|[#!%](?=[\w\"])|!$|\{(?=[+-])|^[/#=:+]|^-(?! \w)"
)
_FENCED = re.compile(r"^ {0,3}```[^`\n]*\n(.*?)\n {0,3}``` *$", re.MULTILINE | re.DOTALL)
_QUICK_ACTION = re.compile(r"^/\w", re.MULTILINE)


def inline(text: str, limit: int = MAX_CHARACTERS) -> str:
    """On one line, cut at a word if it is over `limit`."""
    pieces = _AS_CODE.split(clip(one_line(_clean(text)), limit))
    pieces[0::2] = map(_escaped, pieces[0::2])
    pieces[1::2] = (f"`{piece.replace('`', '')}`" for piece in pieces[1::2])
    return "".join(pieces)


def prose(text: str) -> str:
    """Keeps paragraphs, plain lists and blocks of code."""
    pieces = _FENCED.split(clip(_clean(text), MAX_CHARACTERS))
    pieces[0::2] = ("\n".join(map(inline, piece.splitlines())).strip() for piece in pieces[0::2])
    pieces[1::2] = map(block, pieces[1::2])
    return "\n\n".join(filter(None, pieces))


def code(text: str) -> str:
    text = clip(one_line(_clean(text)), 300)
    return "`" + (text.replace("`", "'") or " ") + "`"


def block(text: str, language: str = "") -> str:
    text = _clean(text)
    lines = fenced(text, language).split("\n")
    # Markdown takes a fence's indent off its lines, and no indented line is a quick action.
    indent = " " if _QUICK_ACTION.search(text) else ""
    return "\n".join(indent + line for line in lines)


def is_verbatim(text: str) -> bool:
    """Whether `block` would show exactly these lines."""
    return _clean(text) == text and not _QUICK_ACTION.search(text)


def link(label: str, url: str | None) -> str:
    """`label` is Markdown already. Anything but a web address leaves it unlinked."""
    if not url or not re.match(r"https?://[^/@\s]+(/|$)", url):
        return label
    return f"[{label}]({quote(_clean(url), safe=':/?#&=%+,;')})"


def _clean(text: str) -> str:
    return redact(_INVISIBLE.sub("", text))


def _escaped(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(r"\\\g<0>", text)
