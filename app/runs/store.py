"""Runs and their steps, kept in SQLite or PostgreSQL for a limited time."""

import time
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel

from app.runs import schema
from app.runs.fates import SEEN, Fate
from app.runs.problems import Problems
from app.runs.recorder import Recorder, Step, Usage
from app.runs.scrub import storable
from app.runs.search import RunFilter
from app.runs.spans import export_spans
from memory_engine import PrecedentError
from memory_engine.store.connection import connect, create_tables

RunKind = Literal["review", "distil", "answer", "reply"]

ABANDONED_SECONDS = 3_600
"""A run with no step for so long has lost its process."""

_DAY = 86_400
_PRUNE_SECONDS = 3_600

_run, _detail = schema.runs.c, schema.details.c
_WITH_DETAILS = schema.runs.outerjoin(schema.details, _run.id == _detail.id)
_UNPRICED = sa.case(
    (_run.dollars.is_(None), _run.calls), else_=sa.func.coalesce(_detail.unpriced, 0)
).label("unpriced")
_SPENT = [
    sa.cast(sa.func.coalesce(sa.func.sum(column), 0), column.type).label(column.name)
    for column in (_run.calls, _run.input_tokens, _run.output_tokens, _run.dollars, _UNPRICED)
]
_ANY = RunFilter()


class Run(BaseModel):
    id: int
    kind: str
    space: str
    subject: str
    url: str | None
    status: str
    """A review's status, or `running`, `done`, `failed` or `interrupted`."""
    summary: str
    started: float
    seconds: float
    usage: Usage
    title: str = ""
    """Of the merge request."""
    fate: str | None = None
    """Only the review of a merge request has one."""
    fate_note: str = ""


class Day(BaseModel):
    """The runs that started on one day (UTC). Calls with no known price add no dollars."""

    day: date
    reviews: int
    usage: Usage


