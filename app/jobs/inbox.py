"""Where accepted jobs wait, in order, until a worker moves them to the queue.

A busy worker holds the job database's lock while its threads wait for the GIL, for longer than a
webhook should take. With SQLite the inbox is a file of its own, and each write to it is one
statement, which takes and frees the lock without the GIL.
"""

from collections.abc import Iterable, Iterator, Sequence

import sqlalchemy as sa

from app.durability.storage import place_of
from app.jobs.job import Job
from app.settings import Settings
from memory_engine.store.connection import connect, create_tables

BATCH = 20

_table = sa.Table(
    "precedent_inbox",
    sa.MetaData(),
    sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
    sa.Column("queue", sa.Text, nullable=False),
    sa.Column("accepted_at", sa.Double, nullable=False),
    sa.Column("job", sa.Text, nullable=False),
    sqlite_autoincrement=True,
)
_row = _table.c


class Inbox:
    def __init__(self, settings: Settings) -> None:
        place = place_of(settings, "inbox.db")
        self._engine = connect(place, pool_size=2, isolation_level="AUTOCOMMIT")

    def prepare(self) -> None:
        create_tables(self._engine, _table.metadata)

    def close(self) -> None:
        self._engine.dispose()

    def put(self, job: Job, queue: str) -> None:
        row = {"queue": queue, "accepted_at": job.accepted_at, "job": job.model_dump_json()}
        with self._engine.connect() as connection:
            connection.execute(_table.insert(), row)

    def batches(self) -> Iterator[dict[int, Job]]:
        """The jobs by number, oldest first. They stay until they are removed."""
        # In one read. PostgreSQL can show a number after a higher one, and pages would pass it by.
        with self._engine.connect() as connection:
            rows = connection.execute(sa.select(_row.number, _row.job).order_by(_row.number)).all()
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            yield {number: Job.model_validate_json(job) for number, job in batch}

    def remove(self, numbers: Iterable[int]) -> None:
        with self._engine.connect() as connection:
            connection.execute(_table.delete().where(_row.number.in_(list(numbers))))

    def depths(self) -> Sequence[sa.Row[str, int, float]]:
        """Each queue's name, how many wait for it, and when the oldest was accepted."""
        query = sa.select(_row.queue, sa.func.count(), sa.func.min(_row.accepted_at))
        with self._engine.connect() as connection:
            return connection.execute(query.group_by(_row.queue)).all()
