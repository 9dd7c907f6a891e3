import tracemalloc

import pytest

from memory_engine import PrecedentError
from memory_engine.code import git, size
from memory_engine.code.git import Repository
from memory_engine.code.message import Origin, read_message, read_origin
from tests.support.repos import Checkout


def paths(change):
    return [file.path for file in change.files]


def test_history_is_what_each_first_parent_commit_landed(checkout):
    checkout.git("remote", "add", "origin", "git@gitlab.example.test:group/shop.git")
    checkout.git("config", "diff.noprefix", "true")
    checkout.git("config", "color.ui", "always")
    first = checkout.commit("Start\n\nBecause.\n\nSigned-off-by: author", {"a": "1\n"})
    empty = checkout.commit("Nothing", {})
    checkout.git("checkout", "-b", "topic")
    checkout.commit("One", {"b": "caf\xe9\n".encode("latin-1")})
    checkout.commit("Two", {"c": "x\n" * 9000 + "\0forged 1\n"})
    checkout.git("checkout", "main")
    message = "Merge branch 'topic' into 'main'\n\nAdd b\n\nWhy.\n\nSee merge request group/shop!7"
    checkout.git("merge", "--no-ff", "topic", "-m", message)

    start, nothing, merged = Repository(checkout.root).changes()

    assert (start.commit, start.title, start.description) == (first, "Start", "Because.")
    assert (nothing.commit, nothing.files) == (empty, ())
    assert (merged.title, merged.description, merged.source) == ("Add b", "Why.", "!7")
    assert merged.url == "https://gitlab.example.test/group/shop/-/merge_requests/7"
    assert paths(merged) == ["b", "c"]
    assert next(merged.files[0].lines()).text == "café"


def test_work_in_progress_is_the_branch_with_new_files_and_leaves_the_index_alone(checkout):
    checkout.commit("Start", {"a": "1\n", ".gitignore": "ignored\n"})
    checkout.git("checkout", "-b", "topic")
    checkout.commit("Committed", {"b": "2\n"})
    checkout.git("checkout", "main")
    checkout.commit("Elsewhere", {"z": "9\n"})
    checkout.git("checkout", "topic")
    checkout.write({"a": "edited\n", "sub/new": "3\n", "ignored": "4\n"})
    status = checkout.git("status", "--porcelain")
    repository = Repository(checkout.root / "sub")

    assert paths(repository.change()) == ["a", "b", "sub/new"]
    assert paths(repository.change("main..topic")) == ["b"]
    assert paths(repository.change("main")) == ["z"]
    assert checkout.git("status", "--porcelain") == status


def test_an_empty_repository_has_no_history_but_may_have_work(checkout):
    checkout.write({"a": "1\n"})
    assert list(Repository(checkout.root).changes()) == []
    assert paths(Repository(checkout.root).change()) == ["a"]


def test_the_end_of_a_shallow_clone_is_not_taken_for_a_change(checkout, tmp_path):
    commits = [checkout.commit(name, {name: "x\n"}) for name in "abc"]
    checkout.git("clone", "--depth=2", checkout.root.as_uri(), tmp_path / "shallow")
    assert Repository(tmp_path / "shallow").commits() == commits[2:]


@pytest.mark.parametrize("revision", ["nope", "--output=x", "main..nope"])
def test_an_unknown_revision_is_named(checkout, revision):
    checkout.commit("Start", {"a": "1\n"})
    for read in (Repository(checkout.root).commits, Repository(checkout.root).change):
        with pytest.raises(PrecedentError, match="There is no commit"):
            read(revision)


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("git@host.test:a/b/c.git", "https://host.test/a/b/c"),
        ("ssh://git@host.test:2222/a/b/c.git", "https://host.test/a/b/c"),
        ("http://user:hunter2@host.test:8080/a/b/c/", "http://host.test:8080/a/b/c"),
        ("/srv/a/b/c.git", None),
        ("file:///srv/a/b/c.git", None),
        ("file://localhost/srv/a/b/c.git", None),
        ("file:/srv/a/b/c.git", None),
        ("C:/srv/a/b/c.git", None),
    ],
)
def test_a_remote_names_its_project(remote, url):
    assert read_origin(remote) == (url and ("a/b/c", url))


