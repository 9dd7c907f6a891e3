"""SIGTERM while uploads are under way."""

import http.client
import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from app.cli.sync import Service
from memory_engine import Memory
from tests.support.servers import wait_for
from tests.support.service import API_TOKEN, RunningService


def test_uploads_that_a_stop_cuts_short_get_503_and_sync_sends_its_own_again(tmp_path, space):
    space.learn("Keep money in cents")
    spool, waits = tmp_path / "spool", []
    spool.mkdir()
    service = RunningService(tmp_path / "service", TMPDIR=spool, PRECEDENT_CATCH_UP_SECONDS=0)
    store = service.data_dir / "memory.db"

    def sleep(seconds):
        waits.append(seconds)
        if len(waits) == 1:
            writer.execute("ROLLBACK")
            service.process.wait(10)
        elif len(waits) == 2:
            with Memory(store) as memory:
                assert memory.revisions() == {}
            # A thread that waits for the database may outlast the process, but its file is empty.
            assert [file.stat().st_size for file in spool.iterdir()] in ([], [0])
            service.start()
        else:
            time.sleep(seconds)

    with service, ThreadPoolExecutor(1) as pool:
        service.worker_pid()
        # One upload is still arriving, and the other can't finish its merge.
        arriving = http.client.HTTPConnection(service.url.removeprefix("http://"))
        headers = {"Authorization": f"Bearer {API_TOKEN}", "Content-Length": "1000"}
        arriving.request("POST", "/sync-memory", b'{"precedent":', headers)
        writer = sqlite3.connect(store, isolation_level=None, check_same_thread=False)
        with closing(arriving), closing(writer):
            writer.execute("BEGIN IMMEDIATE")
            pushed = pool.submit(Service(service.url, API_TOKEN, sleep).push, space, "7")
            wait_for(lambda: len(list(spool.iterdir())) == 2, "both uploads")
            service.process.terminate()

            reply = arriving.getresponse()
            assert (reply.status, reply.getheader("Retry-After")) == (503, "5")
            assert "stopping" in json.load(reply)["detail"]
            assert pushed.result()["added"] == 1
        assert waits == [5, 1]
        assert '"status": 500' not in service.log()
