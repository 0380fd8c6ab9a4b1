"""Someone else's sessions are not the user's work or spending, unless a filter asks for them by name."""

from vibemem.base.filters import Filters
from vibemem.store import sessions
from vibemem.store.database import Database
from vibemem.store.filters import Selection, select
from vibemem.store.ownership import IS_FOREIGN, IS_OWN
from vibemem.text.phrases import counted


def are_wanted(filters: Filters) -> bool:
    return bool(filters.get("host") or filters.get("session"))


def leave_out(selection: Selection, filters: Filters) -> Selection:
    if not are_wanted(filters):
        selection.require(IS_OWN)
    return selection


def notices(db: Database, filters: Filters) -> list[str]:
    selection = select(db, filters)
    selection.require(IS_FOREIGN)
    if are_wanted(filters) or not (keys := sessions.newest_keys(db, selection)):
        return []
    return [f"Left out: {counted(len(keys), 'session')} from someone else's file. --host or --session takes them in."]
