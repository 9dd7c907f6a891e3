"""What GitLab acts on in a note's text: quick actions, mentions and suggestions."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Without text_join, an escaped character stays a token of its own.
_MARKDOWN = MarkdownIt().enable("table").disable("text_join")
_COMMAND = re.compile(r"/[a-z_]+(?: |$)", re.IGNORECASE)
_MENTION = re.compile(r"(?<!\w)@(\w[\w./-]*\w|\w)")
_INERT_HTML = re.compile(r"<!--.*?-->|<(code|pre|a)\b.*?</\1>|<[^>]*>", re.DOTALL)
_SUGGESTION = re.compile(r"suggestion(?::-(\d+)\+(\d+))?")
_MOST_SUGGESTED_LINES = 100


@dataclass(frozen=True)
class Suggestion:
    above: int
    below: int
    code: str


def split_commands(body: str) -> tuple[str, list[str]]:
    """The text that remains, and the quick actions taken out of it.

    Like the oldest releases, this spares only code blocks. Any word counts as a command.
    """
    body = body.replace("\r", "")
    blocks = [t.map for t in _MARKDOWN.parse(body) if t.type == "fence" and t.map]
    kept: list[str] = []
    commands: list[str] = []
    for number, line in enumerate(body.split("\n")):
        runs = _COMMAND.match(line) and not any(start <= number < end for start, end in blocks)
        (commands if runs else kept).append(line)
    return "\n".join(kept).strip(), commands


def mentions(body: str) -> list[str]:
    return [name for prose in _prose(body) for name in _MENTION.findall(prose)]


def suggestions(body: str) -> list[Suggestion]:
    found = []
    for token in _MARKDOWN.parse(body):
        if token.type == "fence" and (tag := _SUGGESTION.fullmatch(token.info.strip())):
            above, below = (min(int(n or 0), _MOST_SUGGESTED_LINES) for n in tag.groups())
            found.append(Suggestion(above, below, token.content))
    return found


def _prose(body: str) -> Iterator[str]:
    for token in _MARKDOWN.parse(body):
        if token.type in ("html_block", "inline"):
            markup = "".join(map(_as_html, token.children)) if token.children else token.content
            yield html.unescape(_INERT_HTML.sub(" ", markup))


def _as_html(token: Token) -> str:
    if token.type == "text" or (token.type == "text_special" and token.info == "entity"):
        return html.escape(token.content)
    tags = {"link_open": "<a>", "link_close": "</a>", "html_inline": token.content}
    return tags.get(token.type, " ")
