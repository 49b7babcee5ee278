"""Examines one language's part of a change, with a server on the base and one on the tip."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from lsp_recorder.git.checkout import files_with_word
from lsp_recorder.languages.registry import parse
from lsp_recorder.model.base import stable_id
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import Lookup
from lsp_recorder.review import callers, errors
from lsp_recorder.review.breaks import Break
from lsp_recorder.review.replay import Replayer
from lsp_recorder.review.subject import Subject
from lsp_recorder.review.uses import AffectedUse, affected_uses
from lsp_recorder.servers.client import RefusedError
from lsp_recorder.servers.table import Choice
from lsp_recorder.symbols.checkouts import Checkouts, Progress
from lsp_recorder.symbols.tree import Error, Tree
from lsp_recorder.symbols.uses import Finder

_MAX_DOUBTED = 50


@dataclass
class Examination:
    subject: Subject
    choice: Choice
    paths: list[str]
    progress: Progress
    whole_project: bool = True

    label: str = ""
    breaks: list[Break] = field(default_factory=list)
    uses: dict[int, list[AffectedUse]] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    checked: int = 0
    new_errors: list[Error] = field(default_factory=list)
    others: list[Finding] = field(default_factory=list)
    missing: set[str] = field(default_factory=set)
    refusals: list[str] = field(default_factory=list)

    def run(self, checkouts: Checkouts, review: Review) -> None:
        self.label = self.choice.server.name
        self.breaks = callers.breaks_in(self.subject, set(self.paths))
        stopped = checkouts.run(self._examine(checkouts, review))
        self._conclude(review, stopped)

    async def _examine(self, checkouts: Checkouts, review: Review) -> None:
        subject, began = self.subject, time.monotonic()
        self.progress(f"Starting {self.label}")
        names = {change.name for change in self.breaks}
        mentions = (
            files_with_word(subject.workspace.repo, subject.base, names) if subject.base else []
        )
        async with (
            checkouts.serve(self.choice, subject.base) as base,
            checkouts.serve(self.choice, subject.tip) as tip,
        ):
            likely = dict.fromkeys([*self.paths, *mentions])
            own = set(tip.files)
            self.files = [path for path in likely if path in own]
            self.files += [path for path in tip.files if path not in likely and self.whole_project]
            with_errors: asyncio.Queue[tuple[str, list[Error]] | None] = asyncio.Queue()

            async def on_base() -> None:
                await self._find_uses(base, mentions)
                review.seconds["callers"] = (
                    review.seconds.get("callers", 0) + time.monotonic() - began
                )
                while entry := await with_errors.get():
                    await self._compare(base, tip, *entry)

            await asyncio.gather(on_base(), self._check_tip(tip, with_errors))
            self.label = tip.client.label
            for index, change in enumerate(self.breaks):
                if index in self.uses:
                    self.uses[index] = await callers.still_affected(
                        subject, change, self.uses[index], tip
                    )
            if self.whole_project:
                self.others += [finding async for finding in errors.silenced(subject, tip)]
                await self._doubted_answers(tip)

    async def _find_uses(self, base: Tree, mentions: list[str]) -> None:
        await base.open_projects_of(mentions)
        finder = Finder(base)
        for index, change in enumerate(self.breaks):
            self.progress(f"Finding the users of {change.title} ({index + 1}/{len(self.breaks)})")
            try:
                self.uses[index] = await affected_uses(finder, change)
            except RefusedError as error:
                self.refusals.append(str(error))

    async def _check_tip(
        self, tip: Tree, with_errors: "asyncio.Queue[tuple[str, list[Error]] | None]"
    ) -> None:
        for number, path in enumerate(self.files, 1):
            self.progress(f"Checking for errors with {self.label} ({number}/{len(self.files)})")
            try:
                with_errors.put_nowait((path, await tip.errors(path)))
            except RefusedError as error:
                self.refusals.append(str(error))
        with_errors.put_nowait(None)

    async def _compare(self, base: Tree, tip: Tree, path: str, found: list[Error]) -> None:
        unresolved = {error: errors.missing_dependency(error, tip) for error in found}
        self.missing |= {name for name in unresolved.values() if name}
        found = [error for error in found if not unresolved[error]]
        old_path = next((c.old_path for c in self.subject.changes if c.path == path), path)
        before = await base.errors(old_path) if found and old_path in base.files else []
        self.new_errors += errors.new_among(self.subject, found, before)
        self.checked += 1

    async def _doubted_answers(self, tip: Tree) -> None:
        lookups = [
            s for s in self.subject.record.of(Lookup) if not s.by_client and not s.after_commit
        ]
        # An answer was not relied on if the agent asked the same again and got a sound one.
        last = {(s.op, s.symbol or s.id): s for s in lookups if s.status == "answered"}
        doubted = [
            s
            for s in last.values()
            if (s.stale or s.indexing) and s.at and s.at.path_in_commit in tip.files
        ]
        replayer = Replayer(self.subject.workspace, self.subject.record, self.subject.tip, tip)
        for lookup in doubted[:_MAX_DOUBTED]:
            again = await replayer.replay(lookup, as_on_disk=True)
            if again.result == "differs" and lookup.at:
                when = "from old text" if lookup.stale else "while the server was indexing"
                self.others.append(
                    Finding(
                        id=stable_id("stale-answer", lookup.id),
                        kind="stale-answer",
                        level="blind-spot",
                        commit=self.subject.tip,
                        path=lookup.at.path_in_commit,
                        line=lookup.at.commit_line,
                        message=f"the {lookup.op} lookup for {lookup.symbol or 'a symbol'} "
                        f"was answered {when}: {again.reason}",
                    )
                )

    def _conclude(self, review: Review, stopped: str | None) -> None:
        subject = self.subject
        causes: dict[tuple[str, int], str] = {}
        for index, uses in self.uses.items():
            change = self.breaks[index]
            symbol = callers.symbol_of(subject, change, uses, self.new_errors, self.breaks)
            review.symbols += [symbol] if symbol.callers else []
            review.record.findings += callers.findings_for(subject, change, symbol)
            causes |= {(c.path, c.line): callers.cause_of(symbol) for c in symbol.callers}
        review.record.findings += [
            *errors.new_error_findings(subject, self.new_errors, causes),
            *self.others,
        ]
        review.was_cut_short |= bool(stopped or self.refusals)
        has_syntax = any(parse(path, b"") for path in self.paths)
        if self.checked or self.uses:
            users = (
                f"the users of {counted(len(self.uses), 'changed definition')}, and " * has_syntax
            )
            review.searched.append(
                f"{self.label}: {users}errors in {counted(self.checked, 'file')}"
            )
        review.not_searched += [f"{self.label}: {gap}" for gap in self._gaps(stopped, has_syntax)]

    def _gaps(self, stopped: str | None, has_syntax: bool) -> Iterator[str]:
        left = {
            "changed definition": len(self.breaks) - len(self.uses),
            "file": len(self.files) - self.checked,
        }
        undone = " and ".join(counted(count, noun) for noun, count in left.items() if count)
        if cause := stopped or next(iter(self.refusals), None):
            yield f"{cause.removeprefix(self.label).strip()}" + (
                f"; {undone} left unsearched" if undone else ""
            )
        if not has_syntax:
            yield (
                "changed signatures are found in Python and TypeScript "
                "only, so callers were not searched"
            )
        if not self.choice.server.checks_types:
            yield "it reports only some kinds of errors, so new type errors can be missed"
        if self.missing:
            names = first_few(sorted(self.missing), 4)
            yield (
                f"dependencies are missing ({names}), so uses and errors "
                "that go through them are not seen"
            )
