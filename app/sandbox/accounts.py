"""Who calls, and with what rights."""

from dataclasses import dataclass
from datetime import date
from enum import IntEnum


class Role(IntEnum):
    NONE = 0
    GUEST = 10
    REPORTER = 20
    DEVELOPER = 30
    MAINTAINER = 40
    OWNER = 50


@dataclass(frozen=True)
class User:
    id: int
    username: str
    bot: bool = False


@dataclass(frozen=True)
class Token:
    user: User
    scopes: tuple[str, ...]
    expires_at: date | None
    job: bool
