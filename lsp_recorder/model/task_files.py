"""Where a task keeps its own files. They are nobody's work, so no record has to explain them."""

import re

FOLDER = ".agent-runs"
_OWN_FILE = rf"{re.escape(FOLDER)}/([^/]+)/(?:task\.yaml|checkpoint\.json|review\.md|evidence/.+)"


def task_owning(path: str) -> str | None:
    found = re.fullmatch(_OWN_FILE, path) if path.startswith(FOLDER) else None
    return found[1] if found else None
