"""Workflow commands: lines on stdout that the runner shows as messages, or on the diff."""

from collections.abc import Iterator

from lsp_recorder.model.phrases import sentence
from lsp_recorder.model.record import Record
from lsp_recorder.render.causes import causes_of
from lsp_recorder.render.outline import one_line

_MOST = 10  # errors that GitHub shows for one step


def command(name: str, message: str, **properties: object) -> str:
    listed = ",".join(
        f"{key}={_property(str(value))}" for key, value in properties.items() if value
    )
    return f"::{f'{name} {listed}'.strip()}::{_data(message)}"


def warn(text: str) -> None:
    print(command("warning", text))


def annotations(record: Record) -> Iterator[str]:
    """One for each place with a problem. Each cause has its first before any has a second."""
    problems = [each for each in record.findings if each.level == "problem" and not each.dismissed]
    entries = []
    for cause in causes_of(record, problems):
        places = cause.places or [cause.findings]
        entries += [(turn, cause.title, place) for turn, place in enumerate(places)]

    for _, title, place in sorted(entries, key=lambda entry: entry[0])[:_MOST]:
        first = place[0]
        message = " ".join(sentence(finding.message) for finding in place)
        if first.claim:
            message = f"The agent said “{first.claim}”, but {first.message}."
        yield command("error", message, file=first.path, line=first.line, title=title or first.kind)


def _data(text: str) -> str:
    return one_line(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
