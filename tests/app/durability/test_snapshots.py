import gzip
import time
from contextlib import ExitStack

import pytest

from app.durability import snapshots
from app.durability.bucket import Bucket, BucketError
from app.durability.ledger import Ledger
from app.durability.snapshots import Snapshots
from app.settings import Settings
from memory_engine import Glyph, Memory, PrecedentError
from memory_engine.memory import engine_of
from memory_engine.store.records import Contents, Record
from tests.support.released import COMMIT, PROJECT, URL, old_change, put_unmended


class Instance(Snapshots):
    def __init__(self, memory, bucket):
        super().__init__(memory, bucket)
        self.memory = memory
        self.space = memory.space("7")
        self.status = Ledger(engine_of(memory)).status

    def teach(self, *texts):
        for text in texts:
            glyph = self.space.learn(text)
            self.save()
        return glyph

    def lessons(self):
        return {glyph.text for glyph in self.space.glyphs()}


@pytest.fixture
def start(bucket, monkeypatch):
    """Starts an instance with an empty disk. Every third snapshot is whole."""
    monkeypatch.setattr(snapshots, "SERIES_LENGTH", 3)
    with ExitStack() as stack:

        def instance():
            started = Instance(stack.enter_context(Memory()), bucket)
            started.restore()
            return started

        yield instance


def paths(bucket):
    return [entry.path for entry in bucket.entries("spaces")]


def numbers(bucket):
    return [int(path.split("/")[-1].split(".")[0]) for path in paths(bucket)]


def damage(bucket, path):
    content, version = bucket.read(path)
    bucket.write(path, content[: len(content) // 2], version)


def test_memory_and_service_state_come_back(start):
    first = start()
    first.space.describe("shop/web", "https://gitlab.example/shop/web")
    first.space.set_mark("caught-up", 42)
    first.teach("a", "b", "c", "d", "e")
    restored = start().space
    assert (restored.glyphs(), restored.marks("")) == (first.space.glyphs(), first.space.marks(""))


def test_restoring_and_idling_write_nothing(start, bucket):
    first = start()
    first.teach("a")
    second = start()
    for instance in (first, second) * 2:
        instance.restore()
        instance.save()
    assert numbers(bucket) == [0]


def test_two_writers_come_to_rest_with_everything(start, bucket):
    first, second = start(), start()
    forgotten = first.teach("a", "b")
    second.teach("c")
    second.space.forget([forgotten.id])
    second.save()
    first.teach("d")
    assert start().lessons() == {"a", "c", "d"}
    rounds = []
    for instance in (first, second) * 3:
        instance.restore()
        instance.save()
        rounds.append(numbers(bucket))
    assert rounds[-3] == rounds[-1]


def test_the_loser_of_a_write_merges_and_tries_again(start, bucket, monkeypatch):
    winner, loser = start(), start()

    def overtaken(*arguments):
        monkeypatch.delattr(bucket, "write")
        winner.teach("a")
        return bucket.write(*arguments)

    monkeypatch.setattr(bucket, "write", overtaken)
    loser.teach("b")
    assert loser.lessons() == start().lessons() == {"a", "b"}


def test_an_instance_that_fell_far_behind_catches_up(start):
    ahead, behind = start(), start()
    behind.teach("a", "b")
    ahead.teach(*"cdefghijk")
    behind.teach("l")
    assert behind.lessons() == start().lessons() == set("abcdefghijkl")


def test_earlier_snapshots_are_kept_for_a_week(start, bucket, monkeypatch):
    instance = start()
    instance.teach(*"abcdefghij")
    assert numbers(bucket) == [0, 6, 7, 8, 9]
    later = time.time() + 9 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    instance.teach(*"klm")
    assert numbers(bucket) == [9, 10, 11, 12]


def test_a_damaged_snapshot_costs_only_its_own_change_and_is_kept(start, bucket):
    start().teach(*"abcde")
    damage(bucket, paths(bucket)[3])
    restored = start()
    assert restored.lessons() == set("abce")
    assert restored.status().damaged == ["damaged/7/0000000003.whole.jsonl.gz"]
    restored.teach(*"fghij")
    assert start().lessons() == set("abcefghij")
    assert bucket.read(restored.status().damaged[0])


def test_nothing_is_written_past_a_snapshot_of_a_newer_release(start, bucket):
    old = start()
    old.teach("a", "b")
    bucket.write("spaces/7/0000000002.changes.jsonl.gz", gzip.compress(b'{"precedent":999}\n'))
    with pytest.raises(PrecedentError, match="newer"):
        old.teach("c")
    assert "Upgrade" in old.status().error
    assert numbers(bucket) == [0, 1, 2]


def test_what_was_stored_is_restored_even_if_an_upload_of_it_would_be_refused(start):
    first = start()
    long = Glyph("long", "lesson", "a", bad="x " * 100_000)
    first.space.merge(Contents(records=(Record.written(long, 1.0),)))
    first.teach("b")
    assert start().lessons() == {"a", "b"}


def test_an_emptied_bucket_is_filled_again(start, bucket):
    instance = start()
    instance.teach("a", "b")
    bucket.delete(paths(bucket))
    instance.restore()
    instance.save()
    assert start().lessons() == {"a", "b"}


def test_an_instance_that_could_not_restore_overwrites_nothing(start, bucket, memory, monkeypatch):
    start().teach("a")
    with monkeypatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
        cut_off = Instance(memory, Bucket(Settings(backup_url=bucket.url)))
    with pytest.raises(BucketError):
        cut_off.restore()
    assert not cut_off.status().restored
    assert bucket.url in cut_off.status().error

    Instance(memory, bucket).teach("b")
    assert start().lessons() == {"a", "b"}
    assert cut_off.status().error is None


def test_the_releases_snapshots_are_restored_with_their_links(start):
    old = start()
    old.space.describe(PROJECT, URL)
    old.save()
    put_unmended(old.space, old_change(f"Too slow.\n\nSee merge request {PROJECT}!7"))
    old.save()
    change = start().space.get(COMMIT)
    assert (change.url, change.reason) == (f"{URL}/-/merge_requests/7", "Too slow.")
    assert change.footprint.paths == ("pay.js",)
