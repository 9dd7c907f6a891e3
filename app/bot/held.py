"""Reviews that wait for an administrator, in a project whose mode is `approve`."""

from pydantic import BaseModel

from app.bot.tasks import ReleaseTask
from app.jobs.job import Task
from app.reviewer import Review
from memory_engine import Space

_PREFIX = "held:"


class Held(BaseModel):
    iid: int
    title: str
    url: str
    version: str
    """The diff that was reviewed, as `base..head`."""
    held_at: float
    review: Review
    released: bool = False
    """An administrator has released it, and it has yet to be posted."""


def held_reviews(space: Space) -> list[Held]:
    """Oldest first, and at most one for each merge request."""
    found = map(Held.model_validate, space.marks(_PREFIX).values())
    return sorted(found, key=lambda held: held.held_at)


def held_review(space: Space, iid: int) -> Held | None:
    fields = space.mark(f"{_PREFIX}{iid}")
    return Held.model_validate(fields) if fields else None


def hold(space: Space, held: Held) -> None:
    unused = {"review": {"lessons", "history"}}
    space.set_mark(f"{_PREFIX}{held.iid}", held.model_dump(mode="json", exclude=unused))


def release(space: Space, iid: int) -> Task | None:
    """The task that publishes the held review, which stays held until then."""
    fields = space.change_mark(f"{_PREFIX}{iid}", lambda kept: kept and kept | {"released": True})
    return _posting(space, Held.model_validate(fields), str(space.clock())) if fields else None


def unposted_releases(space: Space, occasion: str) -> list[Task]:
    return [_posting(space, held, occasion) for held in held_reviews(space) if held.released]


def discard(space: Space, iid: int) -> bool:
    """False if nothing was held."""
    if found := held_review(space, iid):
        space.set_mark(f"{_PREFIX}{iid}", None)
    return found is not None


def _posting(space: Space, held: Held, occasion: str) -> Task:
    return ReleaseTask(
        project=int(space.name), iid=held.iid, held_at=held.held_at, occasion=occasion
    )
