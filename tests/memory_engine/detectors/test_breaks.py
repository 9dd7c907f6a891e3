import pytest

from tests.support.mind import edit
from tests.support.mistakes import MISTAKES

JAVASCRIPT = [
    ("JSON.stringify(payload)", "", "log(JSON.stringify(order.items, null, 2))", True),
    ("JSON.stringify(payload)", "", "log(JSON.parse(order))", False),
    ("JSON.stringify", "", "send(JSON.stringify(order))", True),
    ("JSON.stringify(payload)", "", "// never JSON.stringify(order)", False),
    ("JSON.stringify(payload)", "", "warn('JSON.stringify(x) is slow')", False),
    (
        "logger.info(JSON.stringify(x))",
        "logger.info(x.id)",
        "logger.info('a', JSON.stringify(b))",
        True,
    ),
    ("new Date(text)", "", "const day = new Date(\n  order.day)", True),
    ("debugger", "", "debugger;", True),
    ("var x = 1", "let x = 1", "var total = sum(rows)", True),
    ("parseInt(text)", "parseInt(text, 10)", "parseInt(page, 10)", False),
    ("parseInt(text)", "parseInt(text, 10)", "parseInt(page)", True),
]
PYTHON = [
    ("eval(text)", "", "result = eval(request.body)", True),
    ("eval(", "", "result = eval(request.body)", True),
    ("eval(text)", "", "model.eval()", False),
    ("print(...)", "logger.info(...)", "print('total', total)", True),
    ("except:", "except ValueError:", "except:", True),
    ("except:", "", "except KeyError:", False),
    ("x == None", "x is None", "if order == None:", True),
    ("x == None", "x is None", "if order == other or b is None:", False),
    ("get(url, verify=False)", "get(url)", "r = get(address, verify=False)", True),
    ("get(url, verify=False)", "get(url)", "r = get(address, verify=True)", False),
    ("requests.get(url)", "requests.get(url, timeout=5)", "requests.get(\nu,\ntimeout=1)", False),
    ("requests.get(url)", "requests.get(url, timeout=5)", "requests.get(u, headers=h)", True),
    ("amount = float(text)", "amount = Decimal(text)", "total = float(row['sum'])", True),
    ("hashlib.new('md5')", "hashlib.new('sha256')", "h = hashlib.new('md5')", True),
    ("hashlib.new('md5')", "hashlib.new('sha256')", "h = hashlib.new('sha512')", False),
    ("try:\n    run()\nexcept Exception:\n    pass", "", "except Exception:\n    raise", False),
    ("except Exception:\n    pass", "", "except Exception:\n    pass", True),
]
EXAMPLES = [("src/a.js", *row) for row in JAVASCRIPT] + [("src/a.py", *row) for row in PYTHON]


@pytest.mark.parametrize(("path", "bad", "good", "code", "breaks"), EXAMPLES)
def test_bad_code_is_found_whatever_its_variables(mind, path, bad, good, code, breaks):
    lesson = mind.teach("The team decided against this", bad=bad, good=good)
    found = [(m.relation, m.precedents[0].id) for m in mind.sure(edit(path, "", code))]
    assert found == [("breaks", lesson.id)] * breaks


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake.title)
def test_a_whole_line_serves_as_an_example(mind, mistake):
    mind.teach(mistake.title, bad=mistake.before, good=mistake.after)

    def flagged(line):
        # Without its semicolon, C reads `check(order)` as the type of what the next line declares.
        end = ";" if mistake.before.endswith(";") else ""
        code = f"begin(){end}\ncheck(order){end}\n{line}\nend(){end}"
        return [match.line for match in mind.sure(edit(f"lib/refund.{mistake.suffix}", "", code))]

    assert flagged(mistake.repeats[0]) == [3]
    assert list(filter(flagged, mistake.fine)) == []


def test_a_lesson_applies_only_under_its_glob(mind):
    mind.teach("No printing in services", bad="print(x)", path="services/**/*.py")
    assert len(mind.sure(edit("services/pay/api.py", "", "print(order)"))) == 1
    assert mind.examine(edit("scripts/run.py", "", "print(order)")).lessons == ()


def test_a_rule_in_prose_is_recalled_when_relevant_and_left_for_the_model_to_judge(mind):
    named = mind.teach("Never pass a payment to JSON.stringify: it spikes the CPU")
    worded = mind.teach("Refund amounts are whole cents")
    mind.teach("Database migrations must be reversible")
    found = mind.examine(edit("refund.js", "", "const amount = 1.5;\nlog(JSON.stringify(order));"))
    assert [lesson.id for lesson in found.lessons] == [named.id, worded.id]
    assert [(match.line, match.sure) for match in found.matches] == [(2, False)]


def test_brackets_that_are_no_valid_range_are_part_of_the_path(mind):
    mind.teach("No printing in pages", bad="print(x)", path="app/[user-id]/**")
    mind.teach("Nor here", bad="print(x)", path="app\\")
    assert len(mind.sure(edit("app/[user-id]/page.py", "", "print(order)"))) == 1
