import pytest

from memory_engine.glyph import Glyph, Link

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
