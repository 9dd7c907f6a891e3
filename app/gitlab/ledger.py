"""What the store knows of the bot's own notes in a project, and GitLab can't tell it."""

from collections.abc import Collection

from app.caching import cached_property
from app.gitlab.resources import User
from memory_engine import Space

_ACCOUNT = "account:"
_THREADS = "threads:"


class Ledger:
    """With no space, it knows nothing and keeps nothing."""

    def __init__(self, space: Space | None = None) -> None:
        self._space = space

    @cached_property
    def accounts(self) -> list[User]:
        """Every account whose token the bot has had."""
        kept = self._space.marks(_ACCOUNT) if self._space else {}
        return [User.model_validate(fields) for fields in kept.values()]

    def record_account(self, account: User) -> None:
        if self._space and account not in self.accounts:
            self._space.set_mark(f"{_ACCOUNT}{account.id}", account.model_dump())
            del self.accounts

    def threads(self, iid: int) -> set[str]:
        """The fingerprints of the findings that have had a thread on the merge request."""
        kept = self._space.mark(f"{_THREADS}{iid}") if self._space else None
        return set(kept or ())

    def record_threads(self, iid: int, fingerprints: Collection[str]) -> None:
        known = self.threads(iid)
        if self._space and not known.issuperset(fingerprints):
            self._space.set_mark(f"{_THREADS}{iid}", sorted(known.union(fingerprints)))
