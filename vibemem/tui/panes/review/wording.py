"""Editing what a proposal would save, and accepting that."""

from collections.abc import Callable

from vibemem import Memory, Proposal
from vibemem.tui.dialogs.editor import Editor


class WordingEditor(Editor[str]):
    """Answers with a sentence on what was done."""

    def __init__(self, proposal: Proposal) -> None:
        super().__init__("Edit, then accept", proposal.wording or "")
        self._proposal = proposal

    def hints(self) -> str:
        return f"{self.app.key_for('store')} accept · esc close"

    def store_job(self) -> Callable[[Memory], str]:
        id, text = self._proposal.id, self.text_area.text
        return lambda memory: memory.decide(id, "accept", text=text)
