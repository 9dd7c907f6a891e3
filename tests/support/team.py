"""A team on the sandbox, whose bot does the jobs in this process, as the queue would."""

import time
from collections import deque
from dataclasses import replace

import pytest

from app.bot.context import Context
from app.bot.dispatch import handle
from app.bot.events import Ignored, decide
from app.bot.tasks import parse_task
from app.gitlab.client import GitLab
from app.jobs.workflow import retry_delay
from app.sandbox import Sandbox
from app.settings import Settings
from memory_engine import PrecedentError
from tests.support.models import ModelServer, trust_one_certificate

TITLE = "Stop serialising whole payments in the log"
REASON = "JSON.stringify of every payment spiked the CPU."
BEFORE = 'logger.info("charging " + JSON.stringify(payment));'
AFTER = 'logger.info("charging", { id: payment.id });'
MISTAKE = 'logger.info("refund " + JSON.stringify(order));'
CORRECT = 'logger.info("refund", { id: order.id });'
DIVISION = {"path": "sum.py", "line": 2, "message": "This divides by zero for an empty list."}
SUM = "def mean(values):\n    return sum(values) / len(values)\n"


def reviews(team):
    return [run for run in team.context.runs.page() if run.kind == "review"]


def payment(line):
    return f"function charge(payment) {{\n  prepare(payment);\n  {line}\n  finish(payment);\n}}\n"


def refund(line):
    """The line is the file's third."""
    return f"function refund(order) {{\n  check(order);\n  {line}\n  return pay(order);\n}}\n"


def numbered(count, word="line"):
    return "".join(f"{word}_{number} = {number}\n" for number in range(1, count + 1))


class Team:
    def __init__(self, gitlab, memory, folder):
        self.gitlab, self.memory, self._folder = gitlab, memory, folder
        self.project = gitlab.create_project("shop/backend/payments", {"pay.js": payment(BEFORE)})
        self.space = memory.space(str(self.project.id))
        self.waits, self.retried, self.done = [], [], {}
        self.timers = []
        """Tasks that follow but are not yet due. Give one to `work` to run it all the same."""
        self.on_wait = lambda: None
        self.context = None
        self._fields = {"warm_start": 0, "settle_seconds": 0}
        self.configure()

    def configure(self, **fields):
        self._fields |= fields
        self.settings = Settings(
            gitlab_url=self.gitlab.url,
            gitlab_token=self.gitlab.token,
            data_dir=self._folder,
            **self._fields,
        )
        self.close()
        context = Context.open(self.settings, self.memory)
        self.context = replace(context, gitlab=GitLab(self.settings, self._wait))

    def close(self):
        if self.context:
            self.context.runs.close()

    def tasks(self):
        """What the events since the last call ask for."""
        events = self.gitlab.take_events()
        decisions = (decide(event.payload, self.settings, time.time()) for event in events)
        return [decision for decision in decisions if not isinstance(decision, Ignored)]

    def work(self, *tasks):
        """Do the tasks, the events' and all that follow, each key once."""
        queue = deque([*tasks, *self.tasks()])
        while queue:
            task = parse_task(queue.popleft().model_dump())
            if task.key not in self.done:
                self.done[task.key] = task
                for following in [*self._attempt(task), *self.tasks()]:
                    (self.timers if following.due else queue).append(following)

    def open(self, files=None, title="Log refunds", **options):
        request = self.project.open(title, files or {"refund.js": refund(MISTAKE)}, **options)
        self.work()
        return request

    def fix(self, method="merge", **options):
        """Merge the fix that teaches the lesson."""
        request = self.project.open(TITLE, {"pay.js": payment(AFTER)}, REASON, **options)
        request.merge(method)
        self.work()
        return request

    def say(self, where, text, **options):
        """Mention the bot on a merge request or in a thread, and give its replies."""
        body = f"@{self.gitlab.bot.username} {text}"
        if hasattr(where, "comment"):
            where = where.comment(body, **options)
        else:
            where.reply(body, **options)
        said = len(where.notes)
        self.work()
        return [note.body for note in where.notes[said:]]

    def rules(self, text):
        self.project.commit({".precedent.yml": text}, "Set up reviews")

    def summary(self, request):
        (note,) = (note for note in request.comments if note.author == self.gitlab.bot)
        return note.body

    def lessons(self):
        return [lesson.text for lesson in self.space.glyphs(kinds=["lesson"])]

    def _attempt(self, task):
        for attempt in range(1, 4):
            try:
                return handle(task, self.context)
            except PrecedentError as error:
                if (delay := retry_delay(error, attempt)) is None:
                    raise
                self.retried.append(delay)
        return handle(task, self.context)

    def _wait(self, seconds):
        self.waits.append(seconds)
        self.on_wait()


@pytest.fixture
def team(memory, tmp_path):
    with Sandbox(sub_path="/gitlab") as gitlab:
        made = Team(gitlab, memory, tmp_path)
        yield made
        made.close()
        assert (gitlab.quick_actions, gitlab.mentions) == ([], [])


@pytest.fixture
def model(team, tmp_path, monkeypatch):
    trust_one_certificate(tmp_path, monkeypatch)
    with ModelServer() as server:
        team.configure(**server.settings("vertex"))
        yield server
