"""A search asks the sessions, and then the notes."""

from dataclasses import replace
from functools import partial

from vibemem.api.results import Results
from vibemem.config import Settings
from vibemem.notes import search as note_search
from vibemem.notes.context import NoteContext
from vibemem.notes.models import NoteHit
from vibemem.search import snippets, vectors
from vibemem.search.engine import Search
from vibemem.search.extra import is_endpoint
from vibemem.search.hits import Page
from vibemem.search.inflection import Inflector
from vibemem.search.parser import parse
from vibemem.search.query import Query
from vibemem.search.request import Request
from vibemem.search.scope import is_filter
from vibemem.search.within import matching_indexes
from vibemem.store.database import Database


def search(db: Database, settings: Settings, request: Request) -> Results:
    with db.snapshot():
        context, inflect = NoteContext(db, settings, request.within), Inflector(db)
        narrows = partial(_is_filter, context)
        page = Search(db, settings, request, partial(note_search.any_holds, db), narrows, inflect).page()
        notes, notices = [], page.notices
        if settings.notes_enabled and not (request.offset or request.like):
            notes = note_search.beside_sessions(context, request, inflect, page.corrections)
            notices = [*notices, *note_search.notices_beside_sessions(context, request)]
    return as_results(db, settings, request, replace(page, notices=notices), notes)


def as_results(db: Database, settings: Settings, request: Request, page: Page, notes: list[NoteHit]) -> Results:
    comes_and_goes = is_endpoint(settings.semantic_model)
    is_told = page.why_lexical and (comes_and_goes or vectors.is_news(db, page.why_lexical) or request.explain)
    why_lexical = page.why_lexical if is_told else None
    return Results(
        query=request.query.encode(errors="replace").decode(),  # JSON cannot hold half a surrogate pair
        match=page.hits[0].match if page.hits else "none",
        total=page.total,
        hits=page.hits,
        partial=page.partial,
        more_may_match=page.more_may_match,
        corrections={typed: better.label for typed, better in page.corrections.items()},
        notices=[*page.notices, why_lexical] if why_lexical else page.notices,
        notes=notes,
        why_lexical=why_lexical,
    )


def find(db: Database, session: int, query: str, typing: bool) -> list[int]:
    return matching_indexes(db, session, _parse(db, query, typing))


def highlights(db: Database, text: str, query: str, typing: bool) -> list[tuple[int, int]]:
    parsed = _parse(db, query, typing)
    return snippets.highlights(text, parsed.terms) or snippets.highlights(text, parsed.fragments)


def _is_filter(context: NoteContext, name: str, value: str) -> bool:
    """Sessions and notes share their tags, so one that only notes have leaves out every session."""
    return note_search.is_filter(context, name, value) if name == "tag" else is_filter(context.db, name, value)


def _parse(db: Database, query: str, typing: bool) -> Query:
    return parse(query, typing=typing, is_filter=partial(is_filter, db), inflect=Inflector(db))
