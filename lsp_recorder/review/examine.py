"""Examines one language's part of a change: its new errors, then the definitions' users."""

import asyncio
import math
import time
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from lsp_recorder.code.checkouts import Checkouts, Progress
from lsp_recorder.code.environment_key import environment_key
from lsp_recorder.code.remembered import Remembered
from lsp_recorder.code.sources import Error
from lsp_recorder.git.checkout import files_with_word
from lsp_recorder.languages.launching import language_served
from lsp_recorder.model.findings import Finding
from lsp_recorder.model.phrases import counted, first_few
from lsp_recorder.model.review import Review
from lsp_recorder.review.definitions.callers import cause_of, symbol_of
from lsp_recorder.review.definitions.causes import Reach, attribute
from lsp_recorder.review.definitions.changes import DefinitionChange
from lsp_recorder.review.definitions.users import Users
from lsp_recorder.review.error_sieve import ErrorSieve, new_among
from lsp_recorder.review.findings.blind_edit import blind_edits
from lsp_recorder.review.findings.missing_field import missing_fields
from lsp_recorder.review.findings.new_error import NewError, calls_of_what_is_gone, new_errors
from lsp_recorder.review.findings.silenced_error import silenced_errors
from lsp_recorder.review.findings.stale_answer import stale_answers
from lsp_recorder.review.findings.unseen_caller import unseen_callers
from lsp_recorder.review.findings.unseen_impact import unseen_impacts
from lsp_recorder.review.reach.error_reach import ErrorReach
from lsp_recorder.review.subject import Subject
from lsp_recorder.servers.launch import RefusedError
from lsp_recorder.servers.table import Choice

_KEPT_FOR_USERS = 30  # seconds
_WithErrors = asyncio.Queue[tuple[str, list[Error]] | None]


