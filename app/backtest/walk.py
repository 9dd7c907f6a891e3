"""Walk history as the service would have lived it: review a change, then learn it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from app.learner import distil
from app.learner.fix_rules import fixing_part, keep_rule, rule_of_fix
from app.memory.checkout import CheckoutFiles
from app.models import Model, ModelError
from app.reviewer import ProjectSettings, Review, review
from app.reviewer.project import SETTINGS_FILE
from app.runs import Recorder
from memory_engine import Change, Memory, Space
from memory_engine.code.git import Repository


@dataclass
class Backtest:
    repository: Repository
    revision: str = "HEAD"
    only: Collection[str] | None = None
    """The commits to review. The others are only learned."""
    diff_only: bool = False
    top_k: int = 10
    model: Model | None = None
    remember: bool = True
    undistilled: int = 0
    """Changes that the model failed to draw lessons from."""

    def walk(self, changes: Iterable[Change]) -> Iterator[tuple[Change, Review]]:
        """Each reviewed change, with a review from a throw-away memory of those before it."""
        now = 0.0
        tip = self.revision.replace("...", "..").rpartition("..")[2] or "HEAD"
        configured = self.repository.read(tip, SETTINGS_FILE) is not None
        with Memory(clock=lambda: now) as memory:
            space = memory.space()
            for wanted, run in groupby(
                changes, lambda c: self.only is None or c.commit in self.only
            ):
                if not wanted:
                    self._learn(space, run)
                    continue
                for change in run:
                    now = change.time
                    yield change, self._review(change, space, configured)
                    self._learn(space, [change])

    def _review(self, change: Change, space: Space, configured: bool) -> Review:
        project = ProjectSettings()
        if configured or self.model:
            project = CheckoutFiles(self.repository, f"{change.commit}^").settings(change)
        return review(
            replace(change, title="", description="") if self.diff_only else change,
            space,
            model=self.model,
            files=CheckoutFiles(self.repository, change.commit),
            project=project,
            top_k=self.top_k,
        )

    def _learn(self, space: Space, changes: Iterable[Change]) -> None:
        if not self.remember:
            return
        if not self.model:
            space.learn_changes(changes)
            return
        for change in changes:
            space.learn_changes([change])
            # Distilling what isn't reviewed would cost a call for every commit of the history.
            if self.only is None or change.commit in self.only:
                try:
                    self._distil(change, space, self.model)
                except ModelError:
                    self.undistilled += 1

    def _distil(self, change: Change, space: Space, model: Model) -> None:
        """As at a merge: a fix's rule, or else whatever the change teaches in words."""
        fix, files = fixing_part(change), CheckoutFiles(self.repository, change.commit)
        found = rule_of_fix(fix, files, files, model, Recorder()) if fix else None
        if found:
            keep_rule(found.lesson, change, space)
        else:
            distil(change, (), space, model)
