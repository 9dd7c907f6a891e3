"""The tools that need only a memory. Their docstrings are what an agent reads."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Annotated, Any

from mcp.types import CallToolResult, TextContent
from pydantic import Field

from app.memory import glyphs, rules, stats
from app.memory.context import DEFAULT_TOKENS, context
from app.memory.graph import Direction, graph
from app.memory.learn import Draft, learn
from app.memory.recall import recall
from app.models import build_model
from app.reviewer import as_text, review
from app.runs import Runs, recording
from app.settings import Settings
from memory_engine import Change, Glyph, Memory, PrecedentError, Space, parse_diff
from memory_engine.glyph import Kind, Severity
from memory_engine.layers import layers_of
from memory_engine.rules.sweeping import SWEEP_SECONDS, Tree
from memory_engine.store.records import SHARED

Tool = Callable[..., Any]
TreeOf = Callable[[Space], Tree | None]
Data = dict[str, Any]
Count = Annotated[int, Field(ge=1, le=100)]
Query = Annotated[str, Field(max_length=100_000)]
Id = Annotated[str, Field(description="An item's id, or the start of it. A file's id is its path")]
SpaceName = Annotated[str, Field(description="A space or project from `stats`; mostly left out")]
Find = Callable[[str, bool], Space | None]
"""A space by its name or path, and whether it is about to be taught."""
Citable = Callable[[Space], Space]
"""A space with the siblings whose fixes its reviews may cite."""

MAX_SWEPT = 200
NOTHING = "Nothing in memory matches that."


class MemoryTools:
    """With no `default` space, questions go to all spaces and lessons to the shared one."""

    def __init__(
        self,
        memory: Memory,
        settings: Settings,
        default: str = "",
        runs: Runs | None = None,
        *,
        may_spend: Callable[[Space], bool] = lambda _: True,
        ledger: Space | None = None,
        tree_of: TreeOf = lambda _: None,
        find: Find | None = None,
        citable: Citable = lambda space: space,
    ) -> None:
        self.memory = memory
        self.settings = settings
        self.default = default
        self.runs = runs
        self.may_spend = may_spend
        self.ledger = ledger
        self.tree_of = tree_of
        self.citable = citable
        self.find: Find = find or (lambda name, _: memory.find(name))

    def reading(self) -> dict[str, Tool]:
        tools = (self.recall, self.context, self.review, self.sweep, self.show, self.stats)
        return {tool.__name__: tool for tool in tools} | {"list": self.list_glyphs}

    def writing(self) -> dict[str, Tool]:
        return {tool.__name__: tool for tool in (self.learn, self.edit, self.relate, self.forget)}

    def recall(
        self, query: Query, top_k: Count = 10, kind: Kind | None = None, space: SpaceName = ""
    ) -> CallToolResult:
        """Find the team's lessons, past fixes and code for a question, a name, an error, a merge
        request (`!12`) or a commit id."""
        spaces = layers_of(self._space(space)) if space or self.default else self.memory.spaces()
        found = recall(spaces, query, top_k, kinds=[kind] if kind else [], settings=self.settings)
        text = "\n\n".join(filter(None, (found.context or NOTHING, found.note)))
        caveat = {"caveat": found.caveat} if found.caveat else {}
        return _answer(text, {"results": [asdict(result) for result in found.results], **caveat})

    def context(
        self,
        query: Query = "",
        file_path: str = "",
        tokens: Annotated[int, Field(ge=50, le=100_000)] = DEFAULT_TOKENS,
        space: SpaceName = "",
    ) -> CallToolResult:
        """Get a briefing within a token budget: on a task, on a file that you are about to edit
        (its lessons, history, links and outline), or with neither on the whole project."""
        path = file_path and self._path(file_path)
        page = context(layers_of(self._space(space)), query, path, tokens, settings=self.settings)
        return _answer(page.context or NOTHING, asdict(page))

    def review(self, diff: str, space: SpaceName = "") -> CallToolResult:
        """Check a unified diff for mistakes that the team has fixed before, and broken lessons."""
        return self._reviewed(Change(parse_diff(diff)), self._space(space))

    def sweep(self, lesson_id: str = "", space: SpaceName = "") -> Data:
        """Find where today's code breaks one lesson, or all the active ones."""
        spaces = layers_of(self._space(space))
        tree = self.tree_of(spaces[0])
        if not tree:
            raise PrecedentError("There is no code to sweep here. Name a project as `space`.")
        swept = rules.sweep(spaces, tree, lesson_id, self._own_rules(), SWEEP_SECONDS)
        shown = [finding.model_dump(mode="json") for finding in swept.findings[:MAX_SWEPT]]
        return {"findings": shown, "count": len(swept.findings), "problems": swept.problems}

    def list_glyphs(
        self,
        kind: Kind | None = None,
        order: glyphs.Order = "recent",
        limit: Count = 20,
        offset: Annotated[int, Field(ge=0, le=10**9)] = 0,
        space: SpaceName = "",
    ) -> Data:
        """List the most recent or the strongest items, which are the things remembered."""
        kinds = [kind] if kind else []
        return {"glyphs": glyphs.listing(self._space(space), kinds, order, limit, offset)}

    def show(
        self,
        glyph_id: Id,
        label: str | None = None,
        direction: Direction = "both",
        space: SpaceName = "",
    ) -> Data:
        """Show an item whole, with its origin and neighbours. `label` and `direction` narrow the
        Mermaid diagram of those: `imports` and `in` give the files that import this one. A merge
        request (`!12`) or an exact error string also serves as the id."""
        chosen = self._space(space)
        details = glyphs.show(chosen, glyph_id)
        return {**details, "mermaid": graph(chosen, details["id"], label, direction).mermaid}

    def stats(self) -> Data:
        """Count what the memory holds, and list its spaces."""
        spaces = self.memory.spaces()
        return {**stats.stats(spaces), "spaces": stats.spaces(spaces)}

    def learn(
        self,
        content: str,
        source: str = "",
        path: Annotated[str, Field(description="A glob for the files where it applies")] = "",
        bad: Annotated[
            str | list[str], Field(description="Code that breaks it; reviews flag this")
        ] = "",
        good: Annotated[str | list[str], Field(description="What to write instead")] = "",
        space: SpaceName = "",
        language: Annotated[str, Field(description="The only language that it is about")] = "",
        severity: Severity | None = None,
    ) -> Data:
        """Remember a rule, a decision, or an error with its solution. Say why."""
        chosen = self._space(space, teaching=True)
        learned = learn(
            chosen,
            [Draft(content, source, self._glob(path), bad, good, language, severity)],
            tree=self.tree_of(chosen),
            settings=self.settings,
            ledger=self._ledger(),
            runs=self.runs,
        )
        return asdict(learned)

    def edit(
        self,
        glyph_id: Id,
        text: str | None = None,
        reason: str | None = None,
        path: str | None = None,
        bad: str | None = None,
        good: str | None = None,
        pinned: Annotated[bool | None, Field(description="A pinned item never fades")] = None,
        retired: Annotated[str | None, Field(description="Why it should not be cited")] = None,
        space: SpaceName = "",
    ) -> Data:
        """Correct, pin or retire an item. An empty string clears a field."""
        texts = {
            "text": text,
            "reason": reason,
            "path": path and self._glob(path),
            "bad": bad,
            "good": good,
        }
        chosen = self._space(space)
        return glyphs.edit(
            chosen, glyph_id, self.tree_of(chosen), **texts, pinned=pinned, retired=retired
        )

    def relate(
        self, glyph_id: Id, label: str, target: Id, remove: bool = False, space: SpaceName = ""
    ) -> Data:
        """Link one item to another, with a label such as `applies-to`."""
        return glyphs.relate(self._space(space), glyph_id, label, target, remove)

    def forget(
        self, glyph_id: Id = "", decay_rate: float = 0.0, faded: bool = False, space: SpaceName = ""
    ) -> Data:
        """Erase an item for good, weaken all that are not pinned by `decay_rate` (0 to 1), or
        erase the changes that have `faded`."""
        return glyphs.forget(self._space(space), [glyph_id] if glyph_id else [], decay_rate, faded)

    def _space(self, name: str = "", *, teaching: bool = False) -> Space:
        name = name or self.default or SHARED
        if found := self.find(name, teaching):
            return found
        if name != SHARED:
            raise PrecedentError(f"There is no space `{name}`. The `stats` tool lists them.")
        return self.memory.space(SHARED)

    def _reviewed(self, change: Change, space: Space, **about: Any) -> CallToolResult:
        model = build_model(self.settings, self._ledger()) if self.may_spend(space) else None
        runs, secrets = self.runs if model else None, self.settings.secrets()
        with recording(runs, "review", space.name, "An agent's change", secrets=secrets) as run:
            result = review(change, self.citable(space), model=model, recorder=run, **about)
        data = result.model_dump(mode="json", exclude={"lessons", "history"})
        return _answer(as_text(result), data)

    def _own_rules(self) -> Sequence[Glyph]:
        return ()

    def _ledger(self) -> Space:
        return self.ledger or self.memory.space(SHARED)

    def _glob(self, glob: str) -> str:
        return glob

    def _path(self, path: str) -> str:
        return path


def _answer(text: str, data: Data) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=data)
