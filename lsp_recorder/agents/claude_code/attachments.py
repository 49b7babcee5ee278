"""What Claude Code puts before the model by itself: files, selections and errors."""

import os
from collections.abc import Iterator

from lsp_recorder.capture.spelling import real_path
from lsp_recorder.model.base import Json, mapping, stable_id
from lsp_recorder.model.events import Event, TextGiven
from lsp_recorder.model.places import Diagnostic
from lsp_recorder.model.steps import Diagnostics

_PATH_KEYS = ("filePath", "filename", "path")
_TEXT_KEYS = ("content", "snippet")


def given_by(attached: Json, stamp: Json) -> Iterator[Event]:
    """An @ mention, an editor's selection, a file that changed and the project's instructions all
    have a path and a text, each at a depth of its own."""
    if attached.get("type") == "diagnostics":
        for file in attached["files"]:
            yield _diagnostics(file, {**stamp, "id": stable_id(stamp["id"], file["uri"])})
        return

    content, listed = mapping(attached.get("content")), attached.get("files")
    holders = [
        attached,
        content,
        content.get("file"),
        *(listed if isinstance(listed, list) else ()),
    ]
    for holder in map(mapping, holders):
        path, text = _first_text(holder, _PATH_KEYS), _first_text(holder, _TEXT_KEYS)
        if path and text and os.path.isabs(path):
            name, first = (
                stable_id(stamp["id"], path),
                holder.get("startLine") or holder.get("lineStart"),
            )
            yield TextGiven(
                name, stamp["session"], stamp["time"], real_path(path), text, first or 1
            )


def _first_text(holder: Json, keys: tuple[str, ...]) -> str | None:
    return next((holder[key] for key in keys if isinstance(holder.get(key), str)), None)


def _diagnostics(file: Json, stamp: Json) -> Diagnostics:
    path = real_path(file["uri"].removeprefix("file://"))
    items = [
        Diagnostic(
            path=path,
            line=item["range"]["start"]["line"] + 1,
            column=item["range"]["start"]["character"] + 1,
            text="unknown",
            severity={"info": "information"}.get(word := item["severity"].lower(), word),  # type: ignore[arg-type]
            message=item["message"],
            code=None if item.get("code") is None else str(item["code"]),
            key="",
        )
        for item in file["diagnostics"]
    ]
    return Diagnostics(**stamp, path=path, source="agent", items=items)
