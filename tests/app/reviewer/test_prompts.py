"""What the model is shown."""

import pytest

from app.memory.checkout import CheckoutFiles
from app.reviewer import review
from memory_engine.code.git import Repository
from tests.support.models import Calls
from tests.support.repos import change_of
from tests.support.reviews import DIVISION, TOTALS, adding

STEPS = "".join(f"    step_{n}(cart)\n" for n in range(12))
TOTAL = "import tax\n\n\ndef total(cart):\n    cart.lock()\n{0}{1}\n{0}    cart.unlock()\n"
OTHER = "\n\ndef unrelated():\n    return 'elsewhere'\n"


@pytest.fixture
def reviewed(checkout, space, model):
    checkout.commit(
        "Start",
        {
            "cart.py": TOTAL.format(STEPS, "    rate = 0") + OTHER,
            "tax.py": "def tax_rate(country):\n    return RATES.get(country)\n",
            "shop.py": "def pay(cart):\n    with guard(): total(cart)\n",
        },
    )
    checkout.write(
        {"cart.py": TOTAL.format(STEPS, "    rate = tax.tax_rate(cart.country)") + OTHER}
    )
    repository = Repository(checkout.root)
    return lambda: review(repository.change(), space, model=model, files=CheckoutFiles(repository))


def test_it_sees_the_whole_function_and_what_the_new_line_calls(server, reviewed):
    reviewed()
    shown = server.requests[0].text
    assert all(row in shown for row in ("4  |def total(cart):", "31  |    cart.unlock()"))
    assert 'In "tax.py"\n1  |def tax_rate(country):\n2  |    return RATES.get(country)' in shown
    assert "elsewhere" not in shown


def test_the_second_pass_sees_the_code_that_a_claim_rests_on(server, reviewed):
    message = "No caller guards against a missing rate."
    server.findings = [{"path": "cart.py", "line": 18, "message": message, "unseen": ["total"]}]
    reviewed()
    first, second = ("with guard(): total(cart)" in request.text for request in server.requests)
    assert (first, second) == (False, True)


def test_a_finding_outside_the_diff_moves_to_the_changed_line(server, reviewed):
    server.findings = [{"path": "cart.py", "line": 31, "message": "An error now skips this call."}]
    assert [finding.line for finding in reviewed().findings] == [18]


def test_a_finding_stands_on_a_removed_line_that_also_stays(server, model, space):
    before = "lock()\ncheck(user)\nread()\ncheck(user)\nwrite()\n"
    remark = {"path": "a.py", "line": 4, "quote": "check(user)", "removed": True}
    server.findings = [remark | {"message": "Anyone may now write to the store."}]
    change = change_of("a.py", before, "lock()\ncheck(user)\nread()\nwrite()\n")
    assert [(f.side, f.line) for f in review(change, space, model=model).findings] == [("old", 4)]


def test_nothing_is_mentioned_that_is_not_there(server, model, space):
    server.findings = [DIVISION]
    review(adding({"totals.py": TOTALS}), space, model=model)
    for request in server.requests:
        told = str(request.body["systemInstruction"]) + str(request.body["contents"])
        assert not any(word in told for word in ("recedent", "tool", "rules", "reject", "part of"))


def test_a_part_says_what_else_changed(server, model, space):
    lines = "".join(f"a{n} = step({n})\n" for n in range(500))
    review(adding({"big.py": lines, "notes.md": "Notes\n"}), space, model=model)
    first = next(request.text for request in server.requests if "1 +|a0 =" in request.text)
    assert 'More lines changed in: "big.py"\nOther changed files: "notes.md"' in first


def test_dozens_of_fixes_are_offered_and_a_listed_one_can_be_opened(server, model, space):
    space.learn_changes(
        change_of(
            f"m{n}.py",
            "body = fetch_page(url, RETRIES)\n",
            f"body = fetch_page(url, RETRIES, guard_{n}())\n",
            f"Fix case {n}",
            description=f"Reason {n}.",
        )
        for n in range(40)
    )
    change = adding({"a.py": "page = fetch_page(link, RETRIES)\n"})

    def open_the_last(request):
        last = request.text.rpartition("\n[P")[2]
        return Calls(("open_precedent", {"id": "P" + last[:5]}))

    server.script(open_the_last)
    review(change, space, model=model)
    listed, opened = server.requests[:2]
    assert listed.text.count("\n[P") >= 24
    assert opened.text.count("  why: ") == listed.text.count("  why: ") + 1
