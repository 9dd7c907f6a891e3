"""What a prompt should know about a question, a file or the whole project, within a budget."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from app.memory.markdown import LINE_CHARS, count_tokens, headline, render, title
from app.memory.recall import recall
from memory_engine import Glyph, Precedent, PrecedentError, Space
from memory_engine.code.globs import applies
from memory_engine.code.intent import fix_likeness, is_housekeeping
from memory_engine.code.text import clip
from memory_engine.glyph import SCANNED
from memory_engine.scanner.stored import scanned

if TYPE_CHECKING:
    from app.settings import Settings

DEFAULT_TOKENS = 2000
CANDIDATES = 30
GLYPHS_PER_FILE = 2
EXCERPT_CHARS = 500
MAX_FOLDERS = 15
MAX_LISTED = 10
MAX_NAMED = 8
_TALLY_TOKENS = 5
_CHANGES_READ = 1000
_CHANGES_RECALLED = 200


@dataclass(frozen=True, slots=True)
class Context:
    context: str
    """Markdown."""
    tokens: int
    """An estimate that errs on the high side."""
    paths: list[str]
    """The files that it points to."""


class _Page:
    """Takes blocks for as long as they fit."""

    def __init__(self, tokens: int) -> None:
        self.tokens = tokens
        self.text = ""
        self.paths: dict[str, None] = {}

    def add(self, block: str, path: str | None = None, limit: int | None = None) -> bool:
        gap = "\n\n" if block.startswith("#") else "\n"
        text = self.text + gap + block if self.text else block
        if count_tokens(text) > (limit or self.tokens):
            return False
        self.text = text
        if path:
            self.paths[path] = None
        return True

    def section(
        self, heading: str, blocks: Iterable[tuple[str, str | None]], share: float = 1.0
    ) -> None:
        """It may fill `share` of the room that is left."""
        spent = count_tokens(self.text)
        limit = spent + int((self.tokens - spent) * share)
        opening, left_out = f"## {heading}\n", 0
        for block, path in blocks:
            if self.add(opening + block, path, limit - _TALLY_TOKENS):
                opening = ""
            else:
                left_out += 1
        if left_out and not opening:
            self.add(f"- and {left_out} more")


def context(
    spaces: Sequence[Space],
    query: str = "",
    path: str = "",
    tokens: int = DEFAULT_TOKENS,
    *,
    settings: "Settings | None" = None,
) -> Context:
    """The project's space comes first. With neither a query nor a path, an overview of it."""
    page = _Page(tokens)
    if path:
        page.tokens = tokens // 2 if query else tokens
        _file(page, spaces, path)
        page.tokens = tokens
    if query:
        found = recall(spaces, query, CANDIDATES, settings=settings)
        if found.caveat:
            page.add(f"\n{found.caveat}" if page.text else found.caveat)
        _answer(page, query, found.results)
    if not path and not query:
        _project(page, spaces)
    return Context(page.text, count_tokens(page.text), list(page.paths))


def _answer(page: _Page, query: str, results: list[Precedent]) -> None:
    shown: Counter[str] = Counter()
    for precedent in results:
        path = precedent.path if precedent.kind in SCANNED else None
        if path and shown[path] >= GLYPHS_PER_FILE:
            continue
        blocks = (render(precedent, query, chars) for chars in (EXCERPT_CHARS, LINE_CHARS))
        if any(page.add(block, path) for block in blocks):
            shown[path or ""] += 1


def _file(page: _Page, spaces: Sequence[Space], path: str) -> None:
    space = spaces[0]
    own = sorted(space.glyphs(kinds=SCANNED, path=path), key=lambda glyph: glyph.line or 0)
    words = "\n".join([path, *(glyph.text for glyph in own)])
    lessons = _lessons_for(spaces, path, words)
    changes = _changes_to(space, path)
    if not (own or lessons or changes):
        raise PrecedentError(f"The memory has nothing on {path}. Check the path, or run `scan`.")
    page.add(f"# {path}", path)
    page.section("Lessons", ((render(p, chars=EXCERPT_CHARS), None) for p in lessons), 0.5)
    page.section("Changes", map(_change_line, changes), 0.3)
    page.section("Links", _link_lines(space, path), 0.4)
    page.section("Outline", ((f"- {g.line}: {headline(g)}", None) for g in own if g.name))


