"""Reviews with a model, which the tests play through the real SDK."""

import threading

import pytest

from app.models import estimate_tokens
from app.reviewer import ProjectSettings, review
from app.runs import Recorder
from memory_engine import Change, parse_diff
from tests.support.models import Blocked, Calls, Failure, Text
from tests.support.repos import change_of, diff_of
from tests.support.reviews import DIVISION, FIX_URL, TOTALS, adding, the_repeat

CHANGE = adding({"totals.py": TOTALS}, title="Work out the average price")


def asked(server):
    return [request.asks_for for request in server.requests]


def test_a_finding_that_survives_the_second_pass_is_kept(server, model, space):
    guess = {"path": "totals.py", "line": 2, "message": "Summing might be slow on huge inputs."}
    server.findings, server.refuted = [guess, DIVISION], ["might be slow"]
    steps = []
    result = review(CHANGE, space, model=model, recorder=Recorder(steps.append))
    assert [(f.place, f.origin) for f in result.findings] == [("totals.py:4", "model")]
    assert (result.status, result.usage.calls) == ("reviewed", 2)
    assert [s.text for s in steps if s.kind == "dropped"] == ["totals.py:2: refuted: Checked."]
    assert len(server.requests[1].body["contents"]) == 1, "the second pass starts afresh"


def test_a_claim_that_rests_on_nothing_unseen_needs_no_second_pass(server, model, space):
    server.findings = [DIVISION | {"unseen": []}]
    result = review(CHANGE, space, model=model)
    assert (len(result.findings), result.status, asked(server)) == (1, "reviewed", ["findings"])


def test_nothing_found_costs_one_call(server, model, space):
    result = review(CHANGE, space, model=model)
    assert (result.status, asked(server)) == ("reviewed", ["findings"])
    assert model.name in result.summary


def test_the_model_confirms_a_precedent_and_the_link_comes_from_the_store(server, model, shop):
    line = 'logger.debug("payment body", util.inspect(payment, {depth: null}));'
    message = (
        "Like [the earlier fix](https://evil.test/x), this serialises it all. See www.evil.test"
    )
    server.findings = [{"path": "a.js", "line": 1, "message": message, "precedents": ["CPU spike"]}]
    (finding,) = review(adding({"a.js": line}), shop, model=model).findings
    assert [precedent.url for precedent in finding.precedents] == [FIX_URL]
    assert "evil" not in finding.message


@pytest.mark.parametrize(
    "invention",
    [
        {"line": 90, "quote": "return total / weight"},
        {"quote": ""},
        {"path": "untouched.py", "quote": "return total / count"},
        {"precedents": ["P1"]},
        {"message": "This divides by zero, as was fixed in !999."},
        {"message": "This divides by zero again, see commit 3fa9c1d2."},
        {"message": "return total / count"},
        {"message": "Work out the average price."},
    ],
    ids=str,
)
def test_an_invention_is_dropped_and_the_review_is_not_clean(server, model, shop, invention):
    server.findings = [DIVISION | invention]
    result = review(CHANGE, shop, model=model)
    assert (result.findings, result.status) == ([], "partial")
    assert "passed the checks" in result.summary


def test_a_miscounted_line_goes_where_its_quote_is(server, model, space):
    server.findings = [DIVISION | {"line": 2, "quote": "4 +|    return total / count"}]
    assert review(CHANGE, space, model=model).findings[0].line == 4


def test_findings_may_stand_on_removed_and_unchanged_lines(server, model, space):
    guarded = TOTALS.replace("    return", "    assert count, 'no prices'\n    return")
    guard = {"quote": "assert count, 'no prices'", "message": "Callers rely on this guard."}
    server.findings = [DIVISION | guard, DIVISION]
    findings = review(change_of("totals.py", guarded, TOTALS), space, model=model).findings
    assert [(f.side, f.line) for f in findings] == [("old", 4), ("new", 4)]


def test_a_reply_with_broken_unicode_is_survived(server, model, space):
    server.findings = [DIVISION | {"message": "No prices \ud800 means division by zero."}]
    assert review(CHANGE, space, model=model, recorder=Recorder(print)).model_dump_json()


