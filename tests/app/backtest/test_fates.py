import pytest

RIGHT = '  logger.info("refund seen", order.id);\n'
WRONG = '  logger.info("refund seen", JSON.stringify(order));\n'
SPLIT = '  logger.info(\n    "refund seen",\n    JSON.stringify(order),\n  );\n'
REFUND = f"""\
function refund(order) {{
  const amount = total(order.items);
  ledger.debit(order.account, amount);
{WRONG}  mailer.send(order.buyer, amount);
  return receipt(order, amount);
}}
"""
OTHER = "".join(f"function tax{n}(sum) {{\n  return sum * rates[{n}];\n}}\n" for n in range(12))
START = OTHER + REFUND
PAY = 'function pay(x) {{\n  logger.info("seen", {});\n}}\n'


def with_line(line):
    return {"refund.js": START.replace(WRONG, line)}


MEND = with_line(RIGHT)
LOOKALIKE = '  logger.info("refund sent", order.id);\n'
# Each story's commits follow the repeat. A mended line is mended by the last of them.
STORIES = {
    "untouched": ("standing", []),
    "mended": ("mended", [MEND]),
    "mended in another way": ("mended", [with_line('  logger.info("refund seen");\n')]),
    "shifted": ("mended", [{"refund.js": REFUND}, {"refund.js": REFUND.replace(WRONG, RIGHT)}]),
    "renamed": (
        "mended",
        [{"refund.js": None, "a b/[r].js": START}, {"a b/[r].js": MEND["refund.js"]}],
    ),
    "renamed and mended at once": ("mended", [{"refund.js": None, "r.js": MEND["refund.js"]}]),
    "moved to another file": (
        "mended",
        [{"refund.js": OTHER, "r.js": REFUND}, {"r.js": REFUND.replace(WRONG, RIGHT)}],
    ),
    "moved and mended at once": (
        "mended",
        [{"refund.js": OTHER, "r.js": REFUND.replace(WRONG, RIGHT)}],
    ),
    "split, then mended": (
        "mended",
        [with_line(SPLIT), with_line(SPLIT.replace("JSON.stringify(order)", "order.id"))],
    ),
    "mended twice": ("mended", [MEND, with_line(WRONG), MEND]),
    "moved up": ("standing", [{"refund.js": REFUND + OTHER}]),
    "indented": ("standing", [{"refund.js": START.replace("  ", "\t")}]),
    "given CRLF": ("standing", [{"refund.js": START.replace("\n", "\r\n")}]),
    "split and joined": ("standing", [with_line(SPLIT), with_line(WRONG)]),
    "made TypeScript": ("standing", [{"refund.js": None, "refund.ts": START}]),
    "marked as generated": ("standing", [{"refund.js": f"// @generated\n{START}"}]),
    "variable renamed": ("standing", [{"refund.js": START.replace("order", "sale")}]),
    "reworded": ("standing", [with_line(WRONG.replace("refund seen", "Refunding now"))]),
    "given the id as well": ("standing", [with_line(WRONG.replace("JSON", "order.id, JSON"))]),
    "suppressed": ("standing", [with_line(WRONG.replace(";", "; // ast-grep-ignore"))]),
    "extracted": (
        "standing",
        [with_line('  const text = JSON.stringify(order);\n  logger.info("refund seen", text);\n')],
    ),
    "joined by a right line": ("standing", [with_line(LOOKALIKE + WRONG)]),
    "doubled and halved": (
        "standing",
        [with_line(WRONG.replace("));", f"), {more});")) for more in ("JSON.stringify(fee)", "1")],
    ),
    "mended and reverted": ("standing", [MEND, with_line(WRONG)]),
    "deleted and restored": ("standing", [{"refund.js": None}, with_line(WRONG)]),
    "file deleted": ("gone", [{"refund.js": None}]),
    "function deleted": ("gone", [{"refund.js": OTHER}]),
    "line deleted": ("gone", [with_line("")]),
    "commented out": ("gone", [with_line(f"  //{WRONG}")]),
    "replaced by other code": ("gone", [with_line("  metrics.count(REFUNDS);\n")]),
    "function rewritten": ("gone", [{"refund.js": OTHER + "const refund = queue(order.id);\n"}]),
}


@pytest.fixture(params=["fix", "rule"])
def known(request, checkout):
    """Memory knows the mistake from a fix, or the repository has a rule against it."""
    if request.param == "fix":
        checkout.commit("Add payments", {"pay.js": PAY.format("JSON.stringify(x)")})
        checkout.commit("Fix CPU spike", {"pay.js": PAY.format("x.id")})
    else:
        rule = "id: whole\nlanguage: javascript\nrule: {pattern: JSON.stringify($A)}"
        checkout.commit("Lint", {"sgconfig.yml": "ruleDirs: [lint]", "lint/a.yml": rule})


