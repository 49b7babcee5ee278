"""One cause of findings in one sentence.

`total` now requires `tax`: 6 calls are broken, and the agent never saw 4
"""

import re

from lsp_recorder.model.finding_kinds import NEW_ERROR, UNSEEN_IMPACT
from lsp_recorder.model.findings import Cause
from lsp_recorder.model.phrases import clipped, counted
from lsp_recorder.model.record import Record
from lsp_recorder.render.finding_groups import Group, is_unseen, lines_in
from lsp_recorder.render.prose import as_prose

_LONGEST_CLAIM, _LONGEST_CAUSE = 60, 100


def headline_of(group: Group, record: Record) -> str:
    first, cause = group.first, group.cause
    if first.headline:
        return first.headline
    if first.claim:
        quote = clipped(as_prose(first.claim), _LONGEST_CLAIM).removesuffix(".")
        standing = "says otherwise" if first.level == "problem" else "does not show that"
        return f"the agent said “{quote}”, but the record {standing}"
    if cause and cause.place:
        return f"{named(cause)}: {harm_of(group)}{_sight(group, record)}"

    if first.kind is NEW_ERROR and first.level != "problem":
        return f"{counted(len(group.places), 'line')} may have new errors"

    one, several = first.kind.counted
    return several.format(f"{len(group.places):,}") if group.places[1:] else one


def named(cause: Cause) -> str:
    """With its names in backticks."""
    words = clipped(cause.what, _LONGEST_CAUSE)
    if not cause.names or "`" in words:
        return words
    names = "|".join(map(re.escape, sorted(cause.names, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.])(?:{names})(?![\w.])", r"`\g<0>`", words)


def harm_of(group: Group) -> str:
    """How many places the change harms, and how."""
    if not group.places:
        return "its uses were not looked up first"
    noun = group.cause.noun if group.cause else "line"
    if group.broken:
        return counted(lines_in(group.broken), f"{noun} is", f"{noun}s are") + " broken"
    count = lines_in(group.places)
    if group.first.kind is UNSEEN_IMPACT:
        return counted(count, f"{noun} is", f"{noun}s are") + " affected"
    return f"{counted(count, noun)} may be broken"


def never_saw(record: Record) -> str:
    return "may not have seen" if record.lacks_some_reading() else "never saw"


def _sight(group: Group, record: Record) -> str:
    places = group.broken or group.places
    unseen = lines_in(list(filter(is_unseen, places)))
    if not unseen:
        return ""
    which = f"{unseen:,}"
    if unseen == lines_in(places):
        which = "it" if unseen == 1 else "them"
    return f", and the agent {never_saw(record)} {which}"
