"""What a path alone tells of a change: its area and its scope."""

import re
from collections import Counter
from collections.abc import Iterable

from lsp_recorder.languages import file_kinds
from lsp_recorder.model.activity import Area


def _rule(folders: str, names: str) -> re.Pattern[str]:
    """A file below one of these folders, or whose name ends like this."""
    return re.compile(rf"/(?:{folders})/|(?:{names})$", re.I)


# The first that matches counts.
_AREAS: dict[Area, re.Pattern[str]] = {
    "test": _rule(
        "tests?|__tests__|spec|e2e|testdata", r"/test_[^/]*|/conftest\.py|[._](?:test|spec)\.\w+"
    ),
    "docs": _rule("docs?", r"\.(?:mdx?|rst|adoc)|/(?:readme|licen[cs]e|changelog)(?:\.txt)?"),
    "database": _rule("migrations?|migrate|alembic|prisma|db|database", r"\.(?:sql|prisma)"),
    "infra": _rule(
        r"\.github|\.circleci|\.?ci|deploy|infra|terraform|k8s|helm|ansible",
        r"\.tf|/(?:dockerfile|jenkinsfile|docker-compose|\.gitlab-ci)[^/]*|/makefile",
    ),
    "config": _rule(
        "config",
        r"\.(?:json|ya?ml|toml|ini|cfg|conf|lock|config\.\w+)|/\.[^/]*|/go\.(?:mod|sum)"
        r"|/requirements[^/]*\.txt",
    ),
    "ui": _rule(
        "ui|frontend|components?|pages|templates|static|styles",
        r"\.(?:[jt]sx|vue|svelte|astro|html?|s?css|less|svg)",
    ),
}
_SCOPES = {
    "migration": re.compile(r"/(?:migrations?|migrate|alembic)/"),
    "api": re.compile(r"/(?:api|routes|controllers|endpoints)[/.]"),
    "component": re.compile(r"/components?/"),
    "page": re.compile(r"/pages?[/.]"),
    "service": re.compile(r"[/_.]services?[/.]"),
}
_ACCOMPANY = ("test", "docs", "config")


def area_of(path: str) -> Area | None:
    named = (area for area, rule in _AREAS.items() if rule.search(f"/{path}"))
    return next(named, "backend" if file_kinds.SOURCE.search(path) else None)


def main_area(paths: Iterable[str]) -> Area | None:
    """Code outranks the tests, docs and settings that come with it."""
    counts = Counter(filter(None, map(area_of, paths)))
    return max(counts, key=lambda area: (area not in _ACCOMPANY, counts[area]), default=None)


def scope_of(paths: Iterable[str]) -> str | None:
    """Only if the paths agree."""
    scopes = {
        next((scope for scope, rule in _SCOPES.items() if rule.search(f"/{path.lower()}")), None)
        for path in paths
        if area_of(path) not in _ACCOMPANY
    }
    return scopes.pop() if len(scopes) == 1 else None