@pytest.fixture
def fate(backtest, checkout):
    """Of the one finding in a commit, which alone is reviewed."""

    def of(commit, *options):
        only = checkout.root.parent / "only"
        only.write_text(commit)
        (finding,) = backtest("--only", only, *options)[commit]["findings"]
        return finding["later"], finding["mended_in"]

    return of


@pytest.mark.parametrize("story", STORIES)
def test_a_line_is_followed_to_the_end(fate, checkout, known, story):
    later, steps = STORIES[story]
    repeat = checkout.commit("Add refunds", with_line(WRONG))
    commits = [checkout.commit("Fix things", files) for files in steps]
    checkout.commit("Add a readme", {"README.md": "A shop\n"})
    assert fate(repeat) == (later, commits[-1] if later == "mended" else None)


def test_a_mend_counts_although_the_code_goes_later(fate, checkout, known):
    repeat = checkout.commit("Add refunds", with_line(WRONG))
    mend = checkout.commit("Log less", MEND)
    checkout.commit("Drop refunds", {"refund.js": None})
    assert fate(repeat) == ("mended", mend)


def test_mending_an_equal_line_elsewhere_is_no_mend(fate, checkout, known):
    repeat = checkout.commit("Add refunds", with_line(WRONG))
    twin = REFUND.replace("function refund", "function cancel")
    checkout.commit("Copy", {"refund.js": twin + START})
    checkout.commit("Fix the copy", {"refund.js": twin.replace(WRONG, RIGHT) + START})
    assert fate(repeat) == ("standing", None)


def test_the_history_ends_where_the_revision_does(fate, checkout, known):
    base = checkout.git("rev-parse", "HEAD")
    repeat = checkout.commit("Add refunds", with_line(WRONG))
    checkout.git("switch", "-c", "work")
    checkout.commit("Log less", MEND)
    checkout.git("switch", "main")
    checkout.git("merge", "--no-ff", "work")
    checkout.git("config", "log.follow", "true")
    merge = checkout.git("rev-parse", "HEAD")
    assert fate(repeat, "HEAD^") == ("standing", None)
    for revision in ("HEAD", f"{base}..", f"{base}...main", f"main...{base}"):
        assert fate(repeat, revision, "--learn-before", 5) == ("mended", merge)


FETCH = "def fetch(url):\n    reply = requests.get(\n        url,\n{}    )\n    return reply\n"
TIMEOUT = ("Set a timeout", "--bad=requests.get(url)", "--good=requests.get(url, timeout=5)")
LOGGER = ("Use the logger", "--bad=print(x)", "--good=logger.info(x)")


@pytest.mark.parametrize(
    ("lesson", "old", "new", "later"),
    [
        (TIMEOUT, FETCH.format(""), FETCH.format("        timeout=9,\n"), "mended"),
        (TIMEOUT, FETCH.format(""), FETCH.format("        stream=True,\n"), "standing"),
        (LOGGER, "print(total)\n", 'logger.info("The sum is %s", amount)\n', "mended"),
        (LOGGER, "print(total)\n", 'print("The sum is", amount, "in all")\n', "standing"),
    ],
)
def test_a_taught_lesson_decides_by_its_rule(run, fate, checkout, lesson, old, new, later):
    breach = checkout.commit("Add", {"a.py": old})
    edit = checkout.commit("Edit", {"a.py": new})
    run("learn", *lesson)
    expected = (later, edit if later == "mended" else None)
    assert fate(breach, "--db", ".precedent/memory.db") == expected


GUARD = '    if account.is_frozen():\n        raise FrozenAccount("It is frozen")\n'
BANK = "def withdraw(account, amount):\n    ledger.open(account)\n{}    account.debit(amount)\n"
REST = "".join(f"\n\ndef fee{n}(account):\n    return account.rate * {n}\n" for n in range(9))
SAFE, UNSAFE = BANK.format(GUARD), BANK.format("")


