"""Claims that only a review can set against facts: about callers, the API, and a change's reach."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.finding_kinds import LEFTOVER_NAME, NEW_ERROR, UNSUPPORTED_CLAIM
from lsp_recorder.model.findings import ClaimStanding, WeighedClaim
from lsp_recorder.model.phrases import first_few
from lsp_recorder.model.record import Record
from lsp_recorder.model.review import Review
from lsp_recorder.model.steps import Check, Statement, Tool
from lsp_recorder.record.claims import claims_in, reach_claims_in
from lsp_recorder.record.reach_claims import ReachClaim
from lsp_recorder.review.check_words import label_of
from lsp_recorder.review.definitions.changes import DefinitionChange
from lsp_recorder.review.definitions.compare import changes_in
from lsp_recorder.review.subject import Subject

_A_TEST_FILE = re.compile(r"(?:^|/)test_[^/]*$|[._-](?:test|spec)\.\w+$")


def refuted(
    subject: Subject, review: Review, changes: list[DefinitionChange]
) -> Iterator[WeighedClaim]:
    """In a range, each commit's words are set against what that commit changed."""
    if len(subject.parts) < 2:
        yield from _refuted_in(subject, review, changes)
        return

    for info, record in subject.parts:
        if len(info.parents) < 2 and any(map(_may_claim, _last_words(record))):
            own = Subject.of_commits(subject.workspace, [info.id])
            own_changes = changes_in(own)
            yield from _refuted_in(own, _narrowed(review, subject, own, own_changes), own_changes)


def _may_claim(statement: Statement) -> bool:
    text = statement.claimed_text()
    return any(reach_claims_in(text)) or any(claims_in(text))


def _narrowed(
    review: Review, whole: Subject, own: Subject, changes: list[DefinitionChange]
) -> Review:
    """The range's facts about one commit's definitions, in files that are still as it left them."""

    def is_as_it_was(path: str | None) -> bool:
        return path is not None and whole.after.content(path) == own.after.content(path)

    changed = {(change.title, change.new_path) for change in changes}
    narrowed = Review(Record())
    for symbol in review.symbols:
        if (symbol.name, symbol.path) in changed:
            callers = [each for each in symbol.callers if is_as_it_was(each.path)]
            narrowed.symbols.append(symbol.model_copy(update={"callers": callers}))

    titles = {title for title, _ in changed}
    for finding in review.record.findings:
        if finding.cause and finding.cause.definition in titles and is_as_it_was(finding.path):
            narrowed.record.findings.append(finding)
    return narrowed


def _refuted_in(
    subject: Subject, review: Review, changes: list[DefinitionChange]
) -> Iterator[WeighedClaim]:
    for statement in _last_words(subject.record):
        text = statement.claimed_text()
        for claim in reach_claims_in(text):
            if fact := _against(claim, subject, review, changes):
                standing: ClaimStanding = "contradicted" if _has_problem(review) else "unsupported"
                yield _weighed(statement, claim.about, claim.quote, standing, fact)
        for each in claims_in(text):
            if each.about == "types" and (fact := _error_against_types(subject, review)):
                yield _weighed(statement, "types", each.quote, "contradicted", fact)
            says_all = each.about == "tests" and re.search(
                r"(?i)\ball (?:the )?tests\b", each.quote
            )
            if says_all and (fact := _part_that_ran(subject, statement)):
                yield _weighed(statement, "tests", each.quote, "unsupported", fact)


def _has_problem(review: Review) -> bool:
    """Whether a changed definition broke a line. Short of that, a claim is only unsupported."""
    problems = (each for each in review.record.findings if each.level == "problem")
    return any(each.cause and each.cause.definition for each in problems)


def _error_against_types(subject: Subject, review: Review) -> str | None:
    """Where the agent's own type checker passed, the claim stands, whatever ours says."""
    if any(
        each.about == "types" and each.standing == "borne out" for each in subject.record.claims
    ):
        return None
    errors = (f for f in review.record.findings if f.kind is NEW_ERROR and f.level == "problem")
    return next((f"{each.path}:{each.line} has a new error" for each in errors), None)


