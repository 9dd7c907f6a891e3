import os
import sys

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from app.mcp.server import build_server
from app.mcp.workspace import WorkspaceTools
from app.runs import Runs
from app.settings import Settings
from memory_engine import Memory
from memory_engine.scanner import Folder
from tests.support.models import ModelServer
from tests.support.repos import change_of, diff_of
from tests.support.service import API_TOKEN, READ_TOKEN, RunningService

LESSON = {"content": "Never eval input", "bad": "eval(text)", "good": "json.loads(text)"}
READING = {"recall", "context", "review", "sweep", "list", "show", "stats"}


@pytest.fixture
def call(memory, checkout):
    server = build_server(WorkspaceTools(memory, Settings(), Folder(checkout.root)))

    async def ask(name, arguments):
        async with Client(server) as client:
            return await client.call_tool(name, arguments)

    def tool(name, fails=False, **arguments):
        result = anyio.run(ask, name, arguments)
        assert result.is_error == fails, result.content
        return result.content[0].text if fails else result.structured_content

    return tool


def test_retiring_or_forgetting_names_the_shared_copy(call):
    lesson = call("learn", **LESSON)["lessons"][0]["id"]
    call("learn", **LESSON, space="shared")
    for said in (call("edit", glyph_id=lesson, retired="Old"), call("forget", glyph_id=lesson)):
        assert f"`shared` has a copy, {lesson}, which reviews still cite" in said["note"]


def test_an_agent_scans_learns_and_checks_its_work(call, checkout):
    checkout.commit("Add", {"pay.py": "def charge(card): ...\n"})
    assert call("scan")["scanned"] == 1
    assert call("recall", query="charge", top_k=1)["results"][0]["id"] == "pay.py::charge"
    lesson = call("learn", **LESSON)["lessons"][0]["id"]

    checkout.write({"read.py": "value = eval(text)\n"})
    assert call("changes")["changes"] == [{"path": "read.py", "state": "added"}]
    (finding,) = call("review")["findings"]
    assert (finding["path"], finding["precedents"][0]["id"]) == ("read.py", lesson)
    call("learn_file", file_path=str(checkout.root / "read.py"))
    assert "Never eval input" in call("context", file_path="read.py")["context"]


def test_an_agent_asks_for_a_merge_request_and_is_told_of_a_weak_match(call, memory):
    change = change_of("a.py", "", "x = 1\n", "Lock the ledger", source="!7")
    memory.space().learn_changes([change])
    assert call("show", glyph_id="!7")["id"] == change.commit
    (found,) = call("recall", query="!7")["results"]
    assert (found["id"], found["match"], found["created"]) == (change.commit, "exact", change.time)
    assert "weak" in call("recall", query="kafka consumer ledger storm")["caveat"]


def test_an_agent_is_told_what_a_rule_matches_and_sweeps_with_it(call, checkout):
    checkout.commit("Add", {"read.py": "import os\nvalue = eval(os.environ['A'])\n"})
    (check,) = call("learn", **LESSON)["checks"]
    assert (check["matches"], check["places"][0]["line"]) == (1, 2)
    for lesson in ("", check["lesson"]):
        (finding,) = call("sweep", lesson_id=lesson)["findings"]
        assert (finding["path"], finding["line"]) == ("read.py", 2)


def test_an_agent_looks_after_the_memory(call):
    one, other = (call("learn", content=text)["lessons"][0]["id"] for text in ("Cents", "UTC"))
    assert call("edit", glyph_id=one, pinned=True, text="Whole cents")["pinned"]
    call("relate", glyph_id=one, label="see-also", target=other)
    assert "Whole cents" in call("show", glyph_id=other)["mermaid"]
    call("transfer", action="export", file_path="out.jsonl")
    call("forget", glyph_id=other)
    assert call("transfer", action="import", file_path="out.jsonl")["spaces"][0]["added"] == 0
    assert [glyph["id"] for glyph in call("list")["glyphs"]] == [one]
    assert call("stats")["spaces"][0]["name"] == "local"
    assert "no space `other`" in call("recall", fails=True, query="x", space="other")


