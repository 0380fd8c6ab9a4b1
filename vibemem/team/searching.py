"""A search of the team.

The server finds every session that matches. The best of them, with their best passages, are then put into an archive
in memory and ranked by the same code as at home, with the words weighed by their rarity in the whole team.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from vibemem.base.errors import InvalidInputError
from vibemem.config import Settings
from vibemem.projects import locate
from vibemem.search import notices, vectors
from vibemem.search.dates import DateHint
from vibemem.search.engine import Excerpt, Search, with_date_optional
from vibemem.search.extra import NoModelError
from vibemem.search.hits import Hit, Page
from vibemem.search.inflection import Inflector
from vibemem.search.matching import ids_in
from vibemem.search.parser import parse
from vibemem.search.query import AllOf, Query, every_term
from vibemem.search.request import Request
from vibemem.search.sql.archive import Facts
from vibemem.store.database import Database
from vibemem.store.filters import Selection, listed
from vibemem.team.borrowing import Borrowed
from vibemem.team.nearness import TeamMeaning, label_of
from vibemem.team.reading import visible
from vibemem.team.shortlist import Shortlist
from vibemem.team.spelling import corrections
from vibemem.team.sql import reading, searching
from vibemem.team.sql.filters import Selector, is_of
from vibemem.team.sql.searching import MOST_TERMS
from vibemem.team.sql.server import Server
from vibemem.text.clean import one_line

_LOOKED_INTO = 30
_MOST_LOOSE = 24
_UNRANKED = 0.001


class _Ranked(NamedTuple):
    page: dict[int, Hit]
    """In order, by the key on the server."""
    total: int = 0
    partial: int = 0


class TeamSearch:
    """Runs as it is made. All of it must happen within one `server.reading`."""

    def __init__(self, db: Database, settings: Settings, server: Server, request: Request) -> None:
        if request.like:
            raise InvalidInputError("Related sessions are found in your own memory only. Search the team by words.")
        self._db, self._settings, self._server, self._request = db, settings, server, request
        self._notices: list[str] = []
        self._why_lexical: str | None = None
        searching.prefer_the_index(server)
        self._selector = Selector(server)
        self.query = self._parse()
        self._selection = self._select()
        wanted, hint = with_date_optional(self.query, request.strict)
        self._list = self._shortlist(wanted)
        lacking = [word for word in wanted.loose if word not in self._list.rarity and not request.strict]
        self._corrections = corrections(server, self._selection, self.query, lacking)
        if self._corrections:
            respelt = (self._corrections.get(word, word) for word in self.query.loose)
            self.query = self.query._replace(loose=tuple(dict.fromkeys(respelt)))
            self._list = self._shortlist(wanted := with_date_optional(self.query, request.strict)[0])
        by_id = [key for id in ids_in(wanted) for key, _ in self._selector.starting_with(id)]
        self._named = self._list.allowed(self._admit(by_id))
        self._order = self._put_in_order(hint)

    def page(self) -> Page:
        request, order = self._request, self._order
        is_ranked = request.sort == "relevance" and bool(self.query.terms)
        meaning = self._meaning() if is_ranked else None
        closely = {*order[:_LOOKED_INTO], *(meaning.near if meaning else ())} if is_ranked else set()
        head, tail = [key for key in order if key in closely], [key for key in order if key not in closely]
        best, count, partial = self._ranked(head, request, meaning)
        hits = list(best.values())
        start = max(0, request.offset - count)
        if further := tail[start : start + request.limit - len(hits)]:
            hits += self._in_order(further, count + start)
        if not count + len(tail):
            self._notices.append(self._why_nothing())
        elif not hits:
            self._notices.append(notices.past_the_end(count + len(tail)))
        self._notices += [notices.corrected(word.typed, better.label) for word, better in self._corrections.items()]
        return Page(
            hits=[replace(hit, match="corrected") if self._corrections and hit.match == "all" else hit for hit in hits],
            total=count + len(tail),
            partial=partial + sum(map(self._is_partial, tail)),
            more_may_match=False,
            corrections={word.typed: better for word, better in self._corrections.items()},
            notices=self._notices,
            why_lexical=self._why_lexical,
        )

    def _parse(self) -> Query:
        """Every word costs a look at each passage that holds any, so of a pasted page the longest have to do."""
        request = self._request
        typing = request.typing and len(request.query.rpartition(" ")[2]) > 2  # or most of the index would match
        query = parse(request.query, typing=typing, is_filter=self._selector.is_filter, inflect=Inflector(self._db))
        if len(query.loose) > _MOST_LOOSE and not request.strict:
            longest = sorted(query.loose, key=lambda word: -len(word.typed))[:_MOST_LOOSE]
            query = query._replace(loose=tuple(word for word in query.loose if word in longest))
            self._notices.append(f"Only the {_MOST_LOOSE} longest words of the query were used.")
        if len({*every_term(AllOf((*query.required, *query.loose), query.excluded))}) > MOST_TERMS - _MOST_LOOSE:
            raise InvalidInputError(f"A search of the team has at most {MOST_TERMS - _MOST_LOOSE} words. Use fewer.")
        slips = (slip for slip in query.slips if slip.is_well_formed and self._selector.knows(slip.name, slip.value))
        self._notices += list(dict.fromkeys(map(notices.no_such_value, slips)))[: notices.SLIPS_TOLD]
        return query

    def _select(self) -> Selection:
        request, selector, selection = self._request, self._selector, Selection()
        typed = defaultdict(list)
        for name, value in self.query.filters:
            typed[name].append(value)
        for name, given in (*request.filters.items(), *typed.items()):
            if given:
                is_single = name in ("since", "until", "starred") and not isinstance(given, list)
                selector.narrow(selection, name, [given] if is_single else listed(given))  # type: ignore[arg-type]
        for name, value in self.query.negated_filters:
            selector.narrow(other := Selection(), name, [value])
            selection.rule_out(other)
        self._is_filtered = selection != Selection()
        hidden = visible(self._db, selector)
        selection.require(hidden.where, *hidden.values)
        selector.leave_out(selection, None, request.without)
        if request.within:
            selector.require_place(selection, is_of(locate(request.within)))
        return selection

    def _shortlist(self, query: Query) -> Shortlist:
        found = Shortlist(self._server, self._selection, query)
        if query.fragments and not self._request.strict and not all(word in found.rarity for word in query.loose):
            return Shortlist(self._server, self._selection, query, query.fragments[:_MOST_LOOSE])
        return found

    def _put_in_order(self, hint: DateHint | None) -> list[int]:
        shortlist = self._list
        if not self.query.terms:
            passing = self._admit(None) if self._is_filtered or self.query.excluded else []
            return sorted(shortlist.allowed(passing), key=shortlist.newness, reverse=True)
        matching = (shortlist.whole if self._request.strict else shortlist.with_any) - set(self._named)
        if self._request.sort == "recent":
            return sorted(sorted([*self._named, *matching], key=shortlist.newness, reverse=True), key=self._is_partial)
        return [*self._named, *shortlist.best_first(matching, hint)]

    def _admit(self, keys: Sequence[int] | None) -> list[int]:
        """Those that pass the filters, of these or of all."""
        rows = searching.facts(self._server, self._selection, keys) if keys != [] else []
        self._list.facts |= {key: Facts(*facts) for key, *facts in rows}
        return [key for key, *_ in rows]

    def _is_partial(self, session: int) -> bool:
        return bool(self.query.terms) and session not in self._list.whole and session not in self._named

    def _meaning(self) -> TeamMeaning | None:
        is_exact = self._request.strict or not self.query.loose or self._named
        if self._request.lexical or is_exact or not vectors.is_on(self._db) or not self._server.pgvector:
            return None
        try:
            model = vectors.load_model(self._db, self._settings)
            target = model.embed(self.query.text).tolist()
        except NoModelError as error:
            self._why_lexical = notices.by_words_alone(error)
            return None
        return TeamMeaning(self._server, self._selection, label_of(model.name), target)

    def _ranked(self, keys: list[int], request: Request, meaning: TeamMeaning | None) -> _Ranked:
        server, selection, shortlist = self._server, self._selection, self._list
        near = [key for key in shortlist.allowed(meaning.near) if key not in shortlist.with_any] if meaning else []
        if not keys and not near:
            return _Ranked({})
        held = defaultdict(list)
        for place in searching.places(server, selection, keys, shortlist.tsqueries) if self.query.terms else ():
            held[place.session].append(place)
        places = {place for own in held.values() for place in shortlist.worth_reading(own)}
        places.update(meaning.nearest_places([*keys, *near]) if meaning else ())
        places.update(searching.openings(server, selection, set(keys) - {place.session for place in places}))
        borrowed = Borrowed(self._settings)
        borrowed.take_excerpts(server, reading.sessions(server, Selection(), [*keys, *near]), places)
        if meaning:
            meaning.place_in(borrowed)
        excerpt = Excerpt(self.query._replace(filters=(), negated_filters=(), slips=()), shortlist.rarity, meaning)
        unfiltered = request._replace(filters={}, without=(), within=None)
        page = Search.of_excerpt(borrowed.db, self._settings, unfiltered, excerpt).page()
        hits = {
            it.key: replace(hit, session=it.id, title=borrowed.title(it), matches=shortlist.matching(held[it.key]))
            for hit in page.hits
            if (it := borrowed.ids[hit.session])
        }
        return _Ranked(hits, page.total, page.partial)

    def _in_order(self, keys: list[int], offset: int) -> list[Hit]:
        """Their scores only fall with the place, and lie below those of the ranked ones."""
        hits = self._ranked(keys, self._request._replace(offset=0, limit=len(keys)), None).page
        return [replace(hits[key], score=_UNRANKED / at) for at, key in enumerate(keys, offset + 1) if key in hits]

    def _why_nothing(self) -> str:
        if not searching.totals(self._server)[0]:
            return "The team has shared no session yet. `vibemem team share PROJECT` shares yours."
        if not (self.query.terms or self.query.excluded or self._is_filtered):
            return notices.NO_WORD
        narrowed = " and passes the filters" * self._is_filtered
        return f"No session of the team matches {one_line(self._request.query, 80)!r}{narrowed}."
