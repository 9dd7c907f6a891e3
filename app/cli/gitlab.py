"""Connect a GitLab project to the service, and check the set-up."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import output
from app.cli.options import Distil, Json
from memory_engine import PrecedentError
from memory_engine.code.text import clip

if TYPE_CHECKING:
    import httpx

    from app.cli.checkup import Check
    from app.settings import Settings

commands = typer.Typer()

_PROJECT = "Its path, such as group/shop, its URL or its id."
_OR_FILE = f"{_PROJECT} Or a local settings file, to check only that."
_STYLES = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}

ServiceUrl = Annotated[
    str | None,
    typer.Option("--url", metavar="URL", help="The service, instead of $PRECEDENT_PUBLIC_URL."),
]


@commands.command()
def connect(
    project: Annotated[str, typer.Argument(metavar="PROJECT", help=_PROJECT)],
    url: ServiceUrl = None,
    distil: Distil = None,
) -> None:
    """Create or update a project's webhook, and have the service learn its past."""
    from app.gitlab.client import GitLab
    from app.gitlab.errors import GitLabError
    from app.gitlab.hooks import ROUTE, install_hook
    from app.gitlab.project import Project

    settings = _settings(url)
    settings.require("gitlab_token", "gitlab_webhook_secret", "api_token", "public_url")
    assert settings.public_url
    assert settings.gitlab_webhook_secret
    found = Project.find(GitLab(settings), _path(project, settings))
    # The service is asked first: GitLab disables a hook that keeps failing.
    _ask_service(settings, "POST", f"/projects/{found.id}/warm-start")
    output.say(f"The service is learning the code and the earlier merges of {found.path}.")
    secret, address = settings.gitlab_webhook_secret.get_secret_value(), settings.public_url + ROUTE
    try:
        is_new = install_hook(found, settings.public_url, secret)
    except GitLabError as error:
        causes = {
            403: "Managing hooks takes the Maintainer role and the scope `api`.",
            422: "GitLab calls a private address only if an administrator allows it.",
        }
        raise PrecedentError(
            f"{error} {causes.get(error.status or 0, '')}\nTo add the hook by hand, open "
            f"{found.url}/-/hooks and give {address}, the value of GITLAB_WEBHOOK_SECRET, "
            "and the events for merge requests, comments, emoji and pipelines."
        ) from None
    output.say(f"{'Created' if is_new else 'Updated'} the webhook that calls {address}.")
    if distil:
        _start_distilling(settings, f"/projects/{found.id}/distil?last={distil}")


@commands.command()
def doctor(
    project: Annotated[str | None, typer.Argument(metavar="[PROJECT]", help=_OR_FILE)] = None,
    url: ServiceUrl = None,
    as_json: Json = False,
) -> None:
    """Check the token, role, hook, settings, gate, model and storage, and say how to mend each."""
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


def _path(project: str, settings: "Settings") -> str:
    path = project.removeprefix(f"{settings.gitlab_url}/").partition("/-/")[0]
    if "://" in path:
        raise PrecedentError(f"{project} is not on {settings.gitlab_url}. Set GITLAB_URL.")
    return path.strip("/").removesuffix(".git")


def _start_distilling(settings: "Settings", route: str) -> None:
    output.say(_ask_service(settings, "GET", route).json()["estimate"], "bold")
    if sys.stdin.isatty():
        typer.confirm("Go on?", default=True, abort=True)
    _ask_service(settings, "POST", route)
    output.say("The service is writing the rules. At the daily cap, it waits for the next day.")


def _ask_service(settings: "Settings", method: str, route: str) -> "httpx.Response":
    import httpx

    assert settings.api_token
    url, token = settings.public_url, settings.api_token.get_secret_value()
    try:
        reply = httpx.request(
            method,
            f"{url}{route}",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise PrecedentError(f"The service at {url} did not answer: {error}") from None
    if reply.status_code in (401, 403):
        raise PrecedentError(f"The service at {url} refused PRECEDENT_API_TOKEN.")
    if not reply.is_success:
        raise PrecedentError(
            f"The service at {url} answered {reply.status_code}: {reply.text:.200}"
        )
    return reply
