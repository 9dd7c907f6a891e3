"""Reviews that wait to be released, in a project whose mode is `approve`."""

from typing import Any

from pydantic import BaseModel

from app.bot.delivery import Delivery
from app.bot.tasks import ReleaseTask
from app.jobs.job import Task
from app.reviewer import Review
from app.runs import Runs
from memory_engine import Space

_PREFIX = "held:"
_ENDING = "held-ending:"

_DISCARDED = "An administrator discarded it. Nothing was posted."
_DISCARDED_LATE = (
    "An administrator discarded it after posting had begun."
    " Whatever reached the merge request stays there."
)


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
    posting: bool = False
    """Posting has begun, so some of it may be on the merge request."""
    of_draft: bool = False
    """The merge request was a draft already when it was reviewed."""
    run: str = ""
    """The token of its run."""


class Ending(BaseModel):
    """Why a merge request's latest held review is held no more."""

    held_at: float
    version: str
    note: str
    discarded: bool
    """By an administrator."""
    posting: bool


def held_reviews(space: Space) -> list[Held]:
    """Oldest first, and at most one for each merge request."""
    found = map(Held.model_validate, space.marks(_PREFIX).values())
    return sorted(found, key=lambda held: held.held_at)


def held_review(space: Space, iid: int) -> Held | None:
    fields = space.mark(f"{_PREFIX}{iid}")
    return Held.model_validate(fields) if fields else None


def ending_of(space: Space, iid: int) -> Ending | None:
    fields = space.mark(f"{_ENDING}{iid}")
    return Ending.model_validate(fields) if fields else None


def why_not_held(space: Space, iid: int) -> str:
    ending = ending_of(space, iid)
    if not ending:
        return f"No review of !{iid} is held."
    return f"The review of !{iid} is no longer held. {ending.note}"


def was_discarded(space: Space, iid: int, version: str) -> bool:
    ending = ending_of(space, iid)
    return ending is not None and ending.discarded and ending.version == version


def forget_ending(space: Space, iid: int) -> None:
    """Then a diff whose review was discarded can be held again."""
    space.set_mark(f"{_ENDING}{iid}", None)


def hold(space: Space, held: Held) -> None:
    unused = {"review": {"lessons", "history"}}
    space.set_mark(f"{_PREFIX}{held.iid}", held.model_dump(mode="json", exclude=unused))
    forget_ending(space, held.iid)


def release(space: Space, iid: int) -> Task | None:
    """The task that publishes the held review, which stays held until then."""
    held = _update(space, iid, released=True)
    return _posting(space, held, str(space.clock())) if held else None


def cancel_release(space: Space, iid: int) -> None:
    _update(space, iid, released=False)


def begin_posting(space: Space, iid: int) -> bool:
    """False if it was discarded first. It is one write, so a discard knows which came first."""
    return _update(space, iid, posting=True) is not None


def unposted_releases(space: Space, occasion: str) -> list[Task]:
    return [_posting(space, held, occasion) for held in held_reviews(space) if held.released]


def discard(space: Space, iid: int, runs: Runs | None = None) -> bool:
    """An administrator's decision. False if nothing was held."""
    if not (held := _take(space, iid)):
        return False
    note = _DISCARDED_LATE if held.posting else _DISCARDED
    _end(space, held, note, discarded=True)
    Delivery(runs, held.run).set_fate("discarded", note)
    return True


def drop(space: Space, iid: int, runs: Runs | None, why: str) -> None:
    """End the hold of a review that can no longer be posted, if there is one."""
    if held_review(space, iid) and (held := _take(space, iid)):
        _end(space, held, why)
        Delivery(runs, held.run).set_fate("not posted", why)


def end_as_posted(space: Space, held: Held) -> None:
    _take(space, held.iid)
    _end(space, held, "It was released and posted. Delete its comments in GitLab to take it back.")


def _update(space: Space, iid: int, **changes: bool) -> Held | None:
    fields = space.change_mark(f"{_PREFIX}{iid}", lambda kept: kept and kept | changes)
    return Held.model_validate(fields) if fields else None


def _take(space: Space, iid: int) -> Held | None:
    """Read and remove it in one write."""
    taken: list[Any] = []
    space.change_mark(f"{_PREFIX}{iid}", taken.append)
    return Held.model_validate(taken[-1]) if taken[-1] else None


def _end(space: Space, held: Held, note: str, *, discarded: bool = False) -> None:
    kept = held.model_dump(include={"held_at", "version", "posting"})
    ending = Ending(**kept, note=note, discarded=discarded)
    space.set_mark(f"{_ENDING}{held.iid}", ending.model_dump())


def _posting(space: Space, held: Held, occasion: str) -> Task:
    return ReleaseTask(
        project=int(space.name), iid=held.iid, held_at=held.held_at, occasion=occasion
    )
