import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx

from app.cli.demo import shop
from memory_engine import Memory
from tests.support.repos import diff_of


@contextmanager
def running_ui(checkout):
    command = [sys.executable, "-m", "app.cli", "ui", "--port", "0"]
    with subprocess.Popen(command, cwd=checkout.root, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/\w+/", process.stdout.readline())[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=90) as client:
                yield client
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_the_pages_show_and_correct_the_local_store(checkout, precedent, tmp_path):
    checkout.commit("Start", shop.START)
    checkout.commit(shop.FIX_TITLE, shop.FIX)
    with running_ui(checkout) as client:
        assert "precedent history" in client.get("/").text
        precedent("history")
        assert "Memory growth" in client.get("/").text
        assert shop.FIX_TITLE in client.get("/memory").text

        csrf = re.search(r'name="csrf" value="(.+?)"', client.get("/try").text)[1]
        diff = diff_of(shop.REFUND, "", shop.REPEAT[shop.REFUND])
        assert shop.FIX_TITLE in client.post("/try", data={"csrf": csrf, "diff": diff}).text

        rule = {"text": "Close every cursor"}
        for elsewhere in ("/", "/export", f"/{'0' * 32}/memory"):
            reply = client.get(client.base_url.join(elsewhere))
            assert (reply.status_code, "`precedent ui` printed" in reply.text) == (404, True)
        signed = {**rule, "csrf": csrf}
        assert client.post(client.base_url.join("/teach"), data=signed).status_code == 404
        foreign = {"Sec-Fetch-Site": "same-site"}  # A page on another port of this machine.
        assert client.post("/teach", data=signed, headers=foreign).status_code == 403
        assert client.post("/teach", data=rule).status_code == 403
        assert client.get("/", headers={"Host": "rebound.example.test"}).status_code == 400
        assert client.post("/teach", data=signed).status_code == 303

        form, store = {"csrf": csrf, "into": "local"}, {"file": client.get("/export").content}
        assert "Store merged" in client.post("/upload", data=form, files=store).text
        with Memory(tmp_path / "two.db") as memory:
            for name in ("1", "2"):
                memory.space(name).learn("Close every cursor")
        store = {"file": (tmp_path / "two.db").read_bytes()}
        assert "The file holds several" in client.post("/upload", data=form, files=store).text
        lost = client.get("/no/such/page")
        assert (lost.status_code, 'href="../../"' in lost.text) == (404, True)
        assert client.get("/failures").status_code == 404
    assert precedent("recall", "cursor", "--json").json["results"][0]["text"] == rule["text"]


def test_a_taken_port_or_a_missing_store_is_named(precedent):
    assert "There is no store at" in precedent("ui", "--db", "typo.db", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in precedent("ui", "--port", port, status=2).stderr
