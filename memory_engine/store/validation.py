"""What may enter a store: bounded, well formed, and with no secret in it."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from memory_engine.code.footprint import Footprint
from memory_engine.code.secrets import redact
from memory_engine.code.text import storable
from memory_engine.errors import PrecedentError, TooLargeError
from memory_engine.glyph import Glyph, Link, Outcome
from memory_engine.store.records import BLANK, PROJECT_MARK, URL_MARK, Contents, Record

MAX_TEXT_CHARACTERS = 100_000
MAX_EXAMPLES = 20
MAX_KEY_BYTES = 2_000  # PostgreSQL indexes no more than about 2,700.
LATEST_WRITE = 2e10
"""In Unix seconds. It leaves room for the later writes that must win over it."""

_TEXTS = (
    "text",
    "name",
    "reason",
    "source",
    "bad",
    "good",
    "retired",
    "language",
    "no_rule",
    "teacher",
)
_URL = re.compile(r"https?://[^\s<>\"\x00-\x1f\ud800-\udfff]{1,2000}")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


def checked(glyph: Glyph) -> Glyph:
    """The glyph with its texts redacted. A footprint is the caller's to redact."""
    key(glyph.id, "id")
    if glyph.path:
        key(glyph.path, "path")
    if glyph.url and not is_web_address(glyph.url):
        raise PrecedentError(f"A link must be an http or https address, not {glyph.url[:80]!r}.")
    if glyph.commit and not _COMMIT.fullmatch(glyph.commit):
        raise PrecedentError(f"{glyph.commit[:80]!r} is not a commit id.")
    texts = {name: _text(value, name) for name in _TEXTS if (value := getattr(glyph, name))}
    if glyph.kind == "lesson" and not glyph.forgotten and not glyph.text.strip():
        raise PrecedentError("A lesson needs some text.")
    links = tuple(Link(key(link.label, "label"), key(link.target, "link")) for link in glyph.links)
    glyph = replace(glyph, url=glyph.url and redact(glyph.url), links=links, **texts)
    return _checked_rule(glyph) if glyph.rule or glyph.more_bad or glyph.more_good else glyph


def is_web_address(url: str) -> bool:
    return bool(_URL.fullmatch(url))


def _checked_rule(glyph: Glyph) -> Glyph:
    if max(len(glyph.more_bad), len(glyph.more_good)) >= MAX_EXAMPLES:
        raise TooLargeError(
            f"A lesson may have {MAX_EXAMPLES} bad and {MAX_EXAMPLES} good examples."
        )
    rule = glyph.rule
    if rule:
        texts = {name: text for name, text in msgspec.structs.asdict(rule).items() if text}
        rule = replace(rule, **{name: _text(text, "rule") for name, text in texts.items()})
    more_bad = tuple(_text(code, "example") for code in glyph.more_bad)
    more_good = tuple(_text(code, "example") for code in glyph.more_good)
    return replace(glyph, rule=rule, more_bad=more_bad, more_good=more_good)


def checked_outcome(outcome: Outcome) -> Outcome:
    key(outcome.finding, "finding")
    texts = {name: _text(getattr(outcome, name), name) for name in ("path", "code", "message")}
    if outcome.url and not is_web_address(outcome.url):
        raise PrecedentError(f"A link must be an http or https address, not {outcome.url[:80]!r}.")
    return replace(outcome, **texts)


def checked_contents(contents: Contents) -> Contents:
    """For a space that came from elsewhere."""
    for file in contents.files:
        _check_times([file.at], key(file.path, "path"))
        if file.digest:
            key(file.digest, "digest")
    for mark in contents.marks:
        _check_times([mark.at], key(mark.key, "mark"))
        if mark.key in (PROJECT_MARK, URL_MARK) and mark.value and isinstance(mark.value, str):
            key(mark.value, mark.key)
    return Contents(
        key(contents.space, "space"),
        tuple(map(_checked_record, contents.records)),
        contents.files,
        tuple(map(checked_outcome, contents.outcomes)),
        contents.marks,
    )


def _checked_record(record: Record) -> Record:
    glyph = checked(record.glyph)
    if unknown := record.stamps.keys() - BLANK.keys():
        raise PrecedentError(f"The item {glyph.id!r} has an unknown field {min(unknown)!r:.80}.")
    _check_times(record.stamps.values(), glyph.id)
    if glyph.footprint:
        glyph = replace(glyph, footprint=_redacted(glyph.footprint))
    return Record(glyph, record.stamps)


def _check_times(times: Iterable[float], name: str) -> None:
    if max(times, default=0) > LATEST_WRITE:
        raise PrecedentError(f"{name[:80]!r} is dated centuries ahead.")


def _redacted(footprint: Footprint) -> Footprint:
    plain = msgspec.to_builtins(footprint, builtin_types=[bytes])
    texts = list(_strings(list(plain.values())))
    if max(map(len, [*texts, *footprint.words]), default=0) > MAX_TEXT_CHARACTERS:
        raise TooLargeError(
            f"A path or word of a change is over the limit of {MAX_TEXT_CHARACTERS:,} characters."
        )
    lines = "\n".join(texts)
    if redact(lines) == lines:
        return footprint
    try:
        return msgspec.convert(_mapped(plain, redact), Footprint)
    except msgspec.ValidationError as error:
        raise PrecedentError(f"A change's traces are invalid: {error}") from None


def key(value: str, what: str) -> str:
    if not value or storable(value) != value:
        raise PrecedentError(f"{value[:80]!r} can't be a {what}: it is empty or not valid text.")
    if len(value.encode()) > MAX_KEY_BYTES:
        raise TooLargeError(f"The {what} {value[:80]!r}… is over {MAX_KEY_BYTES:,} bytes.")
    return value


def _text(value: str, what: str) -> str:
    if len(value) <= MAX_TEXT_CHARACTERS:
        value = redact(storable(value))  # This can lengthen it, and a store must read its own rows.
    if len(value) > MAX_TEXT_CHARACTERS:
        raise TooLargeError(
            f"The {what} has {len(value):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}."
        )
    return value


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _mapped(item, change) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
