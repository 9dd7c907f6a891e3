import pytest

from tests.support.mind import Mind, change, edit
from tests.support.mistakes import MISTAKES


@pytest.fixture(params=MISTAKES, ids=lambda mistake: mistake.title)
def taught(request):
    mistake, mind = request.param, Mind()
    mind.land(edit(f"src/pay.{mistake.suffix}", "", mistake.before), title="Add payments")
    return mistake, mind, mind.land(mistake.fix(), title=mistake.title)


def test_the_same_mistake_elsewhere_is_sure_and_cites_the_fix(taught):
    mistake, mind, fix = taught
    for line in mistake.repeats:
        found = [(m.line, m.relation, m.precedents[0].id) for m in mind.sure(mistake.adding(line))]
        assert found == [(3, "repeats", fix.id)], line


def test_the_corrected_line_and_unrelated_ones_are_left_alone(taught):
    mistake, mind, _ = taught
    for line in mistake.fine:
        assert mind.sure(mistake.adding(line)) == [], line


def test_each_fix_is_still_found_among_the_others_and_much_ordinary_work():
    mind = Mind()
    fixes = [mind.land(mistake.fix(), title=mistake.title) for mistake in MISTAKES]
    work = (
        change(edit(f"src/m{n}.{mistake.suffix}", f"total = sum{n}(a)", line), title=f"Tidy {n}")
        for n, mistake in enumerate(MISTAKES * 20)
        for line in mistake.fine
    )
    mind.put(*map(mind.glyph_of, work))
    for mistake, fix in zip(MISTAKES, fixes, strict=True):
        (match,) = mind.sure(mistake.adding(mistake.repeats[0]))
        assert fix.id in [precedent.id for precedent in match.precedents]


@pytest.mark.parametrize(
    ("path", "before", "after", "again"),
    [
        ("a.py", "from shop import Order", "from shop import Order, Tax", "from shop import Order"),
        (
            "a.yml",
            "image: shop/Api:v1.44.0",
            "image: shop/Api:v1.44.4",
            "image: shop/Api:v1.44.0 a",
        ),
        ("a.py", "send(Order(a), config)", "send(Order(a), options)", "send(Order(b), config)"),
        ("a.md", "Call yaml.load(f)", "Call yaml.safe_load(f)", "Call yaml.load(g)"),
        ("a.py", "yaml.load(f)", "yaml.safe_load(f)", "# was yaml.load(g)"),
        ("a.js", "log.info(JSON.stringify(a))", "log.info(a.id)", "post(url, JSON.stringify(b))"),
    ],
    ids=["import", "version", "variable", "prose", "comment", "not a log line"],
)
def test_some_edits_say_nothing_of_other_code(path, before, after, again):
    mind = Mind()
    mind.land(edit(path, before, after), title="Fix it")
    assert mind.sure(edit(f"other/{path}", "", again)) == []


def test_code_that_the_team_goes_on_merging_is_no_longer_sure():
    mind, mistake = Mind(), MISTAKES[2]
    mind.land(mistake.fix(), title=mistake.title)
    for n in range(30):
        mind.land(edit(f"m{n}.py", "", f"a{n} = yaml.load(b)"), title=f"Add module {n}")
    assert mind.sure(mistake.adding(mistake.repeats[0])) == []


def test_history_starts_with_the_change_that_wrote_the_lines():
    mind = Mind()
    wrote = mind.land(edit("pay.py", "", "fee = tariff(order)\nsend(fee)"), title="Add fees")
    mind.land(edit("pay.py", "", "audit(order)"), title="Add an audit")
    mind.land(edit("mail.py", "", "greet(person)"), title="Add greetings")
    history = mind.examine(edit("pay.py", "fee = tariff(order)", "fee = 0")).history
    assert [precedent.text for precedent in history] == [wrote.text, "Add an audit"]


def test_a_fix_that_only_deleted_the_line_is_repeated_within_a_longer_change():
    mind = Mind()
    logged = 'begin(p);\nlogger.debug("payload " + JSON.stringify(p));\nend(p);'
    mind.land(edit("pay.js", logged, "begin(p);\nend(p);"), title="Drop the payload from the log")
    others = "".join(f"\nconst v{n} = step{n}(order);" for n in range(100))
    repeat = edit("refund.js", "", f'logger.debug("refund " + JSON.stringify(order));{others}')
    assert [match.line for match in mind.sure(repeat)] == [1]
