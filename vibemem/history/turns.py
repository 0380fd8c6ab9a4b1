"""Reading just the parts of a session that a handoff needs, however long the session is."""

from dataclasses import dataclass
from functools import cached_property

from vibemem.history.results import Quote
from vibemem.store import flags
from vibemem.store.addresses import KIND_BITS, SESSION_SHIFT, SLOT_MASK, TOOL_BIT
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.sessions import PARALLEL_CALLS

TAKEN_BACK = flags.REWOUND | flags.DROPPED
_QUOTE_LENGTH = 4000
_TERSE_BYTES = 24


@dataclass(eq=False, repr=False)
class ToolCall:
    """A tool call and what came of it. Their text is fetched only if it is asked for."""

    db: Database
    key: int
    index: int
    tool: str
    result: int | None = None
    failed: bool = False
    short_body: str | bytes | None = None
    """The call's, where fetching it with the rest was cheaper than a query of its own."""

    @cached_property
    def text(self) -> str:
        return self._body(self.key) if self.short_body is None else unpack(self.short_body)

    @cached_property
    def output(self) -> str:
        return "" if self.result is None else self._body(self.result)

    def _body(self, key: int) -> str:
        return unpack(self.db.value("SELECT body FROM message WHERE key = ?", key))


def tool_calls(db: Database, session: int, start: int, stop: int, skip: int = 0) -> list[ToolCall]:
    """The calls with an index from `start` up to `stop`, but for those with one of the flags in `skip`."""
    select = """SELECT key, idx, kind, tool, call, flags,
                       iif(kind = 'tool_call' AND octet_length(body) < 1000, body, NULL) FROM message
                WHERE session = ? AND idx >= ? AND idx < ? AND kind IN ('tool_call', 'tool_result') ORDER BY idx"""
    found: list[ToolCall] = []
    asked: dict[int, ToolCall] = {}
    for key, index, kind, tool, number, bits, body in db.rows(select, session, start, stop + PARALLEL_CALLS):
        if kind == "tool_call":
            asked[number] = ToolCall(db, key, index, tool or "", failed=bool(bits & flags.FAILED), short_body=body)
            if index < stop and not bits & skip:
                found.append(asked[number])
        elif number is not None and (call := asked.get(number)):
            call.result, call.failed = key, bool(bits & flags.FAILED)
    return found


def said(
    db: Database, session: int, kind: str, limit: int, *, before: int = 1 << 62, first: bool = False, skip: int = 0
) -> list[Quote]:
    """The last prompts or answers, latest first, or with `first` the first ones."""
    # An address tells the kind, so the index alone leads past any amount of tool text.
    select = f"""SELECT idx, body FROM message INDEXED BY message_by_address
                 WHERE address >= ?1 AND address < ?1 + {TOOL_BIT} AND address & {SLOT_MASK} = ?2
                   AND idx < ?3 AND NOT flags & ?4 ORDER BY address {"ASC" if first else "DESC"} LIMIT ?5"""
    rows = db.rows(select, session << SESSION_SHIFT, KIND_BITS[kind], before, skip, limit)
    return [_quote(*row) for row in rows]


def task_of(db: Database, session: int) -> Quote | None:
    """What a sub-agent was asked to do, or the summary that a continued session starts from."""
    select = "SELECT idx, body FROM message WHERE session = ? AND idx = 0 AND kind IN ('tool_call', 'summary')"
    return next((_quote(*row) for row in db.rows(select, session)), None)


def is_terse(prompt: Quote) -> bool:
    """Such as "hi" or "yes, commit it", which say nothing of the work."""
    return len(prompt.text.encode()) < _TERSE_BYTES


def _quote(index: int, body: str | bytes) -> Quote:
    text = unpack(body).strip()
    return Quote(index, text if len(text) <= _QUOTE_LENGTH else text[:_QUOTE_LENGTH] + "…")
