"""Review a pasted diff. Nothing is posted and nothing is learned."""

from fastapi import Response

from app.dashboard.guard import get, post
from app.dashboard.timeline import timeline
from app.dashboard.visit import Visit
from app.models import build_model
from app.reviewer import ProjectSettings, Review, review
from app.runs import Step, recording
from memory_engine import Change, PrecedentError, parse_diff


def trial_form(visit: Visit) -> Response:
    return visit.show("try.html", error="", review=None)


def trial(visit: Visit) -> Response:
    steps: list[Step] = []
    try:
        result = _review(visit, steps)
    except PrecedentError as error:
        return visit.show_again("try.html", error, review=None)
    return visit.show("try.html", error="", review=result, moments=timeline(steps))


def _review(visit: Visit, steps: list[Step]) -> Review:
    site, space = visit.site, visit.space
    if not (files := parse_diff(visit.text("diff"))):
        raise PrecedentError("Paste a diff first.")
    change = Change(files)
    space = site.service.citable(space) if site.service else space
    project = site.checkout.settings(change) if site.checkout else ProjectSettings()
    # A model costs money, so whoever may only read cannot ask it, and its runs are kept.
    ask = visit.may_write and visit.text("model")
    model = build_model(site.settings, site.ledger(space)) if ask else None
    runs, secrets = site.runs if model else None, site.settings.secrets()
    with recording(
        runs, "review", space.name, "Try it", secrets=secrets, listeners=[steps.append]
    ) as recorder:
        return review(
            change, space, model=model, files=site.checkout, project=project, recorder=recorder
        )


routes = [get("/try", trial_form), post("/try", trial, "reader")]
