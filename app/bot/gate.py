"""The merge gate of one merge request: its status, kept on whichever pipeline is the head.

Pipelines come and go while a review runs, so two jobs may use one gate at once. Each write to its
mark is atomic, and whoever has posted a status then checks that it is still the latest.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pydantic import BaseModel

from app.caching import cached_property
from app.gitlab import gate, pipelines
from app.gitlab.errors import GitLabError, NoAccessError
from app.gitlab.gate import Status
from app.gitlab.merge_request import MergeRequest
from app.gitlab.pipelines import Place
from app.gitlab.resources import Pipeline
from app.jobs.workflow import retry_delay
from memory_engine import Space

MAX_FAILURES = 3
"""Failed attempts at a review after which its status fails, though the job goes on trying."""
LONGEST_REVIEW_SECONDS = 1800
"""After this, a running status is taken to have lost its job."""
PIPELINE_WAIT_SECONDS = 600
"""After this, a pipeline is expected only if earlier merge requests had one."""

_PREFIX = "gate:"

log = logging.getLogger(__name__)


class Decision(BaseModel):
    status: Status
    head: str
    target: str
    at: float


class Record(BaseModel):
    decision: Decision | None = None
    posted_to: Place | None = None
    """Where the decision was last posted, or refused."""
    refusal: str = ""
    """Why GitLab refused it, as the summary says."""
    running_in: list[Place] = []
    failed_in: Place | None = None
    skipped_pipeline: int | None = None
    """It ran no job, which its status no longer tells once the gate has failed it."""
    failures: int = 0


def gated(space: Space) -> set[int]:
    """The iids of the merge requests that have a gate."""
    return {int(name.removeprefix(_PREFIX)) for name in space.marks(_PREFIX)}


class Gate:
    def __init__(self, request: MergeRequest, space: Space) -> None:
        self._request = request
        self._space = space
        self._mark = f"{_PREFIX}{request.iid}"

    @property
    def status(self) -> Status | None:
        """None unless it is about the merge request as that is now."""
        decision = self._current(self._load())
        return decision.status if decision else None

    @property
    def is_unfinished(self) -> bool:
        return self.status in (gate.RUNNING, gate.BROKEN_OFF)

    @property
    def failed_at(self) -> float | None:
        """When the current status was decided, if it blocks the merge."""
        decision = self._current(self._load())
        return decision.at if decision and decision.status.state == "failed" else None

    def start(self) -> None:
        """A review that keeps failing stays failed, rather than run and fail at each attempt."""
        if not self.is_unfinished:
            self._replace(self._load().decision, gate.RUNNING)
        with suppress(GitLabError):  # The review must not wait for its status.
            self.post()

    def expect_review(self) -> None:
        """Hold a head that has no status yet, unless another job has seen a later head."""
        known = self._load().decision
        has_changed = self._request.refresh()
        if not has_changed and self.status is None:
            self._replace(known, gate.RUNNING)

    def report(self, status: Status) -> None:
        self._write(decision=self._decision(status), posted_to=None, failures=0)
        self.post()

    def post(self, *, again: bool = False) -> None:
        """Bring GitLab in line with the status. With `again`, also where it was refused."""
        record = self._load()
        if again and record.refusal:
            record.posted_to = None
        while True:
            self._post(record)
            posted, record = record.decision, self._load()
            if record.decision == posted:
                return
            record.posted_to = None  # Ours may have overwritten the other job's.

    def withdraw(self) -> None:
        """No review is going to end a running status."""
        if self.status == gate.RUNNING:
            self._write(decision=None)
            self.post()

    def remove(self) -> None:
        """The merge request has ended, or its project no longer has a gate."""
        if self._space.mark(self._mark):
            self._end_running(self._load(), None)
            self._space.set_mark(self._mark, None)

    def tidy(self) -> None:
        """End what is running for a head, or a merge request, that is gone."""
        if self._request.info.state in ("closed", "merged"):
            self.remove()
        elif not self._current(record := self._load()):
            self._end_obsolete(record)

    def time_out(self) -> None:
        decision = self._current(self._load())
        if decision and self._has_timed_out(decision):
            self._replace(decision, gate.BROKEN_OFF)

    @contextmanager
    def failing_on_error(self) -> Iterator[None]:
        """Around a review, so that a job that dies does not leave its status running."""
        try:
            yield
        except Exception as error:
            with suppress(GitLabError):  # Catch-up posts it later.
                self._count_failure(is_last=retry_delay(error, 1) is None)
            raise

    def unposted(self) -> str:
        """Empty if GitLab shows all that it should. Else it changes when a new try could help."""
        record, pipeline = self._load(), self._request.info.head_pipeline
        if not (decision := self._current(record)):
            return f"{self._request.info.state} {self._request.info.version}"
        place = pipelines.place_of(self._request, pipelines.head_pipeline(self._request))
        timed_out = self._has_timed_out(decision)
        leftover = record.running_in and decision.status != gate.RUNNING
        if record.posted_to == place and not (timed_out or leftover):
            return ""
        return f"{decision.at} {pipeline} {timed_out} {self._has_waited(decision)}"

    def _post(self, record: Record) -> None:
        if not (decision := self._current(record)):
            self._end_obsolete(record)
            return
        pipeline = pipelines.head_pipeline(self._request)
        place = pipelines.place_of(self._request, pipeline)
        if record.posted_to != place:
            self._post_to_head(record, decision, pipeline, place)
        self._end_running(self._load(), decision)

    def _post_to_head(
        self, record: Record, decision: Decision, pipeline: Pipeline | None, place: Place
    ) -> None:
        status = decision.status
        if pipeline and pipeline.status == "skipped" and not pipeline.is_external:
            record.skipped_pipeline = pipeline.id
            self._write(skipped_pipeline=pipeline.id)
        if status.state != "failed" and self._awaits_tests(record, decision, pipeline):
            if status != gate.RUNNING and record.failed_in == place:
                self._send(place, gate.UNTESTED)
                self._write(failed_in=None)
            if status != gate.RUNNING:
                self._show_refusal(record, status, "")
            return
        refusal = self._send(place, status)
        if status != gate.RUNNING:  # The review is about to write the summary.
            self._show_refusal(record, status, refusal)

        def note(latest: Record) -> None:
            latest.posted_to = place if latest.decision == decision else None
            if status.state == "failed" and not refusal:
                latest.failed_in = place

        self._change(note)

    def _awaits_tests(self, record: Record, decision: Decision, pipeline: Pipeline | None) -> bool:
        """Whether a passing status would be all that made the head pipeline green."""
        if pipeline and not pipeline.is_external:
            is_empty = pipeline.id == record.skipped_pipeline or pipeline.yaml_errors
            return bool(is_empty) and not pipelines.has_other_jobs(self._request, pipeline)
        if pipeline and pipelines.has_other_jobs(self._request, pipeline):
            return False
        if not self._has_ci:
            return False
        if self._has_waited(decision):
            return pipelines.tests_merge_requests(self._request.project)
        return True

    def _end_obsolete(self, record: Record) -> None:
        """It may be this job that is out of date, and another that has seen the latest head."""
        if not record.running_in:
            return
        latest = MergeRequest.find(self._request.project, self._request.iid)
        if not Gate(latest, self._space)._current(record):
            self._end_running(record, None)

    def _end_running(self, record: Record, decision: Decision | None) -> None:
        """Other pipelines of the same head get the same status. Those of other heads, canceled."""
        for place in record.running_in:
            status = decision.status if decision and decision.head == place.head else gate.OBSOLETE
            if status != gate.RUNNING:
                self._send(place, status)

    def _send(self, place: Place, own: Status) -> str:
        while True:
            status = self._strictest(place, own)
            refusal = self._send_as_it_is(place, status)
            if self._strictest(place, own) == status:
                return refusal

    def _strictest(self, place: Place, own: Status) -> Status:
        """Merge requests from one branch share its pipeline, and so its one status."""
        strictest = own
        for name, fields in self._space.marks(_PREFIX).items():
            decision = Record.model_validate(fields).decision
            if name == self._mark or not decision or decision.head != place.head:
                continue
            if strictest.state == "failed" or decision.status.state not in ("failed", "running"):
                continue
            with suppress(NoAccessError):
                other = MergeRequest.find(self._request.project, int(name.removeprefix(_PREFIX)))
                is_shared = pipelines.share_place(self._request, other, place)
                if is_shared and Gate(other, self._space).status:
                    strictest = gate.of_other(other, decision.status)
        return strictest

    def _send_as_it_is(self, place: Place, status: Status) -> str:
        """A running status is noted first, since GitLab may save it and the reply be lost."""

        def note(record: Record) -> None:
            record.running_in = [other for other in record.running_in if other != place]
            record.running_in += [place] if status == gate.RUNNING else []

        if status == gate.RUNNING:
            self._change(note)
        refusal = pipelines.post_status(self._request, place, *status)
        self._change(note)
        return refusal

    def _show_refusal(self, record: Record, status: Status, refusal: str) -> None:
        if refusal:
            log.warning("The gate of %s could not be set. %s", self._request.url, refusal)
        if refusal or record.refusal:
            gate.show_refusal(self._request, status, refusal)
            self._write(refusal=refusal)

    def _count_failure(self, *, is_last: bool) -> None:
        record = self._load()
        if self.status == gate.RUNNING:
            self._write(failures=record.failures + 1)
            if is_last or record.failures + 1 >= MAX_FAILURES:
                self.report(gate.BROKEN_OFF)
        self.tidy()

    @cached_property
    def _has_ci(self) -> bool:
        return pipelines.has_ci(self._request)

    def _has_waited(self, decision: Decision) -> bool:
        return self._age(decision) > PIPELINE_WAIT_SECONDS

    def _has_timed_out(self, decision: Decision) -> bool:
        return decision.status == gate.RUNNING and self._age(decision) > LONGEST_REVIEW_SECONDS

    def _age(self, decision: Decision) -> float:
        """One made while the clock ran ahead must not stay young until the time has caught up."""
        return abs(self._space.clock() - decision.at)

    def _current(self, record: Record) -> Decision | None:
        info, decision = self._request.info, record.decision
        if not (decision and self._request.is_open):
            return None
        is_current = (decision.head, decision.target) == (info.head, info.target_branch)
        return decision if is_current else None

    def _decision(self, status: Status) -> Decision:
        info = self._request.info
        return Decision(
            status=status, head=info.head, target=info.target_branch, at=self._space.clock()
        )

    def _replace(self, known: Decision | None, status: Status) -> None:
        """Compare and swap."""

        def swap(record: Record) -> None:
            if record.decision == known:
                record.decision, record.posted_to = self._decision(status), None

        self._change(swap)

    def _load(self) -> Record:
        return Record.model_validate(self._space.mark(self._mark) or {})

    def _write(self, **fields: object) -> None:
        self._change(lambda record: vars(record).update(fields))

    def _change(self, edit: Callable[[Record], None]) -> None:
        def edited(fields: dict[str, Any] | None) -> dict[str, Any] | None:
            record = Record.model_validate(fields or {})
            edit(record)
            return record.model_dump(mode="json", exclude_defaults=True) or None

        self._space.change_mark(self._mark, edited)
