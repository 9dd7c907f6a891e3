"""Doing one thing to each project of a group, and the table of what came of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from app.cli import output
from app.gitlab.client import LONGEST_PAUSE_SECONDS, GitLab
from app.gitlab.errors import GitLabError, NoAccessError, has_status
from app.gitlab.group import Group
from app.gitlab.hooks import Owner
from app.retries import Backoff

FAILED, SKIPPED = "failed", "skipped"
_RATE_LIMIT = Backoff(attempts=3, first=5, longest=LONGEST_PAUSE_SECONDS)

T = TypeVar("T")
Each = TypeVar("Each", bound=Owner)


class Result(NamedTuple):
    path: str
    outcome: str
    note: str = ""


def for_each(owners: Sequence[Each], verb: str, step: Callable[[Each], Result]) -> list[Result]:
    """One that fails does not stop the rest, unless GitLab is gone or refuses the token."""
    results = []
    for owner in output.progress(owners, verb, len(owners)):
        try:
            results.append(patiently(owner.gitlab, partial(step, owner)))
        except GitLabError as error:
            if error.status in (None, 401):
                raise
            results.append(Result(owner.path, FAILED, hook_failure(owner, error)))
    return results


def patiently(gitlab: GitLab, call: Callable[[], T]) -> T:
    """A large group takes more requests than some rate limits allow in a minute."""

    def wait(seconds: float) -> None:
        output.warn(f"Waiting {seconds:.0f} s for GitLab's rate limit.")
        gitlab.sleep(seconds)

    return _RATE_LIMIT.run(call, lambda error: has_status(error, 429), wait)


def hook_failure(owner: Owner, error: GitLabError) -> str:
    if isinstance(error, NoAccessError):
        role = "Owner" if isinstance(owner, Group) else "Maintainer"
        return f"Managing its hooks takes the {role} role and the scope `api`."
    if error.status == 422:
        return f"{error} GitLab calls a private address only if an administrator allows it."
    return str(error)


def show(results: Sequence[Result]) -> bool:
    """False if any failed."""
    if results:
        output.table(("Path", "Result", "Note"), results)
        counts = Counter(result.outcome for result in results)
        output.say(", ".join(f"{count:,} {name}" for name, count in counts.items()) + ".", "bold")
    return all(result.outcome != FAILED for result in results)
