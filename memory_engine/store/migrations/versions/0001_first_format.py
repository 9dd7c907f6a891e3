"""Spaces, with their glyphs, scanned files, outcomes and marks."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "spaces",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    derived = [
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("state", sa.SmallInteger, nullable=False),
        sa.Column("path", sa.Text),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("used", sa.Double, nullable=False),
        sa.Column("pinned", sa.Boolean, nullable=False),
        sa.Column("signature", sa.Text),
        sa.Column("encoder", sa.Integer, nullable=False),
        sa.Column("pattern", sa.LargeBinary, nullable=False),
    ]
    keys = {"glyphs": "id", "files": "path", "outcomes": "finding", "marks": "key"}
    for table, key in keys.items():
        op.create_table(
            table,
            sa.Column("space", sa.Text, primary_key=True),
            sa.Column(key, sa.Text, primary_key=True),
            sa.Column("revision", sa.BigInteger, nullable=False),
            *(derived if table == "glyphs" else []),  # type: ignore[arg-type]
            sa.Column("record", sa.LargeBinary, nullable=False),
        )
        op.create_index(f"{table}_by_revision", table, ["space", "revision"])
    op.create_index("glyphs_by_path", "glyphs", ["space", "path"])
    op.create_index("glyphs_by_age", "glyphs", ["space", "state", "kind", "created"])
    signed = sa.text("signature IS NOT NULL")
    op.create_index("glyphs_by_signature", "glyphs", ["space", "signature"], sqlite_where=signed)
