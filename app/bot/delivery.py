"""The way of one review to its merge request, as its run records it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from app.gitlab.errors import GitLabError, UnavailableError
from app.logs import describe
from app.runs import Fate, Runs


@dataclass(frozen=True)
class Delivery:
    runs: Runs | None
    token: str
    """The run's."""

    def set_fate(self, fate: Fate, note: str = "") -> None:
        if self.runs:
            self.runs.set_fate(self.token, fate, note)

    @contextmanager
    def under_way(self) -> Iterator[None]:
        """The block sets the fate, unless it fails."""
        self.set_fate("posting")
        try:
            yield
        except Exception as error:
            is_refusal = isinstance(error, GitLabError) and not isinstance(error, UnavailableError)
            self.set_fate("refused" if is_refusal else "not posted", describe(error))
            raise
