"""The webhook that calls the service, on a project or on a group."""

from app.gitlab.group import Group
from app.gitlab.project import Project
from app.gitlab.resources import Hook
from app.gitlab.signature import SIGNING_PREFIX

NAME = "Precedent"
ROUTE = "/webhook/gitlab"
EVENTS = ("merge_requests_events", "note_events", "emoji_events", "pipeline_events")

Owner = Project | Group


def find_hook(owner: Owner, service_url: str | None) -> Hook | None:
    """By its address or, if the service has moved, by its name."""
    hooks = _hooks(owner)
    found = [hook for hook in hooks if hook.url == f"{service_url}{ROUTE}"]
    found += [hook for hook in hooks if hook.name == NAME]
    found += [hook for hook in hooks if not service_url and hook.url.endswith(ROUTE)]
    return next(iter(found), None)


def install_hook(owner: Owner, service_url: str, secret: str) -> bool:
    """Create the hook or bring it up to date. True if it is new."""
    earlier = find_hook(owner, service_url)
    write_hook(owner, service_url, secret, earlier)
    return earlier is None


def write_hook(owner: Owner, service_url: str, secret: str, earlier: Hook | None = None) -> None:
    """In the place of an earlier one, or else as a new one."""
    path, signs = f"{owner.api}/hooks", secret.startswith(SIGNING_PREFIX)
    fields = {"url": service_url + ROUTE, "name": NAME, "push_events": False}
    fields |= dict.fromkeys(EVENTS, True) | {"signing_token" if signs else "token": secret}
    if earlier:
        owner.gitlab.put(f"{path}/{earlier.id}", **fields)
    else:
        owner.gitlab.post(path, **fields)
    # Releases before 19.0 ignore a signing token, but can send the same text as a secret token.
    if signs and (hook := find_hook(owner, service_url)) and not hook.signing_token_present:
        owner.gitlab.put(f"{path}/{hook.id}", **fields, token=secret)


def remove_hooks(owner: Owner, service_url: str) -> tuple[int, list[Hook]]:
    """Gives how many called this service, and the namesakes that stay: they may be another's."""
    hooks = _hooks(owner)
    ours = [hook for hook in hooks if hook.url == service_url + ROUTE]
    for hook in ours:
        owner.gitlab.delete(f"{owner.api}/hooks/{hook.id}")
    return len(ours), [hook for hook in hooks if hook.name == NAME and hook not in ours]


def _hooks(owner: Owner) -> list[Hook]:
    return list(owner.gitlab.each(Hook, f"{owner.api}/hooks"))
