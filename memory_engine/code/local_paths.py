"""Absolute paths of someone's machine, which name them and mean nothing to anyone else."""

import re

_PART = r"[^\s/\\\"'`<>|*]*[^\s/\\\"'`<>|*.,;:)\]]"
_ROOTS = "home|Users|root|tmp|mnt|media|Volumes|private|var/folders|var/tmp"
# One part below a root, as in /Users/Shared or /tmp/app.sock, is a place that programs share.
_LOCAL = re.compile(
    rf"(?:(?<![\w./\\~$}})…-])|(?<=(?<![\w/-])-[A-Z]))(?:(?:file://)?/(?:{_ROOTS})|file:///\w+:?"
    r"|[A-Za-z]:(?![/\\]+(?i:windows|program))(?:\\+Users\\+\w+ (?=\w+\\)|(?=\\|/\w)))"
    rf"(?:[/\\]{{0,2}}+(?>{_PART})(?=[/\\])){{1,100}}[/\\]{{1,2}}(?P<name>{_PART})"
)
_ABSOLUTE = re.compile(r"(?:file:|[A-Za-z]:)?[/\\].*[/\\.]")
_PULLED = re.compile(r"^(Merge (?:.{1,300}? of )?)((?:file:|[A-Za-z]:)?[/\\]\S+)")


def without_local_paths(text: str) -> str:
    """`/home/ann/shop/pay.py:7` becomes `…/pay.py:7`. Paths such as `/etc/hosts` stay."""
    text = _PULLED.sub(lambda pulled: f"{pulled[1]}…/{file_name(pulled[2])}", text)
    return _LOCAL.sub(r"…/\g<name>", text)


def file_name(source: str) -> str:
    """Of a source that is an absolute path, its last part. Any other stays as it is."""
    if not _ABSOLUTE.match(source):
        return source
    return re.split(r"[/\\]", re.sub(r"[/\\](?:\.git/?)?$", "", source))[-1]