@pytest.mark.parametrize(
    ("later", "steps"),
    [
        ("standing", []),
        ("mended", [{"bank.py": SAFE + REST}]),
        ("mended", [{"bank.py": None, "b.py": REST + UNSAFE}, {"b.py": REST + SAFE}]),
        ("standing", [{"bank.py": UNSAFE + REST + GUARD}]),
        ("standing", [{"bank.py": UNSAFE.replace("    ledger.open(account)\n", "") + REST}]),
        ("standing", [{"bank.py": SAFE + REST}, {"bank.py": UNSAFE + REST}]),
        ("gone", [{"bank.py": REST}]),
        ("gone", [{"bank.py": None}]),
    ],
)
def test_a_removed_line_is_mended_by_putting_it_back(fate, checkout, later, steps):
    checkout.commit("Add a bank", {"bank.py": UNSAFE + REST})
    checkout.commit("Fix withdrawals from frozen accounts", {"bank.py": SAFE + REST})
    undoing = checkout.commit("Tidy", {"bank.py": UNSAFE + REST})
    commits = [checkout.commit("Edit", files) for files in steps]
    assert fate(undoing) == (later, commits[-1] if later == "mended" else None)


def test_wrapping_a_list_again_puts_nothing_back(fate, checkout, server):
    split, joined = "KINDS = [\n    Debit,\n    Credit,\n]\n", "KINDS = [Debit, Credit]\n"
    checkout.commit("Add", {"a.py": split + REST})
    remark = {"quote": "Credit,", "message": "Reports still need this kind."}
    server.findings = [{"path": "a.py", "line": 3, **remark}]
    flagged = checkout.commit("Join", {"a.py": joined + REST})
    checkout.commit("Fix the layout", {"a.py": split + REST})
    assert fate(flagged) == ("standing", None)


def test_deleting_just_the_line_is_a_mend_if_the_fix_did_so(fate, checkout):
    wrong = BANK.format("    account.balance_cache.invalidate_all(force=True)\n")
    checkout.commit("Add a bank", {"bank.py": wrong})
    checkout.commit("Fix slow withdrawals", {"bank.py": UNSAFE})
    repeat = checkout.commit("Tidy", {"bank.py": wrong})
    deletion = checkout.commit("Tidy again", {"bank.py": UNSAFE})
    assert fate(repeat) == ("mended", deletion)


def test_an_undone_fix_is_mended_by_making_it_again(fate, checkout):
    wrong, right = (BANK.format(f"    ledger.move({x})\n") for x in ("fee, sum", "sum, fee"))
    checkout.commit("Add a bank", {"bank.py": wrong})
    checkout.commit("Fix swapped arguments", {"bank.py": right})
    undoing = checkout.commit("Tidy", {"bank.py": wrong})
    again = checkout.commit("Tidy again", {"bank.py": right})
    assert fate(undoing) == ("mended", again)


MEAN = "def mean(items):\n    return sum(items) / len(items)\n"
SAFE_MEAN = MEAN.replace("len(items)", "max(len(items), 1)")


@pytest.mark.parametrize(
    ("title", "code", "suggests", "later"),
    [
        ("Fix a crash", SAFE_MEAN, False, "mended"),
        ("Fix names", MEAN.replace("items", "values"), False, "standing"),
        ("Be exact", MEAN.replace("sum(", "fsum("), False, "standing"),
        ("Tidy", SAFE_MEAN, True, "mended"),
        ("Fix rounding", MEAN.replace("sum(", "fsum("), True, "standing"),
    ],
)
def test_a_models_own_finding_needs_its_suggestion_or_a_fix(
    fate, checkout, server, title, code, suggests, later
):
    fix = {"first_line": 2, "last_line": 2, "code": SAFE_MEAN.splitlines()[1]} if suggests else None
    message = "An empty list divides by zero."
    server.findings = [{"path": "a.py", "line": 2, "message": message, "fix": fix}]
    flagged = checkout.commit("Add", {"a.py": MEAN})
    edit = checkout.commit(title, {"a.py": code})
    assert fate(flagged) == (later, edit if later == "mended" else None)


@pytest.mark.parametrize(("later", "files"), [("gone", {}), ("mended", {"a.py": MEAN})])
def test_a_line_of_a_deleted_file_can_come_back(fate, checkout, server, later, files):
    checkout.commit("Add", {"a.py": MEAN, "b.py": "a = 1\n"})
    server.findings = [{"path": "a.py", "line": 2, "message": "Reports still call this function."}]
    flagged = checkout.commit("Drop", {"a.py": None, "b.py": "a = 2\n"})
    last = checkout.commit("Go on", files)
    assert fate(flagged) == (later, last if files else None)


def test_a_history_that_git_cannot_read_leaves_the_fate_open(fate, checkout, known):
    repeat = checkout.commit("Add refunds", with_line(WRONG))
    checkout.commit("Log less", MEND)
    blob = checkout.git("rev-parse", "HEAD:refund.js")
    (checkout.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (checkout.root / "refund.js").unlink()
    assert fate(repeat) == (None, None)
