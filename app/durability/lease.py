"""The right to run jobs, which one of the instances on a bucket holds at a time."""

import time
import uuid
from collections.abc import Callable

from app.durability.bucket import Bucket, BucketError, Version

PATH = "lease"
NOBODY = "nobody"
WRITE_INTERVAL_SECONDS = 1.1
"""Cloud Storage answers 429 to a second write to an object within a second."""


class Lease:
    """The holder keeps rewriting one object. Whoever sees it unchanged for `seconds` may take it.

    Each instance measures that on its own clock, so the clocks need not agree.
    """

    def __init__(
        self,
        bucket: Bucket,
        holder: str,
        seconds: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._bucket = bucket
        self._holder = holder
        self._seconds = seconds
        self._clock = clock
        self._seen: Version | None = None
        self._seen_since = self._clock()
        self._writable_at = self._clock()

    def renew(self) -> bool:
        """Take the lease or keep it. False while it is another's."""
        holder, version = self._read()
        if version != self._seen:
            self._seen, self._seen_since = version, self._clock()
        has_run_out = self._clock() - self._seen_since >= self._seconds
        if holder not in (self._holder, NOBODY) and not has_run_out:
            return False
        # A write whose reply was lost is retried, and then seems to have lost to itself.
        return self._write(self._holder, version) or self._read()[0] == self._holder

    def release(self) -> None:
        """If this fails, the next holder must wait for the lease to run out."""
        try:
            self._release()
        except BucketError:
            self._release()

    def _release(self) -> None:
        holder, version = self._read()
        if holder == self._holder:
            time.sleep(max(0, self._writable_at - self._clock()))
            self._write(NOBODY, version)

    def _read(self) -> tuple[str, Version | None]:
        content, version = self._bucket.read(PATH) or (NOBODY.encode(), None)
        return content.decode(errors="replace").partition(" ")[0], version

    def _write(self, holder: str, replacing: Version | None) -> bool:
        # S3's tag is a hash of the content, so each write must differ.
        content = f"{holder} {uuid.uuid4().hex}".encode()
        try:
            return self._bucket.write(PATH, content, replacing) is not None
        finally:  # A write that seemed to fail may have been made.
            self._writable_at = self._clock() + WRITE_INTERVAL_SECONDS
