"""One job on one merge request: what its steps share, each read at most once."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial

from app.bot.configuration import Configuration, for_review
from app.bot.context import Context
from app.bot.gate import Gate
from app.bot.progress import Progress
from app.bot.publishers import PUBLISHERS, Publisher, Publishers
from app.bot.siblings import space_with_siblings
from app.bot.tasks import ReviewTask
from app.caching import cached_property
from app.gitlab.files import paths_under
from app.gitlab.merge_request import MergeRequest
from app.groups import sharing_group
from app.jobs.job import Task
from app.reviewer import ProjectSettings
from app.reviewer.config.in_force import InForce
from app.reviewer.project import with_rule_files
from app.runs import Recorder, Step, recording
from app.runs.store import RunKind
from memory_engine import Change, Glyph, Space
from memory_engine.rules.lessons import REPOSITORY_RULE
from memory_engine.rules.repository import RepositoryRules, repository_rules


@dataclass
class MergeRequestJob:
    request: MergeRequest
    space: Space
    context: Context
    key: str
    """The same for each attempt at this job."""
    publishers: Publishers = field(default_factory=lambda: PUBLISHERS)
    is_preview: bool = False
    """It only looks, so the settings that it reads are not kept."""

    def __post_init__(self) -> None:
        if model := self.context.model:
            # Only a member's reply to a finding is weighed outside a run.
            model = model.for_one_job(partial(self.record, "reply", None))
            self.context = replace(self.context, model=model)

    @cached_property
    def in_force(self) -> InForce:
        """From the target branch, so that a change cannot set the rules of its own review."""
        project, keeps = self.request.project, not self.is_preview
        configuration = Configuration.of(project, self.space, self.context, keeps=keeps)
        return configuration.read(self.request.info.target_branch)

    @cached_property
    def settings(self) -> ProjectSettings:
        return for_review(self.in_force)

    def settings_for(self, change: Change) -> ProjectSettings:
        """With the rule files, if a model will read them. Each costs a request."""
        if not self.context.model:
            return self.settings
        paths = [file.path for file in change.files]
        return with_rule_files(self.settings, self._read_from_target, paths)

    @cached_property
    def citable(self) -> Space:
        """The project's space, with the siblings whose fixes it may cite."""
        groups = self.context.settings.groups
        if not sharing_group(self.request.project.path, groups):
            return self.space
        return space_with_siblings(self.request.project, self.context.memory, groups)

    @cached_property
    def rules(self) -> RepositoryRules:
        under = partial(paths_under, self.request.project, self.request.info.target_branch)
        return repository_rules(self._read_from_target, under)

    def glyph(self, glyph_id: str) -> Glyph | None:
        """Whatever a finding may cite, if it is still there."""
        if glyph_id.startswith(REPOSITORY_RULE):
            return next((rule for rule in self.rules.lessons if rule.id == glyph_id), None)
        return self.citable.get(glyph_id)

    @cached_property
    def publisher(self) -> Publisher:
        publisher = self.publishers[self.settings.mode]
        return publisher(self.request, self.space, self.settings, self.gate)

    @cached_property
    def gate(self) -> Gate:
        return Gate(self.request, self.space)

    @cached_property
    def progress(self) -> Progress:
        return Progress.load(self.space, self.request.iid)

    def save_progress(self) -> None:
        self.progress.save(self.space, self.request.iid)

    def record(
        self,
        kind: RunKind,
        key: str | None,
        url: str | None = None,
        *listeners: Callable[[Step], None],
    ) -> AbstractContextManager[Recorder]:
        """A run, which reuses the model's replies from earlier ones with the same key."""
        return recording(
            self.context.runs,
            kind,
            self.space.name,
            self.request.name,
            secrets=self.context.settings.secrets(),
            listeners=[*self.context.listeners, *listeners],
            url=url or self.request.url,
            key=key,
            title=self.request.info.title,
            job=self.key,
        )

    def review_again(self) -> list[Task]:
        """The follow-up of a handler that has made the latest review wrong, for it to return."""
        self.progress.outdated = True
        self.save_progress()
        return self.review_if_due()

    def review_if_due(self) -> list[Task]:
        """A follow-up that does nothing if the latest review still holds."""
        task = ReviewTask(project=self.request.project.id, iid=self.request.iid, occasion=self.key)
        return [task] if self.request.is_open else []

    def _read_from_target(self, path: str) -> bytes | None:
        return self.request.project.read(self.request.info.target_branch, path)