class Runs:
    def __init__(
        self,
        store: sa.Engine | Path,
        secrets: Sequence[str] = (),
        retention_days: float = 30,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._owned = isinstance(store, Path)
        self._engine = connect(store) if isinstance(store, Path) else store
        self._secrets = secrets
        self._retention = retention_days * _DAY
        self._clock = clock
        self._next_pruning = 0.0
        self._seen: sa.ColumnElement[bool] = sa.true()
        create_tables(self._engine, schema.metadata)
        self.problems = Problems(self._engine, secrets, clock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owned:
            self._engine.dispose()

    def only(self, spaces: Collection[str]) -> Self:
        """The same store, in which other spaces have no runs and no problems."""
        narrowed = copy(self)
        narrowed._owned = False
        narrowed._seen = _run.space.in_(spaces)
        narrowed.problems = self.problems.only(spaces)
        return narrowed

    @contextmanager
    def record(
        self,
        kind: RunKind,
        space: str,
        subject: str = "",
        *,
        url: str | None = None,
        key: str | None = None,
        title: str = "",
        job: str | None = None,
        listeners: Sequence[Callable[[Step], None]] = (),
    ) -> Iterator[Recorder]:
        """Store a run step by step. It may use the replies of earlier runs with the same key."""
        self._prune()
        earlier = self._attempts(kind, space, key) if key else []
        recorder = Recorder(
            lambda step: self._append(run_id, step, recorder.usage),
            self.problems.watch_model,
            *listeners,
            secrets=self._secrets,
            earlier=earlier,
            clock=self._clock,
        )
        subject, title = storable(subject, self._secrets), storable(title, self._secrets)
        run_id = self._start(
            {"kind": kind, "space": space, "subject": subject, "url": url, "key": key},
            {"token": recorder.token, "job": job, "title": title, "folded_title": title.casefold()},
        )
        try:
            yield recorder
        except Exception as error:
            recorder.add("result", kind, str(error) or type(error).__name__, {"status": "failed"})
            raise
        else:
            self._leave(_run.id == run_id, "done")
        finally:
            self._leave(_run.id == run_id, "interrupted")
            export_spans(lambda: (self.get(run_id), self.steps(run_id)))

    def set_fate(self, token: str, fate: Fate, note: str = "") -> None:
        """Of the run whose recorder had this token. What was posted stays posted."""
        stored = (
            fate if fate in SEEN else sa.case((_detail.fate.in_(SEEN), _detail.fate), else_=fate)
        )
        update = schema.details.update().where(_detail.token == token)
        with self._engine.begin() as connection:
            connection.execute(update.values(fate=stored, fate_note=storable(note, self._secrets)))

    def interrupt(self, job: str | None = None) -> None:
        """End the runs that a killed process left: those of one job, or else all."""
        which = sa.true() if job is None else _detail.job == job
        is_open = (_run.status == "running") | (_detail.fate == "posting")
        query = sa.select(_run.id).select_from(_WITH_DETAILS).where(which, is_open)
        if not (left := [row["id"] for row in self._rows(query)]):
            return
        self._leave(_run.id.in_(left), "interrupted")
        update = schema.details.update().where(_detail.id.in_(left), _detail.fate == "posting")
        note = "The service stopped before it had finished posting. Some of it may be there."
        with self._engine.begin() as connection:
            connection.execute(update.values(fate="interrupted", fate_note=note))

    def page(
        self,
        space: str | None = None,
        before: int | None = None,
        limit: int = 50,
        only: RunFilter = _ANY,
    ) -> list[Run]:
        """Newest first. For the next page, pass the last id as `before`."""
        query = self._select().where(_within(space), *only.conditions(self._status()))
        query = query.order_by(_run.id.desc()).limit(limit)
        rows = self._rows(query if before is None else query.where(_run.id < before))
        return [Run(**row, usage=Usage(**row)) for row in rows]

    def get(self, run_id: int) -> Run:
        row = self._row(run_id)
        return Run(**row, usage=Usage(**row))

    def steps(self, run_id: int) -> list[Step]:
        if self._row(run_id)["format"] > schema.FORMAT:
            raise PrecedentError(
                f"Run {run_id} was recorded by a newer release. Upgrade to read it."
            )
        step = schema.steps.c
        rows = self._rows(sa.select(step.step).where(step.run == run_id).order_by(step.id))
        return [Step.model_validate_json(zlib.decompress(row["step"])) for row in rows]

    def daily(self, space: str | None = None) -> list[Day]:
        """Oldest first, leaving out days with no run."""
        day = sa.func.floor(_run.started / sa.literal_column(str(_DAY))).label("day")
        reviews = sa.func.count().filter(_run.kind == "review").label("reviews")
        query = sa.select(day, reviews, *_SPENT).select_from(_WITH_DETAILS)
        query = query.where(self._seen, _within(space)).group_by(day).order_by(day)
        return [
            Day(
                day=datetime.fromtimestamp(row["day"] * _DAY, UTC).date(),
                reviews=row["reviews"],
                usage=Usage(**row),
            )
            for row in self._rows(query)
        ]

    def totals(self) -> Usage:
        """Of the runs still kept."""
        query = sa.select(*_SPENT).select_from(_WITH_DETAILS).where(self._seen)
        return Usage(**self._rows(query)[0])

    def _select(self) -> sa.Select[*tuple[Any, ...]]:
        stored = [column for column in _run if column is not _run.status]
        texts = [sa.func.coalesce(c, "").label(c.name) for c in (_detail.title, _detail.fate_note)]
        columns = [*stored, self._status().label("status"), *texts, _detail.fate, _UNPRICED]
        return sa.select(*columns).select_from(_WITH_DETAILS).where(self._seen)

    def _status(self) -> sa.ColumnElement[str]:
        is_silent = _run.started + _run.seconds < self._clock() - ABANDONED_SECONDS
        return sa.case(((_run.status == "running") & is_silent, "interrupted"), else_=_run.status)

    def _start(self, run: dict[str, str | None], details: dict[str, str | None]) -> int:
        insert = schema.runs.insert().values(**run, format=schema.FORMAT, started=self._clock())
        with self._engine.begin() as connection:
            run_id = int(connection.execute(insert.returning(_run.id)).scalar_one())
            connection.execute(schema.details.insert().values(**details, id=run_id))
        return run_id

    def _append(self, run_id: int, step: Step, usage: Usage) -> None:
        values = {**usage.model_dump(exclude={"unpriced"}), "seconds": step.at - _run.started}
        if step.kind == "result":
            values["status"] = step.data.get("status", "done")
            values["summary"] = step.text.replace("\0", "")
        packed = zlib.compress(step.model_dump_json().encode())
        with self._engine.begin() as connection:
            connection.execute(schema.steps.insert().values(run=run_id, step=packed))
            connection.execute(schema.runs.update().where(_run.id == run_id).values(values))
            if step.usage.unpriced:
                update = schema.details.update().where(_detail.id == run_id)
                connection.execute(update.values(unpriced=usage.unpriced))

    def _leave(self, which: sa.ColumnElement[bool], status: str) -> None:
        update = schema.runs.update().where(which, _run.status == "running")
        with self._engine.begin() as connection:
            connection.execute(update.values(status=status))

    def _attempts(self, kind: RunKind, space: str, key: str) -> list[Step]:
        same = (_run.key == key) & (_run.kind == kind) & (_run.space == space)
        self._leave(same, "interrupted")
        readable = sa.select(_run.id).where(same, _run.format <= schema.FORMAT)
        rows = self._rows(readable.order_by(_run.id.desc()))
        return [step for row in rows for step in _worth_reusing(self.steps(row["id"]))]

    def _prune(self) -> None:
        now = self._clock()
        if now < self._next_pruning:
            return
        self._next_pruning = now + _PRUNE_SECONDS
        expired = _run.started < now - self._retention
        their_ids = sa.select(_run.id).where(expired)
        with self._engine.begin() as connection:
            connection.execute(schema.steps.delete().where(schema.steps.c.run.in_(their_ids)))
            connection.execute(schema.details.delete().where(_detail.id.in_(their_ids)))
            connection.execute(schema.runs.delete().where(expired))

    def _row(self, run_id: int) -> sa.RowMapping:
        if 0 < run_id < 2**63 and (rows := self._rows(self._select().where(_run.id == run_id))):
            return rows[0]
        raise PrecedentError(f"There is no run {run_id}. `precedent runs` lists those still kept.")

    def _rows(self, query: sa.Select[*tuple[Any, ...]]) -> Sequence[sa.RowMapping]:
        with self._engine.begin() as connection:
            return connection.execute(query).mappings().all()


def _within(space: str | None) -> sa.ColumnElement[bool]:
    return sa.true() if space is None else _run.space == space


def _worth_reusing(steps: Sequence[Step]) -> list[Step]:
    """Replies that came to nothing are left out, or every retry would fail the same way."""
    wasted = tuple(
        f"{step.name}, "
        for step in steps
        if step.kind == "error" and step.data["cause"] in ("unusable", "blocked")
    )
    return [step for step in steps if step.digest and not step.name.startswith(wasted)]


def recording(
    runs: Runs | None,
    kind: RunKind,
    space: str,
    subject: str,
    *,
    secrets: Sequence[str],
    listeners: Sequence[Callable[[Step], None]] = (),
    url: str | None = None,
    key: str | None = None,
    title: str = "",
    job: str | None = None,
) -> AbstractContextManager[Recorder]:
    """How every front end starts a run. Without `runs`, its steps go only to the listeners."""
    if runs is None:
        return nullcontext(Recorder(*listeners, secrets=secrets))
    return runs.record(
        kind, space, subject, url=url, key=key, title=title, job=job, listeners=listeners
    )