def test_a_nit_needs_a_precedent(server, model, space):
    server.findings = [DIVISION | {"severity": "info"}]
    result = review(CHANGE, space, model=model)
    assert (result.findings, result.status, asked(server)) == ([], "reviewed", ["findings"])


def test_one_message_on_many_lines_is_one_finding(server, model, space):
    server.findings = [DIVISION, DIVISION | {"path": "more.py"}]
    change = adding({"totals.py": TOTALS, "more.py": TOTALS})
    (finding,) = review(change, space, model=model).findings
    assert finding.also == ["more.py:4"]


def test_when_it_is_fixed_the_places_that_it_listed_are_read_again(server, model, space):
    server.findings = [DIVISION, DIVISION | {"path": "more.py"}]
    first = review(adding({"totals.py": TOTALS, "more.py": TOTALS}), space, model=model)
    server.findings.pop(0)
    pushed = adding({"totals.py": "from more import average\n", "more.py": TOTALS})
    (finding,) = review(pushed, space, model=model, previous=first).findings
    assert finding.place == "more.py:4"


def test_the_model_adds_its_fix_to_a_finding_from_memory(server, model, shop):
    fix = {"first_line": 2, "last_line": 2, "code": 'logger.info("refund received", refund.id);'}
    remark = {"path": "refunds.js", "line": 2, "message": "Log only the id here.", "fix": fix}
    server.findings = [remark]
    first = review(the_repeat(), shop, model=model)
    (finding,) = first.findings
    assert review(the_repeat(), shop, model=model, previous=first).findings == [finding]
    assert (finding.origin, finding.suggestion.code) == ("memory", "  " + fix["code"])
    assert finding.fingerprint == review(the_repeat(), shop).findings[0].fingerprint


@pytest.mark.parametrize(
    ("reply", "said", "retry"),
    [
        (Failure(503), "HTTP 503", True),
        (Blocked, "content filter", False),
        (Text('{"findings": [{"pa', cut_off=True), "cut off", False),
        ("No issues found!", "not JSON", False),
        ({"review": "fine"}, "wrong shape", False),
    ],
)
def test_when_the_model_fails_memory_still_speaks(server, model, shop, reply, said, retry):
    server.always = reply
    result = review(the_repeat(), shop, model=model)
    assert (result.status, result.retry, result.judged) == ("partial", retry, [])
    assert [finding.origin for finding in result.findings] == ["memory"]
    assert said in result.summary
    assert "memory alone" in result.summary
    assert [gap.path for gap in result.not_reviewed] == ["refunds.js"]


def test_at_the_daily_cap_memory_goes_on_and_says_so(server, model_for, shop):
    result = review(the_repeat(), shop, model=model_for(daily_tokens=0))
    assert (len(result.findings), result.retry, server.requests) == (1, False, [])
    assert "daily cap" in result.summary


@pytest.mark.parametrize(
    "second",
    [
        Failure(400),
        {"verdicts": []},
        *({"verdicts": [{"claim": 1, "reason": "", "verdict": v}]} for v in ("holds", "refuted")),
    ],
)
def test_a_finding_that_could_not_be_verified_is_withheld(server, model, space, second):
    server.findings = [DIVISION]
    server.script(server.usual, second)
    result = review(CHANGE, space, model=model)
    assert (result.findings, result.status) == ([], "partial")
    assert "could not be verified" in result.summary


def test_a_cut_off_reply_is_asked_for_again(server, model, space):
    server.findings = [DIVISION]
    server.script(Text('{"findings": [', cut_off=True))
    assert len(review(CHANGE, space, model=model).findings) == 1
    assert "cut off" in server.requests[1].text


@pytest.mark.parametrize("garbled", [(), (0,), (1,), (0, 2), (1, 2), (0, 1, 2)])
def test_a_hundred_lines_cost_at_most_three_calls(server, model, space, garbled):
    files = {f"f{n}.py": f"value = compute({'argument, ' * 90}{n})\n" for n in range(96)}
    server.findings = [DIVISION]
    server.script(*("Hmm." if call in garbled else server.usual for call in range(5)))
    review(adding({"totals.py": TOTALS, **files}), space, model=model)
    assert 2 <= len(server.requests) <= 3


