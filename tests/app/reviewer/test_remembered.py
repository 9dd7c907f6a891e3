"""Reviews from memory alone."""

import subprocess
import sys
from dataclasses import replace

from app.reviewer import as_text, code_quality, review
from memory_engine import Change, FileDiff
from tests.support.repos import change_of
from tests.support.reviews import (
    FIX_TITLE,
    FIX_URL,
    QUICK,
    REPEAT,
    RULE,
    RULE_BAD,
    SLOW,
    TOTALS,
    adding,
    handler,
    the_repeat,
)


def test_a_repeated_mistake_cites_its_fix(shop):
    result = review(the_repeat(), shop)
    (finding,) = result.findings
    assert (finding.place, finding.origin, result.status) == ("refunds.js:2", "memory", "reviewed")
    assert finding.severity == "major"
    assert finding.message.startswith("This repeats a mistake that was fixed in !12")
    assert "memory alone" in result.summary
    shown = as_text(result)
    assert all(part in shown for part in (FIX_URL, "megabytes", SLOW.strip(), QUICK.strip()))


def test_the_same_code_in_a_test_is_only_related(shop):
    result = review(adding({"tests/refunds.js": REPEAT}), shop)
    assert (result.findings, [each.url for each in result.related]) == ([], [FIX_URL])
    assert f"Related:\n  !12  {FIX_TITLE}  {FIX_URL}\n    tests/refunds.js:1" in as_text(result)


def test_advice_for_a_changed_path_does_not_crowd_out_the_three_related(space):
    for n in range(5):
        space.learn(f"Review point {n} with billing", path="billing/**")
        space.learn(f"Proposal {n}", bad=f"risky_{n}(value)", state="proposed")
    space.learn("Mind the templates", path="web/**")
    code = "".join(f"risky_{n}(total)\n" for n in range(5))
    result = review(adding({"billing/pay.py": code}), space)
    assert [each.text[:8] for each in result.related] == ["Proposal"] * 3
    assert [each.text[:6] for each in result.advice] == ["Review"] * 5
    assert not result.findings


def test_a_revert_gets_only_a_note_of_why_the_fix_was_made(shop):
    undoing = change_of("payments.js", handler("payment", QUICK), handler("payment", SLOW))
    result = review(replace(undoing, title="Go back", description="This reverts !12."), shop)
    assert (result.findings, [each.url for each in result.related]) == ([], [FIX_URL])
    assert "Its reason was: Payloads can be megabytes." in result.summary


def test_a_finding_stands_until_its_code_changes_though_memory_grows_unsure(shop):
    first = review(the_repeat(), shop)
    shop.learn_changes(change_of(f"m{n}.js", "", REPEAT, f"Add log {n}") for n in range(30))
    assert not review(the_repeat(), shop).findings
    assert review(the_repeat(), shop, previous=first).findings == first.findings
    mended = adding({"refunds.js": handler("refund", QUICK)})
    assert not review(mended, shop, previous=first).findings


def test_undoing_a_fix_is_one_finding(shop):
    undoing = change_of("payments.js", handler("payment", QUICK), handler("payment", SLOW))
    (finding,) = review(undoing, shop).findings
    assert finding.precedents[0].url == FIX_URL


def test_an_unrelated_change_gets_no_finding_and_no_blessing(shop):
    result = review(adding({"totals.py": TOTALS}), shop)
    assert not result.findings
    assert "not a full review" in result.summary


def test_an_empty_memory_says_that_it_had_nothing_to_check_against(space):
    assert "memory is empty" in review(the_repeat(), space).summary


def test_a_mistake_on_many_lines_is_not_said_over_and_over(space):
    space.learn(RULE, bad=RULE_BAD)
    lines = "".join(f"value{n} = {RULE_BAD}\n" for n in range(3))
    findings = review(adding({f"view{n}.py": lines for n in range(6)}), space).findings
    assert len(findings) == len({finding.path for finding in findings}) == 3
    assert all(len(finding.also) >= 2 for finding in findings)


def test_a_fingerprint_survives_shifts_and_new_indentation(shop):
    (before,) = review(the_repeat(), shop).findings
    moved = adding({"refunds.js": "// Refunds.\n\n" + handler("refund", "  " + REPEAT)})
    (after,) = review(moved, shop).findings
    assert (after.line, after.fingerprint) == (4, before.fingerprint)
    assert review(the_repeat("other.js"), shop).findings[0].fingerprint != before.fingerprint


def test_a_secret_on_the_line_is_not_shown(space):
    space.learn(RULE, bad=RULE_BAD)
    token = "glpat-" + "a1" * 10
    result = review(adding({"view.py": f'user = {RULE_BAD} or login("{token}")\n'}), space)
    assert result.findings
    assert token not in result.model_dump_json()


def with_unreadable(change, reason):
    return replace(change, files=(*change.files, FileDiff("data.gz", "data.gz", unreadable=reason)))


def test_a_binary_file_is_named_and_the_rest_reviewed(shop):
    result = review(with_unreadable(the_repeat(), "binary"), shop)
    assert (result.status, len(result.findings)) == ("reviewed", 1)
    assert "Not reviewed: data.gz (binary)" in as_text(result)


def test_a_file_too_large_makes_the_review_partial(shop):
    result = review(with_unreadable(adding({"totals.py": TOTALS}), "too large"), shop)
    assert result.status == "partial"
    assert "incomplete" in result.summary


def test_a_change_with_nothing_to_read_is_skipped(shop, model, server):
    for change in (Change(()), with_unreadable(Change(()), "binary")):
        result = review(change, shop, model=model)
        assert (result.status, result.summary[:20]) == ("skipped", "Nothing was reviewed")
    assert not server.requests


def test_a_review_writes_nothing(shop):
    revision = shop.revision()
    review(the_repeat(), shop)
    assert shop.revision() == revision


def test_the_code_quality_report_has_gitlabs_shape(shop):
    result = review(the_repeat(), shop)
    (item,) = code_quality(result)
    assert item["location"] == {"path": "refunds.js", "lines": {"begin": 2}}
    assert (item["severity"], item["fingerprint"]) == ("major", result.findings[0].fingerprint)
    assert FIX_URL in item["description"]


def test_no_model_library_is_loaded_without_a_model():
    script = """if True:
        import sys
        from app import learner, models, reviewer, settings
        from memory_engine import Change, Memory, parse_diff
        space = Memory(None).space()
        change = Change(parse_diff("--- a/a.py\\n+++ b/a.py\\n@@ -0,0 +1 @@\\n+x = 1\\n"))
        reviewer.review(change, space, model=models.build_model(settings.Settings(), space))
        sys.exit(str({"pydantic_ai", "google.genai", "genai_prices"} & set(sys.modules)))
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr == b"set()\n"
