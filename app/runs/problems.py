"""Faults that last, such as a refused key. Each stands until the same kind of call works."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from typing import Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel

from app.runs import schema
from app.runs.recorder import Step
from app.runs.scrub import storable

ProblemKind = Literal["model", "gitlab", "access"]

# The other causes are faults of one prompt or reply.
_LASTING_CAUSES = ("refused", "unavailable", "capped")

_WITHHELD = "An administrator can see why."

_problem = schema.problems.c


class Problem(BaseModel):
    id: int
    kind: str
    space: str
    """Empty if it strikes every project."""
    cause: str
    at: float
    """When it was last seen."""


class Problems:
    def __init__(
        self, engine: sa.Engine, secrets: Sequence[str], clock: Callable[[], float]
    ) -> None:
        self._engine = engine
        self._secrets = secrets
        self._clock = clock
        self._spaces: Collection[str] | None = None

    def only(self, spaces: Collection[str]) -> Self:
        narrowed = copy(self)
        narrowed._spaces = spaces
        return narrowed

    def standing(self) -> list[Problem]:
        """Latest first, without those that were dismissed."""
        query = schema.problems.select().where(~_problem.dismissed).order_by(_problem.at.desc())
        with self._engine.begin() as connection:
            rows = connection.execute(query).mappings().all()
        # Two threads may have reported the same one at once.
        found = list({(row["kind"], row["space"]): Problem(**row) for row in rows}.values())
        if self._spaces is None:
            return found
        # A fault of the whole service showed in some project's job, and its cause may name that.
        general = [each.model_copy(update={"cause": _WITHHELD}) for each in found if not each.space]
        return general + [each for each in found if each.space in self._spaces]

    def report(self, kind: ProblemKind, cause: str, space: str = "") -> None:
        """A dismissed problem shows again only with another cause."""
        cause, now = storable(cause, self._secrets), self._clock()
        still_dismissed = _problem.dismissed & (_problem.cause == cause)
        update = schema.problems.update().where(_named(kind, space))
        update = update.values(cause=cause, at=now, dismissed=still_dismissed)
        insert = schema.problems.insert().values(kind=kind, space=space, cause=cause, at=now)
        with self._engine.begin() as connection:
            if not connection.execute(update).rowcount:
                connection.execute(insert)

    def clear(self, kind: ProblemKind, space: str = "") -> None:
        which = _named(kind, space)
        with self._engine.begin() as connection:
            # Every job calls this, and a read takes no lock.
            if connection.execute(sa.select(_problem.id).where(which)).all():
                connection.execute(schema.problems.delete().where(which))

    def dismiss(self, problem_id: int) -> None:
        update = schema.problems.update().where(_problem.id == problem_id)
        with self._engine.begin() as connection:
            connection.execute(update.values(dismissed=True))

    def watch_model(self, step: Step) -> None:
        """A listener for every run."""
        if step.kind == "error" and step.data.get("cause") in _LASTING_CAUSES:
            self.report("model", step.text)
        elif step.kind == "reply" and step.usage.calls:
            self.clear("model")


def _named(kind: ProblemKind, space: str) -> sa.ColumnElement[bool]:
    return (_problem.kind == kind) & (_problem.space == space)
