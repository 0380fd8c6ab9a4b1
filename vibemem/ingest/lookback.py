"""Redacting a tool's message together with earlier ones, wherever a batch or a run ended between them.

`text/echoes.py` removes a secret from a whole call, and judges an edit by its file. It sees only what it is given.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vibemem.store import flags
from vibemem.store.bodies import unpack
from vibemem.store.rows import Draft, Row, make_rows, short_hash
from vibemem.text.scrub import Scrubber
from vibemem_providers.model import Json
from vibemem_providers.values import as_objects, as_text

_RECENT = 64  # messages; nearly every call has ended within so many
_REMEMBERED = 256  # calls and files with a secret
_HELD_BYTES = 32 << 20


class ReadTooLittleError(Exception):
    """A new message cannot be redacted without one from before the checkpoint, whose secrets are not stored."""


class Made(NamedTuple):
    session: str
    draft: Draft
    row: Row


class Lookback:
    """Of one read. `earlier` is the `state` of the read that it goes on from, if any."""

    def __init__(self, scrubber: Scrubber, earlier: Sequence[int] | None) -> None:
        self._scrubber, self._earlier = scrubber, earlier
        self.state = list(earlier or ())
        """Hashes of the ids of calls, and of the paths of files, that had a secret."""
        self._begun: set[int | None] = set()
        self._recent: list[Made] = []
        self._telling: list[Made] = []

    def rows(self, sessions: Sequence[str], drafts: Sequence[Draft]) -> tuple[list[Made], list[Made]]:
        """Earlier messages that have now lost a secret, and then the new ones."""
        if not drafts:
            return [], []
        # Not until more follows, since most sources end with their first rows.
        self._recent, self._telling = _latest(self._recent, _RECENT), _latest(self._telling, _REMEMBERED)
        before = self._bearing_on(drafts)
        rows = make_rows(self._scrubber, [*(each.draft for each in before), *drafts])
        new = list(map(Made, sessions, drafts, rows[len(before) :]))
        mended = [
            old._replace(row=row) for old, row in zip(before, rows, strict=False) if _marks(row) > _marks(old.row)
        ]
        of_tools = [each for each in new if each.draft.call is not None]
        telling = [each for each in of_tools if _may_have_marks(each) and _marks(each.row)]
        if self._earlier is not None:
            self._check(of_tools, telling, set(self._earlier))
        self._recent += of_tools[-_RECENT:]
        self._telling += telling
        self.state = list(dict.fromkeys([*self.state, *_subjects(each.draft for each in telling)]))[-_REMEMBERED:]
        return mended, new

    def _bearing_on(self, drafts: Sequence[Draft]) -> list[Made]:
        """The earlier messages of their calls, and of the files that they edit."""
        if not self._recent:
            return []
        # A later message under the same id has replaced an earlier one.
        held = {(each.session, each.draft.id): each for each in (*self._telling, *self._recent)}
        calls = {draft.call for draft in drafts}
        unfinished = [each.draft for each in held.values() if each.draft.call in calls]
        files = {file for draft in (*unfinished, *drafts) for file in _edited_within_a_line(draft)}
        return [each for each in held.values() if each.draft.call in calls or files.intersection(_files(each.draft))]

    def _check(self, new: list[Made], telling: list[Made], earlier: set[int]) -> None:
        """A call from before the checkpoint may have named a secret or held it bare, and a file may have named one."""
        self._begun.update(each.draft.call for each in new if _begins_a_call(each.draft))
        going_on = {each.draft.call for each in new} - self._begun
        files = {file for each in new for file in _edited_within_a_line(each.draft)}
        if (going_on | files) & earlier or any(each.draft.call in going_on for each in telling):
            raise ReadTooLittleError


def _begins_a_call(draft: Draft) -> bool:
    return draft.kind == "tool_call" and not draft.flags & flags.POLL


def _may_have_marks(made: Made) -> bool:
    """Much cheaper than counting them."""
    return b"redacted" in made.row.words or bool(_files(made.draft))


def _marks(row: Row) -> int:
    return sum(unpack(packed).count("[redacted:") for packed in (row.body, row.details) if packed)


def _files(draft: Draft) -> list[int]:
    return [short_hash(as_text(edit.get("path"))) for edit in _edits(draft)]


def _edited_within_a_line(draft: Draft) -> list[int]:
    edits = [edit for edit in _edits(draft) if (old := as_text(edit.get("old"))) and "\n" not in old]
    return [short_hash(as_text(edit.get("path"))) for edit in edits]


def _edits(draft: Draft) -> list[Json]:
    return as_objects(draft.details.get("edits")) if draft.details else []


def _subjects(drafts: Iterable[Draft]) -> list[int]:
    return [subject for draft in drafts for subject in (draft.call or 0, *_files(draft))]


def _latest(messages: list[Made], count: int) -> list[Made]:
    messages = messages[-count:]
    excess = sum(each.draft.size for each in messages) - _HELD_BYTES
    while excess > 0 and len(messages) > 1:
        excess -= messages.pop(0).draft.size
    return messages
