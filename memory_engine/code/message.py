"""What a commit message says about its change."""

import re
from typing import NamedTuple

from memory_engine.code.local_paths import without_local_paths
from memory_engine.code.reasons import reason_of

_MERGE_SUBJECT = re.compile(r"Merge (?:branch|pull request|remote-tracking branch) ")
_SHORTLOG = re.compile(r"\* .*:\n")
"""What `git merge --log` writes in place of a title."""
_MERGE_REQUEST = re.compile(
    r"^See merge request (?:(?P<url>https?://[^\s<>\"]{1,1000}/merge_requests/)|(?P<project>[\w./-]*)!)"
    r"(?P<iid>\d{1,10})[ \t\r]*$",
    re.M,
)


class Message(NamedTuple):
    title: str
    description: str
    source: str
    url: str | None


class Trailer(NamedTuple):
    """The merge request that a text names, and the text without that line."""

    rest: str
    source: str
    url: str | None


class Origin(NamedTuple):
    """Where a repository is hosted."""

    project: str
    """Its path, such as `group/shop`."""
    url: str


def read_message(text: str, origin: Origin | None = None) -> Message:
    """A merge commit gives the title of what it merged, and its merge request where named."""
    text, source, url = read_trailer(text, origin)
    subject, _, body = text.strip().partition("\n")
    body = reason_of(body)
    if body and _MERGE_SUBJECT.match(subject) and not _SHORTLOG.match(body):
        subject, _, body = body.partition("\n")
    return Message(without_local_paths(subject.strip()), body.strip(), source, url)


def read_trailer(text: str, origin: Origin | None = None) -> Trailer:
    """Of several `See merge request` lines the last counts, since the others are quoted."""
    found = list(_MERGE_REQUEST.finditer(text))
    if not found:
        return Trailer(text, "", None)
    named, url = found[-1], None
    if named["url"]:
        url = named["url"] + named["iid"]
    elif origin and (not named["project"] or f"/{origin.project}".endswith(f"/{named['project']}")):
        url = f"{origin.url}/-/merge_requests/{named['iid']}"
    return Trailer(_MERGE_REQUEST.sub("", text).strip(), f"!{named['iid']}", url)


def read_origin(remote: str) -> Origin | None:
    """The project behind a remote's address, without any credentials in it."""
    found = re.fullmatch(
        r"(?:(?P<scheme>\w+)://)?(?:[^/]*@)?(?P<host>[\w.-]{2,})"
        r"(?(scheme)(?P<port>:\d+)?/|:/?)(?P<project>[^/].*?)(?:\.git)?/?",
        remote,
    )
    if not found or remote.startswith("file:"):
        return None
    if found["scheme"] in ("http", "https"):
        site = f"{found['scheme']}://{found['host']}{found['port'] or ''}"
    else:
        site = f"https://{found['host']}"
    return Origin(found["project"], f"{site}/{found['project']}")
