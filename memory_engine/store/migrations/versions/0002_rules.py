"""Lessons may hold a rule, a state and more examples, all inside their records.

No table changes. The new number keeps an older release, which would drop those fields, away.
"""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