class Examination:
    def __init__(
        self, subject: Subject, choice: Choice, changes: list[DefinitionChange], progress: Progress
    ) -> None:
        self._subject, self._choice, self._progress = subject, choice, progress
        self._language = language_served(choice)
        self._sieve = ErrorSieve(subject, self._language)
        self._label = choice.server.name

        self._changes = changes
        self._reaches: list[Reach] = []
        self._files: list[str] = []
        self._touched: set[str] = set()  # those that changed, or that name what changed
        self._checked = 0
        self._errors: list[Error] = []
        self._others: list[Finding] = []
        self._refusals: list[str] = []
        self._last_check = math.inf  # when the files that the change does not touch give way

    def run(self, place: Checkouts, review: Review, whole_project: bool) -> None:
        """Without `whole_project`, it checks only the files that name a changed definition."""
        self._last_check = place.deadline - min(place.seconds / 3, _KEPT_FOR_USERS)
        stopped = place.run(self._examine(place, review, whole_project))
        self._conclude(review)
        self._tell_coverage(review, stopped.what if stopped else None)

    async def _examine(self, place: Checkouts, review: Review, whole_project: bool) -> None:
        subject = self._subject
        self._progress(f"Starting {self._label}")
        environment = environment_key(place, self._choice, [subject.before, subject.after])
        base = Remembered(subject.before, self._choice, place, environment)
        tip = Remembered(subject.after, self._choice, place, environment)
        try:
            reach = ErrorReach(subject, self._choice.server, self._language, tip.files)
            self._choose_files(reach, whole_project)
            with_errors = _WithErrors()
            await asyncio.gather(
                self._check(tip, with_errors), self._compare(base, reach, with_errors)
            )

            began = time.monotonic()
            await self._find_users(Users(subject, base, tip, self._choice.server.checks_types))
            review.seconds["callers"] = review.seconds.get("callers", 0) + time.monotonic() - began
            self._others += [finding async for finding in missing_fields(subject, tip)]
            if whole_project:
                self._others += [
                    finding async for finding in silenced_errors(subject, tip, self._sieve)
                ]
                self._others += [finding async for finding in stale_answers(subject, tip)]
        finally:
            await asyncio.gather(base.close(), tip.close())
            self._label = tip.label or self._label

    def _choose_files(self, reach: ErrorReach, whole_project: bool) -> None:
        """The likeliest first, in case the time runs out."""
        subject = self._subject
        names = {change.name for change in self._changes if not change.is_of_behaviour}
        likely = [change.path for change in subject.changes]
        likely += files_with_word(subject.workspace.repo, subject.tip, names)
        in_reach = dict.fromkeys(reach.files())
        self._files = [path for path in dict.fromkeys(likely) if path in in_reach]
        self._touched = set(self._files)
        if whole_project:
            self._files = list(dict.fromkeys([*self._files, *self._that_count(in_reach)]))

    def _that_count(self, paths: Iterable[str]) -> Iterator[str]:
        """In a file that the project does not check, only errors about what changed count."""
        subject = self._subject
        names = {change.name for change in self._changes}
        names |= {
            PurePath(each.old_path).stem
            for each in subject.changes
            if each.old_path not in subject.after.all_files
        }
        naming = set(files_with_word(subject.workspace.repo, subject.tip, names))
        return (path for path in paths if path in naming or self._sieve.checks_file(path))

    async def _check(self, tip: Remembered, with_errors: _WithErrors) -> None:
        for number, path in enumerate(self._files, 1):
            if path not in self._touched and time.monotonic() > self._last_check:
                self._refusals.append("the time limit was nearly reached")
                break
            self._progress(f"Checking for errors with {self._label} ({number}/{len(self._files)})")
            try:
                with_errors.put_nowait((path, await tip.errors(path)))
            except RefusedError as error:
                if path in self._touched:  # another may be for another platform
                    self._refusals.append(error.what)
        with_errors.put_nowait(None)

    async def _compare(self, base: Remembered, reach: ErrorReach, with_errors: _WithErrors) -> None:
        old_paths = {change.path: change.old_path for change in self._subject.changes}
        while entry := await with_errors.get():
            path, found = entry
            found = self._sieve.without_silenced(self._sieve.without_missing_packages(found))
            if not any(reach.has(path, error.at.line) for error in found):
                found = []
            old_path = old_paths.get(path, path)
            before = await base.errors(old_path) if found and old_path in base.all_files else []
            self._errors += new_among(self._subject, found, before)
            self._checked += 1

    async def _find_users(self, users: Users) -> None:
        for number, change in enumerate(self._changes, 1):
            self._progress(f"Finding the users of {change.title} ({number}/{len(self._changes)})")
            is_of_types = all(aspect.kind == "type" for aspect in change.aspects)
            is_cleared = is_of_types and not self._errors and self._choice.server.checks_types
            try:
                needs_search = change.is_searched and not is_cleared
                found = await users.of(change, self._errors) if needs_search else []
                self._reaches.append(Reach(change, found))
            except RefusedError as error:
                self._refusals.append(error.what)

    def _conclude(self, review: Review) -> None:
        subject = self._subject
        checked = {error: self._sieve.is_checked(error) for error in self._errors}
        is_its_checker = bool(checked) and self._sees_what_the_project_sees()
        trusted = {error: is_checked and is_its_checker for error, is_checked in checked.items()}
        causes = attribute(subject, self._reaches, trusted)
        for reach in self._reaches:
            if symbol := symbol_of(subject, reach):
                review.symbols.append(symbol)
            misfits = list(unseen_callers(subject, reach))
            review.record.findings += misfits
            review.record.findings += calls_of_what_is_gone(subject, reach)
            review.record.findings += unseen_impacts(subject, reach)
            review.record.findings += blind_edits(subject, reach, misfits)

        counting = []
        for error in self._errors:
            if change := causes.get(error):
                counting.append(NewError(error, cause_of(subject, change), is_proof=True))
            elif checked[error] or self._breaks_an_import(error):
                is_proof = is_its_checker or self._cannot_run(error)
                counting.append(NewError(error, None, is_proof and not self._may_be_built(error)))
        review.record.findings += [*new_errors(subject, counting), *self._others]

    def _cannot_run(self, error: Error) -> bool:
        if not self._language.cannot_run(error.code, error.message):
            return False
        module = self._subject.after.module(error.at.path)
        return not (module and module.expects_a_missing_name((error.at.line, error.at.column)))

    def _may_be_built(self, error: Error) -> bool:
        """Whether it imports a file that git ignores, and that the agent did not write."""
        name = self._language.unresolved_in(error.message)
        paths = self._language.files_for_import(name, error.at.path) if name else []
        inside = {path for path in paths if not path.startswith(("..", "/"))}
        is_written = not inside.isdisjoint(self._subject.record.files_written())
        return not is_written and bool(self._subject.workspace.repo.ignored(inside))

    def _sees_what_the_project_sees(self) -> bool:
        """Without the packages that it declares, even the built-in types can differ."""
        is_used = self._language.is_checked_by(self._choice.server, self._subject.after)
        return is_used and not self._sieve.lacks_packages

    def _breaks_an_import(self, error: Error) -> bool:
        """One that worked before: the module is the project's own, and the change took it away."""
        is_old = not self._subject.has_changed(error.at.path, (error.at.line, error.at.line))
        return is_old and bool(self._language.unresolved_in(error.message))

    def _tell_coverage(self, review: Review, stopped: str | None) -> None:
        review.was_cut_short |= bool(stopped or self._refusals)
        if self._checked or self._reaches:
            words = f"looked for new errors in {counted(self._checked, 'file')}"
            if changes := sum(each.change.is_searched for each in self._reaches):
                words += f", and for the uses of {counted(changes, 'changed definition')}"
            review.searched.append(f"{self._label}: {words}")
        for brief, gap in self._gaps(stopped):
            review.add_gap(brief, f"{self._label}: {gap}")

    def _gaps(self, stopped: str | None) -> Iterator[tuple[str, str]]:
        """Each in brief and in full."""
        if cause := stopped or next(iter(self._refusals), None):
            left = {
                "changed definition": len(self._changes) - len(self._reaches),
                "file": len(self._files) - self._checked,
            }
            undone = " and ".join(counted(count, noun) for noun, count in left.items() if count)
            words = f"{cause}; {undone} left unsearched" if undone else cause
            yield "the search was cut short", words
        if not self._language.has_syntax:
            yield (
                "callers could not be searched",
                "we cannot read this language's definitions, so their users were not searched",
            )
        if not self._choice.server.checks_types:
            yield "types were checked only in part", self._language.error_limits
        if missing := set(map(self._language.package_of, self._sieve.missing_in_the_way)):
            yield (
                "some of the project's packages are not installed",
                f"dependencies are missing ({first_few(sorted(missing), 4)}), so uses and errors "
                "that go through them are not seen",
            )
