"""Where a lesson can go from the open project: to one of its groups, or to every project."""

from app.dashboard.visit import Visit
from app.groups import paths_above
from app.service import NotFoundError
from memory_engine import PrecedentError, Space
from memory_engine.store.records import SHARED

EVERYWHERE = "*"


def groups_to_teach(visit: Visit) -> list[str]:
    """Their paths, nearest first."""
    if not (visit.site.service and visit.space.name.isdecimal()):
        return []
    return paths_above(visit.space.project or "")


def groups_to_offer(visit: Visit) -> list[str]:
    """Those of which the visitor is a Maintainer."""
    return list(filter(visit.site.rights.maintains, groups_to_teach(visit)))


def chosen_space(visit: Visit) -> Space:
    """A form of release 0.1.0 says `everywhere`."""
    reach = EVERYWHERE if visit.text("everywhere") else visit.text("reach")
    if not reach:
        return visit.space
    if reach == EVERYWHERE:
        return visit.site.space(SHARED)
    if reach not in groups_to_teach(visit):
        raise PrecedentError(f"{visit.titles[visit.space.name]} is not in a group {reach[:80]}.")
    try:
        return visit.site.require_service().space(reach, writing=True)
    except NotFoundError:
        raise NotFoundError(f"GitLab shows the bot no group {reach}.") from None
