"""Reading just the parts of a session that a handoff needs, however long the session is."""

from dataclasses import dataclass
from functools import cached_property

from vibemem.history import sql
from vibemem.history.results import Quote
from vibemem.store.database import Database
from vibemem.store.flags import FAILED
from vibemem.store.sessions import PARALLEL_CALLS

_QUOTE_LENGTH = 4000
_TERSE_BYTES = 24


@dataclass(eq=False)
class ToolCall:
    """A tool call and what came of it. Their text is fetched only if it is asked for."""

    db: Database
    key: int
    index: int
    tool: str
    result: int | None = None
    failed: bool = False

    @cached_property
    def text(self) -> str:
        return sql.text_of(self.db, self.key)

    @cached_property
    def output(self) -> str:
        return "" if self.result is None else sql.text_of(self.db, self.result)

    @cached_property
    def written(self) -> list[str]:
        """The paths as they were recorded. A call that failed wrote none."""
        return [] if self.failed else sql.written_by(self.db, self.key)


def tool_calls(db: Database, session: int, start: int, stop: int, skip: int = 0) -> list[ToolCall]:
    """Those with an index from `start` up to `stop`, but for those with one of the flags in `skip`."""
    found: list[ToolCall] = []
    asked: dict[int, ToolCall] = {}
    for key, index, kind, tool, number, flags in sql.tool_messages(db, session, start, stop + PARALLEL_CALLS):
        if kind == "tool_call":
            asked[number] = ToolCall(db, key, index, tool, failed=bool(flags & FAILED))
            if index < stop and not flags & skip:
                found.append(asked[number])
        elif number is not None and (call := asked.get(number)):
            call.result, call.failed = key, bool(flags & FAILED)
    return found


def said(
    db: Database, session: int, kind: str, limit: int, *, before: int = 1 << 62, first: bool = False, skip: int = 0
) -> list[Quote]:
    """The last prompts or answers, latest first, or with `first` the first ones."""
    return [_quote(*row) for row in sql.said(db, session, kind, limit, before, first, skip)]


def task_of(db: Database, session: int) -> Quote | None:
    """What a sub-agent was asked to do, or the summary that a continued session starts from."""
    text = sql.opening_task(db, session)
    return None if text is None else _quote(0, text)


def is_terse(prompt: Quote) -> bool:
    """Such as "hi" or "yes, commit it", which say nothing of the work."""
    return len(prompt.text.encode()) < _TERSE_BYTES


def _quote(index: int, text: str) -> Quote:
    text = text.strip()
    return Quote(index, text if len(text) <= _QUOTE_LENGTH else text[:_QUOTE_LENGTH] + "…")
