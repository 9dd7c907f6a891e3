from urllib.parse import urljoin

import pytest

from tests.support.service import WEBHOOK_SECRET

PROXY = {"Host": "precedent.example", "X-Forwarded-Proto": "https"}


@pytest.mark.parametrize("path", ["/webhook/gitlab/", "//webhook/gitlab", "/webhook/gitlab//?a=b"])
def test_an_event_is_accepted_at_an_address_with_extra_slashes(service, project, path):
    request = project.open("Add a cart", {"cart.js": "export const cart = [];\n"})
    headers = PROXY | {"X-Gitlab-Token": WEBHOOK_SECRET}
    reply = service.client.post(service.url + path, json=request.event.payload, headers=headers)
    service.settle()
    assert (reply.status_code, len(request.comments)) == (202, 1)


@pytest.mark.parametrize(
    ("method", "path"),
    [("GET", "/health"), ("POST", "/recall"), ("POST", "/mcp"), ("GET", "/assets"), ("GET", "/no")],
)
@pytest.mark.parametrize("token", [{}, {"Authorization": "Bearer wrong"}])
def test_other_routes_answer_as_they_do_without_the_slash(service, method, path, token):
    plain, slashed = (
        service.client.request(method, each, json={"query": "cart"}, headers=PROXY | token)
        for each in (path, f"{path}/")
    )
    assert slashed.status_code == plain.status_code
    assert not slashed.is_redirect


def test_a_page_leads_to_its_own_address_under_the_proxys_scheme_and_path(service):
    reply = service.client.get("/memory/?q=cart", headers=PROXY, follow_redirects=False)
    shown = urljoin("https://tools.example/precedent/memory/?q=cart", reply.headers["Location"])
    assert shown == "https://tools.example/precedent/memory?q=cart"
