"""Searching notes, in the language that searches sessions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from vibemem.config import Settings
from vibemem.notes import reading
from vibemem.notes.context import NoteContext
from vibemem.notes.finding import STATE_FILTERS, NoteFilters, listed, select
from vibemem.notes.meaning import near
from vibemem.notes.models import KINDS, Note
from vibemem.notes.results import NoteHit
from vibemem.notes.scopes import GLOBAL
from vibemem.notes.sql.expressions import strength
from vibemem.projects import ALL
from vibemem.search import snippets
from vibemem.search.hits import Match
from vibemem.search.parser import parse
from vibemem.search.query import AllOf, Query
from vibemem.search.request import Request
from vibemem.search.scope import is_filter as is_session_filter
from vibemem.search.terms import Term
from vibemem.store.database import Database
from vibemem.store.filters import Selection
from vibemem.store.lists import IN_LIST, as_json

_TIERS: dict[Match, int] = {"all": 0, "corrected": 0, "meaning": 1, "some": 2}
_BESIDE_SESSIONS = 3
_NEAR_ENOUGH_TO_LEAD = 0.4
_CHECKED_BEYOND_PAGE = 20  # a stale note makes room for one from below
_STALE = 0.1
_OTHER_PROJECT = 0.5
_NOT_ACTIVE = 0.7


class _Found(NamedTuple):
    match: Match
    score: float


def search(
    context: NoteContext, text: str, filters: NoteFilters, limit: int, strict: bool, typing: bool
) -> list[NoteHit]:
    query = parse(text, typing=typing, is_filter=partial(_is_filter, context))
    return _search(context, query, filters, limit, strict, lexical=False)


def beside_sessions(
    db: Database, settings: Settings, request: Request, corrections: Mapping[str, Term]
) -> list[NoteHit]:
    """They stand above the sessions, so a weak match is not worth the room."""
    context = NoteContext(db, settings, request.within)
    values: Mapping[str, Any] = request.filters
    named = [(name, value) for name in ("since", "until") if (value := values.get(name))]
    named += [(name, value) for name in values.keys() - {"since", "until"} for value in listed(values[name])]
    if (filters := _with_session_filters({"all_projects": not request.within}, named)) is None:
        return []
    typed = parse(request.query, typing=request.typing, is_filter=partial(_is_filter, context))
    respelt = tuple(corrections.get(word.typed, word) for word in typed.loose)
    query = typed._replace(loose=respelt)
    hits = _search(context, query, filters, _BESIDE_SESSIONS, request.strict, request.lexical)
    hits = [hit for hit in hits if _is_strong(hit, query)]
    return [replace(hit, match="corrected") if hit.match == "all" and query != typed else hit for hit in hits]


def _is_strong(hit: NoteHit, query: Query) -> bool:
    if hit.match in ("all", "corrected") or (hit.match == "meaning" and hit.score >= _NEAR_ENOUGH_TO_LEAD):
        return True
    return 2 * sum(bool(snippets.highlights(hit.text, [word])) for word in query.terms) >= len(query.terms)


def _search(
    context: NoteContext, query: Query, filters: NoteFilters, limit: int, strict: bool, lexical: bool
) -> list[NoteHit]:
    if (merged := _with_session_filters(filters, query.filters)) is None or not (query.terms or query.filters):
        return []
    selection = select(context, merged)
    for negated in query.negated_filters:
        if unwanted := _with_session_filters({}, [negated]):
            passing = select(context, {"all_projects": True, "state": "any", **unwanted})
            if "project" in unwanted:  # the global notes pass any project's filter
                passing.require("project != ''")
            selection.require(f"key NOT IN (SELECT key FROM note WHERE {passing.where})", *passing.values)
    found: dict[str, _Found] = {}
    if query.terms and not strict:
        found |= _matching(context, selection, query.expression(), "some", limit)
        found |= {} if lexical else _near(context, selection, query)
    found |= _matching(context, selection, query.expression(strict=True), "all", limit)
    if not query.terms:
        found = {id: found[id] for id in found.keys() - _ruled_out(context, query)}
    found |= dict.fromkeys(_named(context, selection, query.text.lower()), _Found("all", 1000))
    best = sorted(found, key=lambda id: (_TIERS[found[id].match], -found[id].score))
    hits = [_hit(note, query, found[note.id]) for note in reading.notes(context, best[: limit + _CHECKED_BEYOND_PAGE])]
    return sorted(hits, key=lambda hit: (_TIERS[hit.match], hit.stale, -hit.score))[:limit]


def _named(context: NoteContext, selection: Selection, name: str) -> list[str]:
    """By its slug, or by eight or more characters of its id."""
    start = name if len(name) >= 8 and name.isalnum() else "-"
    named = "SELECT key FROM note WHERE slug = ? UNION SELECT key FROM note WHERE id >= ?2 AND id < ?2 || 'g'"
    return context.db.column(
        f"SELECT id FROM note WHERE key IN ({named}) AND {selection.where}", name, start, *selection.values
    )


def _matching(
    context: NoteContext, selection: Selection, expression: str | None, match: Match, limit: int
) -> dict[str, _Found]:
    """Relevance leads; strength, state and project only lean on it."""
    weight = f"""(1 + {strength()}) * iif(state = 'active', 1, {_NOT_ACTIVE})
                 * iif(project {IN_LIST}, 1, {_OTHER_PROJECT})"""
    relevance = "SELECT rowid, -bm25(note_words, 2, 1) FROM note_words WHERE note_words MATCH ?"
    rows = context.db.rows(
        f"""WITH found (key, relevance) AS MATERIALIZED ({relevance if expression else "SELECT key, ? FROM note"})
            SELECT id, (1 + relevance) * {weight} AS score FROM found JOIN note USING (key)
            WHERE {selection.where} ORDER BY doubted, score DESC, updated DESC LIMIT ?""",
        expression or 0,
        as_json([GLOBAL, *context.scopes]),
        *selection.values,
        min(limit, 1 << 32) + _CHECKED_BEYOND_PAGE,
    )
    return {id: _Found(match, score) for id, score in rows}


def _near(context: NoteContext, selection: Selection, query: Query) -> dict[str, _Found]:
    """Phrases, operators and filters are never relaxed."""
    cosines = {} if query.required else near(context, selection, query.text)
    return {id: _Found("meaning", cosines[id]) for id in cosines.keys() - _ruled_out(context, query)}


def _ruled_out(context: NoteContext, query: Query) -> set[str]:
    holding = "SELECT id FROM note WHERE key IN (SELECT rowid FROM note_words WHERE note_words MATCH ?)"
    expressions = (Query(required=(AllOf((node,)),)).expression(strict=True) for node in query.excluded)
    return {id for expression in expressions for id in context.db.column(holding, expression)}


def _hit(note: Note, query: Query, found: _Found) -> NoteHit:
    snippet = snippets.snippet(note.text, query.terms)
    highlights = snippets.highlights(snippet, query.terms)
    score = found.score * (_STALE if note.stale else 1)
    return NoteHit(**vars(note), snippet=snippet, highlights=highlights, match=found.match, score=round(score, 4))


def _is_filter(context: NoteContext, name: str, value: str) -> bool:
    """As with sessions, only a value that names something known makes a filter."""
    choices = {"kind": KINDS, "state": STATE_FILTERS}.get(name)
    if choices and set(value.lower().split(",")) <= set(choices):
        return True
    if name == "project" and (value == ALL or context.scopes_named(value)):
        return True
    if name in ("tag", "author", "file"):
        selection = select(context, cast(NoteFilters, {name: value, "all_projects": True, "state": "any"}))
        if context.db.value(f"SELECT 1 FROM note WHERE {selection.where} LIMIT 1", *selection.values):
            return True
    return is_session_filter(context.db, name, value)


def _with_session_filters(filters: NoteFilters, named: Iterable[tuple[str, Any]]) -> NoteFilters | None:
    """None if there is a filter that only a session can pass, such as `branch:main` or `kind:user`."""
    merged: dict[str, Any] = dict(filters)
    for name, value in named:
        name = "author" if name == "provider" else name
        if name not in NoteFilters.__annotations__ or (name == "kind" and value.lower().split(",")[0] not in KINDS):
            return None
        merged[name] = value if name in ("since", "until") else [*listed(merged.get(name)), value]
    return cast(NoteFilters, merged)
