"""What the handlers work with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from app.durability.storage import open_runs
from app.gitlab.client import GitLab
from app.models import Model, build_model
from app.runs import Runs, Step
from app.settings import Settings
from memory_engine import Memory
from memory_engine.store.records import SHARED


@dataclass(frozen=True)
class Context:
    """One serves all the threads of a process."""

    settings: Settings
    memory: Memory
    gitlab: GitLab
    model: Model | None
    runs: Runs | None
    top_k: int = 10
    listeners: Sequence[Callable[[Step], None]] = ()
    """They see each step of each run."""

    @classmethod
    def open(cls, settings: Settings, memory: Memory) -> Self:
        model = build_model(settings, memory.space(SHARED))
        return cls(settings, memory, GitLab(settings), model, open_runs(settings, memory))
