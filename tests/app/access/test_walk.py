"""Every route, page and MCP tool, as a Maintainer of one project, shows nothing of another.

They are taken from the app, so a later one is walked too. It is offered every field in `fields`.
"""

import gzip
import json
import re
from dataclasses import dataclass
from itertools import product

import pytest
from fastapi.routing import iter_route_contexts

from app import dashboard
from app.main import app
from app.sandbox import Role, Sandbox
from tests.support.models import ModelServer
from tests.support.people import Caller, deliver, service_with_sign_in
from tests.support.service import API_TOKEN
from tests.support.team import AFTER, BEFORE, MISTAKE, payment, refund

SECRET = "zebra"
"""It is in every name and text of the other projects, but for what may be quoted."""
FIX = "Stop serialising payments, said the okapi"
GROUP_LESSON = "Giraffes count money in cents"
TWICE = "Close every cursor"
DIFF = "--- /dev/null\n+++ b/refund.js\n@@ -0,0 +1,5 @@\n" + "".join(
    f"+{line}\n" for line in refund(MISTAKE).splitlines()
)
PAGES = {route.path for route in dashboard.routes}
ROUTES = sorted(
    (method, route.path)
    for route in iter_route_contexts(app.routes)
    for method in (route.methods or set()) - {"HEAD"}
)


@dataclass
class Target:
    """A project and the things in it, by every name that a request can give."""

    id: str
    path: str
    group: str
    group_space: str
    item: str = "lesson-0123456789ab"
    run: str = "987654"
    job: str = "no-such-job"
    problem: str = "876543"
    backup: str = "20200101T000000.000000Z.jsonl.gz"

    def names(self):
        return [self.id, self.path, self.group, self.group_space]


MISSING = Target("765432", "shop/ghost", "phantom", "group-654321-private")


class World:
    def __init__(self, gitlab, service, shares):
        self.gitlab, self.service, self.shares = gitlab, service, shares
        self.admin = Caller(service, API_TOKEN)
        for group in ("shop", f"{SECRET}-corp"):
            gitlab.group(group).members[gitlab.bot.id] = Role.DEVELOPER
        holder = self.create(f"shop/{SECRET}-settings")
        holder.commit({".precedent.yml": f"mode: approve\n{SECRET}: 1\n"}, "Hold reviews")
        self.own = self.create("shop/web")
        self.own.open("Add a page", {"page.py": "a = 1\n"})
        self.lesson = self.admin.taught(self.own.path, TWICE)
        self.admin.taught("shop", GROUP_LESSON)
        self.admin.taught("shared", TWICE)
        deliver(gitlab, service)
        self.member = Caller.member(gitlab, service, {self.own: Role.MAINTAINER})

    def create(self, path):
        return self.gitlab.create_project(path, {"pay.js": payment(BEFORE)})

    def add_others(self):
        """One of every thing that a project can have."""
        gitlab, admin = self.gitlab, self.admin
        self.sibling = other = self.create("shop/vault" if self.shares else f"shop/{SECRET}")
        other.open(FIX if self.shares else f"Fix the {SECRET}", {"pay.js": payment(AFTER)}).merge()
        deliver(gitlab, self.service)
        lesson = admin.taught(other.path, f"Feed the {SECRET}", path=f"{SECRET}/*", bad="eval(x)")
        admin.taught(other.path, TWICE, source=SECRET)
        other.open(f"Hold the {SECRET}", {f"{SECRET}/a.py": f"{SECRET} = eval(text)\n"})
        admin.tool("review", diff=DIFF.replace("refund", SECRET))  # A run of the shared space.
        deliver(gitlab, self.service)
        store = admin.get("/sync-memory", params={"project": other.id}).content
        where = {"project": other.id, "mode": "replace"}
        (backup,) = admin.post("/sync-memory", params=where, content=store).json()["backups"]

        public = self.create(f"{SECRET}-corp/open")
        public.settings["visibility"] = "public"
        admin.taught(public.path, f"The public {SECRET} keeps cursors too")
        space = admin.teach(f"{SECRET}-corp", f"Count each {SECRET}").json()["space"]

        other.open(f"Lose the {SECRET}", {"b.py": "b = 1\n"})
        fault = gitlab.fail("GET", f"^/projects/{other.id}$", 403, times=None)
        deliver(gitlab, self.service, failed=1)
        fault.release()
        overview = admin.get("/", params={"project": other.id}).text
        self.other = Target(
            str(other.id),
            other.path,
            f"{SECRET}-corp",
            space,
            lesson,
            re.search(r"run\?project=\d+&amp;id=(\d+)", overview)[1],
            self.service.failed_jobs()[0]["id"],
            re.search(r"problem=(\d+)", overview)[1],
            backup.rpartition("/")[2],
        )
        self.public = Target(str(public.id), public.path, f"{SECRET}-corp", space)

    def exports(self):
        names = (self.other.id, self.other.group_space, self.public.id)
        return [text_of(self.admin.get("/sync-memory", params={"project": n})) for n in names]


