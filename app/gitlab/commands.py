"""What people say to the bot."""

import re
from typing import NamedTuple

SHORT_ID = 8
"""The start of a fingerprint, by which people name a finding."""

_TAKE_TEXT = ("remember", "forget")
_ORDERS = ("review", "pause", "resume")
_ALONE = ("why", "help")
_FINDING_ID = re.compile(rf"\b[0-9a-f]{{{SHORT_ID},}}\b")
_QUESTION = re.compile(r"(when|why|how|what|who|where)\b[^.]*\?")

_QUOTED = re.compile(
    r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|^>>>\s*$.*?(?:^>>>\s*$|\Z)|^ {0,3}>[^\n]*|`[^`\n]*`",
    re.MULTILINE | re.DOTALL,
)
_MENTION = re.compile(r"(?<![\w@/])@(\w(?:[\w./-]*\w)?)")


class Command(NamedTuple):
    verb: str
    """A question has the verb `ask`."""
    text: str = ""


def mentions_anyone(body: str) -> bool:
    return bool(_MENTION.search(_own_words(body)))


def parse_command(body: str, username: str) -> Command | None:
    """None unless the note mentions `username` outside quotes and code."""
    for mention in _MENTION.finditer(_own_words(body)):
        if mention[1].casefold() == username.casefold():
            return _command(body[: mention.start()].strip(), body[mention.end() :])
    return None


def finding_ids(text: str) -> list[str]:
    return _FINDING_ID.findall(text.casefold())


def without_quotes(body: str) -> str:
    """Quoted words may be the bot's or a stranger's."""
    return _QUOTED.sub(lambda part: "" if part[0].lstrip()[0] == ">" else part[0], body).strip()


def _command(before: str, after: str) -> Command:
    after = re.sub(r"^[\s,:]*(please\s+)?/?", "", after, flags=re.IGNORECASE).strip()
    verb, rest = re.split(r"[\s,:.!?]+|$", after, maxsplit=1)
    verb = verb.casefold()
    if verb in _TAKE_TEXT and not _QUESTION.fullmatch(rest):
        return Command(verb, rest.removeprefix("that "))
    if verb == "reject" and (rest.rstrip(".!") in ("", "this", "it") or finding_ids(rest)):
        return Command(verb, rest)
    # "why is this slow?" and "help me understand" are questions that start like commands.
    if verb in _ORDERS or (verb in _ALONE and len(rest.split()) < 2):
        return Command(verb)
    question = f"{before} {after}".strip()
    return Command("ask", question) if question else Command("help")


def _own_words(body: str) -> str:
    """The note with quotes and code blanked, and every offset as it was."""
    return _QUOTED.sub(lambda quoted: " " * len(quoted[0]), body)
