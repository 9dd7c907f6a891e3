"""A project's settings in force, each with where it comes from."""

from fastapi import Response

from app.dashboard.guard import get
from app.dashboard.visit import Visit
from app.groups import sharing_group
from app.reviewer.config.values import Values
from app.service import NotFoundError
from memory_engine import PrecedentError


def settings_page(visit: Visit) -> Response:
    """GitLab is asked only on request, or if no job has read them yet."""
    service, space = visit.site.service, visit.space
    if not (service and space.name.isdecimal()):
        raise NotFoundError("Only a GitLab project of the service has a page of settings.")
    in_force, is_fresh, error = service.settings_last_read(space), False, ""
    if visit.text("now") or not in_force:
        try:
            in_force, is_fresh = service.settings_in_force(space), True
        except PrecedentError as failure:
            _, error = visit.explain(failure)
    return visit.show(
        "settings.html",
        in_force=in_force,
        is_fresh=is_fresh,
        error=error,
        meanings={key: field.description for key, field in Values.model_fields.items()},
        sharing=sharing_group(space.project or "", visit.site.settings.groups),
    )


routes = [get("/settings", settings_page)]
