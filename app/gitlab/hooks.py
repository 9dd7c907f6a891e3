"""The project webhook that calls the service."""

from app.gitlab.project import Project
from app.gitlab.resources import Hook
from app.gitlab.signature import SIGNING_PREFIX

NAME = "Precedent"
ROUTE = "/webhook/gitlab"
EVENTS = ("merge_requests_events", "note_events", "emoji_events", "pipeline_events")


def find_hook(project: Project, service_url: str | None) -> Hook | None:
    """By its address or, if the service has moved, by its name."""
    hooks = list(project.gitlab.each(Hook, f"{project.api}/hooks"))
    found = [hook for hook in hooks if hook.url == f"{service_url}{ROUTE}"]
    found += [hook for hook in hooks if hook.name == NAME]
    found += [hook for hook in hooks if not service_url and hook.url.endswith(ROUTE)]
    return next(iter(found), None)


def install_hook(project: Project, service_url: str, secret: str) -> bool:
    """Create the hook or bring it up to date. True if it is new."""
    path, signs = f"{project.api}/hooks", secret.startswith(SIGNING_PREFIX)
    fields = {"url": service_url + ROUTE, "name": NAME, "push_events": False}
    fields |= dict.fromkeys(EVENTS, True) | {"signing_token" if signs else "token": secret}
    if earlier := find_hook(project, service_url):
        project.gitlab.put(f"{path}/{earlier.id}", **fields)
    else:
        project.gitlab.post(path, **fields)
    # Releases before 19.0 ignore a signing token, but can send the same text as a secret token.
    if signs and (hook := find_hook(project, service_url)) and not hook.signing_token_present:
        project.gitlab.put(f"{path}/{hook.id}", **fields, token=secret)
    return earlier is None
