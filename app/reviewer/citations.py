"""Keeps a model's prose from linking to anything, or naming a change that it was not shown."""

import re
from collections.abc import Sequence

from app.reviewer.briefing import handle, name_handles
from memory_engine import Precedent

_MARKDOWN_LINK = re.compile(r"!?\[([^\]\n]{0,200})\]\((?:\w+:|//)[^)\s]*\)")
_ADDRESS = re.compile(r"\b(?:[a-z][a-z0-9+]{1,15}://|www\.)[^\s<>()\"'`]*[^\s<>()\"'`.,;:]", re.I)
_REFERENCE = re.compile(
    r"(?<![`!&#])(?:!|#\d)\d+\b"
    r"|\b(?i:MR|PR|merge request|pull request) \d+\b"
    r"|\bP[0-9a-f]{5}\b"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,40}\b|(?<=commit )[0-9a-f]{7}\b"
)


def cited(names: Sequence[str], offered: Sequence[Precedent]) -> list[Precedent] | None:
    """The stored precedents with these handles, or None if any was not offered."""
    known = {name: p for p in reversed(offered) for name in (p.source, handle(p)) if name}
    wanted = [name for given in names if (name := given.strip("[] "))]
    if not all(name in known for name in wanted):
        return None
    return list({known[name].id: known[name] for name in wanted}.values())


def vetted(prose: str, offered: Sequence[Precedent], shown: str) -> str | None:
    """The prose without links, or None if it names a change that isn't in `shown` or `offered`."""
    prose = _ADDRESS.sub("[link removed]", _MARKDOWN_LINK.sub(r"\1", prose))
    known = " ".join((shown, *(f"{handle(p)} {p.source} {p.commit} {p.text}" for p in offered)))
    for reference in _REFERENCE.findall(prose):
        written = re.sub(r"^\D+ ", "!", reference)
        ending = r"(?!\d)" if written[0] in "!#" else ""
        if not re.search(re.escape(written) + ending, known):
            return None
    return name_handles(prose, offered).strip()
