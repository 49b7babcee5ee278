"""Names that were renamed or removed, and still stand in strings and settings.

No checker reads `patch("shop.pricing.total")`, an entry point or a key. A finding here is a
problem, so a bare word never counts: the place must say whose name it is, or the name be unique.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from lsp_recorder.git.checkout import files_with_word
from lsp_recorder.languages.registry import language_of
from lsp_recorder.model.finding_kinds import LEFTOVER_NAME, NEW_ERROR
from lsp_recorder.model.findings import Cause, Finding
from lsp_recorder.review.definitions.callers import cause_of
from lsp_recorder.review.definitions.changes import DefinitionChange
from lsp_recorder.review.subject import Subject

_SETTINGS = re.compile(
    r"\.(?:toml|cfg|ini|json|ya?ml|graphql|proto|tf|sh|conf|service)$"
    r"|(?:^|/)(?:Dockerfile|Makefile|Procfile|\.env[\w.]*)$"
)
_NOT_SETTINGS = re.compile(r"lock\.\w+$|(?:^|/)(?:docs?|fixtures?|testdata|snapshots|\.changeset)/")
_BY_REFLECTION = r"(?:[gs]etattr|hasattr|delattr|patch\.object|spyOn|stub|MethodByName|FieldByName)"
_STRING = re.compile(rb"""["'`]([\w.:/-]{3,80})["'`]|\benv\.([A-Z]\w{2,80})""")
_AS_A_KEY = r"(?:\[|\b(?:get|getenv|Getenv|LookupEnv|var|pop|setdefault|has)\(|^|[{,])\s*"
_MAX_NAMES, _MAX_PLACES = 200, 20


@dataclass
class _Retired:
    word: str  # to search for
    cause: Cause
    in_code: str | None  # the pattern of a leftover in a source file
    in_settings: str | None


def leftover_names(subject: Subject, changes: list[DefinitionChange]) -> Iterator[Finding]:
    gone = [change for change in changes if change.aspect("gone") and len(change.name) > 2]
    retired = [_of_definition(subject, change) for change in gone[:_MAX_NAMES]]
    retired += list(_replaced_strings(subject))[:_MAX_NAMES]
    files = files_with_word(subject.workspace.repo, subject.tip, {each.word for each in retired})

    errors = (each for each in subject.record.findings if each.kind is NEW_ERROR)
    named = {(each.path, each.line) for each in errors}
    for each in retired:
        places = [place for path in files for place in _places(subject, each, path)]
        for path, line in places[:_MAX_PLACES]:
            if (path, line) in named:
                continue
            named.add((path, line))
            yield Finding(
                id=LEFTOVER_NAME.id_of(each.word, path, subject.line_text(path, line)),
                kind=LEFTOVER_NAME,
                level="problem",
                commit=subject.tip,
                path=path,
                line=line,
                message=f"this still says {each.word}, where no checker looks",
                cause=each.cause,
            )


def _places(subject: Subject, retired: _Retired, path: str) -> Iterator[tuple[str, int]]:
    is_settings = _SETTINGS.search(path) and not _NOT_SETTINGS.search(path)
    pattern = retired.in_settings if is_settings else None
    if language_of(path).has_syntax:
        pattern = retired.in_code
    content = subject.after.content(path).decode("utf-8-sig", errors="replace")
    if pattern is None or retired.word not in content:
        return

    module = subject.after.module(path)
    for number, line in enumerate(content.split("\n"), 1):
        if retired.word not in line or subject.has_changed(path, (number, number)):
            continue
        if found := re.search(pattern, line[:2000]):
            column = line.index(retired.word, found.start()) + 1
            is_comment = module.is_comment((number, column)) if module else line.lstrip()[0] == "#"
            if not is_comment:
                yield path, number


def _of_definition(subject: Subject, change: DefinitionChange) -> _Retired:
    """`holder` is what stands before the name in a dotted path: its class, or its module."""
    definition = change.old
    holder = re.escape((definition.owner or _module_name(change.path)).rpartition(".")[2])
    name = re.escape(change.name)
    dotted = rf"(?<![\w-]){holder}[.:]{name}(?![\w(-])"

    is_unique = not _is_still_defined(subject, change.name)
    whose = r"[^,]{1,80}" if is_unique else rf"[\w.]*\b{holder}"
    forms = [
        rf"""["'][\w.]*{dotted}[\w.]*["']""",
        rf"""{_BY_REFLECTION}\(\s*{whose},\s*["']{name}["']""",
    ]
    in_settings = [dotted]
    if is_unique and definition.kind == "field" and _is_distinctive(change.name):
        forms.append(rf"""{_AS_A_KEY}["']{name}["']\s*[\]):,]""")
        in_settings.append(_as_setting(name))
    if not is_unique and not _left_its_module(subject, change):
        forms, in_settings = forms[1:2], [r"(?!)"]
    return _Retired(change.name, cause_of(subject, change), "|".join(forms), "|".join(in_settings))


def _is_still_defined(subject: Subject, name: str) -> bool:
    for path in files_with_word(subject.workspace.repo, subject.tip, {name}):
        module = subject.after.module(path)
        if module and any(each.name == name for each in module.definitions.values()):
            return True
    return False


def _left_its_module(subject: Subject, change: DefinitionChange) -> bool:
    """A member may be inherited now. A moved module keeps its last name, as does a stub's."""
    if change.old.owner:
        return False
    for path in files_with_word(subject.workspace.repo, subject.tip, {change.name}):
        module = subject.after.module(path)
        is_its_namesake = _module_name(path) == _module_name(change.path)
        if module and is_its_namesake and change.name in module.definitions:
            return False
    return True


def _module_name(path: str) -> str:
    file = PurePath(path)
    return file.parent.name if file.stem in ("__init__", "index") else file.stem


def _is_distinctive(name: str) -> bool:
    return bool(re.search(r"[a-z][A-Z]|[A-Za-z0-9][_.-][A-Za-z]", name))


def _as_setting(name: str) -> str:
    return (
        rf"""^[\s-]*(?:export |ENV )?["']?{name}["']?\s*[:=]|[{{,]\s*"{name}"\s*:|\$\{{?{name}\b"""
    )


def _replaced_strings(subject: Subject) -> Iterator[_Retired]:
    """A key or a variable's name that gave way, on its very line, to one that is new."""
    for change in subject.changes:
        language = language_of(change.path)
        diff = subject.diff_of(change) if language.has_syntax and change.before else None
        if diff is None or language.is_test_file(change.path):
            continue
        for index in (index for hunk in diff.hunks if hunk.new for index in hunk.old):
            edited = diff.edited(index) if _STRING.search(diff.old[index]) else None
            swap = _swap(diff.old[index], diff.new[edited]) if edited is not None else None
            if swap and edited is not None and _is_retired(subject, change.path, *swap):
                old, new = swap
                name = re.escape(old)
                in_code = rf"""["'`]{name}["'`]|\benv\.{name}\b"""
                if not _is_distinctive(old):
                    in_code = rf"""{_AS_A_KEY}["']{name}["']\s*[\]):,]"""
                cause = Cause(
                    f"{old} was replaced by {new}", (change.path, edited + 1), names=frozenset(swap)
                )
                if subject.workspace.redactor.text(cause.what) == cause.what:
                    yield _Retired(old, cause, in_code, _as_setting(name))


def _swap(before: bytes, after: bytes) -> tuple[str, str] | None:
    """The one string in which two lines differ, if it is a key or an environment variable."""
    olds, news = ([a or b for a, b in _STRING.findall(line)] for line in (before, after))
    gone, come = set(olds) - set(news), set(news) - set(olds)
    if len(gone) != 1 or len(come) != 1:
        return None
    old, new = gone.pop(), come.pop()
    if before.replace(old, new).split() != after.split() or not re.match(
        rb"[A-Za-z_][\w.-]*$", old
    ):
        return None

    line, name = before.decode(errors="replace"), old.decode()
    is_key = re.search(rf"""{_AS_A_KEY}["']{re.escape(name)}["']\s*[\]):,]""", line)
    return (name, new.decode()) if is_key or re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+", name) else None


def _is_retired(subject: Subject, path: str, old: str, new: str) -> bool:
    """The file no longer has the old one, and the new one was nowhere before."""
    if re.search(rf"""(?:["'`]|env\.){re.escape(old)}\b""".encode(), subject.after.content(path)):
        return False
    before = files_with_word(subject.workspace.repo, subject.base or subject.tip, {new})
    quoted = re.compile(rf"""(?:["'`]|env\.){re.escape(new)}\b""".encode())
    return not any(quoted.search(subject.before.content(each)) for each in before)
