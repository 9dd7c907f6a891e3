"""The commands that start and stop reviews: `review`, `pause` and `resume`."""

from app.bot.mention import Mention, Reply
from app.bot.reviews import review_and_publish
from app.gitlab.markdown import inline


def review(mention: Mention, _: str) -> Reply:
    job = mention.job
    result = review_and_publish(job, mention.key, asked=True)
    if not job.request.is_open:
        return Reply("This merge request is no longer open, so I did not review it.")
    if result.ending == "superseded":
        text = "The code changed while I was reading it, so I did not finish."
        return Reply(text, needs_review=True)
    is_quiet = job.settings.quiet and job.publisher.posts_reviews
    if is_quiet and result.review and result.review.has_nothing_to_say:
        return Reply(f"I have looked again. {inline(result.review.summary, 1_000)}")
    return Reply(job.publisher.after_review)


def pause(mention: Mention, _: str) -> Reply:
    job, progress = mention.job, mention.job.progress
    progress.paused = True
    text = "Paused. I won't review this merge request until someone says `resume`."
    # That review is passed over, and says so in the gate's status.
    is_complete = progress.review and progress.review.is_complete
    is_current = progress.is_current(job.request.info) and not job.gate.is_unfinished
    return Reply(text, needs_review=not (is_complete and is_current))


def resume(mention: Mention, _: str) -> Reply:
    mention.job.progress.paused = False
    return Reply("Resumed.", needs_review=True)