@pytest.fixture(scope="module", params=[False, True], ids=["apart", "sharing"])
def world(request, tmp_path_factory):
    groups = {"shop": {"settings": f"shop/{SECRET}-settings", "share_fixes": request.param}}
    with Sandbox() as gitlab, ModelServer() as model:
        gitlab.project_ids = iter(range(432_100, 433_000))  # So that an id is found only as one.
        variables = {"PRECEDENT_GROUPS": json.dumps(groups), **model.environment("openai")}
        with service_with_sign_in(tmp_path_factory.mktemp("walk"), gitlab, **variables) as service:
            made = World(gitlab, service, request.param)
            made.alone = looks(made)
            made.add_others()
            made.in_company = looks(made)
            yield made


def text_of(reply):
    is_packed = reply.headers.get("content-type") == "application/gzip"
    body = gzip.decompress(reply.content).decode() if is_packed else reply.text
    body = re.sub(r"<time.*?</time>", "", body, flags=re.DOTALL)
    return f"{reply.status_code} {reply.headers.get('location', '')} {body}"


def fields(name, things, path=""):
    """`name` is the project or space that the request is about, if any."""
    given = {
        **dict.fromkeys(("project", "into", "space", "reach"), name),
        **dict.fromkeys(
            ("id", "glyph_id", "lesson", "lesson_id", "target", "silence"), things.item
        ),
        **dict.fromkeys(("group", "path"), things.group),
        **dict.fromkeys(("q", "query"), "cursor payment feed count hold"),
        **dict.fromkeys(("text", "content"), "Name each test"),
        "job": things.job,
        "problem": things.problem,
        "backup": things.backup,
        "iid": "2",
        "last": "1",
        "diff": DIFF,
        "label": "applies-to",
        "copies": "yes",
        "service_url": "http://127.0.0.1:1",
    }
    if path in ("/run", "/review-again"):
        given["id"] = things.run
    return {key: value for key, value in given.items() if value}


def ask(caller, method, path, name, things):
    given = fields(name, things, path)
    address = path.format(project_id=name if name.isdecimal() else things.id, **given)
    if method == "GET":
        return caller.get(address, params=given)
    if path not in ("/upload", "/sync-memory"):
        body = {"data": given} if path in PAGES else {"json": given}
        return caller.request(method, address, params=given, **body)
    # With no project named, a store goes to the one that it names.
    store = caller.get("/sync-memory", params={"project": "shared"})
    lines = text_of(store).split(" ", 2)[2].replace('"shared"', json.dumps(things.id))
    return caller.post(address, params=given, files={"file": ("memory.jsonl", lines)})


def walk(caller, name, things, *, writes=True):
    """Each answer, by what was asked."""
    answers = {}
    for method, path in ROUTES:
        if writes or method == "GET" or path in ("/recall", "/try"):
            answers[method, path] = text_of(ask(caller, method, path, name, things))
    for tool in caller.tools():
        if writes or (tool["annotations"]["readOnlyHint"] and tool["name"] != "review"):
            given = fields(name, things).items()
            arguments = {k: v for k, v in given if k in tool["inputSchema"]["properties"]}
            answers["tool", tool["name"]] = json.dumps(caller.tool(tool["name"], **arguments))
            arguments.pop("space", None)
            by_address = caller.tool(tool["name"], name, **arguments)
            answers["tool at ?project=", tool["name"]] = json.dumps(by_address)
    return answers


