"""How a caller is refused. What they may not see gets `NotFoundError`, as if it did not exist."""

from memory_engine import PrecedentError


class UnknownTokenError(PrecedentError):
    """Neither the service nor GitLab accepts it."""


class ForbiddenError(PrecedentError):
    """The caller may see it, but not do this to it."""


class NoRoleError(ForbiddenError):
    """GitLab knows the person, but gives them a role in none of the service's projects."""
