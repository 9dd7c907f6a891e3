"""What the pages say and do, where no browser is needed to tell."""

import re

from app.cli.demo import shop
from app.durability.bucket import Bucket
from app.settings import Settings
from memory_engine import Glyph, Memory
from memory_engine.scanner.stored import replace_files
from tests.support.pages import address, titles, words
from tests.support.service import RunningService


def test_lists_and_searches_are_paged_without_gap_or_repeat(service, project):
    with Memory(service.data_dir / "memory.db") as memory:
        space = memory.space(str(project.id))
        rules = {space.learn(f"Drain queue{number} before a deploy").text for number in range(30)}
    for query in ({}, {"view": "strongest"}, {"q": "drain before a deploy"}):
        first = service.client.get("/memory", params={"project": project.id, **query})
        second = service.client.get(address(first, 'rel="next" href'))
        assert (len(titles(first)), len(titles(second))) == (25, 5)
        assert {*titles(first), *titles(second)} == rules
        assert 'rel="next"' not in second.text


def test_shared_lessons_take_their_place_in_a_projects_pages(tmp_path):
    with RunningService(tmp_path) as service, Memory(service.data_dir / "memory.db") as memory:
        rules = [f"Drain queue{number}" for number in range(70)]
        for number, rule in enumerate(rules):
            memory.space("7" if number % 3 else "shared").learn(rule)
        memory.space("shared").learn(rules[1])
        for view in ("newest", "strongest"):
            where = {"project": 7, "view": view}
            pages = [service.client.get("/memory", params=where | {"page": n}) for n in (1, 2, 3)]
            listed = [title for page in pages for title in titles(page)]
            assert listed == rules[::-1] if view == "newest" else sorted(listed) == sorted(rules)
        assert "70 items, with 24 shared lessons" in words(pages[0])


def test_a_search_finds_a_retired_change_by_its_commit(service, project, fixed):
    service.client.post("/retire", params={"project": project.id, "id": fixed.landed})
    found = service.client.get("/memory", params={"project": project.id, "q": fixed.landed[:8]})
    assert titles(found)[0] == shop.FIX_TITLE


def test_a_search_finds_a_merge_request_and_says_when_it_is_unsure(service, project, fixed):
    def search(query):
        return service.client.get("/memory", params={"project": project.id, "q": query})

    assert titles(search(f"!{fixed.iid}")) == [shop.FIX_TITLE]
    assert "Memory has no !99." in words(search("!99"))
    assert "Only weak matches" in words(search("kafka consumer rebalancing payment"))


def test_a_shared_lesson_is_corrected_in_the_shared_space(service, project, taught, recalled):
    taught("Close every cursor")
    rule = f"Quote the marmalade tariff of {project.id}"
    form = {"project": project.id, "text": rule, "everywhere": "yes"}
    page = service.client.post("/teach", data=form, follow_redirects=True)
    assert rule in recalled("marmalade tariff", "shared")
    in_shared = service.client.get(page.url.copy_set_param("project", "shared"))
    assert "Findings raised" in words(page)
    assert "Findings raised" not in words(in_shared.raise_for_status())
    service.client.post(address(page, r'class="button danger" href'))
    assert rule not in recalled("marmalade tariff", project.id)


def test_forgetting_a_symbol_warns_that_a_scan_brings_it_back(service, project):
    symbol = Glyph("cart.py::total", "symbol", "def total(): ...", "total")
    with Memory(service.data_dir / "memory.db") as memory:
        space, where = memory.space(str(project.id)), {"project": project.id, "id": symbol.id}
        replace_files(space, {"cart.py": ("first", [symbol])})
        assert "comes back when cart.py" in words(service.client.get("/forget", params=where))
        service.client.post("/forget", params=where)
        assert not space.get(symbol.id)
        replace_files(space, {"cart.py": ("second", [symbol])})
        assert space.get(symbol.id)


def test_a_refused_form_keeps_what_was_typed(service, project, taught):
    where = {"project": project.id, "id": taught("Close every cursor")}
    for path in ("/teach", "/edit"):
        reply = service.client.post(path, params=where, data={"text": " ", "bad": "leak(cursor)"})
        assert reply.status_code == 422
        assert "needs some text" in words(reply)
        assert "leak(cursor)" in words(reply)


def test_a_review_that_changed_since_it_was_read_is_not_released(service, project, deliver):
    project.commit({".precedent.yml": "mode: approve\n"}, "Hold reviews")
    request = deliver(project.open(shop.REPEAT_TITLE, shop.REPEAT))
    seen = service.client.get("/held", params={"project": project.id, "iid": request.iid})
    request.push(shop.CORRECTION)
    deliver(request)
    for action in ("release", "discard"):
        reply = service.client.post(address(seen, rf'action(?=="\./{action})'))
        assert "A newer review of !1" in words(reply)
    service.settle()
    assert request.notes == []


def test_a_link_that_is_no_web_address_is_only_text(service, project, fixed):
    with Memory(service.data_dir / "memory.db") as memory:
        memory.space(str(project.id)).describe(project.path, "javascript:alert(1)")
    for path in ("/", "/memory"):
        page = service.client.get(path, params={"project": project.id, "show": "all"})
        assert "javascript:" not in page.raise_for_status().text


def test_each_correction_is_in_the_bucket_when_the_page_answers(
    bucket_variables, monkeypatch, tmp_path
):
    for name, value in bucket_variables.items():
        monkeypatch.setenv(name, value)
    bucket = Bucket(Settings(backup_url=bucket_variables["PRECEDENT_BACKUP_URL"]))

    def send(path, **form):
        before = bucket.entries("spaces")
        reply = service.client.post(path, data=form)
        assert reply.status_code == 303
        assert bucket.entries("spaces") != before, path
        return reply.next_request.url.params.get("id")

    with RunningService(tmp_path, **bucket_variables) as service:
        lesson = send("/teach", text="Close every cursor")
        for path in ("/edit", "/pin", "/unpin", "/retire", "/restore", "/forget"):
            send(path, id=lesson, reason="They leak")
        store = {"file": service.client.get("/export").content}
        send("/teach", text="Name each currency")
        asked = service.client.post("/upload", data={"replace": "yes"}, files=store)
        done = service.client.post(address(asked, r'action(?=="\./confirm)'))
        assert titles(service.client.get("/memory")) == []
        service.client.post(address(done, r'action(?=="\./undo)')).raise_for_status()
        assert titles(service.client.get("/memory")) == ["Name each currency"]
        overview = words(service.client.get("/"))
        assert re.search("Last snapshot (just now|.* ago).* on this disk only", overview)
