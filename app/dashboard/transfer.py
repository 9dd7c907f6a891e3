"""Export a space, and upload a store."""

import tempfile
from pathlib import Path
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile

from app.dashboard.guard import get, post
from app.dashboard.visit import Visit
from app.routes.bodies import MB, move_content
from app.routes.uploads import Mode, Synced
from memory_engine import PrecedentError
from memory_engine.store.limits import MAX_FILE_BYTES

_MEGABYTES = MAX_FILE_BYTES // MB


def export(visit: Visit) -> Response:
    name = quote(visit.titles[visit.space.name].lower().replace("/", "-").replace(" ", "-"))
    disposition = f"attachment; filename*=UTF-8''{name}.jsonl.gz"
    packed, headers = visit.site.export(visit.space), {"Content-Disposition": disposition}
    return StreamingResponse(packed, headers=headers, media_type="application/gzip")


def upload_form(visit: Visit) -> Response:
    return visit.show("upload.html", megabytes=_MEGABYTES, error="")


def upload(visit: Visit) -> Response:
    try:
        synced = _merge(visit)
    except PrecedentError as error:
        return visit.show_again("upload.html", error, megabytes=_MEGABYTES)
    return visit.show("uploaded.html", synced=synced)


def _merge(visit: Visit) -> Synced:
    sent = visit.form.get("file")
    if not isinstance(sent, UploadFile) or not sent.filename:
        raise PrecedentError("Choose a file to upload.")
    mode: Mode = "replace" if visit.text("replace") else "merge"
    with tempfile.NamedTemporaryFile(prefix="precedent-upload-") as file:
        move_content(sent.file, file)
        return visit.site.upload(Path(file.name), visit.text("into").strip(), mode)


routes = [
    get("/export", export),
    get("/upload", upload_form, "administrator"),
    post("/upload", upload, limit=MAX_FILE_BYTES),
]
