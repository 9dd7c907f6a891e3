"""The templates, and how they write numbers, times and links. All that they print is escaped."""

import re
import time
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from app.dashboard.comparison import compare
from app.dashboard.spaces import group_link, groups_among, readers_of, title_of
from app.dashboard.wording import for_a_page
from app.memory.markdown import headline
from app.models.choice import chosen_model
from app.runs import Usage
from memory_engine import Glyph, Precedent
from memory_engine.code.text import clip, counted
from memory_engine.store.records import holds_only_lessons

if TYPE_CHECKING:
    from jinja2 import Environment

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))
_RECENT_SECONDS = 7 * 86_400


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def rounded(number: float) -> str:
    """Millions to three digits, because a month's tokens fit no tile on a phone."""
    millions = float(f"{number / 1e6:.3g}")
    return f"{millions:,g}M" if millions >= 1 else f"{number:,.0f}"


def dollars(amount: float) -> str:
    """In cents, but a small amount with up to two more digits."""
    if amount >= 0.1:
        return f"${amount:,.2f}"
    return f"${amount:.4f}".removesuffix("0").removesuffix("0")


def cost(usage: Usage) -> str:
    if usage.dollars:
        return dollars(usage.dollars)
    return f"{rounded(usage.tokens)} tokens" if usage.tokens else "Unknown"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds, 0) * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def ago(seconds: float) -> str:
    age, at = time.time() - seconds, moment(seconds)
    if not -60 < age < _RECENT_SECONDS:
        return f"{at.day} {at:%b %Y}"
    ages = (f"{counted(age // length, unit)} ago" for unit, length in _UNITS if age >= length)
    return next(ages, "just now")


def web_address(url: str | None) -> str:
    """An uploaded store may hold any text where a link belongs."""
    is_address = isinstance(url, str) and re.fullmatch(r"https?://\S+", url, re.IGNORECASE)
    return url if url and is_address else ""


def sentence(text: str) -> str:
    """Jinja's `capitalize` would put a path in lower case."""
    return text[:1].upper() + text[1:]


def caption(item: Glyph | Precedent) -> str:
    """One line that stands for a glyph."""
    glyph = item if isinstance(item, Glyph) else Glyph(item.id, item.kind, item.text)
    if glyph.kind in ("symbol", "doc"):
        return glyph.name or glyph.id.rpartition("::")[2]
    return headline(glyph) or clip(glyph.text, 80) or glyph.id


@cache
def _environment() -> "Environment":
    # Imported with the first page, so that the service starts no later for it.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    texts = (caption, clip, for_a_page, sentence, web_address)
    numbers = (ago, cost, counted, duration, moment)
    environment.filters |= {function.__name__: function for function in (*texts, *numbers)}
    environment.filters["number"] = "{:,}".format
    functions = (chosen_model, compare, group_link, groups_among, readers_of, title_of)
    environment.globals |= {function.__name__: function for function in functions}
    environment.tests["only_lessons"] = holds_only_lessons
    environment.globals["release"] = version("precedent-review")  # Outdates cached style sheets.
    return environment
