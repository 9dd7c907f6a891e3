"""The checks of `precedent doctor`. Each says what is well, or raises what to mend and how."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Literal

import httpx
from pydantic import ValidationError

from app.bot.configuration import Configuration
from app.cli.connections.group_hooks import hooks_above
from app.cli.remote import project_status
from app.durability.bucket import Bucket, BucketError
from app.durability.storage import open_memory
from app.gitlab.client import GitLab
from app.gitlab.errors import NoAccessError
from app.gitlab.hooks import EVENTS, ROUTE, find_hook
from app.gitlab.merge_request import MergeRequest
from app.gitlab.pipelines import obstacle
from app.gitlab.project import DEVELOPER, Project
from app.gitlab.resources import Hook, Token
from app.models import ModelError, build_model, impatient
from app.reviewer import ProjectSettings
from app.reviewer.config.file import read_file
from app.reviewer.config.in_force import InForce, Setting
from app.reviewer.project import with_rule_files
from app.settings import Settings
from memory_engine import Memory, PrecedentError
from memory_engine.store.records import SHARED

PROJECT_CHECKS = ("role", "hook", "config", "gate")
EXPIRY_NOTICE = timedelta(days=30)
MAX_GATES = 50
"""Open merge requests that are checked, at a request or two each."""
NOT_FROM_SERVICE = (
    "The service did not tell its settings, so this goes by PRECEDENT_DEFAULTS and "
    "PRECEDENT_GROUPS as they are here, and knows no last good values."
)


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "failed", "skipped"]
    message: str
    settings: dict[str, Setting] = field(default_factory=dict)
    """Those in force, for the check `config`."""


class _DoubtError(PrecedentError):
    """It works for now, or could not be told."""


class _SkippedError(PrecedentError):
    pass


def run_checks(settings: Settings, project: str | None) -> Iterator[Check]:
    checkup = _Checkup(settings, project)
    secrets = _run("secrets", checkup.secrets)
    token = _run("token", checkup.token)
    yield from (secrets, token)
    blocked = token.status == "failed"
    for check in (checkup.scopes, checkup.role, checkup.hook, checkup.config, checkup.gate):
        if blocked:
            yield Check(check.__name__, "skipped", "Mend the failure above first.")
            continue
        result = _run(check.__name__, check)
        yield replace(result, settings=checkup.shown) if check == checkup.config else result
        blocked = result.status == "failed" and check == checkup.role
    for check in (checkup.service, checkup.model, checkup.storage):
        yield _run(check.__name__, check)


def check_file(path: Path) -> Check:
    """A settings file on this machine, before it is committed."""
    file = read_file(path)
    if problems := file.problems(str(path)):
        return Check("file", "warning" if file.is_sound else "failed", " ".join(problems))
    return Check("file", "ok", f"{path} sets {', '.join(file.values) or 'nothing'}.")


def _run(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", check())
    except _SkippedError as error:
        return Check(name, "skipped", str(error))
    except PrecedentError as error:
        return Check(name, "warning" if isinstance(error, _DoubtError) else "failed", str(error))


def check_project(settings: Settings, project: Project) -> list[Check]:
    """Only `PROJECT_CHECKS`, for one of a group's projects."""
    checkup = _Checkup(settings, project.path)
    checkup.gitlab, checkup.project = project.gitlab, project
    role = _run("role", checkup.role)
    if role.status == "failed":
        return [role]
    hook, config = _run("hook", checkup.hook), _run("config", checkup.config)
    return [role, hook, replace(config, settings=checkup.shown), _run("gate", checkup.gate)]


