"""Export a space, upload a store after a preview, and undo an upload."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile

from app.dashboard.guard import get, post
from app.dashboard.pending import WAIT_MINUTES, Pending, Upload
from app.dashboard.visit import Visit
from app.durability.packing import pack, unpack
from app.memory.transfer import Arrival, import_spaces
from app.routes.backups import BACKUPS_KEPT, Backup, list_backups, read_backup
from app.routes.bodies import MB, move_content
from app.routes.uploads import preview_upload, take_upload
from app.service import NotFoundError
from memory_engine import PrecedentError, Space
from memory_engine.store.limits import MAX_FILE_BYTES
from memory_engine.store.records import SHARED, is_group
from memory_engine.store.staging import StagedSpace

_pending = Pending()


def export(visit: Visit) -> Response:
    name = quote(visit.titles[visit.space.name].lower().replace("/", "-").replace(" ", "-"))
    disposition = f"attachment; filename*=UTF-8''{name}.jsonl.gz"
    packed, headers = visit.site.export(visit.space), {"Content-Disposition": disposition}
    return StreamingResponse(packed, headers=headers, media_type="application/gzip")


def upload_form(visit: Visit) -> Response:
    return visit.show("upload.html", error="", **_about_form(visit))


def upload(visit: Visit) -> Response:
    """Only a merge of a project's own store is done without asking."""
    sent = visit.form.get("file")
    try:
        if not isinstance(sent, UploadFile) or not sent.filename:
            raise PrecedentError("Choose a file to upload.")
        with ExitStack() as stack:
            file = stack.enter_context(_temporary_file())
            move_content(sent.file, file)
            wants_replace = visit.site.service and visit.text("replace")
            given = Upload(
                file, visit.text("into").strip(), "replace" if wants_replace else "merge"
            )
            arrivals = _preview(visit, given)
            if given.mode == "merge" and not _strangers(visit, arrivals):
                return _carry_out(visit, given)
            stack.pop_all()
        return _ask(visit, given, arrivals)
    except PrecedentError as error:
        return visit.show_again("upload.html", error, **_about_form(visit))


def confirm_upload(visit: Visit) -> Response:
    try:
        if not (given := _pending.take(visit.text("upload"))):
            raise PrecedentError(
                f"That preview is no longer open: it was answered, is over {WAIT_MINUTES} minutes"
                " old, or another upload came after it. Nothing was done just now."
            )
        with given.file:
            return _carry_out(visit, given)
    except PrecedentError as error:
        return visit.show_again("upload.html", error, **_about_form(visit))


def cancel_upload(visit: Visit) -> Response:
    _pending.drop(visit.text("upload"))
    return visit.go("memory")


def undo_upload(visit: Visit) -> Response:
    with _temporary_file() as file:
        return _carry_out(visit, _from_backups(visit, file), restored=True)


def preview_backup(visit: Visit) -> Response:
    with ExitStack() as stack:
        given = _from_backups(visit, stack.enter_context(_temporary_file()))
        arrivals = _preview(visit, given)
        stack.pop_all()
    return _ask(visit, given, arrivals)


def _about_form(visit: Visit) -> dict[str, object]:
    backups: list[Backup] = []
    if service := visit.site.service:
        backups = [each for each in list_backups(service) if each.space == visit.space.name]
    return {"megabytes": MAX_FILE_BYTES // MB, "backups": backups}


def _temporary_file() -> IO[bytes]:
    return tempfile.NamedTemporaryFile(prefix="precedent-upload-")


def _from_backups(visit: Visit, file: IO[bytes]) -> Upload:
    """Every space that one upload changed, as it was before."""
    service = visit.site.service
    every = list_backups(service) if service else []
    backups = [each for each in every if each.name == visit.text("backup")]
    if not (service and backups):
        raise NotFoundError(f"That backup is gone. Only a project's last {BACKUPS_KEPT} are kept.")
    file.writelines(pack(part for each in backups for part in unpack(read_backup(service, each))))
    file.flush()
    return Upload(file, "" if backups[1:] else backups[0].space, "replace")


def _preview(visit: Visit, given: Upload) -> list[Arrival]:
    if not (service := visit.site.service):
        return _import(visit, given, dry_run=True)
    return preview_upload(service, Path(given.file.name), given.project, given.mode)


def _ask(visit: Visit, given: Upload, arrivals: list[Arrival]) -> Response:
    return visit.show(
        "preview.html",
        arrivals=arrivals,
        strangers=_strangers(visit, arrivals),
        into=given.project,
        mode=given.mode,
        key=_pending.hold(given),
    )


def _carry_out(visit: Visit, given: Upload, restored: bool = False) -> Response:
    backups: list[Backup] = []
    if service := visit.site.service:
        file = Path(given.file.name)
        arrivals, backups = take_upload(service, file, given.project, given.mode, back_up=True)
        visit.site.save()
    else:
        arrivals = _import(visit, given, dry_run=False)
    visit.titles = visit.site.titles()  # The upload may have added a project.
    return visit.show(
        "uploaded.html", arrivals=arrivals, backups=backups, mode=given.mode, restored=restored
    )


def _import(visit: Visit, given: Upload, *, dry_run: bool) -> list[Arrival]:
    into = visit.site.space(given.project) if given.project else None
    arrivals = import_spaces(visit.site.memory, Path(given.file.name), into, dry_run=dry_run)
    if not arrivals:
        raise PrecedentError("The store holds no memory.")
    return arrivals


def _strangers(visit: Visit, arrivals: list[Arrival]) -> list[StagedSpace]:
    """The parts of the store that would go to a project that they don't name, or to all."""
    return [
        source
        for arrival in arrivals
        for source in arrival.sources
        if not _belongs(source, visit.site.memory.space(arrival.space))
    ]


def _belongs(source: StagedSpace, space: Space) -> bool:
    if source.name == SHARED and not source.items:
        return True
    if is_group(source.name) or is_group(space.name):
        # Its path would not tell a group's spaces apart, and they have different readers.
        return source.name == space.name
    if source.project and space.project:
        # An origin remote's path includes the instance's sub-path.
        paths = (space.project.lower(), (space.url or "").split("/", 3)[-1].lower())
        return source.project.lower() in paths
    is_named = source.name.isdecimal() or not (space.project or space.name == SHARED)
    return is_named and source.name == space.name


routes = [
    get("/export", export),
    get("/upload", upload_form, "writer"),
    post("/upload", upload, limit=MAX_FILE_BYTES),
    post("/confirm-upload", confirm_upload),
    post("/cancel-upload", cancel_upload),
    post("/undo-upload", undo_upload),
    post("/preview-backup", preview_backup),
]
