"""Upload a store, or download a space."""

import tempfile
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from app.routes.access import DEVELOPER, READER, Project, RestoredView
from app.routes.bodies import room_for_body, save_upload
from app.routes.errors import refusals
from app.routes.uploads import Mode, Synced, download, upload
from memory_engine.layers import layers_of
from memory_engine.store.limits import MAX_FILE_BYTES
from memory_engine.store.records import SHARED

GROUPS_HEADER = "Precedent-Groups"
GZIP = "application/gzip"
_FILE = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
_BODIES = {"application/octet-stream": {"schema": _FILE}, "multipart/form-data": {"schema": _FORM}}

router = APIRouter(responses=refusals(401, 404, 422, 503))


@router.post(
    "/sync-memory",
    dependencies=DEVELOPER,
    responses=refusals(400, 403, 413),
    openapi_extra={"requestBody": {"required": True, "content": _BODIES}},
)
async def upload_store(
    request: Request, view: RestoredView, project: Project = None, mode: Mode = "merge"
) -> Synced:
    """Merge a Precedent or GLIA `memory.db`, or exported JSON Lines, gzipped or not."""
    async with room_for_body(request, MAX_FILE_BYTES):
        with tempfile.NamedTemporaryFile(prefix="precedent-upload-") as file:
            await save_upload(request, file)
            return await run_in_threadpool(upload, view, Path(file.name), project, mode)


@router.get(
    "/sync-memory",
    dependencies=READER,
    response_class=StreamingResponse,
    responses={200: {"content": {GZIP: {"schema": _FILE}}}},
)
def download_space(view: RestoredView, project: Project = None) -> StreamingResponse:
    """A project's space, or the shared one, as gzipped JSON Lines.

    The header `Precedent-Groups` names the spaces of the project's groups.
    """
    space = view.space(project or SHARED)
    headers = {"Content-Disposition": f'attachment; filename="{space.name}.jsonl.gz"'}
    groups = (each for each in layers_of(space)[1:-1] if each.revision())
    headers[GROUPS_HEADER] = " ".join(group.name for group in groups)
    return StreamingResponse(download(view.memory, space), media_type=GZIP, headers=headers)
