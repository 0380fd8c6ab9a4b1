"""Listing and searching the notes that meet some criteria. An expression is for FTS5's MATCH."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from vibemem.base import times
from vibemem.notes.sql import rows
from vibemem.notes.sql.expressions import LEADS, LIVING, strength
from vibemem.store.database import Database
from vibemem.store.filters import Selection
from vibemem.store.lists import IN_LIST, as_json

_STATES = {
    "candidate": f"{LIVING} AND (state = 'candidate' OR withheld) AND NOT {{expired}}",
    "active": f"{LIVING} AND state = 'active' AND NOT {{expired}}",
    "archived": f"{LIVING} AND state = 'archived'",
    "expired": f"{LIVING} AND {{expired}}",
    "clash": "NOT deleted AND clashes != ''",
    "deleted": "deleted",
    "any": LIVING,
}
STATE_FILTERS = tuple(_STATES)

_MOST = 1 << 62  # SQLite's numbers end not far beyond
_OTHER_PROJECT = 0.5
_NOT_ACTIVE = 0.7


class Criteria(NamedTuple):
    """A note must meet each of these, by any one of its values."""

    states: Sequence[str]
    scopes: Sequence[str] | None
    """The global notes need not be among them. None is every project."""
    kinds: Sequence[str]
    tags: Sequence[str]
    authors: Sequence[str]
    files: Sequence[str]
    """Each `/a/b/` for a part of a cited path, or `//a/b/` for its start."""
    since: int | None
    until: int | None
    with_global: bool = True
    unless: Sequence["Criteria"] = ()


def newest(db: Database, criteria: Criteria, limit: int | None = None, offset: int = 0) -> list[str]:
    """Pinned notes first."""
    return _ids(db, _selection(criteria), "pinned DESC, updated DESC, id", limit, offset)


def oldest(db: Database, criteria: Criteria) -> list[rows.NoteRow]:
    selection = _selection(criteria)
    return rows.where(db, f"{selection.where} ORDER BY created, id", *selection.values)


def strongest(db: Database, criteria: Criteria, preferences_of: Sequence[str] | None, limit: int) -> list[str]:
    """Pins, then preferences, then the rest. `preferences_of` narrows the preferences to some scopes."""
    selection = _selection(criteria)
    selection.require("NOT doubted AND NOT withheld")
    if preferences_of is not None:
        selection.require(f"(kind != 'preference' OR project {IN_LIST})", as_json(preferences_of))
    return _ids(db, selection, f"{LEADS} DESC, pinned DESC, {strength()} DESC, updated DESC", limit)


def due(db: Database, criteria: Criteria, limit: int) -> list[str]:
    """The most overdue first."""
    selection = _selection(criteria)
    selection.require("due <= ? AND NOT withheld", date.today().isoformat())
    return _ids(db, selection, "due, id", limit)


def named(db: Database, criteria: Criteria, name: str) -> list[str]:
    """By its slug, or by eight or more characters of its id."""
    selection, id_start = _selection(criteria), name if len(name) >= 8 and name.isalnum() else "-"
    selection.require("(slug = ? OR id >= ? AND id < ? || 'g')", name, id_start, id_start)
    return _ids(db, selection, "id")


def best_matches(
    db: Database, criteria: Criteria, expression: str | None, own_scopes: Sequence[str], limit: int
) -> dict[str, float]:
    """Their scores. Relevance leads; strength, state and project only lean on it."""
    selection = _selection(criteria)
    weight = f"""(1 + {strength("?")}) * iif(state = 'active', 1, {_NOT_ACTIVE})
                 * iif(project {IN_LIST}, 1, {_OTHER_PROJECT})"""
    relevance = "SELECT rowid, -bm25(note_words, 2, 1) FROM note_words WHERE note_words MATCH ?"
    select = f"""WITH found (key, relevance) AS MATERIALIZED ({relevance if expression else "SELECT key, ? FROM note"})
                 SELECT id, (1 + relevance) * {weight} AS score FROM found JOIN note USING (key)
                 WHERE {selection.where} ORDER BY doubted, score DESC, updated DESC LIMIT ?"""
    values = expression or 0, times.now(), as_json(own_scopes), *selection.values
    return dict(db.rows(select, *values, min(limit, _MOST)))


def holding(db: Database, expression: str | None, limit: int = -1) -> list[str]:
    """Of all notes."""
    return db.column("SELECT id FROM note_words(?) JOIN note ON key = note_words.rowid LIMIT ?", expression, limit)


def _ids(db: Database, selection: Selection, order: str, limit: int | None = None, offset: int = 0) -> list[str]:
    select = f"SELECT id FROM note WHERE {selection.where} ORDER BY {order} LIMIT ? OFFSET ?"
    return db.column(select, *selection.values, -1 if limit is None else min(limit, _MOST), min(offset, _MOST))


def _selection(criteria: Criteria) -> Selection:
    selection, expired = Selection(), f"coalesce(expires <= {times.now()}, FALSE)"
    selection.require_any([(_STATES[state].format(expired=expired), []) for state in criteria.states])
    if criteria.scopes is not None:
        selection.require(f"+project {IN_LIST}", as_json(["", *criteria.scopes]))
    if not criteria.with_global:
        selection.require("project != ''")
    if criteria.kinds:
        selection.require(f"kind {IN_LIST}", as_json(criteria.kinds))
    for sort, wanted, test in (
        ("tag", criteria.tags, "instr(label.value || '/', wanted.value || '/') = 1"),  # `inbox` covers `inbox/to-read`
        ("author", criteria.authors, "instr(label.value || '/', wanted.value || '/') = 1"),
        ("file", criteria.files, "instr('//' || label.value || '/', wanted.value)"),
    ):
        if wanted:
            labelled = f"SELECT note FROM note_label AS label, json_each(?) AS wanted WHERE sort = '{sort}' AND {test}"
            selection.require(f"key IN ({labelled})", as_json(wanted))
    if criteria.since is not None:
        selection.require("updated >= ?", criteria.since)
    if criteria.until is not None:
        selection.require("created <= ?", criteria.until)
    for unwanted in map(_selection, criteria.unless):
        selection.rule_out(unwanted)
    return selection
