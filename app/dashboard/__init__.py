"""Pages to see and correct what the memory knows, drawn on the server and free of scripts."""

from pathlib import Path

from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from app.dashboard import (
    approvals,
    corrections,
    editing,
    failures,
    glyphs,
    group_overview,
    overview,
    project_settings,
    promoting,
    proposals,
    reviews,
    sign_in,
    silences,
    teaching,
    transfer,
    trial,
)

_MEMORY = (glyphs, teaching, editing, corrections, promoting, proposals, silences, transfer)
_OVERVIEWS = (overview, group_overview, project_settings)
_PAGES = (sign_in, *_OVERVIEWS, *_MEMORY, reviews, approvals, failures, trial)

routes: list[BaseRoute] = [
    *(route for pages in _PAGES for route in pages.routes),
    Mount("/assets", StaticFiles(directory=Path(__file__).with_name("assets"))),
]