@pytest.mark.parametrize("default", ["trunk", "develop"])
def test_a_branch_is_compared_with_a_default_branch_of_another_name(checkout, default):
    checkout.commit("Start", {"a": "1\n"})
    checkout.git("branch", "--move", default)
    checkout.git("checkout", "-b", "topic")
    checkout.commit("Committed", {"b": "2\n"})
    assert paths(Repository(checkout.root).change()) == ["b"]


@pytest.mark.parametrize(("named", "linked"), [("", True), ("g/workshop", True), ("shop", False)])
def test_only_the_projects_own_merge_requests_are_linked(named, linked):
    origin = Origin("g/workshop", "https://host.test/g/workshop")
    assert bool(read_message(f"Add\n\nSee merge request {named}!3", origin).url) == linked


@pytest.mark.parametrize("ending", ["", "\n", " \n", "\r\n", "\n\n(cherry picked from commit 1a)"])
@pytest.mark.parametrize("named", ["g/p!7", "!7", "https://host.test/g/p/-/merge_requests/7"])
def test_a_merge_request_is_linked_however_its_message_ends(checkout, named, ending):
    checkout.git("remote", "add", "origin", "git@host.test:g/p.git")
    quoted = "See merge request g/p!3"
    message = f"Merge branch 'a' into 'main'\n\nAdd\n\n{quoted}\n\nSee merge request {named}"
    file = checkout.root / "message"
    file.write_bytes((message + ending).encode())
    commit = checkout.git("commit-tree", checkout.git("write-tree"), "-F", file)

    change = Repository(checkout.root).change(commit)

    assert (change.source, change.url) == ("!7", "https://host.test/g/p/-/merge_requests/7")
    assert "See merge request" not in change.description


@pytest.mark.parametrize("pulled", ["branch 'main' of /srv/shop/.git/", "/srv/git/shop"])
def test_a_pull_from_a_folder_does_not_name_where_it_is(pulled):
    assert read_message(f"Merge {pulled}").title == f"Merge {pulled.partition('/')[0]}…/shop"


@pytest.mark.parametrize("body", ["# Conflicts:\n#\ta.py", "* topic:\n  Add b", "/merge"])
def test_what_git_adds_to_a_merge_is_not_its_title(body):
    assert read_message(f"Merge branch 'topic'\n\n{body}").title == "Merge branch 'topic'"


@pytest.fixture
def fork(checkout, tmp_path):
    """A clone whose `origin` is one commit behind `upstream`."""
    checkout.commit("Start", {"a": "1\n"})
    checkout.git("clone", "--bare", ".", tmp_path / "fork.git")
    checkout.commit("Theirs", {"theirs": "1\n"})
    checkout.git("switch", "--create", "release")
    checkout.commit("Release", {"released": "1\n"})
    checkout.git("switch", "main")
    checkout.git("clone", tmp_path / "fork.git", tmp_path / "clone")
    clone = Checkout(tmp_path / "clone")
    clone.git("remote", "add", "--fetch", "upstream", checkout.root)
    return clone


@pytest.mark.parametrize(
    ("start", "then"),
    [
        ("switch -c topic upstream/main", "status"),
        ("switch -c topic upstream/release", "status"),
        ("switch release", "status"),
        ("switch -c topic upstream/main", "push -u origin topic"),
        ("switch -c topic upstream/release", "push -u origin topic"),
        ("switch -c topic upstream/main", "push -u origin topic:another"),
        ("switch -c topic upstream/main", "push -u upstream topic"),
        ("switch -c topic upstream/main", "remote rename upstream company"),
        ("switch -c topic origin/main", "rebase upstream/main"),
        ("switch -C main --track upstream/main", "push origin main"),
        ("switch --detach upstream/main", "status"),
        ("switch main", "remote rename origin gitlab"),
    ],
)
def test_a_branch_answers_only_for_its_own_commits(fork, start, then):
    fork.git(*start.split())
    fork.commit("Mine", {"mine": "1\n"})
    fork.git(*then.split())
    assert paths(Repository(fork.root).change()) == ["mine"]


