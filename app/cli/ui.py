"""`precedent ui`."""

import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from app.cli import output
from app.cli.options import Db, Repo, find_root, open_memory
from app.cli.runs import open_runs
from memory_engine import PrecedentError
from memory_engine.code.git import Repository

HOST = "127.0.0.1"
USUAL_PORT = 8765

commands = typer.Typer()


@commands.command()
def ui(
    port: Annotated[
        int | None,
        typer.Option(metavar="P", min=0, max=65535, help=f"Instead of {USUAL_PORT} or a free one."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser, if run in a terminal.")] = True,
    repo: Repo = Path(),
    db: Db = None,
) -> None:
    """Open the dashboard on the local store. Only this machine can reach it."""
    import uvicorn

    from app.dashboard.local import create_local_app
    from app.dashboard.site import Site
    from app.memory.checkout import CheckoutFiles
    from app.settings import load_settings

    settings, checkout = load_settings(find_root(repo)), None
    with suppress(PrecedentError):  # A store can be opened outside any repository.
        checkout = CheckoutFiles(Repository(repo))
    with (
        open_memory(repo, db, create=db is None) as memory,
        open_runs(repo, db, settings) as runs,
        _listen(port) as listener,
        suppress(KeyboardInterrupt),
    ):
        key = secrets.token_hex(16)
        url = f"http://{HOST}:{listener.getsockname()[1]}/{key}/"
        output.say(f"The dashboard is at {url}\nCtrl-C stops it.")
        if browser and sys.stdout.isatty():
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        app = create_local_app(Site(memory, runs, settings, checkout=checkout), key)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise PrecedentError(f"Can't listen on port {port}: {error.strerror}.") from None
