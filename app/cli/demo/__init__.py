"""`precedent demo`."""

import shutil
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from app.cli import output
from memory_engine import PrecedentError

commands = typer.Typer()


@commands.command()
def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Leave the service running afterwards.")
    ] = False,
) -> None:
    """Watch a fix on Monday catch the same mistake on Tuesday. Needs no account or network."""
    from app.cli.demo import shop
    from app.cli.demo.screen import Screen
    from app.cli.demo.service import DemoService
    from app.cli.demo.story import Story
    from app.models.choice import chosen_model
    from app.sandbox import Sandbox
    from app.settings import load_settings

    if not shutil.which("git"):
        raise PrecedentError("The demo needs git. Install it, and run this again.")
    settings = load_settings()
    judge = "Memory alone reviews: no model is set, and nothing leaves this machine."
    if settings.provider != "none":
        judge = f"Memory and the model {chosen_model(settings)} ({settings.provider}) review."
    # Like Ctrl-C, these must stop the service and delete its files.
    for ending in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))

    screen = Screen(output.console())
    screen.say("Precedent remembers what your team fixed.", "bold")
    screen.say(f"This is the real service, beside a stand-in for GitLab.\n{judge}", "dim")
    with Sandbox() as gitlab, DemoService(gitlab, settings) as service:
        Story(gitlab.create_project(shop.PATH, shop.START), service, screen).tell()
        if serve:
            screen.heading("Still running", "Ctrl-C stops it and deletes its data.")
            output.say(f"Dashboard:    {service.url}/\nSign in with: {service.token}")
            screen.say("Memory shows Monday's fix, and Reviews how Tuesday's finding arose.", "dim")
            with suppress(KeyboardInterrupt):
                service.wait()
        else:
            screen.heading("Next", "See what it would have caught in your own repository:")
            screen.say("  precedent backtest --repo PATH --last 500 --learn-before 5000", "bold")
