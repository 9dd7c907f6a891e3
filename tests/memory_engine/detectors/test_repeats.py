import pytest

from tests.support.mind import change, edit
from tests.support.mistakes import MISTAKES


@pytest.fixture(params=MISTAKES, ids=lambda mistake: mistake.title)
def taught(request, mind):
    mistake = request.param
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


def test_each_fix_is_still_found_among_the_others_and_much_ordinary_work(mind):
    fixes = [mind.land(mistake.fix(), title=mistake.title) for mistake in MISTAKES]
    work = (
        change(edit(f"src/m{n}.{mistake.suffix}", f"total = sum{n}(a)", line), title=f"Tidy {n}")
        for n, mistake in enumerate(MISTAKES * 20)
        for line in mistake.fine
    )
    mind.land_all(work)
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
        (
            "A.java",
            "public Item find(Key k) {",
            "public Item find(Id k) {",
            "public Item find(Key j) {",
        ),
    ],
    ids=["import", "version", "variable", "prose", "comment", "not a log line", "declaration"],
)
def test_some_edits_say_nothing_of_other_code(mind, path, before, after, again):
    mind.land(edit(path, before, after), title="Fix it")
    assert mind.sure(edit(f"other/{path}", "", again)) == []


def test_code_that_the_team_goes_on_merging_is_no_longer_sure(mind):
    mistake = MISTAKES[2]
    mind.land(mistake.fix(), title=mistake.title)
    for n in range(30):
        mind.land(edit(f"m{n}.py", "", f"a{n} = yaml.load(b)"), title=f"Add module {n}")
    assert mind.sure(mistake.adding(mistake.repeats[0])) == []


def test_an_edit_of_a_test_counts_only_in_tests(mind):
    mind.land(edit("tests/test_a.py", "a = json.loads(b)", "a = ast.literal_eval(b)"), title="Fix")
    assert mind.sure(edit("shop/reply.py", "", "body = json.loads(text)")) == []
    (match,) = mind.sure(edit("tests/test_b.py", "", "body = json.loads(text)"))
    assert not match.grave


@pytest.mark.parametrize(("uses", "sure"), [(1, True), (10, False)])
def test_one_fix_of_an_idiom_is_not_held_against_its_other_uses(mind, uses, sure):
    for n in range(uses):
        mind.land(edit(f"m{n}.js", "", f"const a{n} = Array.from(b);"), title=f"Add list {n}")
    mind.land(edit("a.js", "const a = Array.from(b);", "const a = listOf(b);"), title="Tune")
    again = edit("c.js", "", "send(Array.from(names), other.kind, limit + 1);")
    assert bool(mind.sure(again)) is sure


@pytest.mark.parametrize(
    ("title", "grave"),
    [
        ("Fix code execution through uploaded settings", True),
        ("Replace yaml.load", True),
        ("Read settings another way", False),
        ("refactor: prefer safe_load", False),
    ],
)
def test_a_repeat_is_grave_when_the_earlier_change_speaks_of_a_defect(mind, title, grave):
    mistake = MISTAKES[2]
    mind.land(mistake.fix(), title=title)
    (match,) = mind.sure(mistake.adding(mistake.repeats[0]))
    assert match.grave is grave


def test_history_starts_with_the_change_that_wrote_the_lines(mind):
    wrote = mind.land(edit("pay.py", "", "fee = tariff(order)\nsend(fee)"), title="Add fees")
    mind.land(edit("pay.py", "", "audit(order)"), title="Add an audit")
    mind.land(edit("mail.py", "", "greet(person)"), title="Add greetings")
    history = mind.examine(edit("pay.py", "fee = tariff(order)", "fee = 0")).history
    assert [precedent.text for precedent in history] == [wrote.text, "Add an audit"]


def test_a_fix_that_only_deleted_the_line_is_repeated_within_a_longer_change(mind):
    logged = 'begin(p);\nlogger.debug("payload " + JSON.stringify(p));\nend(p);'
    mind.land(edit("pay.js", logged, "begin(p);\nend(p);"), title="Drop the payload from the log")
    others = "".join(f"\nconst v{n} = step{n}(order);" for n in range(100))
    repeat = edit("refund.js", "", f'logger.debug("refund " + JSON.stringify(order));{others}')
    assert [match.line for match in mind.sure(repeat)] == [1]


def test_a_fix_made_in_many_places_is_sure_by_the_fitted_model(mind):
    """The cold-start rule takes only small fixes, so this one rests on the model alone."""
    edits = (
        edit(f"m{n}.py", f"rules{n} = yaml.load(stream)", f"rules{n} = yaml.safe_load(stream)")
        for n in range(8)
    )
    fix = mind.land(*edits, title="Fix code execution through yaml.load")
    (match,) = mind.sure(edit("other.py", "", "limits = yaml.load(stream)"))
    assert match.precedents[0].id == fix.id


@pytest.mark.parametrize(("other_lines", "sure"), [(3, True), (400, False)])
def test_a_loose_likeness_is_sure_only_where_it_had_few_chances_to_arise(mind, other_lines, sure):
    mind.land(edit("a.js", "const a = Array.from(b);", "const a = listOf(b);"), title="Tune")
    others = "".join(f"\nconst v{n} = step{n}(order);" for n in range(other_lines))
    again = edit("c.js", "", f"send(Array.from(names), other.kind, limit + 1);{others}")
    assert bool(mind.sure(again)) is sure


@pytest.mark.parametrize(("other_lines", "sure"), [(400, True), (3000, False)])
def test_an_exact_likeness_is_allowed_more_chances_but_not_any_number(mind, other_lines, sure):
    mind.land(edit("a_test.go", "time.Sleep(pause)", "time.Advance(pause)"), title="Fix a race")
    others = "".join(f"\nv{n} := step{n}(order)" for n in range(other_lines))
    again = edit("b_test.go", "", f"time.Sleep(delay){others}")
    assert bool(mind.sure(again)) is sure


def test_the_sweep_finds_a_fix_made_only_of_tokens_too_common_for_the_index(mind):
    def rework(number):
        loop = "drain{0}(queue, LIMIT{0}); while (a{0} <= b{0} + 1) {{"
        names = [f"_{number}_{n}" for n in range(20)]
        edits = (edit(f"m{name}.c", loop.format(name), "run(queue);") for name in names)
        return change(*edits, title=f"Rework queue {number}")

    mind.land_all(map(rework, range(45)))
    fix = mind.land(edit("a.c", "while (a <= b + 1) {", "while (a < b + 1) {"), title="Fix overrun")
    lessons = mind.examine(edit("b.c", "", "while (at <= end + 1) {")).lessons
    assert [lesson.id for lesson in lessons[:1]] == [fix.id]