def _link_lines(space: Space, path: str) -> Iterator[tuple[str, None]]:
    grouped = defaultdict(list)
    for near in space.neighbours(path):
        grouped[near.label, near.direction].append(near.id)
    for (label, direction), ids in grouped.items():
        more = f" and {len(ids) - MAX_NAMED} more" if ids[MAX_NAMED:] else ""
        arrow = "→" if direction == "out" else "←"
        yield f"- {label} {arrow} {', '.join(ids[:MAX_NAMED])}{more}", None


def _lessons_for(spaces: Sequence[Space], path: str, words: str) -> list[Precedent]:
    """Those that share the file's words, and those whose glob names it."""
    alike = spaces[0].recall(words, CANDIDATES, ["lesson"])
    aimed = [Precedent.of(g) for g in _lessons(spaces) if g.path]
    fitting = {p.id: p for p in alike + aimed if applies(p.path, path)}
    return sorted(fitting.values(), key=lambda precedent: not precedent.path)[:MAX_LISTED]


def _lessons(spaces: Sequence[Space]) -> list[Glyph]:
    """The pinned first, then space by space the strongest."""
    found: dict[str, Glyph] = {}
    for space in spaces:
        for lesson in space.glyphs(kinds=["lesson"], order="strongest"):
            found.setdefault(lesson.id, lesson)
    return sorted(found.values(), key=lambda lesson: not lesson.pinned)


def _changes_to(space: Space, path: str) -> list[Glyph]:
    """No index has whole paths. So the latest changes are all read, and older ones recalled."""
    read = {glyph.id: glyph for glyph in space.glyphs(kinds=["change"], limit=_CHANGES_READ)}
    older = (p.id for p in space.recall(path, _CHANGES_RECALLED, ["change"]) if p.id not in read)
    found = (*read.values(), *filter(None, map(space.get, older)))
    touching = (g for g in found if g.footprint and path in g.footprint.paths and not g.retired)
    return sorted(touching, key=_fixes_first)[:MAX_LISTED]


def _fixes_first(change: Glyph) -> tuple[bool, float, float]:
    """Fixes, other changes, then chores; of each, the newest first."""
    is_chore = is_housekeeping(change.text)
    fix = 0.0 if is_chore else max(fix_likeness(change.text, change.reason), 0.0)
    return is_chore, -fix, -change.created


def _project(page: _Page, spaces: Sequence[Space]) -> None:
    space = spaces[0]
    page.add(f"# {space.project or 'This project'}")
    lessons = _lessons(spaces)[:CANDIDATES]
    blocks = ((render(Precedent.of(lesson), chars=EXCERPT_CHARS), None) for lesson in lessons)
    page.section("Lessons", blocks, 0.5)
    paths = sorted(scanned(space))
    folders = Counter("/".join(path.split("/")[:-1][:2]) or "." for path in paths)
    sizes = ((f"- {folder}/ ({count})", None) for folder, count in folders.most_common(MAX_FOLDERS))
    page.section("Folders, with their number of files", sizes, 0.3)
    recent = (g for g in space.glyphs(kinds=["change"], limit=MAX_LISTED) if not g.retired)
    page.section("Recent changes", map(_change_line, recent), 0.35)
    files = [glyph for path in paths if (glyph := space.get(path))]
    linked = Counter(link.target for glyph in files for link in glyph.links)
    files.sort(key=lambda g: (g.id.lower() != "readme.md", -linked[g.id], g.id.count("/")))
    lines = (_file_line(space, file) for file in files[:CANDIDATES])
    page.section("Files, the most used first", lines)


def _change_line(change: Glyph) -> tuple[str, None]:
    return f"- {headline(change)} ({title(Precedent.of(change))})", None


def _file_line(space: Space, file: Glyph) -> tuple[str, str]:
    about = headline(file) or _defined(space, file.id)
    return f"- {file.id}: {about}" if about else f"- {file.id}", file.id


def _defined(space: Space, path: str) -> str:
    glyphs = sorted(space.glyphs(kinds=SCANNED, path=path), key=lambda glyph: glyph.line or 0)
    names = (g.name for g in glyphs if g.name and "." not in g.name and g.name[0] != "_")
    return clip(", ".join(dict.fromkeys(names)), LINE_CHARS)
