"""Any other agent or script, through the documented events of `hook generic`."""

import re
from collections.abc import Iterator
from typing import ClassVar, get_args

from lsp_recorder.agents.hook_events import HookAdapter, exited, failure_of
from lsp_recorder.model.base import Json, mapping
from lsp_recorder.model.events import CallEnded, Event, Identified
from lsp_recorder.model.steps import Action


class Generic(HookAdapter):
    name = title = program = "generic"
    install = ""
    takes_flat_answers = True
    actions: ClassVar[dict[str, Action]] = {action: action for action in get_args(Action)}

    def events(self, payload: Json, time: float) -> Iterator[Event]:
        if name := re.sub(r"[^\w.-]", "", str(payload.get("agent") or ""))[:40]:
            yield Identified(payload["session_id"], agent=name)
        yield from super().events(payload, time)

    def finish(self, ended: CallEnded, payload: Json) -> None:
        result = mapping(payload.get("result"))
        ended.output = str(result.get("output") or "")
        ended.lines = [(int(first), int(last)) for first, last in result.get("lines") or ()]
        ended.child, ended.shows_all = result.get("child"), True
        if result.get("error"):
            ended.outcome, ended.failure = "failed", failure_of(str(result["error"]))
        elif ended.call.action == "shell":
            exited(ended, result.get("exit_code"))