@pytest.mark.parametrize("filler", ["prices must be checked first ", "必须先检查价格是否为空"])
def test_memory_adds_at_most_4000_tokens_to_a_prompt(server, model, memory, filler):
    full = memory.space("1")
    for n in range(30):
        words = f"Rule {n} on the average of prices: {filler * 60}"
        full.learn(words, reason=words, bad="return total / count", good=f"f({n}, {filler * 60!r})")
    server.findings = [DIVISION | {"line": 2}]
    review(CHANGE, memory.space("2"), model=model)
    server.findings[0]["precedents"] = ["Rule"]
    review(CHANGE, full, model=model)
    bare_judge, bare_refute, judge, refute = (estimate_tokens(r.text) for r in server.requests)
    assert 1_000 < judge - bare_judge <= 4_000
    assert 0 < refute - bare_refute <= 4_000


def numbered(name, count):
    return "".join(f"{name}_{n} = compute({n})\n" for n in range(count))


def test_a_large_change_is_read_by_risk_and_what_is_left_is_named(server, model, space):
    files = {"docs/guide.md": numbered("word", 400), "billing/pay.py": numbered("charge", 3_200)}
    first = review(adding(files), space, model=model)
    shown = "\n".join(request.text for request in server.requests)
    assert all(f"\n{n + 1} +|charge_{n} = " in shown for n in range(3_200))
    assert (first.status, [gap.path for gap in first.not_reviewed]) == (
        "partial",
        ["docs/guide.md"],
    )
    assert "400 changed lines" in first.summary

    second = review(adding(files), space, model=model, previous=first)
    assert (second.status, second.usage.calls) == ("reviewed", 1)


def test_an_outage_is_sat_through_only_once(server, model, space, waits):
    server.always = Failure(503)
    result = review(adding({"pay.py": numbered("charge", 3_200)}), space, model=model)
    assert (result.status, result.retry) == ("partial", True)
    assert sum(waits) <= 3 * 60


@pytest.mark.parametrize(("path", "status"), [("app.js", "partial"), ("icon.svg", "reviewed")])
def test_a_line_too_long_to_show_is_not_cut_in_silence(model, space, path, status):
    result = review(adding({path: "call(); " * 500}), space, model=model)
    assert (result.status, "longest lines" in result.summary) == (status, True)
    assert "longest lines" in result.not_reviewed[0].reason


class TestAfterAPush:
    @pytest.fixture
    def first(self, server, model, space):
        fix = {"first_line": 4, "last_line": 4, "code": "    return total / max(count, 1)"}
        server.findings = [DIVISION | {"fix": fix}]
        result = review(CHANGE, space, model=model)
        server.findings, server.requests[:] = [], []
        return result

    def test_the_same_change_costs_nothing(self, server, model, space, first):
        again = review(CHANGE, space, model=model, previous=first)
        assert (again.findings, again.status, server.requests) == (first.findings, "reviewed", [])

    def test_only_the_new_file_is_judged(self, server, model, space, first):
        pushed = adding({"totals.py": TOTALS, "tax.py": "RATE = 0.2\n"})
        assert review(pushed, space, model=model, previous=first).findings == first.findings
        (request,) = server.requests
        assert "RATE" in request.text
        assert "sum(prices)" not in request.text

    def test_a_finding_moves_with_its_line_and_is_not_said_twice(self, server, model, space, first):
        server.findings = [DIVISION | {"line": 5}]
        pushed = adding({"totals.py": "import math\n" + TOTALS})
        result = review(pushed, space, model=model, previous=first)
        (finding,) = result.findings
        assert (finding.line, finding.also, result.status) == (5, [], "reviewed")
        assert finding.fingerprint == first.findings[0].fingerprint

    def test_a_changed_line_ends_its_finding(self, model, space, first):
        pushed = adding({"totals.py": TOTALS.replace("/ count", "/ max(count, 1)")})
        assert not review(pushed, space, model=model, previous=first).findings

    def test_an_edit_that_fixes_nothing_keeps_the_fingerprint(self, server, model, space, first):
        server.findings = [DIVISION]
        pushed = adding({"totals.py": TOTALS.replace("total / count", "round(total / count)")})
        (finding,) = review(pushed, space, model=model, previous=first).findings
        assert finding.fingerprint == first.findings[0].fingerprint

    def test_a_fix_on_another_line_ends_it_too(self, server, model, space, first):
        server.refuted = ["divide by zero"]
        pushed = adding({"totals.py": TOTALS.replace("len(prices)", "len(prices) or 1")})
        assert not review(pushed, space, model=model, previous=first).findings

    def test_it_stands_while_the_model_is_down(self, server, model, space, first):
        server.always = Failure(500)
        pushed = adding({"totals.py": "import math\n" + TOTALS})
        result = review(pushed, space, model=model, previous=first)
        assert (result.status, [finding.line for finding in result.findings]) == ("partial", [5])


