"""Searching notes, in the language that searches sessions."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from vibemem.base.filters import Filters
from vibemem.notes import reading
from vibemem.notes.context import NoteContext
from vibemem.notes.embeddable import digest_of_note
from vibemem.notes.finding import NoteFilters, criteria, listed
from vibemem.notes.models import KINDS, Note, NoteHit
from vibemem.notes.scopes import GLOBAL
from vibemem.notes.sql import selecting
from vibemem.notes.sql.selecting import STATE_FILTERS, Criteria
from vibemem.projects import ALL
from vibemem.search import snippets, vectors, weights
from vibemem.search.extra import NoModelError
from vibemem.search.hits import Match
from vibemem.search.inflection import Inflector
from vibemem.search.notices import SLIPS_TOLD, no_such_value
from vibemem.search.parser import parse
from vibemem.search.query import AllOf, Query
from vibemem.search.request import Request
from vibemem.search.scope import is_filter as is_session_filter
from vibemem.search.terms import Term
from vibemem.store.database import Database

_TIERS: dict[Match, int] = {"all": 0, "corrected": 0, "meaning": 1, "some": 2}
_BESIDE_SESSIONS = 3
_NEAR_ENOUGH_TO_LEAD = 0.4
_CHECKED_BEYOND_PAGE = 20  # a stale note makes room for one from below
_STALE = 0.1


class _Found(NamedTuple):
    match: Match
    score: float


def search(
    context: NoteContext, text: str, filters: NoteFilters, limit: int, strict: bool, typing: bool
) -> list[NoteHit]:
    """As with sessions, a last word that nothing holds is taken as the start of a word."""
    inflect = Inflector(context.db)
    typed = _parse(context, inflect, text, typing)
    is_unfinished = not strict and typed.loose and not any_holds(context.db, typed.loose[-1])
    query = _parse(context, inflect, text, typing=True) if is_unfinished else typed
    hits = _search(context, query, filters, limit, strict, lexical=False)
    return hits if query == typed else _as_corrected(hits)


def beside_sessions(
    context: NoteContext, request: Request, inflect: Inflector, corrections: Mapping[str, Term]
) -> list[NoteHit]:
    typed = _parse(context, inflect, request.query, request.typing)
    query = typed._replace(loose=tuple(corrections.get(word.typed, word) for word in typed.loose))
    hits = strongest(context, request, query)
    return hits if query == typed else _as_corrected(hits)


def strongest(context: NoteContext, request: Request, query: Query) -> list[NoteHit]:
    """They stand above the sessions, so a weak match is not worth the room."""
    values: Mapping[str, Any] = request.filters
    single = ("since", "until", "starred")
    named = [(name, value) for name in single if (value := values.get(name))]
    named += [(name, value) for name in values.keys() - single for value in listed(values[name])]
    if (filters := _with_session_filters({"all_projects": not request.within}, named)) is None:
        return []
    hits = _search(context, query, filters, _BESIDE_SESSIONS, request.strict, request.lexical)
    return [hit for hit in hits if _is_strong(hit, query)]


def any_holds(db: Database, word: Term) -> bool:
    return bool(selecting.holding(db, word.expression, limit=1))


def notices(context: NoteContext, text: str, names: Set[str] = NoteFilters.__annotations__.keys()) -> list[str]:
    """A sentence for each `name:value` that was taken for text, because the filter has no such value."""
    query = parse(text, is_filter=partial(is_filter, context))
    slips = (slip for slip in query.slips if slip.is_well_formed and slip.name in names)
    return list(dict.fromkeys(no_such_value(slip) for slip in slips if not slip.value.startswith("//")))[:SLIPS_TOLD]


def notices_beside_sessions(context: NoteContext, request: Request) -> list[str]:
    """The search of sessions tells of its own filters."""
    names = NoteFilters.__annotations__.keys() - Filters.__annotations__.keys()
    return notices(context, request.query, names)


def _parse(context: NoteContext, inflect: Inflector, text: str, typing: bool) -> Query:
    return parse(text, typing=typing, is_filter=partial(is_filter, context), inflect=inflect)


def _as_corrected(hits: list[NoteHit]) -> list[NoteHit]:
    return [replace(hit, match="corrected") if hit.match == "all" else hit for hit in hits]


def _is_strong(hit: NoteHit, query: Query) -> bool:
    if hit.match in ("all", "corrected") or (hit.match == "meaning" and hit.score >= _NEAR_ENOUGH_TO_LEAD):
        return True
    return 2 * sum(bool(snippets.highlights(hit.text, [word])) for word in query.terms) >= len(query.terms)


def _search(
    context: NoteContext, query: Query, filters: NoteFilters, limit: int, strict: bool, lexical: bool
) -> list[NoteHit]:
    if (merged := _with_session_filters(filters, query.filters)) is None or not (query.terms or query.filters):
        return []
    wanted = criteria(context, merged)._replace(unless=list(_unwanted(context, query)))
    found: dict[str, _Found] = {}
    if query.terms and not strict:
        found |= _matching(context, wanted, query.expression(), "some", limit)
        found |= {} if lexical else _near(context, wanted, query)
    found |= _matching(context, wanted, query.expression(strict=True), "all", limit)
    if not query.terms:
        found = {id: found[id] for id in found.keys() - _ruled_out(context, query)}
    found |= dict.fromkeys(selecting.named(context.db, wanted, query.text.lower()), _Found("all", 1000))
    best = sorted(found, key=lambda id: (_TIERS[found[id].match], -found[id].score))
    hits: list[NoteHit] = []
    for note in reading.notes(context, best[: limit + _CHECKED_BEYOND_PAGE]):
        hits.append(_hit(note, query, found[note.id]))
        if len(hits) >= limit and sum(not hit.stale for hit in hits) == limit:
            break  # checking evidence is the slow part
    return sorted(hits, key=lambda hit: (_TIERS[hit.match], hit.stale, -hit.score))[:limit]


def _unwanted(context: NoteContext, query: Query) -> Iterator[Criteria]:
    for negated in query.negated_filters:
        if unwanted := _with_session_filters({}, [negated]):
            passing = criteria(context, {"all_projects": True, "state": "any", **unwanted})
            yield passing._replace(with_global="project" not in unwanted)  # the global notes pass any project's filter


def _matching(
    context: NoteContext, wanted: Criteria, expression: str | None, match: Match, limit: int
) -> dict[str, _Found]:
    own = [GLOBAL, *context.scopes]
    scores = selecting.best_matches(context.db, wanted, expression, own, limit + _CHECKED_BEYOND_PAGE)
    return {id: _Found(match, score) for id, score in scores.items()}


def _near(context: NoteContext, wanted: Criteria, query: Query) -> dict[str, _Found]:
    """None while search by meaning is off or lacks its model. Phrases, operators and filters are never relaxed."""
    if query.required or not vectors.is_on(context.db):
        return {}
    try:
        model = vectors.load_model(context.db, context.settings)
        target = model.embed(query.text)
    except NoModelError:
        return {}
    from vibemem.search.embedding import cached  # noqa: PLC0415 - it needs numpy

    digests = {row.id: digest_of_note(row.fingerprint) for row in selecting.oldest(context.db, wanted)}
    known = cached(context.db, model, digests.values())
    cosines = {id: float(known[digest] @ target) for id, digest in digests.items() if digest in known}
    related = cosines.keys() - _ruled_out(context, query)
    return {id: _Found("meaning", cosines[id]) for id in related if cosines[id] >= weights.RELATED}


def _ruled_out(context: NoteContext, query: Query) -> set[str]:
    expressions = (Query(required=(AllOf((node,)),)).expression(strict=True) for node in query.excluded)
    return {id for expression in expressions for id in selecting.holding(context.db, expression)}


def _hit(note: Note, query: Query, found: _Found) -> NoteHit:
    snippet = snippets.snippet(note.text, query.terms)
    highlights = snippets.highlights(snippet, query.terms)
    score = found.score * (_STALE if note.stale else 1)
    return NoteHit(**vars(note), snippet=snippet, highlights=highlights, match=found.match, score=round(score, 4))


def is_filter(context: NoteContext, name: str, value: str) -> bool:
    """As with sessions, only a value that names something known makes a filter."""
    choices = {"kind": KINDS, "state": STATE_FILTERS}.get(name)
    if choices and set(value.lower().split(",")) <= set(choices):
        return True
    if name == "project" and (value == ALL or context.scopes_named(value)):
        return True
    if name in ("tag", "author", "file"):
        wanted = criteria(context, cast(NoteFilters, {name: value, "all_projects": True, "state": "any"}))
        if selecting.newest(context.db, wanted, limit=1):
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
