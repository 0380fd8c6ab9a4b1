"""Reading just the prompts and answers that a handoff needs, however long the session is."""

from vibemem.history import sql
from vibemem.history.results import Quote
from vibemem.store.database import Database

_QUOTE_LENGTH = 4000
_TERSE_BYTES = 24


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
