"""The other projects whose fixes and rules a review may cite."""

from typing import NamedTuple

from msgspec.structs import replace

from memory_engine.glyph import Glyph


class Sibling(NamedTuple):
    space: str
    path: str
    url: str

    def as_seen_from_outside(self, glyph: Glyph) -> Glyph:
        """With a source such as `shop/payments!12`, and a link that leads to this project."""
        commit, source = glyph.commit or "", glyph.source
        if source.startswith("!"):
            source = f"{self.path}{source}"
        elif commit:
            source = f"{self.path}@{commit[:8]}"
        else:
            source = f"{self.path}: {source}" if source else self.path
        url = glyph.url or (f"{self.url}/-/commit/{commit}" if commit else self.url)
        return replace(glyph, source=source, url=url)
