"""Walk history as the service would have lived it: review a change, then learn it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

from app.backtest.fates import Fate, Follower
from app.backtest.lessons import StoredLessons
from app.learner import distil
from app.learner.fix_rules import fixing_part, keep_rule, rule_of_fix
from app.memory.checkout import CheckoutFiles
from app.models import Model, ModelError
from app.reviewer import Finding, ProjectSettings, Review, review
from app.reviewer.project import RULE_FILES
from app.runs import Recorder
from memory_engine import Change, Memory, PrecedentError, Space
from memory_engine.code.git import Repository
from memory_engine.code.text import counted
from memory_engine.rules.repository import RepositoryRules


class Reviewed(NamedTuple):
    change: Change
    review: Review
    fates: list[Fate | None]
    """One for each finding. None where git could not read the later history."""


@dataclass
class Backtest:
    repository: Repository
    follower: Follower
    reviewed: Collection[str]
    """The commits to review. The others are only learned."""
    diff_only: bool = False
    top_k: int = 10
    model: Model | None = None
    remember: bool = True
    lessons: StoredLessons | None = None
    undistilled: int = 0
    """Changes that the model failed to draw lessons from."""
    unfollowed: list[str] = field(default_factory=list)
    """For each finding that could not be followed, why not."""
    _configuration: tuple[ProjectSettings, RepositoryRules] | None = None

    def walk(self, changes: Iterable[Change]) -> Iterator[Reviewed]:
        """Each reviewed change, with a review from a throw-away memory of those before it."""
        now = 0.0
        with Memory(clock=lambda: now) as memory:
            space = memory.space()
            for wanted, run in groupby(self._watched(changes), lambda c: c.commit in self.reviewed):
                if not wanted:
                    # With no distilling, which would cost a call for every commit of the history.
                    self._learn(space, run)
                    continue
                for change in run:
                    now = change.time
                    if self.lessons:
                        self.lessons.admit(memory, str(change.commit))
                    project, rules = self._configured(change)
                    result = self._review(change, space, project, rules)
                    fates = [self._follow(each, change, space, rules) for each in result.findings]
                    yield Reviewed(change, result, fates)
                    self._learn(space, [change])
                    self._distil(change, space, project)

    def notes(self) -> Iterator[str]:
        """Sentences on the walk so far."""
        if self.lessons:
            yield self.lessons.summary()
        if self.undistilled:
            yield f"The model failed to distil {counted(self.undistilled, 'change')}."
        if self.unfollowed:
            findings = counted(len(self.unfollowed), "finding")
            yield f"{findings} could not be followed. {self.unfollowed[0]}"

    def _watched(self, changes: Iterable[Change]) -> Iterator[Change]:
        """Reading the configuration takes longer than a review, so it is kept until it changes."""
        for change in changes:
            yield change
            paths = {path for file in change.files for path in (file.old_path, file.path)}
            if any(path.endswith((".yml", ".yaml", *RULE_FILES)) for path in paths):
                self._configuration = None

    def _configured(self, change: Change) -> tuple[ProjectSettings, RepositoryRules]:
        """From before the change, as in any review."""
        target = CheckoutFiles(self.repository, f"{change.commit}^")
        self._configuration = self._configuration or (target.settings(Change(())), target.rules())
        project, rules = self._configuration
        # Only a model reads the instructions in the folders of the changed files.
        return target.settings(change) if self.model else project, rules

    def _review(
        self, change: Change, space: Space, project: ProjectSettings, rules: RepositoryRules
    ) -> Review:
        return review(
            replace(change, title="", description="") if self.diff_only else change,
            space,
            model=self.model,
            files=CheckoutFiles(self.repository, change.commit),
            project=project,
            rules=rules,
            top_k=self.top_k,
        )

    def _follow(
        self, finding: Finding, change: Change, space: Space, rules: RepositoryRules
    ) -> Fate | None:
        """Also notes the fate on the finding."""
        in_repository = {lesson.id: lesson for lesson in rules.lessons}
        ids = [precedent.id for precedent in finding.precedents if precedent.kind == "lesson"]
        lessons = [lesson for id_ in ids if (lesson := in_repository.get(id_) or space.get(id_))]
        try:
            fate = self.follower.fate(finding, change, lessons)
        except PrecedentError as error:
            self.unfollowed.append(str(error))
            return None
        finding.later = fate.later
        if fate.later == "mended" and fate.change:
            finding.mended_in = fate.change.commit
        return fate

    def _learn(self, space: Space, changes: Iterable[Change]) -> None:
        if self.remember:
            space.learn_changes(changes)

    def _distil(self, change: Change, space: Space, project: ProjectSettings) -> None:
        """As at a merge: a fix's rule, or else whatever the change teaches in words."""
        if not (self.model and self.remember):
            return
        fix, files = fixing_part(change, project), CheckoutFiles(self.repository, change.commit)
        try:
            found = rule_of_fix(fix, files, files, self.model, Recorder()) if fix else None
            if found:
                keep_rule(found.lesson, change, space)
            else:
                distil(change, (), space, self.model, project=project)
        except ModelError:
            self.undistilled += 1
