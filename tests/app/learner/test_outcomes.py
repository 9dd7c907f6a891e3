import pytest

from app.learner import dismiss, record_merged, record_raised, rejects, undismiss
from app.reviewer import review
from memory_engine import Change, FileDiff
from tests.support.models import Failure
from tests.support.repos import change_of
from tests.support.reviews import DIVISION, TOTALS, adding, handler, the_fix, the_repeat

CORRECTED = adding({"refunds.js": handler("refund", "  logger.info(refund.id);")})


def raise_on(subject, space, change=None, **options):
    findings = review(change or the_repeat(), space, **options).findings
    record_raised(space, subject, findings)
    return findings[0]


def counts(space):
    standing = space.standing(the_fix().commit)
    return standing.raised, standing.accepted, standing.dismissed


def test_a_finding_whose_line_was_changed_strengthens_its_precedent(shop):
    before = shop.standing(the_fix().commit).strength
    finding = raise_on("!13", shop)
    record_merged(shop, "!13", CORRECTED)
    record_raised(shop, "!13", [finding])
    assert counts(shop) == (1, 1, 0)
    assert shop.standing(the_fix().commit).strength > before


@pytest.mark.parametrize(
    ("subject", "merged"),
    [
        ("!13", the_repeat()),
        ("!13", the_repeat("renamed.js")),
        ("!13", Change((FileDiff("refunds.js", "refunds.js", unreadable="too large"),))),
        ("!1", CORRECTED),
    ],
    ids=["unchanged", "renamed", "unreadable", "another merge request"],
)
def test_otherwise_it_is_not_counted_as_accepted(shop, subject, merged):
    raise_on("!13", shop)
    record_merged(shop, subject, merged)
    assert counts(shop) == (1, 0, 0)


def test_a_finding_on_a_removed_line_is_accepted_when_the_line_is_back(server, model, space):
    server.findings = [DIVISION | {"line": 3, "quote": "count = len(prices)"}]
    removing = change_of("totals.py", TOTALS, TOTALS.replace("    count = len(prices)\n", ""))
    raise_on("!2", space, removing, model=model)
    record_merged(space, "!2", change_of("totals.py", TOTALS, TOTALS + "# End.\n"))
    assert [outcome.verdict for outcome in space.outcomes()] == ["accepted"]


def test_rejected_advice_stays_away_in_its_file_until_the_rejection_is_revoked(shop):
    before = shop.standing(the_fix().commit).strength
    finding = raise_on("!13", shop)
    dismiss(shop, "!13", finding.fingerprint)
    assert counts(shop) == (1, 0, 1)
    assert shop.standing(the_fix().commit).strength < before
    assert not review(the_repeat(), shop).findings
    assert review(the_repeat("b.js"), shop).findings
    undismiss(shop, "!13", finding.fingerprint)
    assert review(the_repeat(), shop).findings


def test_a_rejection_holds_in_a_store_that_has_lost_the_finding(shop):
    (finding,) = review(the_repeat(), shop).findings
    dismiss(shop, "!13", finding.fingerprint)
    assert not review(the_repeat(), shop).findings


def test_one_rejection_does_not_silence_a_lesson_that_the_team_follows(space):
    space.learn("Never unpickle input", bad="pickle.loads(request.body)")
    usual = adding({"a.py": "user = pickle.loads(request.body)\n"})
    rare = adding(
        {"t.py": "assert fixture_round_trip(expected, sample) == pickle.loads(request.body)"}
    )
    for subject in ("!1", "!2"):
        raise_on(subject, space, usual)
        record_merged(space, subject, Change(()))
    dismiss(space, "!3", raise_on("!3", space, rare).fingerprint)
    assert review(usual, space).findings
    assert not review(rare, space).findings


def test_a_models_advice_that_two_merge_requests_rejected_stays_away(server, model, space, memory):
    for subject, path in (("!5", "totals.py"), ("!6", "means.py")):
        server.findings = [DIVISION | {"path": path}]
        finding = raise_on(subject, space, adding({path: TOTALS}), model=model)
        dismiss(space, subject, finding.fingerprint)

    elsewhere = adding({"rates.py": TOTALS.replace("total", "whole").replace("count", "size")})
    reworded = {
        "path": "rates.py",
        "message": "If the list of prices is empty, it divides by zero.",
    }
    other = {"path": "rates.py", "line": 2, "message": "Summing floats loses cents."}
    server.findings = [DIVISION | reworded, other]
    assert [f.line for f in review(elsewhere, space, model=model).findings] == [2]
    assert DIVISION["message"] in server.requests[-1].text, "the second pass can spot a paraphrase"
    assert len(review(elsewhere, memory.space("8"), model=model).findings) == 2


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("False positive.", True),
        ("That’s intentional, the payload is tiny", True),
        ("This doesn't apply here.", True),
        ("Won't fix", True),
        ("👎", True),
        ("No.", True),
        ("I don't think it's an issue here", True),
        ("Please stop flagging this.", True),
        ("We don't raise this exception any more", False),
        ("I don't think that was intentional", False),
        ("Good catch, fixed.", False),
        ("Is this a false positive?", False),
        ("That was not intentional, thanks", False),
        ("> by design\n\nI'll look tomorrow.", False),
        ("No idea how I missed that", False),
        ("Done, it's fine now", False),
        ("Changed it, this is ok", False),
        ("Not a problem, I'll change it", False),
        ("I don't think this is a false positive", False),
        ("It wasn't on purpose", False),
        ("This was done on purpose", True),
        ("Not an issue here because the list is never empty", True),
        ("This is fine.", True),
        ("@precedent false positive", True),
        ("Oops, that was not really intentional", False),
        ("This is expected to crash, yes", False),
        ("This is expected to fail on Windows", False),
        ("Hardly intentional", False),
        ("It was never deliberate", False),
        ("Intentional, but you have a point", False),
        ("By design it should be a Decimal", False),
        ("This is fine to change", False),
        ("I wish it were a false positive", False),
        ("Not a problem, will do", False),
        ("The patch doesn't apply cleanly", False),
        ("No, I had not seen that", False),
        ("Intentional? No.", False),
        ("Was it on purpose? Nope", False),
        ("By design, no. Just haste.", False),
        ("False positive, I thought, until I ran it", False),
        ("Intentional, I think", False),
        ("Possibly, a false positive", False),
        ("This was intentional. It was a bad idea.", False),
        ("Not an issue, I removed the line", False),
        ("Thanks, not an issue, corrected", False),
        ("Won't fix here, tracked in #12", False),
        ("It works as intended, except for empty lists", False),
        ("Right, this is a bug. By design, it should throw", False),
        ("@maintainer you're wrong", False),
        ("I disagree, the bot is right", False),
        ("The ticket says: by design", False),
        ("```\nfalse positive\n```", False),
        ("I disagree, the list is tiny", True),
        ("False-positive", True),
        ("False positive, the value will never be null", True),
        ("No, this is intentional. Can you stop?", True),
    ],
)
def test_plain_rejections_are_known_without_a_model(reply, verdict):
    assert rejects(reply) is verdict


def test_a_model_reads_other_languages_and_wording_decides_when_it_is_down(server, model):
    server.script({"rejects": True})
    server.always = Failure(400)
    assert rejects("Das ist hier so gewollt.", "Slow.", model)
    assert rejects("Not an issue.", "Slow.", model)
    assert not rejects("Thanks.", "Slow.", model)
