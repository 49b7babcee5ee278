"""What a file is, by its name or its first lines. It loads no parser, so a commit can afford it."""

import re
from collections.abc import Sequence

SOURCE = re.compile(r"\.(?:py|[cm]?[jt]s|go|rs|rb|php|java|kt|scala|cs|c|cc|cpp|h|hpp|exs?|sh)$")
DOCS = re.compile(
    r"\.(?:md|mdx|markdown|rst|adoc|png|jpe?g|gif|svg|pdf)$|^(?:docs?|\.sessions|\.agent-runs)/"
    r"|(?:^|/)(?:(?!requirements|constraints|CMakeLists)[^/]*\.txt|LICEN[CS]E|README|CHANGELOG|AUTHORS|NOTICE|\.gitignore)$"
)
_OTHER_CODE = re.compile(
    r"\.(?:pyx|[jt]sx|vue|svelte|astro|swift|mm?|cxx|hh|fs|kts|groovy|clj[sc]?|erl|hs|ml|lua|dart"
    r"|zig|nim|jl|[rR]|pl|pm|sql|sol|bash|zsh|ps1)$"
)
_GENERATED = re.compile(rb"(?i)do not edit|@generated|auto-?generated")
MARKUP = re.compile(r"\.(?:[jt]sx|vue|svelte|astro)$")
# Settings and version numbers that are written as code
_SETTINGS = re.compile(
    r"(?:^|/)(?:_*(?:version|about)_*|setup|conf|noxfile|\.\w+rc|[\w.-]+\.config(?:\.example)?)\.\w+$"
)
# Their servers are connected before a project has such a file.
COMMON_SUFFIXES = {".py", ".ts"}


def is_testable(path: str) -> bool:
    """Whether it is a program's code, and not its docs, data, styles or settings."""
    is_code = SOURCE.search(path) or _OTHER_CODE.search(path)
    return bool(is_code) and not DOCS.search(path) and not _SETTINGS.search(path)


def is_generated(lines: Sequence[bytes]) -> bool:
    return bool(_GENERATED.search(b"\n".join(lines[:30])[:1000]))
