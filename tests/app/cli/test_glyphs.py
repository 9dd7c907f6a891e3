import pytest


@pytest.fixture
def lesson(run, checkout):
    files = {"pay.py": "import log\ndef charge(): ...\n", "log.py": "", "api.py": "import pay\n"}
    checkout.commit("Add payments", files)
    run("history")
    run("scan")
    return run("learn", "Log [red]ids[/red] only", "--source", "!7", "--json").json["lessons"][0][
        "id"
    ]


def listed(run, *options):
    return [glyph["id"] for glyph in run("list", "--json", *options).json["glyphs"]]


def test_list_and_show(run, lesson):
    assert listed(run)[0] == lesson
    assert listed(run, "--kind", "lesson") == [lesson]
    assert listed(run, "--limit", 2, "--offset", 1) == listed(run)[1:3]
    assert "Log [red]ids[/red] only" in run("list").stdout
    shown = run("show", lesson[:10]).stdout
    assert "taught, from !7" in shown
    assert "sha256:" in shown
    assert run("show", "pay.py::charge", "--json").json["origin"] == "scanned from pay.py:2"
    assert "no item `nope`" in run("show", "nope", status=2).stderr


def test_an_edit_changes_the_hash_and_what_is_recalled(run, lesson):
    before = run("show", lesson, "--json").json
    after = run("edit", lesson, "--text", "Mask cards", "--path", "*.py", "--json").json
    assert (after["id"], after["path"]) == (lesson, "*.py")
    assert after["hash"] != before["hash"]
    assert run("recall", "mask", "--json").json["results"][0]["id"] == lesson
    run("edit", lesson, "--retire", "no cards any more")
    assert run("recall", "mask", "--json").json["results"] == []
    assert "next scan" in run("edit", "pay.py", "--text", "x", status=2).stderr
    assert "something to change" in run("edit", lesson, status=2).stderr


def test_decay_spares_the_pinned_and_fading_erases_only_changes(run, lesson):
    other = run("learn", "Refunds need a reason", "--json").json["lessons"][0]["id"]
    run("pin", lesson)
    assert run("forget", "--decay", 0.9, "--json").json == {"forgotten": 0, "faded": 1}
    assert listed(run, "--order", "strongest")[0] == lesson
    assert run("show", other, "--json").json["strength"] < 0.6
    assert run("forget", "--faded", "--json").json["forgotten"] == 1
    assert listed(run, "--kind", "change") == []
    assert set(listed(run, "--kind", "lesson")) == {lesson, other}


@pytest.mark.parametrize(
    "arguments", [[], ["--decay", "1.5"], ["--decay", "nan"], ["pay.py", "no"]]
)
def test_a_refused_forget_erases_nothing(run, lesson, arguments):
    before = run("export").stdout
    run("forget", *arguments, status=2)
    assert run("export").stdout == before


def test_the_graph_follows_labels_directions_and_depth(run, lesson):
    def edges(*options):
        return {tuple(edge.values()) for edge in run("graph", *options, "--json").json["edges"]}

    run("relate", lesson, 'a"|b', "pay.py")
    uses, used = ("pay.py", "imports", "log.py"), ("api.py", "imports", "pay.py")
    assert edges("pay.py") == {uses, used, (lesson, 'a"|b', "pay.py")}
    assert edges("pay.py", "--label", "imports", "--direction", "in") == {used}
    assert edges("api.py", "--direction", "out", "--depth", 2) == {uses, used}
    defines = {("pay.py", "defines", "pay.py::charge")}
    assert edges("pay.py::charge") == edges("pay.py", "--label", "defines") == defines
    assert '-->|"a#34;#124;b"|' in run("graph", lesson).stdout
    run("relate", lesson, 'a"|b', "pay.py", "--remove")
    assert edges(lesson) == set()


def test_forgetting_a_file_erases_its_definitions_until_it_changes(run, lesson, checkout):
    assert run("forget", "pay.py", "--json").json["forgotten"] == 2
    checkout.write({"log.py": None})
    run("scan")
    assert listed(run, "--kind", "symbol") == ["api.py"]
    checkout.write({"pay.py": "def refund(): ..."})
    run("scan")
    assert "pay.py::refund" in listed(run)


def test_a_shared_lesson_is_recalled_once_and_changed_only_in_its_own_space(run):
    def recalled():
        return [found["space"] for found in run("recall", "cents", "--json").json["results"]]

    lesson = run("learn", "Whole cents", "--json").json["lessons"][0]["id"]
    run("learn", "Whole cents", "--space", "shared")
    assert recalled() == ["local"]
    run("forget", lesson)
    for command in ("forget", "pin"):
        assert "in the space `shared`" in run(command, lesson, status=2).stderr
    run("forget", lesson, "--space", "shared")
    assert recalled() == []


def test_a_mistyped_space_does_not_hide_a_lesson_in_silence(run):
    assert "`shraed` is a new space" in run("learn", "Cents", "--space", "shraed").stderr
    assert run("learn", "UTC", "--space", "shraed").stderr == ""


@pytest.fixture
def merged(run, checkout, monkeypatch):
    """Two commits of !7, the later with an error message."""
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-03-05T12:00:00Z")
    first = checkout.commit("Open a ledger\n\nSee merge request !7", {"a.py": "open()\n"})
    code = 'raise OSError("ledger file is already locked")\n'
    last = checkout.commit("Lock it\n\nTwo wrote at once.\n\nSee merge request !7", {"b.py": code})
    run("history")
    return first, last


def test_show_takes_a_merge_request_a_commit_or_an_error(run, merged):
    first, last = merged
    for name in ("!7", last[:8].upper(), "ledger file is already locked"):
        shown = run("show", name).stdout
        assert f"commit {last}, from !7" in shown
        assert "2024-03-05" in shown
    assert run("show", "!7", "--json").json["others"] == [first]
    assert "no item `!8`" in run("show", "!8", status=2).stderr
    assert "weak match" in run("show", "kafka consumer ledger storm", status=2).stderr
    assert "several commits" in run("forget", "!7", status=2).stderr


def test_recall_gives_dates_and_says_how_well_it_did(run, merged):
    shown = run("recall", "ledger file is already locked").stdout
    assert shown.startswith(f"change {merged[1]:.10} from !7 on 2024-03-05\n  Lock it\n  Two wrote")
    assert 'Added: raise OSError("ledger file is already locked")' in shown
    assert "weak" not in shown
    for command in ("recall", "context"):
        assert run(command, "kafka consumer ledger storm").stdout.startswith("Only weak matches")
    assert run("recall", "!8").stdout == "Memory has no !8.\n"
    run("edit", merged[1], "--retire", "Reverted by !9")
    assert "is retired (Reverted by !9)" in run("recall", merged[1]).stdout


@pytest.mark.parametrize("command", [["forget"], ["edit", "--retire", "old"], ["rules", "mute"]])
@pytest.mark.parametrize(("space", "other"), [("local", "shared"), ("shared", "local")])
def test_turning_off_one_copy_of_a_lesson_names_the_other(run, command, space, other):
    own = run("learn", "Close cursors", "--space", space, "--json").json["lessons"][0]["id"]
    copy = run("learn", "Close cursors.", "--space", other, "--json").json["lessons"][0]["id"]
    said = run(*command, own, "--space", space).stdout
    assert f"The space `{other}` has a copy, {copy}, which reviews still cite." in said
    assert "still cite" not in run(*command, copy, "--space", other).stdout
