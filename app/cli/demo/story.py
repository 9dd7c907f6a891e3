"""What happens, day by day. Everything shown as Precedent's is read back from the sandbox."""

from dataclasses import dataclass

from app.cli.demo import shop
from app.cli.demo.screen import Screen
from app.cli.demo.service import DemoService
from app.sandbox import MergeRequest, Project
from memory_engine import PrecedentError


@dataclass(frozen=True)
class Story:
    project: Project
    service: DemoService
    screen: Screen

    def tell(self) -> None:
        self._monday()
        self._tuesday()
        self._thursday(self._wednesday())
        self._friday()

    def _monday(self) -> None:
        self.screen.heading("Monday", "Someone fixes an outage.")
        request = self.project.open(shop.FIX_TITLE, shop.FIX, shop.FIX_REASON)
        self.screen.merge_request(request)
        with self.screen.waiting("Starting the service"):
            self.service.connect(self.project)
        request.merge()
        self._wait("Learning")
        self.screen.result("Merged. Nobody wrote a rule: Precedent remembers the fix itself.")

    def _tuesday(self) -> None:
        self.screen.heading("Tuesday", "Someone else makes the same mistake in another file.")
        request = self.project.open(shop.REPEAT_TITLE, shop.REPEAT)
        self._show_review(request)
        self.screen.say("The author pushes a correction.")
        request.push(shop.CORRECTION, "Log only the refund's id")
        self._wait("Reviewing the push")
        resolved = sum(thread.resolved for thread in request.threads)
        self.screen.result(
            f"Threads that Precedent resolved: {resolved} of {len(request.threads)}."
        )
        request.merge()

    def _wednesday(self) -> MergeRequest:
        self.screen.heading("Wednesday", "A change that repeats nothing.")
        request = self.project.open(shop.UNRELATED_TITLE, shop.UNRELATED)
        self._show_review(request)
        return request

    def _thursday(self, request: MergeRequest) -> None:
        self.screen.heading("Thursday", "Someone teaches a rule, and a sweep finds an old breach.")
        said = f"@{self.project.instance.bot.username} {shop.LESSON}"
        self.screen.say(said, "cyan")
        request.comment(said)
        self._wait("Checking the rule")
        self.screen.note(request.notes[-1])

    def _friday(self) -> None:
        self.screen.heading("Friday", "A new breach, with other names and in another layout.")
        self._show_review(self.project.open(shop.BREACH_TITLE, shop.BREACH))

    def _show_review(self, request: MergeRequest) -> None:
        self.screen.merge_request(request)
        self._wait("Reviewing")
        for note in (*(thread.notes[0] for thread in request.threads), *request.comments):
            self.screen.note(note)

    def _wait(self, doing: str) -> None:
        with self.screen.waiting(doing):
            self.service.settle()
        if failed := self.service.failed_jobs():
            raise PrecedentError(f"A job failed: {failed[0]['error']}")
