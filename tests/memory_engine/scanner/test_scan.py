import os
import shutil

import pytest

from memory_engine import PrecedentError
from memory_engine.code.paths import MAX_FILE_BYTES
from memory_engine.scanner import Folder, pending, scan, scan_files, scan_folder
from memory_engine.scanner.stored import scanned
from memory_engine.store.transfer import write_lines

CODE = "# Café crème\ndef charge():\n    return 1\n"


@pytest.fixture(params=["git", "plain"])
def folder(request, checkout):
    if request.param == "plain":
        shutil.rmtree(checkout.root / ".git")
    return Folder(checkout.root)


def test_ignore_rules_are_read_as_git_reads_them(space, checkout, folder):
    ignored = ["top.py", "out/a.py", "out/keep.py", "a.gen.py", "sub/own.py", "x/y/z/deep.py"]
    kept = ["sub/top.py", "keep.gen.py", "sub/b.gen.py", "own.py", "outer.py", "año 1/ü.py"]
    checkout.write(dict.fromkeys(ignored + kept, CODE))
    rules = (
        "\ufeff/top.py\r\nout/\r\n!out/keep.py\r\n*.gen.py\r\n!keep.gen.py\r\nx/**/deep.py\r\n\\"
    )
    checkout.write({".gitignore": rules, "sub/.gitignore": "own.py\n!b.gen.py\n"})
    scan_folder(space, folder)
    assert sorted(scanned(space)) == sorted(kept)


def test_a_rescan_reads_what_changed_and_drops_what_went(space, checkout, folder):
    checkout.write({"a/log.py": CODE, "b/log.py": CODE, "c.py": CODE})
    assert scan_folder(space, folder).scanned == 3
    revision = space.revision()
    assert (scan_folder(space, folder).unchanged, space.revision()) == (3, revision)

    checkout.write({"a/log.py": None, "c.py": "def refund(): ...", "d.py": ""})
    assert pending(space, folder) == {"a/log.py": "deleted", "c.py": "modified", "d.py": "added"}
    report = scan_folder(space, folder)
    assert (report.scanned, report.unchanged, report.removed) == (2, 1, 1)
    assert {found.path for found in space.recall("charge")} == {"b/log.py"}
    assert pending(space, folder) == {}


def test_a_deleted_file_that_git_still_tracks_is_dropped(space, checkout):
    checkout.commit("Add", {"a.py": CODE})
    scan_folder(space, Folder(checkout.root))
    checkout.write({"a.py": None})
    assert scan_folder(space, Folder(checkout.root), ["a.py"]).removed == 1


def test_a_scan_of_one_folder_leaves_the_others(space, checkout, folder):
    checkout.write({"a/x.py": CODE, "ab/x.py": CODE})
    scan_folder(space, folder)
    checkout.write({"a/x.py": None, "ab/x.py": None})
    scan_folder(space, folder, ["a"])
    assert list(scanned(space)) == ["ab/x.py"]
    with pytest.raises(PrecedentError, match="There is no typo"):
        scan_folder(space, folder, ["typo"])


def test_a_rescan_keeps_lessons_and_pins(space):
    scan_files(space, [("a.py", CODE.encode())])
    lesson = space.learn("Money is whole cents", source="a.py", path="a.py")
    space.edit("a.py::charge", pinned=True)
    scan_files(space, [("a.py", CODE.replace("1", "2").encode())])
    assert space.get("a.py::charge").pinned
    scan_files(space, [("a.py", None)])
    assert space.glyphs() == [lesson]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "latin-1"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings_make_no_difference(space, encoding, ending):
    scan_files(space, [("a.py", CODE.encode())])
    assert scan_files(space, [("a.py", CODE.replace("\n", ending).encode(encoding))]).unchanged == 1


def test_what_is_skipped_is_reported_and_stops_nothing(space, checkout, folder, tmp_path):
    (tmp_path / "outside.py").write_text("def private(): ...")
    large = "".join(f"def f{n}():\n    return {'1 + ' * 100}1\n" for n in range(300))
    checkout.write(
        {
            "large.py": large,
            "huge.py": b"#" * (MAX_FILE_BYTES + 1),
            "blob.c": b"\x7fELF\x01\x02\0\0\0",
            "packed.js": "var a=1;" * 1000,
            "logo.png": b"",
            os.fsdecode(b"caf\xe9.py"): CODE,
        }
    )
    for name, target in {"loop.py": "loop.py", "out.py": "../outside.py", "again": "."}.items():
        (checkout.root / name).symlink_to(target)
    skipped = scan_folder(space, folder).skipped
    skipped.pop("again", None)
    assert skipped == {
        "huge.py": "over 2 MB",
        "blob.c": "binary",
        "packed.js": "minified",
        "logo.png": "not a known file type",
        "loop.py": "symbolic link",
        "out.py": "symbolic link",
        os.fsdecode(b"caf\xe9.py"): "name is not printable UTF-8",
    }
    assert len(large) > 100_000
    assert space.get("large.py::f299")


def test_a_file_that_cannot_be_parsed_is_reported_but_not_tried_again(space, checkout, monkeypatch):
    folder = Folder(checkout.root)
    checkout.write({"a.yml": "a:\n  b: 1\n"})
    scan_folder(space, folder)
    checkout.write({"a.yml": " " * 200 + "a: 1\n"})
    first = scan_folder(space, folder)
    assert (first.skipped, space.glyphs()) == ({"a.yml": "nested too deeply"}, [])
    assert pending(space, folder) == {}
    with monkeypatch.context() as patch:
        patch.delattr(scan.formats, "read")
        assert scan_folder(space, folder) == first
    checkout.write({"a.yml": "a: 1\n"})
    assert scan_folder(space, folder).scanned == 1


def test_a_tracked_folder_that_became_a_link_is_not_followed(space, checkout, tmp_path):
    checkout.commit("Add", {"a/b/c.py": CODE})
    shutil.move(checkout.root / "a", tmp_path / "outside")
    (checkout.root / "a").symlink_to(tmp_path / "outside")
    assert scan_folder(space, Folder(checkout.root)).skipped["a/b/c.py"] == "symbolic link"


def test_no_secret_is_stored(space):
    token, key = "glpat-" + "Ab1" * 7, "MIIEvQ" + "Ab1" * 20
    pem = "-----BEGIN PRIVATE KEY-----\n" + f"{key}\n" * 60 + "-----END PRIVATE KEY-----\n"
    files = {
        "glia.env": f"KEY={token}",
        "short.py": f"t = '{token}'",
        "long.py": "x = 1\n" * 400 + f"t = '{token}'\nk = '''{pem}'''",
        "a.md": f"# {token}\n{pem}",
        "a.yml": "login: Ab1Ab1",
    }
    report = scan_files(space, [(path, text.encode()) for path, text in files.items()])
    assert report.skipped == {"glia.env": "may hold secrets"}
    assert b"Ab1Ab1" not in b"".join(write_lines([space.contents()]))


def test_an_interrupted_scan_keeps_its_work_and_the_next_finishes(space, checkout, monkeypatch):
    monkeypatch.setattr(scan, "BATCH_GLYPHS", 4)
    checkout.write({f"{number}.py": CODE for number in range(6)})

    def interrupted(paths):
        yield from paths[:5]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scan_folder(space, Folder(checkout.root), track=interrupted)
    report = scan_folder(space, Folder(checkout.root))
    assert (report.unchanged, report.scanned) == (4, 2)
