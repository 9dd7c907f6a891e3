from dataclasses import replace

import pytest

from app.learner import Thread, distil, teaching
from app.learner.lessons import Draft
from app.models import ModelError
from app.reviewer import ProjectSettings, review
from tests.support.models import Failure
from tests.support.repos import change_of
from tests.support.reviews import FIX_URL, RULE, RULE_BAD, adding, the_fix

LESSON = {
    "rule": "Log a payment's id, never its serialised payload",
    "reason": "Payloads can be megabytes.",
    "bad": "JSON.stringify(payment)",
    "good": "payment.id",
}
THREAD = Thread(
    ("Money must never be a float here, use Decimal.", "Done."),
    "cart.py",
    "total = float(order.amount)",
    f"{FIX_URL}#note_7",
    led_to_change=True,
)


def teach(text, space, model=None, **fields):
    return [kept.lesson for kept in teaching.teach(Draft(text=text, **fields), space, model)]


def lessons(space):
    return [glyph for glyph in space.glyphs(kinds=["lesson"]) if not glyph.retired]


def later(title, days=1):
    change = change_of("a.js", "log(order.id)\n", "log(order.all)\n", title, source="!20")
    return replace(change, time=change.time + days * 86_400)


def test_most_merges_yield_no_lesson(model, shop):
    assert distil(the_fix(), [], shop, model) == lessons(shop) == []


def test_a_lesson_links_its_merge_and_twice_changes_nothing(server, model, shop):
    server.lessons = [LESSON]
    (lesson,) = distil(the_fix(), [], shop, model)
    assert (lesson.source, lesson.url, lesson.bad) == ("!12", FIX_URL, LESSON["bad"])
    revision = shop.revision()
    distil(the_fix(), [], shop, model)
    assert (shop.revision(), len(server.requests)) == (revision, 1)


@pytest.mark.parametrize("reply", [Failure(503), "There are no lessons."])
def test_a_failure_raises_and_the_retry_learns(server, model, shop, reply):
    server.lessons, server.always = [LESSON], reply
    with pytest.raises(ModelError) as caught:
        distil(the_fix(), [], shop, model)
    assert caught.value.transient
    server.always = None
    assert len(distil(the_fix(), [], shop, model)) == 1


def test_code_that_the_change_does_not_hold_is_not_stored(server, model, shop):
    server.lessons = [
        LESSON | {"bad": "console.log(", "evidence": "Payloads can be megabytes", "path": "src/**"}
    ]
    (lesson,) = distil(the_fix(), [], shop, model)
    assert (lesson.bad, lesson.good, lesson.path) == ("", "payment.id", None)


def test_ignored_paths_are_not_shown_to_the_model(server, model, shop):
    distil(the_fix(), [THREAD], shop, model, project=ProjectSettings(ignore=["*.js", "*.py"]))
    assert not server.requests


@pytest.mark.parametrize("with_model", [True, False])
def test_a_members_thread_that_led_to_a_change_becomes_a_lesson(server, model, space, with_model):
    server.lessons = [{"rule": "Never hold money in a float", "bad": "float(order.amount)"}]
    merged = change_of("cart.py", "", "total = Decimal(order.amount)\n", "Add totals")
    chat = Thread(("Could we talk about this on Monday instead?",))
    assert len(distil(merged, [chat, THREAD], space, model if with_model else None)) == 1
    repeat = adding({"tax.py": "total = float(order.amount)\n"})
    proposed = review(repeat, space)
    assert proposed.findings == []
    space.edit(proposed.lessons[0].id, state="active")
    (finding,) = review(repeat, space).findings
    assert "float" in finding.message


def test_a_lesson_that_the_model_knows_already_merges(server, model, shop):
    server.lessons = [LESSON]
    (first,) = distil(the_fix(), [], shop, model)
    again = later("Keep the payment payload out of the log again")
    server.lessons = [{"rule": "Keep payloads out", "evidence": again.title, "same_as": "Log a"}]
    distil(again, [], shop, model)
    (merged,) = lessons(shop)
    assert (merged.id, merged.links[0].target) == (first.id, again.commit)


@pytest.mark.parametrize(("days", "pinned", "stays"), [(1, 0, 0), (-1, 0, 1), (1, 1, 1)])
def test_a_later_reversal_supersedes_unless_pinned(server, model, shop, days, pinned, stays):
    server.lessons = [LESSON]
    (old,) = distil(the_fix(), [], shop, model)
    shop.edit(old.id, pinned=bool(pinned))
    reversal = later("Audit needs the whole payment payload in the log", days)
    server.lessons = [
        {"rule": "Log whole payloads", "evidence": reversal.title, "replaces": ["Log a"]}
    ]
    distil(reversal, [], shop, model)
    assert (old.id in [p.id for p in shop.recall(LESSON["rule"])]) == stays


def test_a_project_cannot_supersede_a_shared_lesson(memory):
    shared = teach("Never use floats for money", memory.space("shared"))
    teach("Always use floats for money", memory.space("7"))
    assert lessons(memory.space("shared")) == shared


@pytest.mark.parametrize(
    ("second", "kept"),
    [
        ("Don't use the floats for money.", ["Never use floats for money"]),
        ("Always use floats for money", ["Always use floats for money"]),
        (
            "Never use money for floats",
            ["Never use floats for money", "Never use money for floats"],
        ),
        ("Never use ints for money", ["Never use floats for money", "Never use ints for money"]),
    ],
)
def test_without_a_model_only_plain_twins_merge_or_supersede(space, second, kept):
    teach("Never use floats for money", space)
    teach(second, space)
    assert sorted(lesson.text for lesson in lessons(space)) == kept


def test_rules_that_differ_only_in_a_symbol_are_both_kept(space):
    for rule in ("Write services in C#", "Write services in C", "Use a?.b here", "Use a.b here"):
        teach(rule, space)
    assert len(lessons(space)) == 4


def test_swapping_bad_and_good_code_supersedes(space):
    teach("Prefer the standard parser", space, bad="ujson.loads(text)", good="json.loads(text)")
    new = teach("We need speed", space, bad="json.loads(text)", good="ujson.loads(text)")
    assert lessons(space) == new


def test_teaching_keeps_the_text_whatever_the_model_does(server, model, space):
    note = f"Last week's breach came from {RULE_BAD} in the upload view."
    server.always = Failure(500)
    assert [lesson.text for lesson in teach(note, space, model, source="retro")] == [note]
    server.always, server.lessons = None, [{"rule": RULE, "bad": RULE_BAD}]
    taught = teach(note, space, model, source="retro")
    assert [(g.text, g.source) for g in taught] == [(note, "retro"), (RULE, "retro")]


@pytest.mark.parametrize(
    ("glob", "kept"),
    [("src/billing/", "src/billing/"), ("src/**/*.js", "src/**/*.js"), ("src/*.js", None)],
)
def test_a_distilled_lesson_applies_to_the_file_that_taught_it(server, model, space, glob, kept):
    path = "src/billing/pay.js"
    fix = change_of(path, "log(JSON.stringify(payment))\n", "log(payment.id)\n", "Fix the spike")
    server.lessons = [LESSON | {"path": glob}]
    (lesson,) = distil(fix, [], space, model)
    assert lesson.path == kept
    assert space.examine(adding({path: "log(JSON.stringify(refund))\n"})).matches
