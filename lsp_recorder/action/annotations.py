"""Workflow commands: lines on stdout that the runner shows as messages, or on the diff."""

from collections.abc import Iterator

from lsp_recorder.model.phrases import sentence
from lsp_recorder.model.record import Record
from lsp_recorder.render.finding_groups import groups_of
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
    for group in groups_of(record, problems):
        places = group.places or [group.findings]
        entries += [(turn, group.cause, place) for turn, place in enumerate(places)]

    for _, cause, place in sorted(entries, key=lambda entry: entry[0])[:_MOST]:
        first = place[0]
        message = " ".join(sentence(finding.message) for finding in place)
        if first.claim:
            message = f"The agent said “{first.claim}”, but {first.message}."
        title = cause or first.kind.name
        yield command("error", message, file=first.path, line=first.line, title=title)


def _data(text: str) -> str:
    return one_line(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