def test_a_models_work_is_recorded(memory, checkout, tmp_path):
    async def session(tools):
        async with Client(build_server(tools)) as client:
            await client.call_tool("learn", {"content": "Never eval input"})
            await client.call_tool("review", {"diff": diff_of("a.py", "", "value = eval(text)")})

    with ModelServer() as model, Runs(tmp_path / "runs.db") as runs:
        folder = Folder(checkout.root)
        anyio.run(session, WorkspaceTools(memory, Settings(**model.settings()), folder, runs=runs))
        assert [run.kind for run in runs.page() if run.usage.calls] == ["review", "distil"]


def test_paths_stay_inside_the_workspace(call, checkout, tmp_path):
    (tmp_path / "private.py").write_text("def private(): ...")
    checkout.write({"package.json": "{}"})
    (checkout.root / "up").symlink_to(tmp_path)
    for path in ("../private.py", str(tmp_path / "private.py"), "up/private.py", "a\0"):
        assert "outside" in call("learn_file", fails=True, file_path=path)
    assert "outside" in call("scan", fails=True, path="up")
    assert "outside" in call("transfer", fails=True, action="export", file_path="up/out.jsonl")
    assert "new file" in call("transfer", fails=True, action="export", file_path="package.json")
    assert call("stats")["glyphs"] == 0


def test_rules_written_for_glia_work_on_stdio_beside_the_command_line(run, checkout):
    checkout.write({"pay.py": "def charge(card): ...\n"})
    arguments = ["-m", "app.cli", "mcp", "--tool-prefix", "glia_", "--repo", str(checkout.root)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    calls = {
        "glia_detect_changes": {},
        "glia_scan": {"path": "", "force": True},
        "glia_learn_file": {"file_path": "pay.py"},
        "glia_learn": {"content": "Charge once", "source": "chat", "offline": True},
        "glia_recall": {"query": "charge", "top_k": 5, "adapt": True, "explore": False},
        "glia_forget": {"decay_rate": 0.01},
        **{f"glia_{name}": {} for name in ("sync", "changes", "stats")},
    }

    async def session():
        async with Client(server) as client:
            for name, given in calls.items():
                assert not (await client.call_tool(name, given)).is_error, name
            run("learn", "Refund once")
            return await client.call_tool("glia_recall", {"query": "refund"})

    assert "Refund once" in anyio.run(session).content[0].text
    assert "Charge once" in run("recall", "charge").stdout


def test_the_service_offers_no_files_and_a_reader_no_writing_or_model(tmp_path):
    with Memory(tmp_path / "data" / "memory.db") as memory:
        memory.space("7").describe("group/shop", None)
        memory.space("8").learn("Never eval anything of another project")

    async def session(token, name, arguments):
        headers = {"Authorization": f"Bearer {token}", "Host": "precedent.example.test"}
        url = f"{service.url}/mcp?project=group/shop"
        async with (
            httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            tools = {tool.name for tool in (await client.list_tools()).tools}
            return tools, await client.call_tool(name, arguments)

    with ModelServer() as model, RunningService(tmp_path, **model.environment("openai")) as service:
        assert service.client.post("/mcp", headers={"Authorization": ""}).status_code == 401
        tools, refused = anyio.run(session, READ_TOKEN, "learn", LESSON)
        assert (tools, refused.is_error) == (READING, True)
        tools, learned = anyio.run(session, API_TOKEN, "learn", LESSON)
        assert tools == READING | {"learn", "edit", "relate", "forget"}
        assert learned.structured_content["space"] == "7"
        _, found = anyio.run(session, READ_TOKEN, "recall", {"query": "eval"})
        assert [each["text"] for each in found.structured_content["results"]] == [LESSON["content"]]
        diff = diff_of("a.py", "", "value = eval(text)")
        model.requests.clear()
        _, reviewed = anyio.run(session, READ_TOKEN, "review", {"diff": diff})
        assert "a.py:1" in reviewed.content[0].text
        assert not model.requests
        anyio.run(session, API_TOKEN, "review", {"diff": diff})
        assert model.requests
