"""The free text of records that are about to leave, whole, for a person to read first."""

from lsp_recorder.git.history import CommitInfo
from lsp_recorder.model.phrases import clipped
from lsp_recorder.record.notes.words import Words
from lsp_recorder.render.outline import visible

_LABELS = {"tool": "call", "statement": "said", "annotation": "stated"}
_SPEAKERS = {"user": "prompt", "agent": "said"}


def words_as_text(commit: CommitInfo, words: list[Words], size: int | None = None) -> str:
    """A text that several steps have is listed once, and one of several lines is indented."""
    weight = "" if size is None else f"{size / 1000:5.1f} kB  "
    lines = [f"  {commit.id[:7]}  {weight}{clipped(commit.subject, 60)}"]
    listed = set()
    for each in words:
        if each.text in listed:
            continue
        listed.add(each.text)
        label = _SPEAKERS[each.speaker] if each.speaker else _LABELS.get(each.kind, each.kind)
        head = f"    {label:11.11} {each.step or '':12.12}  "
        first, *rest = each.text.split("\n")
        lines += [head + first, *(" " * len(head) + line for line in rest)]
    return "".join(f"{visible(line).rstrip()}\n" for line in lines)
