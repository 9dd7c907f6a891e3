"""The tools of a developer's machine, which may also read the files of one project."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Literal

from mcp.types import CallToolResult
from pydantic import Field

from app.mcp.tools import Count, Data, MemoryTools, Query, SpaceName, Tool
from app.memory.checkout import CheckoutFiles
from app.memory.recall import reinforce
from app.memory.transfer import export_file, import_file
from app.runs import Runs
from app.settings import Settings
from memory_engine import Change, Glyph, Memory, Precedent, PrecedentError, Space, parse_diff
from memory_engine.code.git import Repository
from memory_engine.scanner import Folder, pending, scan_folder
from memory_engine.store.records import LOCAL

MAX_LISTED = 200
MAX_SKIPS_NAMED = 20


class WorkspaceTools(MemoryTools):
    def __init__(
        self,
        memory: Memory,
        settings: Settings,
        folder: Folder,
        default: str = LOCAL,
        runs: Runs | None = None,
    ) -> None:
        super().__init__(
            memory,
            settings,
            default,
            runs,
            tree_of=lambda _: CheckoutFiles.around(self.folder.root),
        )
        self.folder = folder

    def reading(self) -> dict[str, Tool]:
        return super().reading() | {"changes": self.changes}

    def writing(self) -> dict[str, Tool]:
        tools = (self.scan, self.learn_file, self.transfer)
        return super().writing() | {tool.__name__: tool for tool in tools}

    def review(self, diff: str = "", space: SpaceName = "") -> CallToolResult:
        """Before you commit, check for mistakes that the team has fixed before, and for broken
        lessons. With no unified `diff`, it checks this branch and its uncommitted work."""
        if diff and not (self.folder.root / ".git").exists():
            return super().review(diff, space)
        repository = Repository(self.folder.root)
        files = CheckoutFiles(repository)
        change = Change(parse_diff(diff)) if diff else repository.change(ignores=files.ignores())
        return self._reviewed(
            change,
            self._space(space),
            files=files,
            project=files.settings(change),
            rules=files.review_rules(),
        )

    def _own_rules(self) -> Sequence[Glyph]:
        checkout = CheckoutFiles.around(self.folder.root)
        return checkout.rules().lessons if checkout else ()

    def changes(self) -> Data:
        """List the files that were added, modified or deleted since the last scan."""
        states = list(pending(self._space(), self.folder).items())
        listed = [{"path": path, "state": state} for path, state in states[:MAX_LISTED]]
        return {"changes": listed, "count": len(states)}

    def scan(
        self,
        path: Annotated[str, Field(description="Only this folder of the project")] = "",
        force: bool = False,
    ) -> Data:
        """Learn the code and documents that changed since the last scan."""
        report = scan_folder(self._space(), self.folder, [self._path(path)], force=force)
        few = len(report.skipped) <= MAX_SKIPS_NAMED
        return asdict(report) | ({} if few else {"skipped": dict(Counter(report.skipped.values()))})

    def learn_file(self, file_path: str) -> Data:
        """Scan one file, after you have written or deleted it."""
        return self.scan(file_path)

    def transfer(self, action: Literal["export", "import"], file_path: str) -> Data:
        """Export the memory to a `.jsonl` file in the project, or merge such a file or a
        Precedent or GLIA `memory.db` into it."""
        file = self.folder.root / self._path(file_path)
        if action == "import":
            return {"spaces": import_file(self.memory, file)}
        if not file.name.endswith((".jsonl", ".jsonl.gz")) or file.exists():
            raise PrecedentError("Name a new file that ends in .jsonl or .jsonl.gz.")
        return export_file(self.memory.spaces(), file)

    def _space(self, name: str = "", *, teaching: bool = False) -> Space:
        name = name or self.default
        if name in (self.default, LOCAL):
            return self.memory.find(name) or self.memory.space(name)
        return super()._space(name, teaching=teaching)

    def _ledger(self) -> Space:
        return self._space()

    def _glob(self, glob: str) -> str:
        return self.folder.glob(glob)

    def _path(self, path: str) -> str:
        return self.folder.relative(path)


class GliaTools(WorkspaceTools):
    """Also the tools, arguments and defaults of GLIA 0.3 to 0.6."""

    def reading(self) -> dict[str, Tool]:
        return super().reading() | {"recall": self.glia_recall, "detect_changes": self.changes}

    def writing(self) -> dict[str, Tool]:
        own = (self.glia_learn, self.glia_forget, self.glia_sync)
        return super().writing() | {tool.__name__.removeprefix("glia_"): tool for tool in own}

    def glia_recall(
        self, query: Query, top_k: Count = 10, adapt: bool = False, explore: bool = False
    ) -> CallToolResult:
        """Find the team's lessons, past fixes and code for a question, a name or an error.
        `adapt` strengthens the best of them. `explore` has no effect."""
        answer = self.recall(query, top_k)
        if adapt:
            reinforce(self._space(), [Precedent(**p) for p in answer.structured_content["results"]])
        return answer

    def glia_learn(self, content: str, source: str = "", offline: bool = True) -> Data:
        """Remember a rule, a decision, or an error with its solution. Unless `offline`, a model
        also distils it."""
        settings = self.settings.model_copy(update={"provider": "none"} if offline else {})
        plain = WorkspaceTools(self.memory, settings, self.folder, self.default, self.runs)
        return plain.learn(content, source)

    def glia_forget(self, decay_rate: float = 0.01, glyph_id: str = "") -> Data:
        """Weaken every item that is not pinned, or erase the one with `glyph_id`."""
        return self.forget(glyph_id) if glyph_id else self.forget(decay_rate=decay_rate)

    def glia_sync(self) -> Data:
        """Learn the code and documents that changed since the last scan."""
        return self.scan()