@pytest.mark.parametrize("remote", ["upstream", "company"])
@pytest.mark.parametrize("branch", ["dev", "topic"])
def test_a_forks_parent_and_default_branch_have_any_name(checkout, tmp_path, remote, branch):
    checkout.commit("Start", {"a": "1\n"})
    checkout.git("branch", "--move", "dev")
    checkout.git("clone", "--bare", ".", tmp_path / "fork.git")
    checkout.commit("Theirs", {"theirs": "1\n"})
    checkout.git("clone", tmp_path / "fork.git", tmp_path / "clone")
    clone = Checkout(tmp_path / "clone")
    clone.git("remote", "add", "--fetch", remote, checkout.root)
    clone.git("switch", "-C", branch, "--track", f"{remote}/dev")
    clone.commit("Mine", {"mine": "1\n"})
    clone.git("push", *(["-u"] if branch == "topic" else []), "origin", branch)
    assert paths(Repository(clone.root).change()) == ["mine"]


@pytest.mark.parametrize(("left_out", "fetches"), [("blob:none", 1), ("tree:0", 2)])
def test_a_partial_clone_fetches_its_history_at_once(checkout, tmp_path, left_out, fetches):
    for number in range(8):
        checkout.commit(f"Step {number}", {"src/a.py": f"x = {number}\n"})
    checkout.git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path / "partial"
    checkout.git("clone", f"--filter={left_out}", checkout.root.as_uri(), clone)
    packs = len(list(clone.glob(".git/objects/pack/*.pack")))
    whole = list(Repository(checkout.root).changes())

    checkout.root.rename(tmp_path / "away")
    with pytest.raises(PrecedentError, match="partial clone"):
        list(Repository(clone).changes())
    (tmp_path / "away").rename(checkout.root)

    for _ in range(2):
        assert list(Repository(clone).changes()) == whole
        assert len(list(clone.glob(".git/objects/pack/*.pack"))) == packs + fetches


@pytest.mark.parametrize("span", [None, "HEAD", "main..HEAD"])
def test_a_change_past_the_limit_is_never_held_whole(checkout, monkeypatch, span):
    monkeypatch.setattr(size, "MAX_CHANGED_LINES", 100)
    monkeypatch.setattr(git, "PIPE_BYTES", 1 << 16)
    checkout.commit("Start", {"a": "1\n"})
    checkout.git("switch", "--create", "large")
    files = {f"m{number:03}.py": f"# {'x' * 1_000}\n" * 100 for number in range(100)}
    checkout.commit("Ten megabytes", files)
    tracemalloc.start()
    change = Repository(checkout.root).change(span)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [file.unreadable for file in change.files] == ["", *[size.PAST_THE_LIMIT] * 99]
    assert peak < 5_000_000


@pytest.mark.parametrize("pipe_bytes", [1, 7, 1 << 20])
def test_history_is_the_same_however_gits_output_arrives(checkout, monkeypatch, pipe_bytes):
    monkeypatch.setattr(git, "PIPE_BYTES", pipe_bytes)
    checkout.commit("One", {"a": "1\r\n"})
    checkout.commit("Nothing", {})
    checkout.commit("Two", {"b": "2\n" * 9_000, "c": "3\n"})
    read = [
        (change.title, [(file.path, {line.text for line in file.lines()}) for file in change.files])
        for change in Repository(checkout.root).changes()
    ]
    assert read == [("One", [("a", {"1"})]), ("Nothing", []), ("Two", [("b", {"2"}), ("c", {"3"})])]
