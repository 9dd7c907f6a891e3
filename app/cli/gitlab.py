"""Connect GitLab's projects and groups to the service, and check the set-up."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import output
from app.cli.options import Distil, Json
from memory_engine import PrecedentError
from memory_engine.code.text import clip

if TYPE_CHECKING:
    from app.cli.checkup import Check
    from app.gitlab.group import Group
    from app.settings import Settings

commands = typer.Typer()

_PROJECT = "A project or a group: its path, such as shop/web, or its URL. Or a project's id."
_OR_FILE = f"{_PROJECT} Or a local settings file, to check only that."
_STYLES = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}

Targets = Annotated[
    list[str], typer.Argument(metavar="PATH...", help=f"{_PROJECT} Several may be given.")
]
ServiceUrl = Annotated[
    str | None,
    typer.Option("--url", metavar="URL", help="The service, instead of $PRECEDENT_PUBLIC_URL."),
]


@commands.command()
def connect(names: Targets, url: ServiceUrl = None, distil: Distil = None) -> None:
    """Create or update the webhooks of projects or groups, and have the service learn the past."""
    from app.cli.connections.connect import Connector
    from app.cli.connections.targets import find_target
    from app.gitlab.client import GitLab
    from app.gitlab.group import Group

    settings = _settings(url)
    settings.require("gitlab_token", "gitlab_webhook_secret", "api_token", "public_url")
    assert settings.public_url
    assert settings.gitlab_webhook_secret
    secret = settings.gitlab_webhook_secret.get_secret_value()
    gitlab, connector = GitLab(settings), Connector(settings, settings.public_url, secret, distil)

    def connect_one(path: str) -> bool:
        target = find_target(gitlab, path)
        if isinstance(target, Group):
            return connector.group(target)
        connector.project(target)
        return True

    _for_each(names, settings, connect_one)


@commands.command()
def disconnect(names: Targets, url: ServiceUrl = None) -> None:
    """Remove the webhooks of projects or groups, and stop the service's work. Memory is kept."""
    from app.cli.connections.disconnect import Disconnector
    from app.cli.connections.targets import find_target
    from app.gitlab.client import GitLab
    from app.gitlab.errors import NoAccessError
    from app.gitlab.group import Group

    settings = _settings(url)
    settings.require("gitlab_token", "api_token", "public_url")
    assert settings.public_url
    gitlab, disconnector = GitLab(settings), Disconnector(settings, settings.public_url)

    def disconnect_one(path: str) -> bool:
        try:
            target = find_target(gitlab, path)
        except NoAccessError as error:
            disconnector.unseen_group(path, error)
            return False
        if isinstance(target, Group):
            return disconnector.group(target)
        return disconnector.project(target)

    _for_each(names, settings, disconnect_one)


@commands.command()
def doctor(
    project: Annotated[str | None, typer.Argument(metavar="[PROJECT]", help=_OR_FILE)] = None,
    url: ServiceUrl = None,
    as_json: Json = False,
) -> None:
    """Check the token, role, hook, settings, gate, model and storage, and say how to mend each."""
    if project and not _is_settings_file(Path(project)) and (group := _group_named(project, url)):
        return _doctor_group(group, url, as_json=as_json)
    checks = []
    for check in _checks(project, url):
        checks.append(check)
        if not as_json:
            output.say(f"{check.status:8} {check.name:8} {check.message}", _STYLES[check.status])
            _show_settings(check)
    if as_json:
        output.print_json({"checks": checks})
    if any(check.status == "failed" for check in checks):
        raise typer.Exit(2)


def _checks(project: str | None, url: str | None) -> Iterator["Check"]:
    from app.cli.checkup import check_file, run_checks
    from app.memory.checkout import CheckoutFiles
    from app.reviewer.config.values import SETTINGS_FILE

    if project and _is_settings_file(Path(project)):
        yield check_file(Path(project))
        return
    settings = _settings(url)
    yield from run_checks(settings, project and _path(project, settings))
    if not project:
        checkout = CheckoutFiles.around(Path())
        local = (checkout.repository.root if checkout else Path()) / SETTINGS_FILE
        if local.is_file():
            yield check_file(local)


def _show_settings(check: "Check") -> None:
    for key, setting in check.settings.items():
        value = setting.value
        if not setting.is_known:
            value = "unknown"
        elif value is None:
            value = "off"
        elif not (value and isinstance(value, str)):
            value = json.dumps(value, ensure_ascii=False)
        note = ", its last good value" if setting.is_last_good else ""
        output.say(f"{'':18}{key:13} {clip(value, 60):10} {setting.source}{note}")


def _is_settings_file(path: Path) -> bool:
    """A project's path may end in `.yml` too."""
    is_yaml = path.suffix in (".yml", ".yaml")
    return path.is_file() or (is_yaml and path.parent.is_dir())


def _settings(url: str | None) -> "Settings":
    from app.gitlab.hooks import ROUTE
    from app.settings import load_settings

    settings = load_settings()
    if url and not url.startswith(("http://", "https://")):
        raise PrecedentError(f"--url must start with https:// or http://, unlike `{url}`.")
    address = (url or settings.public_url or "").rstrip("/").removesuffix(ROUTE)
    return settings.model_copy(update={"public_url": address or None})


def _path(name: str, settings: "Settings") -> str:
    from app.cli.connections.targets import path_of

    return path_of(name, settings.gitlab_url)


def _for_each(names: list[str], settings: "Settings", step: Callable[[str], bool]) -> None:
    """One that fails is named, and the rest go on."""
    is_well = True
    for name in names:
        try:
            is_well &= step(_path(name, settings))
        except PrecedentError as error:
            output.warn(f"Error: {error}", "red")
            is_well = False
    if not is_well:
        raise typer.Exit(2)


def _group_named(name: str, url: str | None) -> "Group | None":
    """Whatever stands in the way, the checks of a project will name it."""
    from app.cli.connections.targets import find_target
    from app.gitlab.client import GitLab
    from app.gitlab.group import Group

    with suppress(PrecedentError):
        settings = _settings(url)
        target = find_target(GitLab(settings), _path(name, settings))
        return target if isinstance(target, Group) else None
    return None


def _doctor_group(group: "Group", url: str | None, *, as_json: bool) -> None:
    from app.cli.group_checkup import check_group, show_projects

    checkup = check_group(_settings(url), group)
    if as_json:
        output.print_json(checkup)
    else:
        for check in checkup.checks:
            output.say(f"{check.status:8} {check.name:8} {check.message}", _STYLES[check.status])
        show_projects(checkup.projects, _STYLES)
    if checkup.has_failed:
        raise typer.Exit(2)