def _last_words(record: Record) -> list[Statement]:
    """Those said after the last edit. Earlier ones were about other code than we have."""
    edited = max((tool.time for tool in record.of(Tool) if tool.edits), default=0)
    return [each for each in record.of(Statement) if each.topic == "closing" and each.time > edited]


def _weighed(
    statement: Statement, about: str, quote: str, standing: ClaimStanding, fact: str
) -> WeighedClaim:
    name = UNSUPPORTED_CLAIM.id_of(statement.id, about, None)
    fields = {"about": about, "quote": quote, "standing": standing, "reason": fact}
    return WeighedClaim.model_validate(
        {"id": name, "commit": statement.commit, "step": statement.id, **fields}
    )


def _against(
    claim: ReachClaim, subject: Subject, review: Review, changes: list[DefinitionChange]
) -> str | None:
    if claim.about == "api":
        return _api_change(changes)
    if claim.about == "reach":
        return _use_beyond(claim.names, subject, review)

    named = [symbol for symbol in review.symbols if symbol.name.rpartition(".")[2] in claim.names]
    for symbol in named or review.symbols:
        for caller in symbol.callers:
            if caller.no_longer_fits:
                return f"{caller.path}:{caller.line} still uses {symbol.name} as it was"
    leftovers = (each for each in review.record.findings if each.kind is LEFTOVER_NAME)
    return next((f"{each.path}:{each.line} still has the old name" for each in leftovers), None)


def _api_change(changes: list[DefinitionChange]) -> str | None:
    for change in changes:
        is_breaking = change.aspects[0].kind in ("gone", "hidden", "access", "signature", "async")
        is_api = change.old.is_public and not language_of(change.path).is_test_file(change.path)
        if is_breaking and is_api and not change.went_with_its_file:
            return f"{change.title} {change.what}"
    return None


def _use_beyond(names: set[str], subject: Subject, review: Review) -> str | None:
    """We know what the claim means only if it names the changed thing, or one of its users."""
    inside, beyond = False, []
    for symbol in review.symbols:
        is_named = symbol.name.rpartition(".")[2].lower() in names or _is_meant(names, symbol.path)
        inside |= is_named
        for caller in symbol.callers:
            if (
                _is_meant(names, caller.path)
                or _encloser(subject, caller.path, caller.line) in names
            ):
                inside = True
            elif _is_a_sure_use(caller.kind, caller.path) and caller.state != "changed":
                beyond.append(f"{caller.path}:{caller.line} uses {symbol.name} too")
    return beyond[0] if inside and beyond else None


def _is_a_sure_use(kind: str, path: str) -> bool:
    return kind != "possible" and not language_of(path).is_test_file(path)


def _is_meant(names: set[str], path: str) -> bool:
    """By its file's name, or its folder's where the file stands for the folder."""
    file = PurePath(path.lower())
    return (file.parent.name if file.stem in ("index", "__init__", "mod") else file.stem) in names


def _encloser(subject: Subject, path: str, line: int) -> str | None:
    module = subject.after.module(path)
    for each in reversed(module.definitions.values()) if module else ():
        if each.signatures and each.node.start_point[0] < line <= each.node.end_point[0] + 1:
            return each.name.lower()
    return None


def _part_that_ran(subject: Subject, statement: Statement) -> str | None:
    """A task's scope is the project's idea of all its tests. One that the agent typed is not."""
    runs = [c for c in subject.record.of(Check) if c.is_test_run and c.time <= statement.time]
    unread = any(tool.might_test for tool in subject.record.of(Tool))
    if not runs or unread or any(run.parts and not run.filter for run in runs):
        return None

    left_out = list(_tests_left_out(subject, runs))
    if not left_out:
        return None
    return f"only a part of them ran ({label_of(runs[-1])}), and not {first_few(left_out, 1)}"


def _tests_left_out(subject: Subject, runs: list[Check]) -> Iterator[str]:
    whole = [path for run in runs if not run.filter for path in run.scope if "::" not in path]
    suffixes = {PurePath(change.path).suffix for change in subject.changes}
    for path in subject.after.all_files:
        is_a_test = _A_TEST_FILE.search(path) and PurePath(path).suffix in suffixes
        if is_a_test and not any(not each or f"{path}/".startswith(f"{each}/") for each in whole):
            yield path
