"""Posting a held review that an administrator has released."""

from app.bot.delivery import Delivery
from app.bot.held import Held, begin_posting, cancel_release, drop, end_as_posted, held_review
from app.bot.job import MergeRequestJob
from app.bot.obstacles import why_not_release
from app.bot.publishers import Comment
from app.bot.reviews import refuse_if_halted
from app.bot.tasks import ReleaseTask
from app.gitlab.diffs import read_change
from app.jobs.job import Task
from app.reviewer.outdated import without_outdated


def on_release(task: ReleaseTask, job: MergeRequestJob) -> list[Task]:
    request, space = job.request, job.space
    held = held_review(space, request.iid)
    if not held or held.held_at != task.held_at:
        return []
    delivery = Delivery(job.context.runs, held.run)
    obstacle = why_not_release(job, held)
    if not obstacle:
        refuse_if_halted(job, task.key)
        _post(job, held, delivery)
    elif request.is_open and request.info.version == held.version:
        # It is only a draft for now.
        cancel_release(space, request.iid)
        delivery.set_fate("held", obstacle)
    else:
        drop(space, request.iid, job.context.runs, obstacle)
    return []


def _post(job: MergeRequestJob, held: Held, delivery: Delivery) -> None:
    request, space = job.request, job.space
    change = read_change(request, job.settings.ignores)
    if not begin_posting(space, request.iid):
        return
    with delivery.under_way():
        publisher = Comment(request, space, job.settings, job.gate)
        publisher.publish(change, without_outdated(held.review, job.citable), delivery)
    end_as_posted(space, held)