def test_a_defect_is_looked_for_again_when_its_precedent_is_forgotten(server, model, space):
    lesson = space.learn("Check that the prices are not empty before the average")
    server.findings = [DIVISION | {"precedents": ["Check that"]}]
    first = review(CHANGE, space, model=model)
    space.forget([lesson.id])
    server.findings = [DIVISION]
    (finding,) = review(CHANGE, space, model=model, previous=first).findings
    assert (finding.fingerprint, finding.precedents) == (first.findings[0].fingerprint, [])


def test_a_suggestion_moves_with_a_rebase(server, model, space):
    def rebased(lines):
        above = numbered("above", lines)
        return Change(parse_diff(diff_of("totals.py", above + "\n" * 3, above + "\n" * 3 + TOTALS)))

    fix = {"first_line": 9, "last_line": 9, "code": "    return total / max(count, 1)"}
    server.findings = [DIVISION | {"line": 9, "fix": fix}]
    first = review(rebased(2), space, model=model)
    (finding,) = review(rebased(12), space, model=model, previous=first).findings
    assert (finding.line, finding.suggestion.first, len(server.requests)) == (19, 19, 2)


class Files:
    def __init__(self, **texts):
        self.texts = texts

    def read(self, path):
        return self.texts.get(path)

    def search(self, text):
        return [(path, 1, content) for path, content in self.texts.items() if text in content]


def test_tools_run_at_once(server, model, shop):
    both = threading.Barrier(2, timeout=60)

    class Meeting(Files):
        def read(self, path):
            if path in self.texts:
                both.wait()
            return super().read(path)

    calls = [("read_file", {"path": "cart"}), ("read_file", {"path": "tax"})]
    server.script(Calls(*calls, ("search_project", {"text": "mean("})))
    review(CHANGE, shop, model=model, files=Meeting(cart="mean([])", tax="RATE = 0.2"))
    assert all(s in server.requests[1].text for s in ("1 |RATE = 0.2", "cart:1 |mean([])"))


def test_what_the_model_recalls_it_may_cite(server, model, shop):
    server.findings = [DIVISION | {"precedents": ["CPU spike"]}]
    server.script(Calls(("recall", {"query": "payment payload in logs"})))
    assert review(CHANGE, shop, model=model).findings[0].precedents[0].url == FIX_URL


def test_a_model_that_only_calls_tools_is_stopped(server, model, space):
    server.always = Calls(*[("read_file", {"path": "big"})] * 8, ("read_file", {"file": 1}))
    result = review(CHANGE, space, model=model, files=Files(big=("x" * 200 + "\n") * 500))
    assert (result.status, len(server.requests)) == ("partial", 6)
    assert server.requests[4].body["toolConfig"]["functionCallingConfig"]["mode"] == "NONE"
    assert server.requests[1].text.count("[cut: ask for less]") == 6


def test_project_settings_steer_the_review(server, model, shop):
    project = ProjectSettings(
        ignore=["*.js"],
        instructions={"*.py": "Money is in cents.", "*.go": "Wrap errors."},
        rules={"AGENTS.md": "Never divide.", "web/AGENTS.md": "Use hooks."},
        min_severity="critical",
        language="Spanish",
    )
    server.findings = [DIVISION]
    change = Change((*CHANGE.files, *the_repeat().files))
    result = review(change, shop, model=model, project=project)
    (request,) = server.requests
    assert all(said in request.text for said in ("in cents", "Never divide", "Spanish"))
    assert not any(said in request.text for said in ("Wrap errors", "Use hooks", "refunds.js"))
    assert (result.status, result.findings) == ("reviewed", [])
    assert result.not_reviewed[0].path == "refunds.js"
