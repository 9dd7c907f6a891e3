"""Run the web service, and move its data."""

from typing import Annotated

import typer

from app.cli import output
from app.cli.options import Json
from memory_engine.code.text import counted

# With the worker's own time to stop, this stays within the 10 s that Cloud Run allows.
REQUEST_GRACE_SECONDS = 3
# Longer than proxies keep an idle connection, or they would sometimes reuse a closed one.
KEEP_ALIVE_SECONDS = 620

commands = typer.Typer()


@commands.command()
def serve(
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on; 0.0.0.0 is all.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(metavar="P", min=0, max=65535, help="Instead of $PORT, or 8080."),
    ] = None,
) -> None:
    """Run the service that GitLab's webhook calls."""
    import uvicorn

    from app.logs import configure_logs
    from app.main import create_app
    from app.service import check_settings
    from app.settings import load_settings

    settings = load_settings()
    check_settings(settings)
    configure_logs(settings)
    try:
        uvicorn.run(
            create_app(settings),
            host=host,
            port=settings.port if port is None else port,
            log_config=None,
            log_level="info",
            access_log=False,
            timeout_graceful_shutdown=REQUEST_GRACE_SECONDS,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
        )
    except SystemExit:
        raise typer.Exit(2) from None  # It could not start, and has logged why.


@commands.command("move-to-postgres")
def move(as_json: Json = False) -> None:
    """Copy the stopped service's memory, state, jobs and runs to PRECEDENT_DATABASE_URL."""
    from app.cli.move import move_to_postgres
    from app.settings import load_settings

    moved = move_to_postgres(load_settings())
    if as_json:
        return output.print_json(moved)
    output.say(
        f"Moved {counted(moved.glyphs, 'item')} in {counted(moved.spaces, 'space')},"
        f" {counted(moved.jobs, 'unfinished job')} and {counted(moved.runs, 'run')}."
    )
