"""Runs and their steps, kept in SQLite or PostgreSQL for a limited time."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel

from app.runs import schema
from app.runs.recorder import Recorder, Step, Usage
from app.runs.scrub import scrub
from app.runs.spans import export_spans
from memory_engine import PrecedentError
from memory_engine.store.connection import connect, create_tables

RunKind = Literal["review", "distil", "answer"]

_DAY = 86_400
_PRUNE_SECONDS = 3_600

_run = schema.runs.c
_SPENT = [
    sa.cast(sa.func.coalesce(sa.func.sum(column), 0), column.type).label(column.name)
    for column in (_run.calls, _run.input_tokens, _run.output_tokens, _run.dollars)
]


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
        create_tables(self._engine, schema.metadata)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owned:
            self._engine.dispose()

    @contextmanager
    def record(
        self,
        kind: RunKind,
        space: str,
        subject: str = "",
        *,
        url: str | None = None,
        key: str | None = None,
        listeners: Sequence[Callable[[Step], None]] = (),
    ) -> Iterator[Recorder]:
        """Store a run step by step. It may use the replies of earlier runs with the same key."""
        self._prune()
        earlier = self._attempts(kind, space, key) if key else []
        subject = scrub(subject, self._secrets).replace("\0", "")
        run_id = self._start(kind=kind, space=space, subject=subject, url=url, key=key)
        recorder = Recorder(
            lambda step: self._append(run_id, step, recorder.usage),
            *listeners,
            secrets=self._secrets,
            earlier=earlier,
            clock=self._clock,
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

    def page(
        self, space: str | None = None, before: int | None = None, limit: int = 50
    ) -> list[Run]:
        """Newest first. For the next page, pass the last id as `before`."""
        query = schema.runs.select().where(_within(space)).order_by(_run.id.desc()).limit(limit)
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
        query = sa.select(day, reviews, *_SPENT).where(_within(space)).group_by(day).order_by(day)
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
        return Usage(**self._rows(sa.select(*_SPENT))[0])

    def _start(self, **values: str | None) -> int:
        insert = schema.runs.insert().values(**values, format=schema.FORMAT, started=self._clock())
        with self._engine.begin() as connection:
            return int(connection.execute(insert.returning(_run.id)).scalar_one())

    def _append(self, run_id: int, step: Step, usage: Usage) -> None:
        values = {**usage.model_dump(), "seconds": step.at - _run.started}
        if step.kind == "result":
            values["status"] = step.data.get("status", "done")
            values["summary"] = step.text.replace("\0", "")
        packed = zlib.compress(step.model_dump_json().encode())
        with self._engine.begin() as connection:
            connection.execute(schema.steps.insert().values(run=run_id, step=packed))
            connection.execute(schema.runs.update().where(_run.id == run_id).values(values))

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
        their_steps = schema.steps.c.run.in_(sa.select(_run.id).where(expired))
        with self._engine.begin() as connection:
            connection.execute(schema.steps.delete().where(their_steps))
            connection.execute(schema.runs.delete().where(expired))

    def _row(self, run_id: int) -> sa.RowMapping:
        if 0 < run_id < 2**63 and (
            rows := self._rows(schema.runs.select().where(_run.id == run_id))
        ):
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
) -> AbstractContextManager[Recorder]:
    """How every front end starts a run. Without `runs`, its steps go only to the listeners."""
    if runs is None:
        return nullcontext(Recorder(*listeners, secrets=secrets))
    return runs.record(kind, space, subject, url=url, key=key, listeners=listeners)
