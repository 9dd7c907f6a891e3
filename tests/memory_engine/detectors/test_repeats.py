import pytest

from tests.support.mind import change, edit
from tests.support.mistakes import MISTAKES


@pytest.fixture(params=MISTAKES, ids=lambda mistake: mistake.title)
def taught(request, mind):
    mistake = request.param
    mind.land(edit(f"src/pay.{mistake.suffix}", "", mistake.before), title="Add payments")
    return mistake, mind, mind.land(mistake.fix(), title=mistake.title)


@pytest.mark.parametrize("other_lines", [0, 300])
def test_the_same_mistake_elsewhere_cites_the_fix_whatever_else_changes(taught, other_lines):
    mistake, mind, fix = taught
    others = "".join(f"v{n} = step{n}(order);\n" for n in range(other_lines))
    for line in mistake.repeats:
        (match,) = mind.examine(
            mistake.adding(line), edit(f"z.{mistake.suffix}", "", others)
        ).matches
        assert (match.line, match.relation, match.precedents[0].id) == (3, "repeats", fix.id)
        assert match.sure == match.grave == mistake.says_fix, line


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
        matches = mind.examine(mistake.adding(mistake.repeats[0])).matches
        assert fix.id in [precedent.id for match in matches for precedent in match.precedents]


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
    (match,) = mind.examine(edit("tests/test_b.py", "", "body = json.loads(text)")).matches
    assert not match.sure


@pytest.mark.parametrize(("uses", "sure"), [(1, True), (10, False)])
def test_one_fix_of_an_idiom_is_not_held_against_its_other_uses(mind, uses, sure):
    for n in range(uses):
        mind.land(edit(f"m{n}.js", "", f"const a{n} = Array.from(b);"), title=f"Add list {n}")
    mind.land(edit("a.js", "const a = Array.from(b);", "const a = listOf(b);"), title="Fix lists")
    again = edit("c.js", "", "send(Array.from(names), other.kind, limit + 1);")
    assert bool(mind.sure(again)) is sure


@pytest.mark.parametrize(
    ("title", "sure"),
    [
        ("Fix code execution through uploaded settings", True),
        ("Replace yaml.load", True),
        ("Read settings another way", False),
        ("refactor: prefer safe_load", False),
        ('Revert "Load settings faster"', False),
    ],
)
def test_a_repeat_is_sure_when_the_earlier_change_speaks_of_a_defect(mind, title, sure):
    mistake = MISTAKES[2]
    mind.land(mistake.fix(), title=title)
    (match,) = mind.examine(mistake.adding(mistake.repeats[0])).matches
    assert match.sure is sure


def test_history_starts_with_the_change_that_wrote_the_lines(mind):
    wrote = mind.land(edit("pay.py", "", "fee = tariff(order)\nsend(fee)"), title="Add fees")
    mind.land(edit("pay.py", "", "audit(order)"), title="Add an audit")
    mind.land(edit("mail.py", "", "greet(person)"), title="Add greetings")
    history = mind.examine(edit("pay.py", "fee = tariff(order)", "fee = 0")).history
    assert [precedent.text for precedent in history] == [wrote.text, "Add an audit"]


def test_a_fix_that_only_deleted_the_line_is_repeated_within_a_longer_change(mind):
    logged = 'begin(p);\nlogger.debug("payload " + JSON.stringify(p));\nend(p);'
    mind.land(edit("pay.js", logged, "begin(p);\nend(p);"), title="Stop logging the payload")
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


@pytest.mark.parametrize(("since", "sure"), [(3, True), (20, False)])
def test_a_loose_likeness_is_sure_only_while_the_fix_is_recent(mind, since, sure):
    mind.land(edit("a.js", "const a = Array.from(b);", "const a = listOf(b);"), title="Fix lists")
    mind.land_all(change(edit(f"m{n}.js", "", f"step{n}();"), title="Fix") for n in range(since))
    assert (
        bool(mind.sure(edit("c.js", "", "send(Array.from(names), other.kind, limit + 1);"))) is sure
    )
    assert mind.sure(edit("c.js", "", "const c = Array.from(d);"))


@pytest.mark.parametrize(
    ("fixed", "again"),
    [
        ("env=env", "subprocess.run(args, env=env, check=True)"),
        ("env=os.environ.copy()", "subprocess.run(args, check=True, env=env)"),
        ("cwd=self.workdir(), env=env", "subprocess.run(args, check=True, env=env)"),
        ("env=env", "subprocess.run(args, check=True,\n" + "    a=1,\n" * 6 + "    env=env)"),
    ],
)
def test_a_statement_that_has_the_fix_gets_nothing(mind, fixed, again):
    call = "subprocess.run(cmd, check=True{})"
    mind.land(edit("a.py", call.format(""), call.format(f", {fixed}")), title="Fix lost variables")
    assert mind.examine(edit("b.py", "", again)).matches == ()
    assert mind.sure(edit("b.py", "", "subprocess.run(args, check=True)"))


