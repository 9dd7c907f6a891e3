"""A merge teaches, and the next merge request is reviewed with that memory."""

import pytest

from app.cli.demo import shop


def merge_the_fix(project, service, method="merge"):
    fix = project.open(shop.FIX_TITLE, shop.FIX, shop.FIX_REASON)
    fix.merge(method)
    service.settle()
    return fix


def written(request):
    return [(note.id, note.body, note.edits) for note in request.notes]


def test_the_whole_story(gitlab, service, project):
    fix = merge_the_fix(project, service)

    repeat = project.open(shop.REPEAT_TITLE, shop.REPEAT)
    opened = repeat.event
    service.settle()
    (thread,) = repeat.threads
    (summary,) = repeat.comments
    assert (thread.path, thread.line, thread.side) == (shop.REFUND, shop.REPEAT_LINE, "new")
    assert f"]({fix.web_url})" in thread.body
    assert "blocked the event loop" in thread.body
    assert '- logger.info("payment settled", JSON.stringify(payment));' in thread.body
    assert '+ logger.info("payment settled", { id: payment.id });' in thread.body
    assert "memory alone" in summary.body

    before = written(repeat)
    gitlab.resend(opened)
    service.settle()
    assert opened.statuses == [202, 202]
    assert written(repeat) == before
    assert not thread.resolved

    repeat.push(shop.CORRECTION)
    service.settle()
    assert (repeat.threads, repeat.comments) == ([thread], [summary])
    assert thread.resolved_by == gitlab.bot
    assert repeat.head[:8] in summary.body

    unrelated = project.open(shop.UNRELATED_TITLE, shop.UNRELATED)
    service.settle()
    assert (len(unrelated.threads), len(unrelated.comments)) == (0, 1)


@pytest.mark.parametrize("method", ["squash", "fast-forward"])
def test_other_ways_to_merge_teach_too(service, project, method):
    fix = merge_the_fix(project, service, method)
    repeat = project.open(shop.REPEAT_TITLE, shop.REPEAT)
    service.settle()
    (thread,) = repeat.threads
    assert f"]({fix.web_url})" in thread.body


def test_another_project_learns_nothing_from_it(gitlab, service, project):
    merge_the_fix(project, service)
    other = gitlab.create_project("elsewhere/checkout", shop.START)
    other.hooks = project.hooks
    repeat = other.open(shop.REPEAT_TITLE, shop.REPEAT)
    service.settle()
    assert (len(repeat.threads), len(repeat.comments)) == (0, 1)
