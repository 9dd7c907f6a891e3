"""What people say to the bot."""

import re
from typing import NamedTuple

SHORT_ID = 8
"""The start of a fingerprint, by which people name a finding."""

_TAKE_TEXT = ("remember", "forget")
_TAKE_IDS = ("reject", "never", "lift", "confirm", "promote")
_ORDERS = ("review", "pause", "resume")
_ALONE = ("why", "help")
_SYNONYMS = {"re-review": "review", "rereview": "review", "dismiss": "reject", "unmute": "lift"}
_PAUSES = ",:\uff0c\uff1a\u3001"
_STOPS = ".!?\u3002\uff01\uff1f"
"""Both with the full-width forms of Chinese and Japanese."""
_COURTESY = re.compile(
    rf"^[\s*{_PAUSES}]*((can|could) you\s+(?=(please )?(re-?)?review))?(please\s+|请\s*)?/?", re.I
)
# Text in a script without spaces may follow a verb directly, unless it asks about that verb.
_AFTER_VERB = re.compile(
    rf"[\s{_PAUSES}{_STOPS}]+|(?<=[a-zA-Z])(?=[\u3040-\ud7ff](?![^\n]{{0,80}}[?\uff1f]))|$"
)
_GREETING = re.compile(r"\W*((hi|hey|hello|ok|please|thanks|请|麻烦)\W*){0,3}", re.I)
_THIS = r"this( finding| lesson| rule| one)?"
_POLITE_END = r"[\s,.!]*((please|thanks|thank you)[\s.!]*)?"
# "forget it" means "never mind".
_THIS_ALONE = re.compile(rf"({_THIS})?{_POLITE_END}", re.I)
_IT_ALONE = re.compile(rf"(it|that){_POLITE_END}", re.I)
# Not for `never`, as in "never, ever use floats".
_WITH_REASON = re.compile(
    rf"(reject|dismiss|lift|unmute)( it| {_THIS})?([,:.]| -| because)\s[^?]*", re.I
)
_REMARK = re.compile(r"(is|was|seems|looks)\b", re.I)
_THANKS = re.compile(
    r"(\W*\b(thanks|thank you|thx|(good|nice) catch|fixed|done|ok|okay|got it)\b)+[^\w?]*", re.I
)
_FINDING_ID = re.compile(rf"\b[0-9a-f]{{{SHORT_ID},}}\b", re.ASCII)
_FINDING_IDS = re.compile(rf"(?:{_FINDING_ID.pattern}(?:[ `,&\uff0c\u3001]|\band\b)*)+", re.ASCII)
_NAME = re.compile(r"\b(?:lesson-)?[0-9a-f]{6,}\b", re.ASCII | re.I)
_STARTS_WITH_ID = re.compile(rf"`?{_NAME.pattern}", re.ASCII | re.I)
_NEVER_AGAIN = re.compile(
    r"^((flag|raise|say|suggest|report|mention) (this|that|it)\b ?)?(again\b)?", re.I
)
_QUESTION = re.compile(r"(when|why|how|what|who|where)\b[^.]*\?")

_QUOTED = re.compile(
    r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|^>>>\s*$.*?(?:^>>>\s*$|\Z)|^ {0,3}>[^\n]*|`[^`\n]*`",
    re.MULTILINE | re.DOTALL,
)
# Usernames are ASCII, and Chinese or Japanese puts no space around one.
_MENTION = re.compile(r"(?<![\w@/])@(\w(?:[\w./-]*\w)?)", re.ASCII)
_EMPHASIS = re.compile(
    r"(?<![\w*])(\*{1,3}|_{1,3})(?=[^\s*_])([^\n]{1,500}?)(?<=\S)\1(?![\w*])", re.ASCII
)
_EMPHASISED_VERB = re.compile(r"^\s*([*_]{1,3}|`)([a-z-]+)\1(?=\s|$)", re.I)


class Command(NamedTuple):
    verb: str
    """A question has the verb `ask`."""
    text: str = ""


def mentions_anyone(body: str) -> bool:
    return bool(_MENTION.search(_own_words(_unemphasised(body))))


def is_to_one_user(body: str) -> bool:
    """Whether the note opens with a mention, and mentions nobody else."""
    words = _own_words(_unemphasised(body))
    mentions = list(_MENTION.finditer(words))
    if len({mention[1].casefold() for mention in mentions}) != 1:
        return False
    return bool(_GREETING.fullmatch(words[: mentions[0].start()]))


def parse_command(body: str, *usernames: str) -> Command | None:
    """None unless the note mentions a username outside quotes and code, and wants a reply."""
    body = _unemphasised(body)
    for mention in _MENTION.finditer(_own_words(body)):
        if mention[1].casefold() in map(str.casefold, usernames):
            before, after = body[: mention.start()], body[mention.end() :]
            question = f"{before.strip()} {after.lstrip(' ' + _PAUSES)}".strip()
            return _command(after) or _question(question)
    return None


def finding_ids(text: str) -> list[str]:
    """Only the first list of them. What follows may name a finding in order to keep it."""
    listed = _FINDING_IDS.search(without_quotes(text).casefold())
    return _FINDING_ID.findall(listed[0]) if listed else []


def named_ids(text: str) -> list[str]:
    """The ids of silences and lessons on the first line."""
    return _NAME.findall(text.partition("\n")[0].casefold())


def without_quotes(body: str) -> str:
    """Quoted words may be the bot's or a stranger's."""
    return _QUOTED.sub(lambda part: "" if part[0].lstrip()[0] == ">" else part[0], body).strip()


def _command(after: str) -> Command | None:
    after = _COURTESY.sub("", _EMPHASISED_VERB.sub(r"\2", after)).strip()
    verb, rest = _AFTER_VERB.split(after, maxsplit=1)
    verb = _SYNONYMS.get(verb.casefold(), verb.casefold())
    if verb == "never":
        rest = _NEVER_AGAIN.sub("", rest)
    if verb in ("forget", *_TAKE_IDS) and _THIS_ALONE.fullmatch(rest):
        return Command(verb)
    # "never use deadbeef as a key" only starts like a command.
    has_ids = finding_ids(rest) if verb == "reject" else _STARTS_WITH_ID.match(rest)
    if verb in _TAKE_IDS and has_ids:
        return Command(verb, rest)
    if verb in _TAKE_IDS and (_IT_ALONE.fullmatch(rest) or _WITH_REASON.fullmatch(after)):
        return Command(verb)
    if verb in _TAKE_TEXT and not _QUESTION.fullmatch(rest):
        return Command(verb, rest.removeprefix("that "))
    # "why is this slow?" and "review is wrong" only start like commands.
    if (verb in _ORDERS and not _REMARK.match(rest)) or (verb in _ALONE and len(rest.split()) < 2):
        return Command(verb)
    return None


def _question(text: str) -> Command | None:
    if not text:
        return Command("help")
    return None if _THANKS.fullmatch(text) else Command("ask", text)


def _unemphasised(body: str) -> str:
    """Without italics or bold around a mention, whose marks would read as part of a name."""
    for span in reversed(list(_EMPHASIS.finditer(_own_words(body)))):
        if _MENTION.search(span[2]):
            body = body[: span.start()] + body[span.start(2) : span.end(2)] + body[span.end() :]
    return body


def _own_words(body: str) -> str:
    """The note with quotes and code blanked, and every offset as it was."""
    return _QUOTED.sub(lambda quoted: " " * len(quoted[0]), body)
