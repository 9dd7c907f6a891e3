"""A group is connected in one command, shadowed with one line, and shares its fixes."""

import json

import pytest

from app.cli.demo import shop
from tests.support.groups import company
from tests.support.service import API_TOKEN

__all__ = ["company"]

RULE = {"content": "Prices are whole cents", "bad": "parseFloat(row.price)"}
IMPORTER = {"src/import.js": "export const read = (row) => parseFloat(row.price);\n"}


@pytest.fixture
def service_variables():
    groups = {"shop": {"settings": "shop/precedent", "share_fixes": True}}
    return {"PRECEDENT_WARM_START": 0, "PRECEDENT_GROUPS": json.dumps(groups)}


def said_on(company, project, files):
    request = project.open(shop.REPEAT_TITLE, files)
    company.service.settle()
    return "\n".join(note.body for note in request.notes)


def test_a_fix_in_one_project_is_cited_in_its_private_sibling_only(company):
    gitlab = company.gitlab
    settings = gitlab.create_project("shop/precedent", {".precedent.yml": "mode: shadow\n"})
    checkout = gitlab.create_project("shop/backend/checkout", shop.START)
    sdk, stalls = company.create("shop/sdk"), company.create("market/stalls")
    sdk.settings["visibility"] = "public"
    gitlab.group("market").members = company.group.members
    company.run("connect", "shop", "market")

    fix = checkout.open(shop.FIX_TITLE, shop.FIX, shop.FIX_REASON)
    fix.merge()
    company.service.settle()
    assert said_on(company, company.web, shop.REPEAT) == ""

    settings.commit({".precedent.yml": "mode: comment\n"}, "Leave shadow mode")
    said = said_on(company, company.payments, shop.REPEAT)
    assert fix.web_url in said
    assert "shop/backend/checkout!1" in said
    for project in (sdk, stalls):
        said = said_on(company, project, shop.REPEAT)
        assert "reviewed" in said
        assert "checkout" not in said
        assert shop.FIX_TITLE not in said


def test_a_groups_lessons_reach_reviews_and_checkouts_and_no_further(company, checkout, precedent):
    company.gitlab.create_project("shop/precedent", {".precedent.yml": "mode: comment\n"})
    client, payments = company.service.client, company.payments
    company.run("connect", "shop")
    client.post("/learn?project=shop/backend", json=RULE).raise_for_status()
    assert RULE["content"] in said_on(company, payments, IMPORTER)
    assert RULE["content"] not in said_on(company, company.web, IMPORTER)

    learned = client.post(f"/learn?project={payments.id}", json={"content": "Clocks use UTC"})
    lesson = learned.json()["lessons"][0]["id"]
    promoted = client.post(f"/projects/{payments.id}/lessons/{lesson}/promote?group=shop")
    assert promoted.json()["applies_to"] == "the private projects of shop"
    assert (
        "Clocks use UTC" in client.post("/recall?project=shop/web", json={"query": "clocks"}).text
    )

    precedent("init")
    precedent(
        "sync", company.service.url, "--project", payments.path, PRECEDENT_API_TOKEN=API_TOKEN
    )
    rules = precedent("rules", "--json").json["rules"]
    assert {rule["text"] for rule in rules} == {RULE["content"], "Clocks use UTC"}

    store = (checkout.root / ".precedent" / "memory.db").read_bytes()
    client.post("/sync-memory", content=store).raise_for_status()
    assert not client.post("/recall?project=shared", json={"query": "clocks"}).json()["results"]
