import pytest

from memory_engine.code.branches import MAX_BRANCH_COMMITS
from memory_engine.code.git import Repository

TITLE = "Log only the payment's id"
WHY = "Serialising blocked the event loop."
GITLAB = f"Merge branch 'topic' into 'main'\n\n{TITLE}\n\nSee merge request g/p!7"
GITHUB = f"Merge pull request #7 from ann/topic\n\n{TITLE}"


@pytest.fixture(autouse=True)
def _start(checkout):
    checkout.commit("Start\n\nFrom nothing.", {"a": "1\n"})


def merge(checkout, message, *commits):
    checkout.git("checkout", "-B", "topic")
    for text in commits:
        checkout.commit(text, {})
    checkout.git("checkout", "main")
    checkout.git("merge", "--no-ff", "topic", "-m", message)
    return checkout.git("rev-parse", "HEAD")


def reason(checkout):
    return Repository(checkout.root).change("HEAD").description


@pytest.mark.parametrize("message", [GITLAB, GITHUB, f"{GITHUB}\n\n## Why\n<!-- Say. -->\n/merge"])
def test_a_merge_with_no_reason_takes_what_its_branch_explains(checkout, message):
    steps = ["wip", "Fix lint", "Apply 1 suggestion(s) to 1 file(s)", "Address review comments"]
    explained = f"{TITLE}\n\n{WHY}\n\n/close\nSigned-off-by: Ann"
    merge(checkout, message, "Mask the card too", explained, *steps)
    assert reason(checkout) == f"{WHY}\n\nMask the card too"


@pytest.mark.parametrize(
    ("own", "expected"), [("Ours.", "Ours."), ("Closes #3", f"{WHY}\n\nCloses #3")]
)
def test_a_merges_own_reason_stands_unless_it_only_names_an_issue(checkout, own, expected):
    merge(checkout, f"{GITHUB}\n\n{own}", f"{TITLE}\n\n{WHY}")
    assert reason(checkout) == expected


def test_each_merge_gets_its_own_branch_whichever_commits_are_read(checkout):
    first = merge(checkout, GITLAB, f"{TITLE}\n\nOne.")
    checkout.git("checkout", "topic")
    checkout.commit(f"{TITLE}\n\nThree.", {})
    checkout.git("checkout", "main")
    checkout.commit("Straight to main\n\nTwo.", {})
    checkout.git("checkout", "topic")
    checkout.git("merge", "--no-ff", "main", "-m", "Merge branch 'main' into topic\n\nCatch up")
    checkout.git("checkout", "main")
    last = checkout.git("commit-tree", "HEAD^{tree}", "-p", "main", "-p", "topic", "-m", GITLAB)
    checkout.git("reset", "--hard", last)
    repository = Repository(checkout.root)

    assert [c.description for c in repository.changes()][1:] == ["One.", "Two.", "Three."]
    assert [c.description for c in repository.changes_of([first, last])] == ["One.", "Three."]
    assert reason(checkout) == "Three."


def test_what_the_branch_itself_took_back_is_no_reason(checkout):
    start = checkout.git("rev-parse", "HEAD")
    checkout.git("checkout", "-b", "topic")
    tried = checkout.commit(f'Revert "Start"\n\nThis reverts commit {start}.', {})
    checkout.commit(f'Reapply "Start"\n\nThis reverts commit {tried}.', {})
    merge(checkout, GITLAB, f"{TITLE}\n\n{WHY}")
    assert reason(checkout) == WHY


def test_a_release_branch_has_no_one_reason(checkout):
    merge(checkout, GITLAB, *[f"Step {n}\n\n{WHY}" for n in range(MAX_BRANCH_COMMITS + 1)])
    assert reason(checkout) == ""


def test_more_merges_start_no_more_git_processes(checkout, monkeypatch, tmp_path):
    def processes(last):
        trace = tmp_path / f"trace-{last}"
        monkeypatch.setenv("GIT_TRACE", str(trace))
        assert len(list(Repository(checkout.root).changes(last=last))) == last
        return trace.read_text().count("built-in: git")

    for _ in range(5):
        merge(checkout, GITLAB, f"{TITLE}\n\n{WHY}")
    assert processes(5) == processes(1) > 0
