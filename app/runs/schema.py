"""The tables of runs. They may share a PostgreSQL database with memory and jobs."""

import sqlalchemy as sa

FORMAT = 1
"""Of a run's steps. Raise it when an older release could misread them."""

metadata = sa.MetaData()

_Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

runs = sa.Table(
    "precedent_runs",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("format", sa.Integer, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("space", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("url", sa.Text),
    sa.Column("key", sa.Text, index=True),
    sa.Column("status", sa.Text, nullable=False, default="running"),
    sa.Column("summary", sa.Text, nullable=False, default=""),
    sa.Column("started", sa.Double, nullable=False, index=True),
    sa.Column("seconds", sa.Double, nullable=False, default=0),
    sa.Column("calls", sa.Integer, nullable=False, default=0),
    sa.Column("input_tokens", sa.Integer, nullable=False, default=0),
    sa.Column("output_tokens", sa.Integer, nullable=False, default=0),
    sa.Column("dollars", sa.Double, default=0),
    sa.Index("precedent_runs_by_space", "space", "id"),
    # An id in a link must not come to mean another run after pruning.
    sqlite_autoincrement=True,
)

steps = sa.Table(
    "precedent_steps",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("run", _Id, nullable=False, index=True),
    sa.Column("step", sa.LargeBinary, nullable=False, comment="JSON, compressed with zlib"),
)

# A table of its own, so that a database of the first release needs no migration.
details = sa.Table(
    "precedent_run_details",
    metadata,
    sa.Column("id", _Id, primary_key=True, autoincrement=False, comment="The run's"),
    sa.Column("token", sa.Text, nullable=False, index=True),
    sa.Column("job", sa.Text, index=True),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("folded_title", sa.Text, nullable=False, comment="SQLite folds only ASCII"),
    sa.Column("fate", sa.Text),
    sa.Column("fate_note", sa.Text, nullable=False, default=""),
    sa.Column("unpriced", sa.Integer, nullable=False, default=0),
)

problems = sa.Table(
    "precedent_problems",
    metadata,
    sa.Column("id", _Id, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("space", sa.Text, nullable=False),
    sa.Column("cause", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("dismissed", sa.Boolean, nullable=False, default=False),
)
