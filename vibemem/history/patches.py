"""One file's part of a session's diff."""

from vibemem.history import hunks
from vibemem.history.edits import Change
from vibemem.history.hunks import Hunk
from vibemem.history.replay import File
from vibemem.history.steps import Step
from vibemem.text import marks
from vibemem_providers.calls import Edit

REDACTED = "Its text holds a redaction, which may hide a change or make git refuse it"
_GUESSED_NEW = "The record does not say whether it was there before, so it is given as new"
_UNNUMBERED = "The record has no line numbers, so git takes the first place that fits"
_TABS = "The record shows tabs as spaces, so the indentation around the changes is inferred"
_OFF_RECORD = "Its diff includes changes that were made between the session's edits"
_COMMENTED = "The record has too little of it for `git apply`, so changes are given as comments"


class FilePatch:
    """One net diff as far as the text is known, and otherwise each edit's own hunks."""

    def __init__(self, path: str) -> None:
        self.origin: str | None = path
        """None for a new file."""
        self.path, self.file = path, File()
        self.is_changed = False
        self._was_there = False
        """It was moved or removed, which shows that it was there."""
        self._notes: list[str] = []
        self._doubts: list[Step] = []
        """Since the text was last seen."""
        self._seen: str | None = None
        """The text, if it was seen since the last edit."""
        self._parts: list[list[Hunk]] = []
        self._applying: int | None = None
        """How many of the parts git can take, if not all."""
        self._patched: str | None = None
        """What they make of the file, if that is known."""
        self._start: str | None = None
        self._end = ""
        """The text before and after the changes that are not in a part yet."""
        self._loose: list[Change] = []
        """The edits after those, of a text that is not known."""

    def take(self, step: Step) -> None:
        if (seen := self.file.seen_in(step)) is not None:
            self._see(seen)
        self.file.take(step)
        if step.is_doubt:
            self._doubts.append(step)
            if step.kind == "write" and self._start is None and not self.is_changed:
                self._give_up()  # it may have made the file
        elif step.kind == "move":
            self.path, self._was_there = step.text, True
        elif self.file.gone:
            self._doubts, self._was_there = [], True
        elif step.kind != "read":
            self._edit(step.change or Change([Edit(step.path, old="", new=step.text)], Edit("")))
        self.is_changed |= step.kind != "read" and not step.is_pattern

    def _see(self, text: str) -> None:
        if self._start is None:
            earlier: str | None = text
            for change in reversed(self._loose):
                earlier = None if earlier is None else change.before(earlier)
            if earlier is None:
                self._close(text)
            elif self._doubts and self.is_changed:  # what they did is on both sides
                self._notes += self._latest_doubts()
            self._start, self._end = text if earlier is None else earlier, text
        elif not self.is_changed:
            self._start = self._end = text
        elif text != self._end and any(doubt.kind == "checkout" for doubt in self._doubts):
            self._close(text)
            self._start = self._end = text
        elif self._doubts or self._loose:
            self._end = text
        self._doubts, self._loose, self._seen = [], [], text

    def _edit(self, change: Change) -> None:
        after = self.file.text
        if self._seen not in (None, self._end):
            self._notes.append(_OFF_RECORD)
        if marks.has_redaction(change.texts + "".join(edit.diff or "" for edit in change.asked)):
            self._notes.append(REDACTED)
        if after is None:
            self._loose.append(change)
        else:
            if self._start is None:
                self._overwrite(change, after)
            self._end, self._loose, self._doubts = after, [], self._doubts if self.file.hole else []
        self._seen = None

    def _overwrite(self, change: Change, after: str) -> None:
        """All of a text that is not known."""
        if not change.created and (before := change.before(after)) is not None:
            self._see(before)
            self._notes += [_TABS] * change.hides_tabs(after)
        elif (change.hunks or change.asked[0].old) and not change.created:
            self._loose.append(change)
            self._close(after)
            self._start = after
        elif change.asked[0].deleted or self._was_there or self._loose:
            self._close(after)
            self._give_up()
            self._start = ""
        else:
            self.origin, self._start, self._applying = None, "", None
            self._notes += [_GUESSED_NEW] * (not change.created)

    def _close(self, sample: str = "") -> None:
        """Make parts of what has gathered. `sample` is from the file, and shows its indentation."""
        if self._start is not None:
            found = hunks.between(self._start, self._end)
            if self._patched is None:
                self._patched = self._end
            elif found:  # they were made on top of other people's commits
                self._patched = hunks.apply([hunk._replace(start=None) for hunk in found], self._patched)
                if self._patched is None:
                    self._give_up()
            self._parts.append(found)
            if self._loose:
                self._give_up()  # they did not fit
        sample += "\n".join(change.texts for change in self._loose)
        for change in self._loose:
            found = change.shown(sample)
            self._notes += [_TABS] * change.hides_tabs(sample)
            if not hunks.are_numbered(found):
                if found and all(_is_placed(hunk, has_whole_lines=bool(change.hunks)) for hunk in found):
                    self._notes.append(_UNNUMBERED)
                else:
                    self._notes += [_COMMENTED if found else "The record does not show what an edit did"]
                    self._give_up()
            self._parts.append(found)
        self._notes += self._latest_doubts()
        self._loose, self._doubts = [], []

    def _latest_doubts(self) -> list[str]:
        """One of each kind, since a formatter may have run dozens of times."""
        return list({doubt.kind: _sentence(doubt) for doubt in self._doubts}.values())

    def _give_up(self) -> None:
        if self._applying is None:
            self._applying = len(self._parts)

    def finish(self, old: str | None, new: str) -> tuple[str, list[str]]:
        """Its patch under these names, and why that may not be exact."""
        if self.file.gone:
            notes = [_sentence(doubt) for doubt in self._doubts if old or not doubt.is_pattern]
            if old is None or (self._applying == 0 and not self._loose):  # a scratch file
                return "", notes
            is_whole = self._start is not None and not self._parts and self._applying is None
            found = hunks.between(self._start or "", "") if is_whole else []
            patch = hunks.header(old, None, bool(found)) + hunks.written(found)
            return (patch, notes) if is_whole else (as_comment(patch), [*notes, _COMMENTED])
        self._close()
        texts = []
        if old != new and self._applying == 0:
            self._parts.insert(0, [])
            self._applying = 1
        for number, found in enumerate(self._parts or [[]]):
            if found or old != new:
                text = hunks.header(old, new, bool(found)) + hunks.written(found)
                applies = self._applying is None or number < self._applying
                self._notes += [_COMMENTED] * (not applies)
                texts.append(text if applies else as_comment(text))
                old = new
        if texts and not self.file.knows_ending:
            self._notes.append("The record does not show whether it ends with a line break")
        return "".join(texts), list(dict.fromkeys(self._notes))


def _is_placed(hunk: Hunk, has_whole_lines: bool) -> bool:
    """Git takes a hunk with no line after its changes only at the end of the file."""
    return (hunk.at_end or hunk.lines[-1][0] == " ") and (has_whole_lines or hunk.lines[0][0] == " ")


def _sentence(doubt: Step) -> str:
    return doubt.text[0].upper() + doubt.text[1:]


def as_comment(patch: str) -> str:
    """Git passes over it."""
    return "".join(f"# {line}" for line in hunks.lines_of(patch))
