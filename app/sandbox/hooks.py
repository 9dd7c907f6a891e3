"""Webhooks and their delivery."""

import base64
import hmac
import json
import time
import uuid
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]

SIGNING_PREFIX = "whsec_"
_TIMEOUT_SECONDS = 10
_SWITCHES = {
    "merge_request": "merge_requests_events",
    "note": "note_events",
    "emoji": "emoji_events",
    "pipeline": "pipeline_events",
    "push": "push_events",
}


@dataclass
class Event:
    payload: Json
    key: str = field(default_factory=lambda: str(uuid.uuid4()))
    statuses: list[int | None] = field(default_factory=list)
    """The answer to each delivery; None where there was none."""

    @property
    def kind(self) -> str:
        return str(self.payload["object_kind"])

    @property
    def body(self) -> bytes:
        return json.dumps(self.payload).encode()

    def for_group_hook(self, hook_id: int) -> "Event":
        """It comes with another key. The answer is still recorded in this event's `statuses`."""
        return replace(self, key=str(uuid.uuid5(uuid.UUID(self.key), str(hook_id))))

    def headers(self, *secrets: str) -> dict[str, str]:
        """A signing token (`whsec_…`) signs the event; any other secret is sent as it is."""
        sent_at = str(int(time.time()))
        headers = {
            "Content-Type": "application/json",
            "X-Gitlab-Event": f"{self.kind.replace('_', ' ').title()} Hook",
            "X-Gitlab-Webhook-UUID": str(uuid.uuid4()),
            "Idempotency-Key": self.key,
            "webhook-id": self.key,
            "webhook-timestamp": sent_at,
        }
        for secret in secrets:
            if secret.startswith(SIGNING_PREFIX):
                key = base64.b64decode(secret.removeprefix(SIGNING_PREFIX))
                digest = hmac.digest(key, f"{self.key}.{sent_at}.".encode() + self.body, "sha256")
                headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
            else:
                headers["X-Gitlab-Token"] = secret
        return headers


@dataclass
class Hook:
    id: int
    settings: Json
    """As the API takes them: `url`, `token`, `signing_token`, `note_events` and so on."""

    @classmethod
    def for_everything(cls, hook_id: int, url: str, secret: str) -> "Hook":
        name = "signing_token" if secret.startswith(SIGNING_PREFIX) else "token"
        return cls(hook_id, {"url": url, name: secret} | dict.fromkeys(_SWITCHES.values(), True))

    @property
    def switches(self) -> dict[str, bool]:
        return {
            name: str(self.settings.get(name, name == "push_events")).lower() == "true"
            for name in _SWITCHES.values()
        }

    def deliver(self, event: Event) -> None:
        """Post once, as GitLab does: a failure is recorded and never retried."""
        if self.switches[_SWITCHES[event.kind]]:
            event.statuses.append(self._post(event))

    def _post(self, event: Event) -> int | None:
        address = urlsplit(self.settings["url"])
        # Tests register made-up public addresses, which must never be called.
        if address.scheme != "http" or address.hostname not in ("127.0.0.1", "localhost"):
            return None
        secrets = filter(None, map(self.settings.get, ("token", "signing_token")))
        connection = HTTPConnection("127.0.0.1", address.port, timeout=_TIMEOUT_SECONDS)
        try:
            connection.request("POST", address.path, event.body, event.headers(*secrets))
            return connection.getresponse().status
        except (OSError, HTTPException):
            return None
        finally:
            connection.close()