@pytest.mark.parametrize(
    ("path", "call", "added", "fine"),
    [
        ("a.java", "byte[] b = text.getBytes({});", "StandardCharsets.UTF_8", "charset"),
        ("a.java", "byte[] b = text.getBytes({});", "StandardCharsets.UTF_8", '"UTF-16"'),
        ("a.js", "const n = parseInt(text{});", ", 10", ", radix"),
        ("a.go", "errs := make(chan error{})", ", 1", ", len(jobs)"),
    ],
)
def test_another_value_in_the_place_that_the_fix_filled_gets_nothing(mind, path, call, added, fine):
    mind.land(edit(path, call.format(""), call.format(added)), title="Fix the nightly job")
    assert mind.examine(edit(f"b/{path}", "", call.format(fine))).matches == ()
    assert mind.sure(edit(f"b/{path}", "", call.format("")))


@pytest.mark.parametrize(
    ("added", "other"), [("timeout=5", "headers=own"), ("TIMEOUT", "headers=own")]
)
def test_an_argument_of_another_name_is_not_the_fix(mind, added, other):
    call = "reply = requests.get(url{})"
    mind.land(edit("a.py", call.format(""), call.format(f", {added}")), title="Fix a hang")
    assert mind.examine(edit("b.py", "", call.format(f", {other}"))).matches


@pytest.mark.parametrize(
    ("use", "found"),
    [("ids = append(ids, u.ID)", True), ("ids[i] = u.ID", False), ("copy(ids, known)", False)],
)
def test_a_slice_made_at_full_length_is_wrong_only_if_it_is_appended_to(mind, use, found):
    made = "names := make([]string, {}len(rows))"
    mind.land(edit("a.go", made.format(""), made.format("0, ")), title="Fix empty names")
    again = f"ids := make([]string, len(users))\nfor i, u := range users {{\n\t{use}\n}}"
    assert [m.sure for m in mind.examine(edit("b.go", "", again)).matches] == [True] * found


@pytest.mark.parametrize(
    "again",
    [
        "var ids []string = make([]string, len(users))\nids[i] = u.ID",
        "ids := make([]string, len(users))\nscan(&ids[i])",
        "ids := make([]string, len(users))\ncopy(ids, known)\nids = append(ids, own)",
        "ids := make([]string, len(users))\n" + "check(u)\n" * 30 + "ids[i] = u.ID",
        "r := Reply{\n\tIDs: make([]string, len(users)),\n}\nr.IDs[i] = u.ID",
    ],
    ids=["declared", "by address", "then appended to", "far below", "field"],
)
def test_a_slice_that_is_filled_in_place_gets_nothing(mind, again):
    made = "names := make([]string, {}len(rows))"
    mind.land(edit("a.go", made.format(""), made.format("0, ")), title="Fix empty names")
    assert mind.examine(edit("b.go", "", again)).matches == ()


def test_a_mistake_on_a_long_line_is_found(mind):
    mind.land(MISTAKES[2].fix(), title=MISTAKES[2].title)
    rest = ", ".join(f"option_{n}=value_{n}" for n in range(30))
    assert len(rest) > 550
    assert mind.sure(edit("b.py", "", f"rules = merge(yaml.load(handle), {rest})"))


def test_candidates_leave_out_typos_bumps_and_edits_of_tests(mind):
    def land(path, title):
        before, after = "cfg = parse_config(text, STRICT)", f"cfg = parse_config(text, {title[:3]})"
        return mind.land(edit(path, before, after), title=title)

    fix = land("a.py", "Accept unknown keys")
    land("b.py", "Fix a typo")
    land("c.py", "Bump the parser to 2.1")
    land("tests/test_d.py", "Loosen the test")
    again = change(edit("e.py", "", "own = parse_config(body, STRICT)"))
    candidates = mind.space.examine(again, candidates=10).candidates
    assert [match.precedents[0].id for match in candidates] == [fix.id]
    assert mind.space.examine(again).candidates == ()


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


def test_what_the_file_has_long_done_elsewhere_is_only_related(mind):
    mind.land(edit("child.c", "close(fd);\nexit(0);", "close(fd);\nleave(0);"), title="Fix a hang")
    for older, sure in (("usage();", True), ("exit(1);", False)):
        (match,) = mind.examine(edit("main.c", older, f"{older}\nexit(0);")).matches
        assert match.sure is sure


def test_a_method_of_self_is_another_in_another_file(mind):
    mind.land(edit("pipe.py", "self.close()", "self.close_write()"), title="Fix lost writes")
    assert mind.sure(edit("pool.py", "", "self.close()")) == []
    assert mind.sure(edit("pipe.py", "", "self.close()"))


def test_a_fix_that_was_later_turned_round_is_only_related(mind):
    old, new = "a = yaml.load(f)", "a = yaml.safe_load(f)"
    mind.land(*(edit(f"m{n}.py", old, new) for n in range(8)), title="Fix yaml.load")
    again = edit("b.py", "", "b = yaml.load(f)")
    assert mind.sure(again)
    mind.land(edit("m1.py", new, old), title="Move to the new parser")
    assert mind.sure(again) == []
