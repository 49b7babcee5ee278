"""One thing that was said, however many steps have it, and the passages that it is cut into."""

from dataclasses import dataclass

from lsp_recorder.model.base import stable_id
from lsp_recorder.model.split_turns import Turn
from lsp_recorder.model.steps import Message, Passage, Prompt, Role, Statement, Step
from lsp_recorder.reasons.split import passages_in
from lsp_recorder.reasons.words import Work, length_of

_FEWEST_LETTERS, _FEWEST_BEFORE_A_COLON = 30, 50


@dataclass
class Speech:
    role: Role
    text: str
    steps: list[Step]  # the first has the most of it

    @property
    def time(self) -> float:
        return self.steps[0].time

    def passages(self, work: Work) -> list[Passage]:
        texts = passages_in(self.text, items_apart=self.role == "asked")
        passages = [self.passage(number, text, work) for number, text in enumerate(texts)]
        if passages and isinstance(source := self.steps[0], Message):
            first = passages[0]
            first.question, first.about = source.question, source.about
            first.not_chosen = list(source.not_chosen)
        return passages

    def passage(self, number: int, text: str, work: Work) -> Passage:
        """Its id sorts it among those of this speech."""
        source = self.steps[0]
        return Passage(
            id=f"{stable_id(source.id, self.role == 'decided')[:9]}{number:03}",
            session=source.session,
            time=source.time,
            commit=source.commit,
            after_commit=source.after_commit,
            role=self.role,
            text=text,
            sources=[step.id for step in self.steps],
            calls=work.calls_named_in(text),
            common=work.words_in_common(text),
        )


def speech_of(step: Step) -> Speech | None:
    """For all but the prompt that begins a turn."""
    match step:
        case Message(text=str(text)) if step.act:
            return Speech(step.act, text, [step])
        case Message(role="assistant", text=str(text)):
            return Speech("said", text, [step])
        case Prompt(origin="agent" | "user", text=str(text)):
            return Speech(
                "steered" if step.origin == "user" else "said", step.whole or text, [step]
            )
    return None


def closings_of(turn: Turn) -> list[Speech]:
    """A hook has the start of the words that end a turn, and the transcript all of them."""
    messages = [
        s for s in turn.steps if isinstance(s, Message) and s.role == "assistant" and not s.act
    ]
    closings = []
    for step in turn.steps:
        if isinstance(step, Statement) and step.topic == "closing" and step.text:
            start = step.text.removesuffix("…").strip()
            whole = [each for each in messages if (each.text or "").strip().startswith(start)][-1:]
            text = whole[0].text if whole else step.text
            closings.append(Speech("closing", text or "", [*whole, step]))
    return closings


def closing_of(turn: Turn) -> Speech | None:
    return next(reversed(closings_of(turn)), None)


def only_announces(text: str) -> bool:
    """As "Now the tests:". A reason takes more words."""
    text = text.strip()
    leads_on = text.endswith((":", "…", "..."))
    return length_of(text) < (_FEWEST_BEFORE_A_COLON if leads_on else _FEWEST_LETTERS)
