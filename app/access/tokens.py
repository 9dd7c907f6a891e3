"""From a token to its rights."""

import hashlib
import hmac
import re
import threading
import time
from functools import partial
from typing import TYPE_CHECKING

from anyio import CapacityLimiter, to_thread
from cachetools import TLRUCache, cached

from app.access.errors import NoRoleError, UnknownTokenError
from app.access.rights import API_TOKEN, READ_TOKEN, Level, Rights
from app.gitlab.visibility import LEVELS
from app.groups import paths_above
from app.service import NotReadyError, Service
from app.settings import Settings
from memory_engine import Memory
from memory_engine.layers import layers_of
from memory_engine.store.records import SHARED, group_space

if TYPE_CHECKING:
    from app.access.memberships import Memberships

PEOPLE_KEPT = 2_000
THREADS = 16
"""Their own, so that a GitLab which hangs holds up no request with a service token."""

_TOKEN = re.compile(r"[\w.~+/=-]{1,4096}", re.ASCII)


def service_rights(token: str, settings: Settings) -> Rights | None:
    for rights, secret in ((API_TOKEN, settings.api_token), (READ_TOKEN, settings.read_token)):
        offered = token.encode(errors="replace")
        if secret and hmac.compare_digest(offered, secret.get_secret_value().encode()):
            return rights
    return None


class Tokens:
    """GitLab's answers are kept for a while, in RAM and under a hash of the token."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._threads = CapacityLimiter(THREADS)
        answers: TLRUCache[bytes, tuple[float, Memberships]] = TLRUCache(
            PEOPLE_KEPT, ttu=lambda _, answer, __: answer[0]
        )
        self._confirmed = cached(answers, _digest, condition=threading.Condition())(self._confirm)

    async def rights(self, token: str) -> Rights:
        settings = self._service.settings
        if rights := service_rights(token, settings):
            return rights
        if not (settings.gitlab_sign_in and _TOKEN.fullmatch(token)):
            raise UnknownTokenError("That token is not this service's.")
        return await to_thread.run_sync(partial(self._of_person, token), limiter=self._threads)

    def _of_person(self, token: str) -> Rights:
        try:
            self._service.wait_until_restored()
        except NotReadyError:  # Its cause is not for someone who is still unknown.
            raise NotReadyError("The memory is not restored yet.") from None
        _, memberships = self._confirmed(token)
        return _rights(memberships, self._service.memory)

    def _confirm(self, token: str) -> tuple[float, "Memberships"]:
        """With when it expires, counted from before the first request."""
        # python-gitlab takes a while to import, and a service token does not need it.
        from app.access.memberships import ask_gitlab

        settings = self._service.settings
        expires = time.monotonic() + settings.membership_seconds
        return expires, ask_gitlab(token, settings, self._service.memory)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _rights(person: "Memberships", memory: Memory) -> Rights:
    """Anyone can own a project on gitlab.com, so only those that the service has count."""
    known = memory.revisions()
    served = [each for each in person.levels if str(each) in known or each in person.with_bot]
    if not served:
        raise NoRoleError(
            f"{person.user.username} has the Reporter role, or a higher one, in no project that"
            " this service reviews."
        )
    spaces, paths = {SHARED: Level.REPORTER}, set()
    for project in served:
        own, *above = layers_of(memory.space(str(project)))
        spaces |= {layer.name: Level.REPORTER for layer in above}
        spaces[own.name] = person.levels[project]
        path = person.paths[project].lower()
        paths |= {path, *paths_above(path)}
    groups = set()
    for group, path in person.maintained_groups.items():
        if path.lower() in paths:
            groups.add(path.lower())
            spaces |= {group_space(group, level): Level.MAINTAINER for level in LEVELS}
    user = person.user
    return Rights(Level.NONE, user.id, user.username, spaces, frozenset(paths), frozenset(groups))
