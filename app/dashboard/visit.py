"""One request for a page: what it asks for, and the ways to answer it."""

import logging
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException

from app.access.rights import Level
from app.caching import cached_property
from app.dashboard.rendering import render
from app.dashboard.sessions import Visitor
from app.dashboard.site import Site
from app.dashboard.wording import for_a_page
from app.logs import describe
from app.routes.errors import STATUSES
from memory_engine import Glyph, PrecedentError, Space
from memory_engine.code.secrets import redact
from memory_engine.space import guard_of

PAGE_SIZE = 25

# A link names one of these, so nobody can make a page say words of their own.
NOTICES = {
    "taught": "Remembered. Reviews use it from now on.",
    "advice": "Kept, but only as advice. The reason is under Rule.",
    "confirmed": "Confirmed. It is now active.",
    "confirmed-retiring": "Confirmed. That retired the lesson that it reverses, under Neighbours.",
    "confirmed-outranked": "Confirmed, but a pinned lesson that says the opposite stays in force.",
    "promoted": "Promoted. It is now a lesson of the group.",
    "dropped": "Dropped. The proposal is erased.",
    "not-dropped": "Not dropped: it is no longer a proposal.",
    "muted": "Muted. Reviews no longer use it.",
    "muted-here": "This copy is muted.",
    "lifted": "Lifted. The next review may raise that advice again.",
    "lifted-one": "Lifted, but another silence still mutes that advice for the project.",
    "not-silenced": "That silence was no longer in force.",
    "edited": "Saved.",
    "combined": "Saved. Someone else edited it meanwhile, and their changes are kept too.",
    "unchanged": "You changed nothing, so nothing was saved.",
    "pinned": "Pinned. It will not fade, and rejections alone will not mute it.",
    "unpinned": "Unpinned.",
    "retired": "Retired. Reviews no longer cite it.",
    "retired-here": "This copy is retired.",
    "restored": "Restored. It is no longer retired.",
    "forgotten-there": "That copy is forgotten. This one remains.",
    "forgotten": "Forgotten. Uploading an older store will not bring it back.",
    "released": "Released. The review is queued for posting.",
    "discarded": "Discarded. Nothing was posted.",
    "discarded-late": (
        "Discarded, but posting had begun. Whatever reached the merge request stays there."
    ),
    "queued": "Queued to run again.",
}

log = logging.getLogger(__name__)


@dataclass
class Visit:
    request: Request
    site: Site
    visitor: Visitor | None = None
    form: FormData = field(default_factory=FormData)

    @property
    def may_write(self) -> bool:
        """This and the other `may` say what a page offers. The view decides what is done."""
        return self.site.rights.level(self.space.name) >= Level.DEVELOPER

    @property
    def may_govern(self) -> bool:
        return self.may_govern_in(self.space.name)

    def may_govern_in(self, space: str) -> bool:
        return self.site.rights.level(space) >= Level.MAINTAINER

    def may_overrule(self, glyph: Glyph, space: str) -> bool:
        return guard_of(self.space).may_overrule(space, glyph)

    @property
    def notice(self) -> str:
        return NOTICES.get(self.text("done"), "")

    @cached_property
    def titles(self) -> dict[str, str]:
        return self.site.titles()

    @cached_property
    def space(self) -> Space:
        return self.site.space(self.text("project") or next(iter(self.titles)))

    def text(self, name: str) -> str:
        """From the form, or else the address. Browsers end a form's lines with CRLF."""
        value = self.form.get(name, self.request.query_params.get(name))
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name)
        if not text:
            return default
        if not (text.isascii() and text.isdecimal() and len(text) < 16 and int(text)):
            raise PrecedentError(
                f"This address is damaged: {text[:40]!r} is not a positive number."
            )
        return int(text)

    @property
    def offset(self) -> int:
        return (self.number("page", 1) - 1) * PAGE_SIZE

    def link(self, page: str, /, **query: object) -> str:
        """Relative, and every page is at one level, so a proxy may serve them under any path."""
        given = {"project": self.space.name, **query}
        return f"./{page}?{urlencode({k: v for k, v in given.items() if v}, errors='replace')}"

    def show(self, template: str, status_code: int = 200, /, **context: Any) -> Response:
        page = render(template, visit=self, link=self.link, **context)
        return Response(page.encode(errors="replace"), status_code, media_type="text/html")

    def show_again(self, template: str, error: Exception, /, **context: Any) -> Response:
        """A refused form, with what was typed into it."""
        status, cause = self.explain(error)
        return self.show(template, status, error=cause, **context)

    def explain(self, error: Exception) -> tuple[int, str]:
        if isinstance(error, HTTPException):
            return error.status_code, for_a_page(error.detail)
        status = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
        cause = redact(describe(error), self.site.settings.secrets())
        if status == 503:
            log.error("%s", cause, extra={"path": self.request.url.path})
        return status, for_a_page(cause)

    def go(self, page: str, /, **query: object) -> Response:
        return RedirectResponse(self.link(page, **query), 303)
