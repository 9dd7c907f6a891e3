import pytest

from memory_engine import PrecedentError
from memory_engine.glyph import Glyph, Link
from tests.support.repos import change_of

LESSONS = {
    "支付日志中不要序列化整个对象": "支付日志",
    "Не сериализуйте платежи в журналах": "платёж журнал",
    "決済ログでオブジェクト全体を出力しない": "決済ログ",
    "La configuración de la sesión caduca": "configuracion sesion",
    "Retried charges reuse their idempotency key": "idempotancy",
    "Webhooks arrive twice: deduplicate them": "why does a webhook get deduplicated?",
}


def symbol(name, text="", links=()):
    return Glyph(f"shop.js::{name}", "symbol", text, name=name, path="shop.js", links=links)


@pytest.fixture
def taught(mind):
    for text in LESSONS:
        mind.teach(text)
    return mind


@pytest.mark.parametrize(("text", "query"), LESSONS.items())
def test_a_lesson_is_found_in_any_script_and_despite_a_typo(taught, text, query):
    assert [taught.space.get(found).text for found in taught.recall(query)] == [text]


@pytest.mark.parametrize("query", ["xqzzy plorkwug", "what is the frobnitz", "", "?!", "鸭嘴兽"])
def test_nonsense_finds_nothing(taught, query):
    assert taught.recall(query) == []


def test_a_rule_comes_before_the_code_that_resembles_the_offending_file(mind):
    code = "function refund{0}(order) {{ gateway.refund(order.id); logger.info({1}) }}"
    mind.put(*(symbol(f"refund{n}", code.format(n, "order.total")) for n in range(345)))
    rule = mind.teach("JSON.stringify in payment logs caused a CPU spike")
    assert mind.recall(code.format("", "JSON.stringify(order)"))[0] == rule.id


def test_an_edited_glyph_is_found_by_its_new_words_and_a_retired_one_is_not_found(mind):
    lesson = mind.space.edit(mind.teach("Amounts are cents").id, text="Use decimals")
    assert (mind.recall("cents"), mind.recall("decimal")) == ([], [lesson.id])
    mind.space.edit(lesson.id, retired="reversed")
    assert mind.recall("decimal") == []


def test_neighbours_are_found_in_both_directions_however_many_links_a_glyph_has(mind):
    hub = symbol("hub", links=tuple(Link("calls", f"shop.js::f{n}") for n in range(100)))
    mind.put(hub, *(symbol(f"f{n}", links=(Link("in", "shop.js"),)) for n in range(100)))
    for n in range(100):
        found = mind.space.neighbours(f"shop.js::f{n}")
        assert [(x.label, x.direction, x.id) for x in found] == [
            ("in", "out", "shop.js"),
            ("calls", "in", hub.id),
        ]
    assert len(mind.space.neighbours("shop.js", "in")) == 100
    assert mind.space.neighbours("shop.js", "calls") == []


URL = "https://gitlab.example.test/g/p/-/merge_requests"
ERROR = "failed to open the ledger file"


def land(space, title, iid, line="x = 1", **fields):
    about = {"source": f"!{iid}", "url": f"{URL}/{iid}", **fields}
    change = change_of("a.go", "", f"{line}\n", title, **about)
    space.learn_changes([change])
    return change.commit


def matches(space, query, **options):
    return [(found.id, found.match) for found in space.recall(query, **options)]


@pytest.mark.parametrize("name", ["!7", " g/p!7 ", "MR 7", f"{URL}/7/diffs", "{0:.7}", "{1}"])
def test_a_merge_request_or_a_commit_is_found_by_its_name(space, name):
    commit = land(space, "Log only ids", 7)
    land(space, "Merge requests 7 and g/p", 70)
    name = name.format(commit, commit.upper())
    assert matches(space, name) == [(commit, "exact")]
    assert matches(space, f"why were merge requests changed by {name}?")[0] == (commit, "exact")
    assert space.find(name).id == commit


def test_a_name_finds_the_lessons_drawn_from_it_and_nothing_of_another_project(space):
    commit = land(space, "Log only ids", 7)
    lesson = space.learn("Keep cards out of logs", source="!7")
    assert [found.id for found in space.recall("!7")] == [commit, lesson.id]
    assert [found.id for found in space.recall("!7", kinds=["lesson"])] == [lesson.id]
    assert space.recall("other/p!7", kinds=["change"]) == []


def test_a_merge_request_of_several_commits_is_not_one_item(space):
    commits = [land(space, title, 7) for title in ("One", "Two")]
    with pytest.raises(PrecedentError, match=f"{commits[0]:.10}, {commits[1]:.10}"):
        space.find("!7")


@pytest.mark.parametrize(
    "query", [ERROR, "Failed to open the ledger file.", f'who says "{ERROR}"?']
)
@pytest.mark.parametrize("place", ["line", "description"])
def test_an_exact_error_outranks_titles_with_its_words(space, place, query):
    for iid in range(12):
        land(space, f"Ledger file failed, so open ledger file {iid}", iid)
    text = {"line": f'return errors.New("{ERROR}")', "description": ERROR.replace(" l", "\nl")}
    commit = land(space, "Tidy", 20, **{place: text[place]})
    first, second, *_ = space.recall(query)
    assert (first.id, first.match, second.match) == (commit, "exact", None)
    assert first.after == (text["line"] if place == "line" else "")


def test_a_few_plain_words_are_exact_only_as_a_whole_string(space):
    titled = land(space, "Say when storage is closed", 1)
    raised = land(space, "Tidy", 2, 'return errors.New("storage is closed")')
    assert matches(space, "storage is closed", thorough=True) == [(raised, "exact"), (titled, None)]


@pytest.mark.parametrize(
    ("query", "match"),
    [
        ("idempotancy", None),
        ("should retried charges get a fresh key", None),
        ("kafka consumer rebalancing key", "weak"),
    ],
)
def test_a_match_with_few_of_the_words_is_weak(taught, query, match):
    assert [found.match for found in taught.space.recall(query, thorough=True)] == [match]
