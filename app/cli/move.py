"""Move a SQLite installation to PostgreSQL. It only reads the source, and is safe to repeat."""

from contextlib import closing
from dataclasses import dataclass

import sqlalchemy as sa

from app.bot.tasks import parse_task
from app.durability.bucket import Bucket
from app.durability.snapshots import Snapshots
from app.durability.storage import create_data_dir, lock_data_dir, open_memory, open_runs
from app.jobs.queue import JobQueue
from app.runs import Runs, schema
from app.settings import Settings
from memory_engine import Memory, PrecedentError
from memory_engine.memory import engine_of
from memory_engine.store.connection import connect

BATCH = 500


@dataclass(frozen=True, slots=True)
class Moved:
    spaces: int
    glyphs: int
    jobs: int
    runs: int


def move_to_postgres(settings: Settings) -> Moved:
    settings.require("database_url")
    old = settings.model_copy(update={"database_url": None})
    if not (old.backup_url or (old.data_dir / "memory.db").is_file()):
        raise PrecedentError(
            f"{old.data_dir} holds no memory.db. Set PRECEDENT_DATA_DIR or PRECEDENT_BACKUP_URL."
        )
    create_data_dir(old)
    if not lock_data_dir(old):
        raise PrecedentError(f"A service is running on {old.data_dir}. Stop it first.")
    with open_memory(old) as source, open_memory(settings) as target:
        if old.backup_url:
            Snapshots(source, Bucket(old)).restore()
        spaces = source.spaces()
        for space in spaces:
            target.space(space.name).merge(space.contents())
        return Moved(
            spaces=len(spaces),
            glyphs=sum(sum(space.counts().values()) for space in spaces),
            jobs=_move_jobs(old, settings),
            runs=_move_runs(old, settings, target),
        )


def _move_jobs(old: Settings, new: Settings) -> int:
    with closing(JobQueue(old, parse_task)) as source, closing(JobQueue(new, parse_task)) as target:
        source.prepare()
        target.prepare()
        return sum(map(target.add, source.unfinished()))


def _move_runs(old: Settings, new: Settings, memory: Memory) -> int:
    """Runs keep their ids, so they move only into a database that has none."""
    file = old.data_dir / "runs.db"
    if open_runs(new, memory).page(limit=1) or not file.is_file():
        return 0
    Runs(file).close()  # An earlier release's file lacks some of the tables.
    with connect(file).connect() as source, engine_of(memory).begin() as target:
        for table in schema.metadata.sorted_tables:
            for rows in source.execute(table.select()).mappings().partitions(BATCH):
                target.execute(table.insert(), list(map(dict, rows)))
            sequence = sa.func.pg_get_serial_sequence(table.name, "id")
            target.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))
        return target.execute(sa.select(sa.func.count()).select_from(schema.runs)).scalar_one()
