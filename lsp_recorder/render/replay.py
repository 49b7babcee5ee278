"""The outline for `replay`."""

from collections import Counter

from lsp_recorder.model.phrases import counted
from lsp_recorder.model.review import Replayed
from lsp_recorder.render import wording
from lsp_recorder.render.outline import Code, Outline, Section, Tone

_TONES: dict[str, Tone] = {
    "confirmed": "good",
    "consistent": "good",
    "differs": "bad",
    "cannot": "warn",
}


def replay_of(results: list[Replayed]) -> Outline:
    section = Section("Lookups")
    for each in results:
        place = f"{each.path}:{each.line}" if each.line else each.path or ""
        section.add(
            f"{each.result:10}  {each.op} ",
            Code(each.symbol or ""),
            " at " * bool(place),
            Code(place),
            f": {wording.replay_reason(each)}" * bool(wording.replay_reason(each)),
            " ",
            tone=_TONES[each.result],
        )
    counts = ", ".join(
        f"{n} {result}" for result, n in Counter(each.result for each in results).items()
    )
    pairs = dict.fromkeys(
        (r.recorded_server, r.replayed_server) for r in results if r.replayed_server
    )
    byline = [
        f"Recorded with {old or 'an unknown server'}, replayed with {new}" for old, new in pairs
    ]
    return Outline(
        f"Replayed {counted(len(results), 'lookup')}" + (f": {counts}" if counts else ""),
        byline,
        [section],
    )
