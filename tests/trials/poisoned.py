"""The service, with a worker whose reviews go wrong as the merge request's title says."""

import os
import re
import signal
import sys
import threading

POISONS = {
    "Wait": lambda: threading.Event().wait(),
    "Hold the GIL": lambda: re.match(r"(a*)*b", "a" * 100),
    "Crash": lambda: os.kill(os.getpid(), signal.SIGKILL),
}
COMMAND = (sys.executable, "-m", __spec__.name, "serve")


def work():
    from app.bot import reviews, worker

    review = reviews.review

    def poisoned(change, *arguments, **options):
        if change.title in POISONS:
            POISONS[change.title]()
        return review(change, *arguments, **options)

    reviews.review = poisoned
    worker.main(worker.duties)


def serve():
    import runpy

    from app import service

    service.WORKER_MODULE = __spec__.name
    runpy.run_module("app.cli", run_name="__main__")


if __name__ == "__main__":
    serve() if sys.argv[1] == "serve" else work()
