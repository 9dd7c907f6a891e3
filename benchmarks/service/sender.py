"""Send webhooks at a steady rate. It runs in a process of its own, away from the sandbox."""

import http.client
import time
from concurrent.futures import ThreadPoolExecutor

THREADS = 64


def send_all(address: str, secret: str, bodies: list[bytes], rate: int) -> list[tuple[int, float]]:
    """Each status, and the seconds since the request was due, so that no stall can hide."""
    start = time.monotonic() + 0.5

    def send(number: int) -> tuple[int, float]:
        due = start + number / rate
        time.sleep(max(0, due - time.monotonic()))
        connection = http.client.HTTPConnection(address, timeout=10)
        connection.request("POST", "/webhook/gitlab", bodies[number], {"X-Gitlab-Token": secret})
        status = connection.getresponse().status
        connection.close()
        return status, time.monotonic() - due

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(send, range(len(bodies))))
