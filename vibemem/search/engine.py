"""One search, from the typed text to the page of hits."""

from functools import partial
from typing import TYPE_CHECKING

from vibemem.config import Settings
from vibemem.projects import locate
from vibemem.search import clues, notices, snippets, vectors, weights
from vibemem.search.candidates import Candidate
from vibemem.search.dates import DateHint, date_hint
from vibemem.search.matching import Matches
from vibemem.search.parser import MAX_CHARACTERS, parse
from vibemem.search.postings import Index
from vibemem.search.query import Query
from vibemem.search.ranking import Ranking
from vibemem.search.reading import Reader
from vibemem.search.request import Request
from vibemem.search.results import Hit, Match, Results
from vibemem.search.scope import Scope, as_filters, is_filter
from vibemem.search.terms import Term
from vibemem.search.terms import term as term_of
from vibemem.store import belonging, sessions
from vibemem.store.database import Database
from vibemem.text.clean import clean

if TYPE_CHECKING:
    from vibemem.search.meaning import Neighbourhood

_GROUPS: dict[Match, int] = {"all": 0, "corrected": 0, "some": 1, "meaning": 2}


class Search:
    """Runs as it is made. All of it must happen within one snapshot of the database."""

    def __init__(self, db: Database, settings: Settings, request: Request, reader: Reader | None) -> None:
        """`reader` is that of the search before, if there was one."""
        self._db, self._settings, self._request = db, settings, request
        self._notices: list[str] = []
        self.why_lexical: str | None = None
        """Set if search by meaning is on but cannot be used."""

        parsed = parse(request.query, typing=request.typing, is_filter=partial(is_filter, db))
        self._query, hint = _with_date_optional(parsed, request.strict)
        self._like = sessions.resolve(db, request.like) if request.like else None
        self._without = (*request.without, *db.column("SELECT id FROM session WHERE key = ?", self._like))
        self._within = belonging.to_project_at(db, settings, locate(request.within)) if request.within else None
        scope = Scope(
            db,
            request.filters,
            as_filters(parsed.filters),
            none_of=parsed.negated_filters,
            without=self._without,
            within=self._within,
        )
        self.reader = reader if reader and reader.serves(scope) else Reader(db, scope)
        self._scope, self._texts = self.reader.scope, self.reader.texts()

        exact = request.strict or request.sort == "recent" or bool(parsed.required or parsed.excluded)
        self._index = Index(self.reader, hurried=request.typing and not exact)
        self._corrections: dict[Term, Term] = {}
        shares = self._describe_session(self._like) if self._like else self._correct_spelling(exact)
        self._matches = Matches(self._index, self._query, strict=request.strict and not self._like, exact=exact)
        words = clues.weigh(self._index, self._matches.postings, shares)
        phrase = clues.whole_phrase(self._query.text, self._query.terms)
        found = [] if self._like else clues.gather(self._index, words, phrase)
        self._matches.recall(session for clue in found for session in clue.postings.sayers)
        self._ranking = Ranking(self._index, self._texts, self._matches, words, found, hint)
        self._order = self._put_in_order()

    def results(self) -> Results:
        request = self._request
        hits = self._hits(self._order[request.offset : request.offset + request.limit])
        corrections = {typed.typed: better.typed for typed, better in self._corrections.items()}
        self._note_surprises()
        if not self._order:
            self._notices += notices.why_nothing(self._db, self._settings, request, self._query, self._count)
        elif not hits:
            self._notices.append(f"The offset is past the last hit, which is number {len(self._order):,}.")
        match = hits[0].match if hits else "none"
        query = request.query.encode(errors="replace").decode()  # JSON cannot hold half a surrogate pair
        return Results(query, match, len(self._order), hits, corrections, list(map(clean, self._notices)))

    def _correct_spelling(self, exact: bool) -> dict[Term, float]:
        query = self._query
        if not self._request.strict and any(not self._index.of(word, whole=exact).is_held for word in query.loose):
            from vibemem.search.spelling import corrections

            self._corrections = corrections(self._index, self._texts, query.loose, exact)
            respelt = {typed.typed: better.typed for typed, better in self._corrections.items()}
            self._query = query._replace(
                loose=tuple(dict.fromkeys(self._corrections.get(word, word) for word in query.loose)),
                text=" ".join(respelt.get(word, word) for word in query.text.split()),
            )
        return dict.fromkeys(self._corrections.values(), weights.CORRECTED)

    def _describe_session(self, session: int) -> dict[Term, float]:
        """The session's own words take the place of the query, which then only narrows."""
        from vibemem.search.related import telling_terms

        telling, query = telling_terms(self._index, session), self._query
        self._query = query._replace(loose=tuple(telling), required=(*query.required, *query.loose), fragments=())
        return telling

    def _put_in_order(self) -> list[int]:
        if not self._query.terms and not self._like:
            newest = self._scope.newest() if self._scope.is_filtered or self._query.excluded else []
            return self._matches.allowed(newest)
        order = self._ranking.order(self._meaning())
        if self._like and order:  # nearly every session shares some word with it
            close = self._ranking.close
            order = [key for key in order if key in close and close[key].score >= weights.ALIKE * close[order[0]].score]
        if self._request.sort == "recent":  # or a session with one of the words would bury those with all
            order.sort(key=lambda key: (_GROUPS[self._match(key)], -(self._scope.facts[key].updated or 0)))
        return order

    def _meaning(self) -> "Neighbourhood | None":
        is_exact = self._request.strict or not (self._query.loose or self._like) or self._matches.named
        if self._request.lexical or is_exact or not vectors.is_on(self._db):
            return None
        try:
            model = vectors.load_model(self._db, self._settings)
        except vectors.NoModelError as error:
            self.why_lexical = f"This search went by words alone. {error}"
            return None
        from vibemem.search import meaning

        if self._like:
            return meaning.around_session(self._db, self._scope, model, self._like)
        return meaning.around_text(self._db, self._scope, model, self._query.text)

    def _match(self, session: int) -> Match:
        if (not self._query.terms and not self._like) or session in self._matches.named:
            return "all"
        if session not in self._matches.sessions:
            return "meaning"
        if session not in self._matches.whole or self._like:
            return "some"
        return "corrected" if self._corrections else "all"

    def _hits(self, page: list[int]) -> list[Hit]:
        close = self._ranking.close
        self._scope.admit(page)
        further = set(page) - close.keys()
        candidates = close | self._ranking.look_into(further) if further else close
        facts, terms = sessions.by_key(self._db, page), list(self._matches.postings)
        hits = []
        for place, key in enumerate(page, self._request.offset):
            candidate = candidates[key]
            message = self._texts[candidate.address or self._scope.opening(key)]
            snippet = snippets.snippet(message.text, terms)
            hits.append(
                Hit(
                    **vars(facts[key]),
                    index=message.idx,
                    kind=message.kind,
                    snippet=snippet,
                    highlights=snippets.highlights(snippet, terms),
                    match=self._match(key),
                    matches=self._matches.messages(key),
                    score=self._score(key, place),
                    explanation=self._explanation(candidate) if self._request.explain else [],
                )
            )
        return hits

    def _score(self, session: int, place: int) -> float:
        """Where the order did not come from the full score, one that only falls with the place."""
        close = self._ranking.close
        if self._request.sort == "recent" or not close:
            return 1 / (place + 1)
        if session in close:
            return close[session].score
        return close[self._order[len(close) - 1]].score * len(close) / (place + 1)

    def _explanation(self, candidate: Candidate) -> list[str]:
        key, postings = candidate.session, self._matches.postings
        held = ", ".join(term.typed for term in postings if postings[term].held_by(key))
        lacked = ", ".join(term.typed for term in self._query.loose if not postings[term].held_by(key))
        lines = [f"{verb} {words}" for verb, words in (("holds", held), ("lacks", lacked)) if words]
        if self._request.sort == "recent" or not self._ranking.close:
            return [*lines, "placed by its date, newest first"]
        if key not in self._ranking.close:
            lines.append(f"placed by its word counts alone, being outside the best {len(self._ranking.close)}")
        return lines + candidate.reasons()

    def _note_surprises(self) -> None:
        for typed, better in self._corrections.items():
            self._notices.append(f"Nothing holds {typed.typed!r}, so {better.typed!r} was searched for.")
        if len(self._request.query) > MAX_CHARACTERS:
            self._notices.append(f"Only the first {MAX_CHARACTERS:,} characters of the query were used.")
        if self._query.excluded:
            self._note_exclusions()
        self._notices += notices.not_filters(self._db, self._request, self._query)
        for term, postings in self._matches.postings.items():
            if postings.narrowed and term.starred:
                self._notices.append(f"{term.typed}* is too common to look for in tool text, unless you add --strict.")

    def _note_exclusions(self) -> None:
        """A pasted command, such as `go test -race`, rules out the very sessions that hold it."""
        literal = term_of(self._request.query[:MAX_CHARACTERS], quoted=True)
        if literal and (holders := self._index.of(literal).sayers - set(self._order)):
            self._notices.append(notices.pasted_text_is_excluded(len(holders)))
        elif not self._order and (hidden := self._matches.ruled_out()):
            self._notices.append(notices.matches_are_excluded(hidden))

    def _count(self, filtered: bool, strict: bool) -> int:
        scope = self._scope if filtered else Scope(self._db, without=self._without, within=self._within)
        matches = Matches(Index(Reader(self._db, scope)), self._query, strict=strict, exact=strict)
        return len(matches.sessions if self._query.terms else matches.allowed(scope.newest()))


def _with_date_optional(query: Query, strict: bool) -> tuple[Query, DateHint | None]:
    """The words that name a date need not be in the text, unless they are all there is to look for."""
    hint = date_hint(query.text.lower().split()) if query.loose else None
    if hint is None or strict:
        return query, hint
    dating = tuple(term for term in query.loose if term.typed.lower() in hint.words)
    rest = tuple(term for term in query.loose if term not in dating)
    return query._replace(loose=rest, optional=dating) if rest or query.required else query, hint
