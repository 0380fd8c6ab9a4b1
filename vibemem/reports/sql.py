"""Adding up sessions and what they touched, and finding the notes that link or cite."""

from typing import Any, Literal

from vibemem.history.sql import FOLDER, TOUCHES
from vibemem.notes.sql.expressions import LIVING
from vibemem.store.belonging import Condition
from vibemem.store.database import Database
from vibemem.store.filters import Selection

# The columns that name a group, and those that tell two groups apart.
_GROUPS = {
    "provider": ("provider", "provider"),
    "project": ("coalesce(project_path, 'unknown'), remote, host_id", "1, 2, 3"),
    "host": ("coalesce(host, 'unknown')", "host_id"),
    "model": ("coalesce(model, 'unknown')", "model"),
    "day": ("date(updated / 1000, 'unixepoch', 'localtime')", "1"),
}


def totals(db: Database, selection: Selection) -> list[int]:
    """Sessions, messages, and input, output and cached tokens."""
    select = f"""SELECT count(*), total(messages), total(input_tokens), total(output_tokens), total(cached_tokens)
                 FROM active_session s WHERE {selection.where}"""
    return [int(total) for total in db.rows(select, *selection.values)[0]]


def grouped(
    db: Database, selection: Selection, by: Literal["provider", "project", "host", "model", "day"]
) -> list[Any]:
    """What names each group, and then its sessions and messages. This machine's come first, and then the eldest."""
    names, keys = _GROUPS[by]
    select = f"""SELECT {names}, count(*), sum(messages) FROM active_session s WHERE {selection.where}
                 GROUP BY {keys} ORDER BY max(host_id IS ?) DESC, min(started)"""
    return db.rows(select, *selection.values, db.meta("host"))


def touches(db: Database, ours: Condition, name: str) -> list[Any]:
    """By session and path, of the sessions that are `ours` and of others that may have reached into a folder `name`."""
    condition, values = ours
    select = f"""SELECT touch.path, {FOLDER} AS folder, s.cwd, s.checkout, s.project_path, {condition} AS is_ours,
                        m.session, sum(NOT touch.written), sum(touch.written), max(coalesce(m.time, s.updated, 0))
                 FROM {TOUCHES} AND (is_ours OR instr(touch.path, ?) OR instr(s.cwd, ?))
                 GROUP BY m.session, touch.path, folder"""
    return db.rows(select, *values, name, name)


def notes_labelled(db: Database, sort: Literal["link", "file"]) -> list[str]:
    labelled = "SELECT note FROM note_label WHERE sort = ?"
    return db.column(f"SELECT id FROM note WHERE key IN ({labelled}) AND {LIVING} ORDER BY slug, id", sort)
