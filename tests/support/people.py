"""People who call the real service with their own GitLab tokens."""

import re

import httpx

from tests.support.service import RunningService

MCP_HEADERS = {"Accept": "application/json, text/event-stream"}


def service_with_sign_in(folder, gitlab, **variables):
    usual = {
        "GITLAB_URL": gitlab.url,
        "GITLAB_TOKEN": gitlab.token,
        "PRECEDENT_GITLAB_SIGN_IN": "true",
        "PRECEDENT_CATCH_UP_SECONDS": 0,
        "PRECEDENT_WARM_START": 0,
        "PRECEDENT_RETRY_SECONDS": 0.01,
    }
    return RunningService(folder, **usual | variables)


def deliver(gitlab, service, failed=0):
    for event in gitlab.take_events():
        service.send(event.payload)
    service.settle(failed=failed)


class Caller(httpx.Client):
    """With a token, it sends that as Bearer. Without, it is a browser."""

    def __init__(self, service, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=service.url, headers=headers, timeout=90, trust_env=False)
        self.token = token

    @classmethod
    def member(cls, gitlab, service, roles):
        """`roles` is by project or group."""
        user = gitlab.add_user(f"person{len(gitlab.users)}")
        for place, role in roles.items():
            place.members[user.id] = role
        caller = cls(service, gitlab.add_token(user, ("read_api",)))
        caller.user = user
        return caller

    def teach(self, project, content, **fields):
        return self.post("/learn", params={"project": project}, json={"content": content, **fields})

    def taught(self, project, content, **fields):
        return self.teach(project, content, **fields).raise_for_status().json()["lessons"][0]["id"]

    def rpc(self, method, parameters, project=None):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        query = {"project": project} if project else {}
        return self.post("/mcp", params=query, json=message, headers=MCP_HEADERS)

    def tools(self):
        return self.rpc("tools/list", {}).json()["result"]["tools"]

    def tool(self, name, project=None, **arguments):
        reply = self.rpc("tools/call", {"name": name, "arguments": arguments}, project)
        return reply.raise_for_status().json()["result"]

    def csrf(self):
        return re.search(r'name="csrf" value="(.+?)"', self.get("/try").text)[1]
