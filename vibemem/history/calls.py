"""A tool call as the record has it, in terms that are the same for every agent."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from vibemem.history import sql
from vibemem.history.resolving import folder_of
from vibemem.projects import absolute
from vibemem.store import details, flags
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.pairing import ToolMessage, pair
from vibemem_providers.calls import Edit, Outcome, Task, WholeFile


@dataclass(frozen=True)
class Details:
    """What an adapter told of a call or of a result."""

    input: dict[str, Any] | None = None
    command: str | None = None
    edits: tuple[Edit, ...] = ()
    whole_file: WholeFile | None = None
    plan: tuple[Task, ...] | None = None
    task: Task | None = None


class Content(NamedTuple):
    text: str
    details: Details | None
    """None where they were not recorded, or are not valid."""


class Workplace(NamedTuple):
    """Where a session ran."""

    cwd: str | None
    checkout: str | None
    project_path: str | None
    remote: str | None


@dataclass(eq=False)
class ToolCall:
    """A call and what came of it. Texts and details are fetched only if they are asked for."""

    db: Database
    session: int
    workplace: Workplace
    message: ToolMessage
    endings: list[ToolMessage]
    """Its results, with those of its polls."""
    tool: str
    time: int
    """0 if it is not known."""
    branch: str | None
    folder: str
    """Where it ran: `.` if not even the session's folder is known."""
    is_structured: bool
    """Otherwise only its text and its files were kept, as by an earlier release."""

    @property
    def index(self) -> int:
        return self.message.idx

    @property
    def outcome(self) -> Outcome:
        return flags.outcome(self.endings[-1].flags) if self.endings else "unknown"

    @property
    def exit_status(self) -> int | None:
        return self.endings[-1].exit_status if self.endings else None

    @property
    def can_have_result(self) -> bool:
        """Some transcripts hold calls only. Elsewhere, a call without a result is not known to have run."""
        return self.message.call is not None and self.is_structured

    @property
    def text(self) -> str:
        return self._content.text

    @property
    def details(self) -> Details:
        return (self._content.details if self.is_structured else None) or Details()

    @cached_property
    def results(self) -> list[Content]:
        return [_content(self.db, ending.key) for ending in self.endings]

    @cached_property
    def output(self) -> str:
        return "\n".join(result.text for result in self.results if result.text)

    @cached_property
    def edited(self) -> list[str]:
        """The files that the agent's own edit tools changed. `sql.TOUCHES` has the same rule."""
        if self.endings:
            came_to_nothing = self.endings[0].flags & flags.FAILED or self.outcome in ("cancelled", "denied")
        else:
            came_to_nothing = self.can_have_result
        if came_to_nothing or self.message.flags & flags.FAILED:
            return []
        return [absolute(path, self.folder) for path in sql.written_by(self.db, self.message.key)]

    @cached_property
    def _content(self) -> Content:
        return _content(self.db, self.message.key)


def tool_calls(db: Database, session: int, start: int = 0, stop: int | None = None, skip: int = 0) -> list[ToolCall]:
    """Those with an index from `start` up to `stop`, but for polls and those with one of the flags in `skip`."""
    stop = 1 << 62 if stop is None else stop
    workplace, facts = Workplace(*sql.workplace(db, session)), sql.call_facts(db, session, start, stop)

    def call(message: ToolMessage, endings: list[ToolMessage]) -> ToolCall:
        tool, time, branch, folder, has_details = facts[message.key]
        folder = folder_of(folder, workplace.cwd)
        return ToolCall(db, session, workplace, message, endings, tool, time, branch, folder, bool(has_details))

    pairs = pair(db, session, start, stop)
    return [call(*each) for each in pairs if each[0].key in facts and not each[0].flags & (skip | flags.POLL)]


def details_of(packed: str | bytes | None, text: str) -> Details | None:
    try:
        return msgspec.convert(details.unpack(packed, text), Details)
    except msgspec.ValidationError:
        return None


def _content(db: Database, message: int) -> Content:
    body, packed = sql.content(db, message)
    text = unpack(body)
    return Content(text, details_of(packed, text))
