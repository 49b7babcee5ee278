"""What a file is, by its name alone. It loads no parser, so a commit can afford it."""

import re

SOURCE = re.compile(r"\.(?:py|[cm]?[jt]s|go|rs|rb|php|java|kt|scala|cs|c|cc|cpp|h|hpp|exs?|sh)$")
DOCS = re.compile(
    r"\.(?:md|mdx|markdown|rst|adoc|png|jpe?g|gif|svg|pdf)$|^(?:docs?|\.sessions|\.agent-runs)/"
    r"|(?:^|/)(?:(?!requirements|constraints|CMakeLists)[^/]*\.txt|LICEN[CS]E|README|CHANGELOG|AUTHORS|NOTICE|\.gitignore)$"
)
# Their servers are connected before a project has such a file.
COMMON_SUFFIXES = {".py", ".ts"}
