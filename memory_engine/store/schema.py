"""The tables of the current format. A change here needs a migration and a new FORMAT."""

import sqlalchemy as sa

FORMAT = 2
"""Also the Alembic revision, in four digits."""

ACTIVE, RETIRED, FORGOTTEN = range(3)

metadata = sa.MetaData()

spaces = sa.Table(
    "spaces",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    # Each write raises it and puts it on the rows that it touches, so a reader can catch up.
    sa.Column("revision", sa.BigInteger, nullable=False),
)


def _table(name: str, key: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    """Rows of a space. `record` is the truth; any other column is derived from it."""
    return sa.Table(
        name,
        metadata,
        sa.Column("space", sa.Text, primary_key=True),
        sa.Column(key, sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        *parts,
        sa.Column("record", sa.LargeBinary, nullable=False),
        sa.Index(f"{name}_by_revision", "space", "revision"),
    )


glyphs = _table(
    "glyphs",
    "id",
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("state", sa.SmallInteger, nullable=False),
    sa.Column("path", sa.Text),
    sa.Column("created", sa.Double, nullable=False),
    sa.Column("used", sa.Double, nullable=False),
    sa.Column("pinned", sa.Boolean, nullable=False),
    # Of a change's lines, by which a revert finds it.
    sa.Column("signature", sa.Text),
    sa.Column("encoder", sa.Integer, nullable=False),
    sa.Column("pattern", sa.LargeBinary, nullable=False),
    sa.Index("glyphs_by_path", "space", "path"),
    sa.Index("glyphs_by_age", "space", "state", "kind", "created"),
    # Naming PostgreSQL's option too would import its dialect into every command.
    sa.Index(
        "glyphs_by_signature", "space", "signature", sqlite_where=sa.text("signature IS NOT NULL")
    ),
)
KEPT = glyphs.c.state.in_((ACTIVE, RETIRED))
"""Unlike `!= FORGOTTEN`, this can use an index."""

files = _table("files", "path")
outcomes = _table("outcomes", "finding")
marks = _table("marks", "key")
