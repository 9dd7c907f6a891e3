"""A job as it is stored. Pending ones outlive an upgrade, so new fields need defaults."""

import time
import uuid
from typing import Any

from pydantic import BaseModel

from app.bot.tasks import Task, parse_task


class Job(BaseModel):
    """One attempt at a task."""

    id: str
    task: dict[str, Any]
    attempt: int = 1
    place: int | None = None
    """None is the end of the partition."""
    not_before: float = 0
    accepted_at: float = 0
    times_put_off: int = 0

    @classmethod
    def of(cls, task: Task) -> "Job":
        return cls(id=task.key, task=task.model_dump(), accepted_at=time.time())

    def again(self, **changes: Any) -> "Job":
        key = parse_task(self.task).key
        return self.model_copy(update={"id": f"{key}~{uuid.uuid4().hex[:12]}", **changes})
