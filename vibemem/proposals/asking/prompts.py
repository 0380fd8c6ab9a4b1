"""One prompt for the model, with a record of all that it shows."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from vibemem.agents.shell import MODEL_RUN_OPENING
from vibemem.notes.content import MessageCitation, Project
from vibemem.proposals.note_set import NoteSummary
from vibemem.render.frame import CLOSING, OPENING, defused, without_mentions
from vibemem.render.sections import size
from vibemem_providers.calls import Category

MAX_BYTES = 12_000  # about 3,000 tokens, which leaves a small local model room to answer
_ENDING = f"{CLOSING}\nNow give the JSON object.\n"


class ShownMessage(NamedTuple):
    citation: MessageCitation
    text: str


@dataclass
class Prompt:
    about: Literal["session", "notes", "profile"]
    task: str
    project: Project | None = None
    outside: list[Category] = field(default_factory=list)
    """It holds for all that is proposed, since text that steers a model can also tell it what to cite."""
    messages: dict[str, ShownMessage] = field(default_factory=dict)
    notes: dict[str, NoteSummary] = field(default_factory=dict)
    """Both by label."""
    progress: dict[str, str] = field(default_factory=dict)
    """For `dreamt_model`, once it is answered."""
    _passages: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join([MODEL_RUN_OPENING + self.task, "", OPENING, *self._passages, _ENDING])

    @property
    def sources(self) -> list[str]:
        """The ids of the sessions and notes that it shows anything of."""
        sessions = {message.citation.session for message in self.messages.values()}
        return sorted(sessions | {note.id for note in self.notes.values()})

    def add_message(self, message: ShownMessage, passage: str) -> bool:
        """False if there is no room."""
        if fits := self._add(label := f"m{len(self.messages) + 1}", passage):
            self.messages[label] = message
        return fits

    def add_note(self, note: NoteSummary, passage: str) -> bool:
        if fits := self._add(label := f"n{len(self.notes) + 1}", passage):
            self.notes[label] = note
        return fits

    def _add(self, label: str, passage: str) -> bool:
        entry = without_mentions(defused(f"[{label}] {passage}"))
        if fits := size(self.text) + size(entry) < MAX_BYTES:
            self._passages.append(entry)
        return fits