def looks(world):
    """What the member is shown of their own project, their group and everything."""
    own = Target(str(world.own.id), world.own.path, "shop", "shared", world.lesson, "1")
    return {
        (name, *asked): answer
        for name in ("", *own.names())
        for asked, answer in walk(world.member, name, own, writes=False).items()
        if asked[1] != "/try"  # It shows how long it took.
    }


def without_names(answer, things):
    """An answer may repeat what was asked."""
    for field in ("job", "backup", "item", "path", "group_space", "group", "id"):
        value = getattr(things, field)
        for written in (value, value.replace("/", "%2F")):
            answer = answer.replace(written, f"<{field}>")
    return re.sub(r"no run \d+", "no run <run>", answer)


def test_the_walk_takes_in_the_whole_app():
    assert {("GET", "/openapi.json"), ("POST", "/recall"), ("GET", "/memory")} <= set(ROUTES)
    others = [route.path for route in iter_route_contexts(app.routes) if not route.methods]
    assert others == ["/mcp", "/assets"]


def test_an_administrator_finds_the_other_project_by_the_same_walk(world):
    answers = walk(world.admin, world.other.id, world.other, writes=False)
    found = {asked for (_, asked), answer in answers.items() if SECRET in answer}
    pages = {"/", "/memory", "/glyph", "/reviews", "/run", "/held", "/export", "/failures"}
    routes = {"/recall", "/sync-memory", "/projects/{project_id}/held"}
    assert pages | routes | {"/projects/{project_id}/settings", "recall", "list", "show"} <= found


def test_no_answer_and_no_count_changes_when_other_projects_arrive(world):
    assert world.alone[world.own.path, "GET", "/glyph"].startswith("200")
    assert GROUP_LESSON in world.alone["shop", "GET", "/sync-memory"]
    for asked, answer in world.in_company.items():
        assert answer == world.alone[asked], asked
        assert SECRET not in answer.lower(), asked


def test_a_hidden_project_is_answered_as_one_that_does_not_exist(world):
    before = world.exports()
    for hidden, kind in product((world.other, world.public), range(len(MISSING.names()))):
        missing = walk(world.member, MISSING.names()[kind], MISSING)
        for asked, answer in walk(world.member, hidden.names()[kind], hidden).items():
            assert not answer.startswith("500"), asked
            assert without_names(answer, hidden) == without_names(missing[asked], MISSING), asked
    assert world.exports() == before


def test_only_a_siblings_quoted_fix_shows_and_only_with_sharing(world):
    own = str(world.own.id)
    tried = world.member.post("/try", data={"project": own, "diff": DIFF}).text
    reviewed = json.dumps(world.member.tool("review", own, diff=DIFF))
    for answer in (tried, reviewed):
        assert (FIX in answer, f"{world.sibling.path}!1" in answer) == (world.shares,) * 2
        assert SECRET not in answer


def test_the_things_of_another_project_are_not_reached_through_ones_own(world):
    before = world.exports()
    for name in ("", str(world.own.id), "shop", "shared"):
        missing = walk(world.member, name, MISSING)
        for asked, answer in walk(world.member, name, world.other).items():
            status = answer.partition(" ")[0]
            if status.startswith(("4", "5")):
                assert without_names(answer, world.other) == without_names(missing[asked], MISSING)
            assert status != "500", asked
            assert SECRET not in without_names(answer, world.other).lower(), (name, asked)
            if asked[1] not in ("/try", "review"):
                assert "okapi" not in answer, (name, asked)
    assert world.exports() == before
    assert len(world.service.failed_jobs()) == 1
    assert "lost access" in world.admin.get("/failures").text
