"""A job as it is stored, and what the queue needs to know of the task inside it."""

import time
import uuid
from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict

LIVE, FOLLOW_UP, BACKGROUND = 1, 5, 9

Stop = Literal["overran", "froze", "died"]
"""Why an attempt ended with its worker: the time limit, the worker's silence, or a signal."""


class Task(BaseModel):
    """Work to do. Pending tasks outlive an upgrade, so new fields need defaults."""

    model_config = ConfigDict(frozen=True)

    priority: ClassVar[int] = LIVE
    """Lower runs first."""

    project: int
    """Projects take turns, and each has a share of the worker."""

    @property
    def key(self) -> str:
        """The idempotency key: of two tasks that share one, only the first runs."""
        raise NotImplementedError

    @property
    def partition(self) -> str:
        """Tasks of one partition run one at a time, in order."""
        raise NotImplementedError

    @property
    def waits_for(self) -> str:
        """The start of the keys of other partitions' tasks that go first if they came first."""
        return ""

    @property
    def due(self) -> float:
        """It does not run before this time, and nor does what follows it in its partition."""
        return 0


ParseTask = Callable[[dict[str, Any]], Task]


class Job(BaseModel):
    """One attempt at a task. Pending jobs outlive an upgrade, so new fields need defaults."""

    id: str
    """The task's key. Later attempts add `~` and a random suffix."""
    task: dict[str, Any]
    attempt: int = 1
    place: int | None = None
    """Its order in its partition. None is the end."""
    not_before: float = 0
    accepted_at: float = 0
    times_put_off: int = 0
    stops: list[Stop] = []
    """Of its earlier attempts."""

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(
            id=task.key, task=task.model_dump(), not_before=task.due, accepted_at=time.time()
        )

    def again(self, **changes: Any) -> Self:
        key = self.id.partition("~")[0]
        return self.model_copy(update={"id": f"{key}~{uuid.uuid4().hex[:12]}", **changes})
