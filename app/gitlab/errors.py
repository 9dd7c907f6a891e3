"""How a call to GitLab fails."""

from app.retries import RetryableError
from memory_engine import PrecedentError


class GitLabError(PrecedentError):
    """GitLab's answer to a request. Asking again would get the same."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class UnavailableError(GitLabError, RetryableError):
    """GitLab is down, slow, limiting the rate or not ready. Asking later may work."""

    def __init__(
        self, message: str, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message, status)
        self.retry_after = retry_after

    @property
    def is_server_error(self) -> bool:
        return (self.status or 0) >= 500


class NoAccessError(GitLabError):
    """It does not exist, or the token may not see it: GitLab does not always say which."""


def has_status(error: Exception, status: int) -> bool:
    return isinstance(error, GitLabError) and error.status == status