@dataclass
class _Checkup:
    settings: Settings
    project_name: str | None
    shown: dict[str, Setting] = field(default_factory=dict)

    @cached_property
    def gitlab(self) -> GitLab:
        return GitLab(self.settings)

    @cached_property
    def project(self) -> Project:
        if not self.project_name:
            raise _SkippedError("Name a project to check this: `precedent doctor group/project`.")
        try:
            return Project.find(self.gitlab, self.project_name)
        except NoAccessError as error:
            raise PrecedentError(f"{error} Check the path, and make the bot a member.") from None

    @cached_property
    def in_service(self) -> InForce | None:
        """Only the service knows its own layers, and the last good values."""
        url, token = self.settings.public_url, self.settings.api_token
        if url and token:
            address = f"{url}/projects/{self.project.id}/settings"
            headers = {"Authorization": f"Bearer {token.get_secret_value()}"}
            with suppress(httpx.HTTPError, ValidationError):
                reply = httpx.get(address, headers=headers, timeout=60).raise_for_status()
                return InForce.model_validate_json(reply.content)
        return None

    @cached_property
    def in_force(self) -> InForce:
        if self.in_service:
            return self.in_service
        with Memory(None) as scratch:
            space, shared = scratch.space(), scratch.space(SHARED)
            configuration = Configuration(self.project, space, self.settings, shared, keeps=False)
            return configuration.read(self.project.default_branch)

    @cached_property
    def project_settings(self) -> ProjectSettings:
        found, project = self.in_force, self.project
        settings = ProjectSettings(**found.values, problems=tuple(found.problems))
        return with_rule_files(settings, partial(project.read, project.default_branch), ())

    def secrets(self) -> str:
        self.settings.require("gitlab_webhook_secret", "api_token")
        return "The hook's secret and the API token are set."

    def token(self) -> str:
        return f"{self.gitlab.url} knows the token as {self.gitlab.bot.username}."

    def scopes(self) -> str:
        try:
            token = self.gitlab.get(Token, "/personal_access_tokens/self")
        except NoAccessError:
            raise _DoubtError("GitLab does not say. See that the token has `api`.") from None
        if "api" not in token.scopes:
            has = ", ".join(token.scopes)
            raise PrecedentError(f"The token has only {has}. Make one with the scope `api`.")
        if token.expires_at and token.expires_at < (datetime.now(UTC) + EXPIRY_NOTICE).date():
            raise _DoubtError(f"The token expires on {token.expires_at}. Rotate it before then.")
        return "The token has the scope `api`."

    def role(self) -> str:
        if self.project.access(self.gitlab.bot.id) < DEVELOPER:
            raise PrecedentError(
                f"The bot needs the Developer role in {self.project.path} to resolve threads and "
                "set statuses. Give it under Manage > Members."
            )
        return f"The bot has at least the Developer role in {self.project.path}."

    def serving_hook(self) -> tuple[Hook, str]:
        """The project's own or else a group's, with the path of whichever has it."""
        project, url = self.project, self.settings.public_url
        connect = f"Run `precedent connect {project.path}`."
        status, is_hidden = project_status(self.settings, project.id), False
        if status.disconnected:
            raise PrecedentError(f"The project is disconnected. {connect}")
        try:
            if own := find_hook(project, url):
                return own, project.path
        except NoAccessError:
            is_hidden = True
        above = hooks_above(project, url)
        for group, hook in above.items():
            if hook:
                return hook, group
        if status.group_hook and (group := status.group_hook.group) not in above:
            raise _DoubtError(f"`connect` made a hook for {group}, which only an Owner can see.")
        if is_hidden:
            raise _DoubtError(
                "Only a Maintainer can see hooks. In Settings > Webhooks, see that one sends "
                "merge request, comment, emoji and pipeline events."
            )
        raise PrecedentError(f"Neither the project nor a group shows a hook. {connect}")

    def hook(self) -> str:
        (hook, owner), url = self.serving_hook(), self.settings.public_url
        connect = f"Run `precedent connect {owner}`."
        if url and hook.url != url + ROUTE:
            raise PrecedentError(f"The hook calls {hook.url}, not {url + ROUTE}. {connect}")
        missing = [event for event in EVENTS if not getattr(hook, event)]
        if missing and (missing != ["pipeline_events"] or self.project_settings.gate):
            raise PrecedentError(f"The hook lacks {', '.join(missing)}. {connect}")
        if hook.alert_status != "executable":
            raise PrecedentError(
                "GitLab has disabled the hook after failures. Once the service answers, "
                "send a test event from Settings > Webhooks."
            )
        if missing:
            raise _DoubtError(f"The hook lacks pipeline_events, which a gate needs. {connect}")
        return f"The hook calls {hook.url}."

    def config(self) -> str:
        found, self.shown = self.project_settings, self.in_force.settings
        caveat = "" if self.in_service else f" {NOT_FROM_SERVICE}"
        if self.in_force.halted:
            raise PrecedentError(self.in_force.halted + caveat)
        if found.problems:
            raise _DoubtError(" ".join(found.problems) + caveat)
        return f"The project's mode is `{found.mode}`.{caveat}"

    def gate(self) -> str:
        project, severity = self.project, self.project_settings.gate
        if self.in_force.halted:
            raise _SkippedError("Mend the settings first.")
        if not severity:
            return "The project has no merge gate."
        doubts = []
        if project.info.only_allow_merge_if_pipeline_succeeds is False:
            doubts.append(
                'The gate blocks nothing until "Pipelines must succeed" is on, in Settings > '
                "Merge requests."
            )
        ungated: dict[str, list[str]] = {}
        with suppress(NoAccessError):
            for info in islice(project.merge_requests(state="opened"), MAX_GATES):
                if reason := obstacle(MergeRequest(project, info)):
                    ungated.setdefault(reason, []).append(f"!{info.iid}")
        for reason, names in ungated.items():
            doubts.append(f"The gate could not be set on {', '.join(names)}. {reason}")
        if doubts:
            raise _DoubtError(" ".join(doubts))
        return f"A finding of severity {severity} or worse fails the head pipeline."

    def service(self) -> str:
        if not (url := self.settings.public_url):
            raise _SkippedError("Set PRECEDENT_PUBLIC_URL to check this.")
        try:
            httpx.get(f"{url}/health", timeout=30).raise_for_status()
        except httpx.HTTPError as error:
            cause = str(error).partition("\n")[0]
            advice = "Start the service, or correct PRECEDENT_PUBLIC_URL."
            raise PrecedentError(f"{url} is not healthy: {cause}. {advice}") from None
        return f"{url} is healthy."

    def model(self) -> str:
        with Memory(None) as scratch:
            if not (model := build_model(impatient(self.settings), scratch.space())):
                return "None, so reviews come from memory alone. PRECEDENT_PROVIDER chooses one."
            try:
                model.check()
            except ModelError as error:
                advice = "Check PRECEDENT_MODEL, the provider's credentials and its quota."
                raise PrecedentError(f"{error} {advice}") from None
        return f"{model.name} answers."

    def storage(self) -> str:
        settings, folder = self.settings, self.settings.data_dir.resolve()
        if settings.database_url or (folder / "memory.db").exists():
            open_memory(settings).close()
        if settings.database_url:
            return "PostgreSQL answers."
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise PrecedentError(f"{nearest} is no writable folder. Change PRECEDENT_DATA_DIR.")
        if not settings.backup_url:
            advice = "Where the disk is lost on restart, as on Cloud Run, set PRECEDENT_BACKUP_URL."
            kind = PrecedentError if settings.cloud_run_service else _DoubtError
            raise kind(f"{folder} is writable, but has no backup. {advice}")
        bucket, probe = Bucket(settings, timeout_seconds=20), f"doctor/{uuid.uuid4().hex}"
        try:
            bucket.write(probe, b"")
            bucket.delete([probe])
        except BucketError as error:
            raise PrecedentError(
                f"{error} Create it, and let this account write objects."
            ) from None
        return f"{folder} and {settings.backup_url} are writable."
