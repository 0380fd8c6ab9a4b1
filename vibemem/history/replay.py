"""Following one file's text through the steps that concern it."""

from typing import NamedTuple

from vibemem.history.edits import Change
from vibemem.history.steps import Step
from vibemem.text import marks

TAKEN_BACK = "a turn that changed it was rewound, which may have undone the change"


class Hole(NamedTuple):
    step: Step
    reason: str


class File:
    def __init__(self) -> None:
        self.text: str | None = None
        """As far as the record goes. It can be relied on only if there is no `hole`."""
        self.hole: Hole | None = None
        """The first since it was last whole."""
        self.last_whole: Step | None = None
        self.last_whole_text = ""
        self.base: Step | None = None
        """The latest step that gave all of its text."""
        self.gone: Step | None = None
        """What removed it or moved it away. `text` is then what it held."""
        self.knows_ending = True
        self._is_changed = False
        self._left_by: dict[int, str | None] = {}

    def seen_in(self, step: Step) -> str | None:
        """The text that a step shows the file to have had before it."""
        if step.kind == "read":
            seen: str | None = step.text
        elif step.change and step.change.recorded.as_left:
            seen = self._left_by.get(step.call.session)
        else:
            seen = step.change.original if step.change else None
        if seen is None or self.text is None:
            return seen
        # Some tools show no carriage returns, or not how the file ends.
        plain = self.text.replace("\r\n", "\n")
        is_same = seen == plain or (not step.knows_ending and seen in (f"{plain}\n", f"{self.text}\n"))
        return self.text if is_same else seen

    def take(self, step: Step) -> None:
        if self.hole is None and self.is_taken_back and not step.is_taken_back and self.last_whole:
            self.hole = Hole(self.last_whole, TAKEN_BACK)
        if (seen := self.seen_in(step)) is not None:
            self.knows_ending = step.knows_ending or (seen == self.text and self.knows_ending)
            self.text, self.hole, self.gone, self.base = seen, None, None, step
        if step.is_doubt:
            if not (self.gone and step.is_pattern):
                self._doubt(step, step.text)
        elif step.kind == "remove" or (step.change and step.change.deleted):
            self.gone = step
            return
        elif step.kind == "append":
            self._become(step, None if self.text is None or self.gone else self.text + step.text)
        elif step.change:
            self._edit(step, step.change)
        if self.text and marks.has_cut(self.text):
            self.text = None
            self._doubt(step, "its text was too long to be stored whole")
        if self.text is not None and not self.hole and not step.is_pattern:
            self._is_changed = step.kind != "read" or (self.is_taken_back and step.is_taken_back)
            self.last_whole, self.last_whole_text = step, self.text

    @property
    def is_taken_back(self) -> bool:
        """Its text is that of a rewound turn."""
        return self._is_changed and bool(self.last_whole and self.last_whole.is_taken_back)

    def _edit(self, step: Step, change: Change) -> None:
        before = None if self.gone else self.text
        after = change.after(before)
        if change.stands_alone and after is not None:
            self.hole, self.knows_ending, self.base = None, True, step
        elif before is not None and not change.agrees_with(before):
            self._doubt(step, "an edit shows that it had been changed off the record")
        self._become(step, after)
        if change.recorded.path:  # not a here-document
            self._left_by[step.call.session] = None if self.hole else after

    def _become(self, step: Step, text: str | None) -> None:
        if text is None:
            is_known = self.text is not None
            self._doubt(step, "an edit does not fit its text" if is_known else "it was never read or written whole")
        self.text, self.gone = text, None

    def _doubt(self, step: Step, reason: str) -> None:
        self.hole = self.hole or Hole(step, reason)
