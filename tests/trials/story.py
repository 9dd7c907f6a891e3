"""A rule, and merge requests that break it once."""

from tests.support.long import LONG

# The long form has the real wait for a silent instance.
TAKEOVER = {} if LONG else {"PRECEDENT_TAKEOVER_SECONDS": 5}

RULE = {
    "content": "Never serialise a whole payment for a log line.",
    "bad": "logger.info(JSON.stringify(payment));",
    "good": "logger.info(payment.id);",
}


def teach(service, **lesson):
    return service.client.post("/learn", json=lesson or RULE).raise_for_status().json()


def break_rule(project, name="refund"):
    code = f"export function {name}(payment) {{\n  {RULE['bad']}\n}}\n"
    return project.open(f"Add {name}", {f"src/{name}.js": code})


def accepted(service, request):
    reply = service.send(request.event.payload)
    assert reply.status_code == 202, reply.text
    return request


def is_reviewed_once(request):
    return (len(request.threads), len(request.comments), len(request.notes)) == (1, 1, 2)


def recalled(service, query):
    reply = service.client.post("/recall", json={"query": query}).raise_for_status()
    return {result["text"] for result in reply.json()["results"]}
