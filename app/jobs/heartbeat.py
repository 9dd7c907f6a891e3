"""With PostgreSQL, each worker shows that it lives, and takes over the jobs of those that don't."""

import logging
import uuid
from datetime import timedelta

import sqlalchemy as sa
from dbos import DBOS

from app.jobs.queue import JobQueue
from memory_engine.store.connection import create_tables

workers = sa.Table(
    "precedent_workers",
    sa.MetaData(),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("alive_until", sa.DateTime(timezone=True), nullable=False),
)

log = logging.getLogger(__name__)


class Heartbeat:
    """All times are the database's, so the instances' clocks need not agree."""

    def __init__(self, queue: JobQueue, seconds: float) -> None:
        self.id = uuid.uuid4().hex
        self._queue = queue
        self._lifetime = timedelta(seconds=seconds)
        create_tables(queue.engine, workers.metadata)

    def renew(self) -> bool:
        with self._queue.engine.begin() as connection:
            connection.execute(workers.delete().where(workers.c.id == self.id))
            alive_until = sa.func.now() + self._lifetime
            connection.execute(workers.insert().values(id=self.id, alive_until=alive_until))
        return True

    def release(self) -> None:
        with self._queue.engine.begin() as connection:
            connection.execute(workers.delete().where(workers.c.id == self.id))

    def take_over(self) -> None:
        # Jobs first: a worker that starts between the two reads has a heartbeat before any job.
        busy = set(self._queue.running().values())
        with self._queue.engine.begin() as connection:
            connection.execute(workers.delete().where(workers.c.alive_until < sa.func.now()))
            alive = set(connection.scalars(sa.select(workers.c.id)))
        if dead := sorted(busy - alive):
            log.warning("Taking over the jobs of silent workers", extra={"workers": dead})
            DBOS.recover_workflows(dead)
