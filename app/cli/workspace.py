"""The folder and the settings that go with a local store."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from app.cli import output
from app.cli.options import find_root, store_path
from memory_engine import PrecedentError

if TYPE_CHECKING:
    from app.memory.checkout import CheckoutFiles
    from app.settings import Settings
    from memory_engine import Space
    from memory_engine.scanner import Folder


def project_folder(repo: Path) -> "Folder":
    from memory_engine.scanner import Folder

    return Folder(find_root(repo))


def working_tree(repo: Path) -> "CheckoutFiles | None":
    """None outside a repository."""
    from app.memory.checkout import CheckoutFiles

    return CheckoutFiles.around(repo)


def inside(folder: "Folder", repo: Path, path: Path) -> str:
    """A path as the store spells it. As in git, a relative one starts where the command does."""
    return folder.relative(repo.resolve() / path)


def item_id(typed: str, space: "Space", repo: Path) -> str:
    """A file's id is its path, which may be typed as for any other command."""
    path, mark, definition = typed.partition("::")
    with suppress(PrecedentError):
        if not space.get(typed):
            spelled = inside(project_folder(repo), repo, Path(path)) + mark + definition
            return spelled if spelled and space.get(spelled) else typed
    return typed


def lesson_glob(typed: str | None, repo: Path) -> str | None:
    return project_folder(repo).glob(typed) if typed else typed


def local_settings(repo: Path, db: Path | None) -> "Settings":
    """Caches go beside the store."""
    from app.settings import load_settings

    place = store_path(repo, db).resolve().parent
    return load_settings(find_root(repo)).model_copy(update={"data_dir": place})


def embedding_settings(repo: Path, db: Path | None) -> "Settings | None":
    """None where embeddings can't be on, which spares a quick command the loading of settings."""
    if os.environ.get("PRECEDENT_EMBEDDING_MODEL") or (find_root(repo) / "precedent.env").exists():
        return local_settings(repo, db)
    return None


def embed_new(space: "Space", repo: Path, db: Path | None) -> None:
    settings = embedding_settings(repo, db)
    if settings and settings.embedding_model:
        from app.memory.embeddings import embed
        from app.models import build_embedder

        try:
            if embedder := build_embedder(settings):
                embed(space, embedder, track=lambda p: output.progress(p, "Embedding", len(p)))
        except PrecedentError as error:
            output.warn(f"Some items have no embedding yet. {error}")
