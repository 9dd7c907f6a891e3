import pytest

from memory_engine import Memory


@pytest.fixture
def linked(checkout, tmp_path):
    checkout.commit("Start", {"a.py": "x = 1\n"})
    checkout.git("worktree", "add", tmp_path / "linked")
    return tmp_path / "linked"


def lessons(run, *options):
    return run("stats", "--json", *options).json["kinds"]["lesson"]


def test_what_is_taught_in_a_work_tree_outlives_it(run, checkout, linked):
    run("learn", "Taught there", "--repo", linked)
    run("learn", "Taught here")
    (linked / "b.py").write_text("def only_there(): ...")
    run("scan", "--repo", linked)
    assert lessons(run, "--repo", linked) == 2
    checkout.git("worktree", "remove", "--force", linked)
    assert lessons(run) == 2
    assert "b.py" in run("recall", "only_there").stdout
    assert checkout.git("status", "--short") == ""


def test_the_work_trees_of_a_bare_repository_share_a_store(run, checkout, linked, tmp_path):
    checkout.git("clone", "--bare", ".", tmp_path / "bare/.git")
    for name in ("one", "two"):
        checkout.git("-C", tmp_path / "bare", "worktree", "add", name)
        run("learn", f"Taught in {name}", "--repo", tmp_path / "bare" / name)
    assert lessons(run, "--repo", tmp_path / "bare") == 2


def test_a_work_trees_own_store_is_merged_whenever_it_has_changed(run, linked):
    own = linked / ".precedent/memory.db"
    run("learn", "From before", "--db", own)
    assert "Merged" in run("review", "--repo", linked).stderr
    assert run("stats").stderr == ""
    with Memory(own):  # As a server that still runs, so that the write stays in the log.
        run("learn", "Meanwhile", "--db", own)
        assert lessons(run) == 2
        assert run("stats").stderr == ""


def test_a_store_that_is_broken_or_came_with_a_branch_is_left_alone(run, checkout, linked):
    own = linked / ".precedent/memory.db"
    run("learn", "Ours")
    run("learn", "A stranger's", "--db", own)
    checkout.git("-C", linked, "add", "--force", own)
    assert lessons(run) == 1
    checkout.git("-C", linked, "reset")
    own.write_text("broken")
    assert "was not merged" in run("stats").stderr
