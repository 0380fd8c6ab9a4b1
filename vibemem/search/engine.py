"""One search, from the typed text to the page of hits."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

from vibemem.config import Settings
from vibemem.projects import locate
from vibemem.search import bonuses, notices, snippets, spelling, vectors, weights
from vibemem.search.candidates import Candidate
from vibemem.search.dates import DateHint, date_hint
from vibemem.search.extra import NoModelError
from vibemem.search.hits import Hit, Match, Page
from vibemem.search.index import Index
from vibemem.search.matching import Matches
from vibemem.search.parser import MAX_CHARACTERS, parse
from vibemem.search.query import Query
from vibemem.search.ranking import Meaning, Ranking
from vibemem.search.rarity import rarity, weigh
from vibemem.search.related import distinctive_terms
from vibemem.search.request import Request
from vibemem.search.scope import Scope, as_filters
from vibemem.search.terms import Term
from vibemem.search.terms import term as term_of
from vibemem.search.texts import Texts
from vibemem.store import belonging, sessions
from vibemem.store.database import Database
from vibemem.text.clean import clean

_GROUPS: dict[Match, int] = {"all": 0, "corrected": 0, "some": 1, "meaning": 2}


class Excerpt(NamedTuple):
    """What is known of the whole, where the database holds only some messages of the sessions that match."""

    query: Query
    rarity: Mapping[Term, float]
    meaning: Meaning | None


class Search:
    """Runs as it is made. All of it must happen within one snapshot of the database."""

    def __init__(
        self,
        db: Database,
        settings: Settings,
        request: Request,
        is_in_notes: Callable[[Term], bool],
        is_filter: Callable[[str, str], bool],
        inflect: Callable[[Term], Term],
        excerpt: Excerpt | None = None,
    ) -> None:
        """A word that `is_in_notes` is not taken for a slip. `is_filter` and `inflect` are as for `parse`."""
        self._db, self._settings, self._request, self._excerpt = db, settings, request, excerpt
        self._notices: list[str] = []
        self._why_lexical: str | None = None

        parsed = (
            excerpt.query
            if excerpt
            else parse(request.query, typing=request.typing, is_filter=is_filter, inflect=inflect)
        )
        self._query, hint = with_date_optional(parsed, request.strict)
        self._like = sessions.resolve(db, request.like, documents=True) if request.like else None
        self._without = request.without
        if self._like:
            self._without += (sessions.by_key(db, [self._like])[self._like].session,)
        self._within = belonging.to_project_at(db, settings, locate(request.within)) if request.within else None
        self._scope = Scope(
            db,
            request.filters,
            as_filters(parsed.filters),
            none_of=parsed.negated_filters,
            without=self._without,
            within=self._within,
        )
        self._texts = Texts(db)

        exact = request.strict or request.sort == "recent" or bool(parsed.required or parsed.excluded)
        self._index = Index(db, self._scope, exact=exact)
        self._corrections: dict[Term, Term] = {}
        shares = self._describe_session(self._like) if self._like else self._correct(is_in_notes)
        self._matches = Matches(self._index, self._query, strict=request.strict and not self._like)
        words = weigh(self._matches.postings, excerpt.rarity if excerpt else self._rarity(shares))
        phrase = bonuses.whole_phrase(self._query.text, self._query.terms)
        found = [] if self._like else bonuses.gather(self._index, words, phrase)
        self._ranking = Ranking(self._index, self._texts, self._matches, words, found, hint)
        self._order = self._put_in_order()

    @classmethod
    def of_excerpt(cls, db: Database, settings: Settings, request: Request, excerpt: Excerpt) -> Self:
        """No word is taken for a slip, since the rest of the text may hold it."""
        return cls(db, settings, request, lambda word: True, lambda *_: False, lambda word: word, excerpt)

    def page(self) -> Page:
        request = self._request
        hits = self._hits(self._order[request.offset : request.offset + request.limit])
        self._note_surprises()
        if not self._order:
            self._notices += notices.why_nothing(self._db, self._settings, request, self._query, self._count)
        elif not hits:
            self._notices.append(notices.past_the_end(len(self._order)))
        corrections = {word.typed: better for word, better in self._corrections.items()}
        return Page(
            hits=hits,
            total=len(self._order),
            partial=sum(self._match(key) in ("some", "meaning") for key in self._order),
            more_may_match=any(postings.narrowed for postings in self._matches.postings.values()),
            corrections=corrections,
            notices=list(map(clean, self._notices)),
            why_lexical=self._why_lexical,
        )

    def _correct(self, is_in_notes: Callable[[Term], bool]) -> dict[Term, float]:
        query = self._query
        if not self._request.strict:
            self._corrections = spelling.corrections(self._index, self._texts, query, is_in_notes)
        if respelt := {word.typed: better.typed for word, better in self._corrections.items()}:
            self._query = query._replace(
                loose=tuple(dict.fromkeys(self._corrections.get(word, word) for word in query.loose)),
                text=" ".join(respelt.get(word, word) for word in query.text.split()),
            )
        return dict.fromkeys(self._corrections.values(), weights.CORRECTED)

    def _rarity(self, shares: Mapping[Term, float]) -> dict[Term, float]:
        """`shares` holds the terms that count for less or more than their rarity."""
        postings = self._matches.postings.items()
        return {each: rarity(self._index.totals, found) * shares.get(each, 1) for each, found in postings}

    def _describe_session(self, session: int) -> dict[Term, float]:
        """The session's own words take the place of the query, which then only narrows."""
        distinctive, query = distinctive_terms(self._index, session), self._query
        self._query = query._replace(loose=tuple(distinctive), required=(*query.required, *query.loose), fragments=())
        return distinctive

    def _put_in_order(self) -> list[int]:
        if not self._query.terms and not self._like:
            is_asked = self._scope.is_filtered or self._query.excluded or self._excerpt
            newest = self._scope.newest() if is_asked else []
            return self._matches.allowed(newest)
        order = self._ranking.order(self._meaning(), 0 if self._like else len(self._query.loose))
        if self._like and order:  # nearly every session shares some word with it
            scored = self._ranking.scored
            order = [
                key for key in order if key in scored and scored[key].score >= weights.ALIKE * scored[order[0]].score
            ]
        if self._request.sort == "recent":  # or a session with one of the words would bury those with all
            order.sort(key=lambda key: (_GROUPS[self._match(key)], -(self._scope.facts[key].updated or 0)))
        return order

    def _meaning(self) -> Meaning | None:
        if self._excerpt:
            near = self._excerpt.meaning
            self._scope.admit(near.nearest() if near else ())
            return near
        is_exact = self._request.strict or not (self._query.loose or self._like) or self._matches.named
        if self._request.lexical or is_exact or not vectors.is_on(self._db):
            return None
        try:
            model = vectors.load_model(self._db, self._settings)
            from vibemem.search import meaning  # noqa: PLC0415 - it needs numpy

            if self._like:
                return meaning.around_session(self._db, self._scope, model, self._like)
            return meaning.Neighbourhood(self._db, self._scope, model, model.embed(self._query.text))
        except NoModelError as error:
            self._why_lexical = notices.by_words_alone(error)
            return None

    def _match(self, session: int) -> Match:
        if not (self._query.loose or self._query.required or self._like) or session in self._matches.named:
            return "all"
        if session not in self._matches.sessions:
            return "meaning"
        if session not in self._matches.whole and not self._like:  # a relative holds all that was typed
            return "some"
        return "corrected" if self._corrections else "all"

    def _hits(self, page: list[int]) -> list[Hit]:
        scored = self._ranking.scored
        self._scope.admit(page)
        further = set(page) - scored.keys() if self._request.explain else set()
        candidates = scored | self._ranking.look_into(further) if further else scored
        answers = self._ranking.answers()
        facts, terms = sessions.by_key(self._db, page), list(self._matches.postings)
        hits = []
        for place, key in enumerate(page, self._request.offset):
            nearest = scored[key].address if key in scored else None
            message = self._texts[answers.best(key) or nearest or self._scope.opening(key)]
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
                    explanation=self._explanation(candidates[key]) if self._request.explain else [],
                )
            )
        return hits

    def _score(self, session: int, place: int) -> float:
        """Where the order did not come from the full score, one that only falls with the place."""
        scored = self._ranking.scored
        if self._request.sort == "recent" or not scored:
            return 1 / (place + 1)
        if session in scored:
            return scored[session].score
        return scored[self._order[len(scored) - 1]].score * len(scored) / (place + 1)

    def _explanation(self, candidate: Candidate) -> list[str]:
        key, postings = candidate.session, self._matches.postings
        held = ", ".join(term.typed for term in postings if key in postings[term].holders)
        lacked = ", ".join(term.typed for term in self._query.loose if key not in postings[term].holders)
        lines = [f"{verb} {words}" for verb, words in (("holds", held), ("lacks", lacked)) if words]
        if self._request.sort == "recent" or not self._ranking.scored:
            return [*lines, "placed by its date, newest first"]
        if key not in self._ranking.scored:
            lines.append(f"placed by its word counts alone, being outside the best {len(self._ranking.scored)}")
        return lines + candidate.reasons()

    def _note_surprises(self) -> None:
        self._notices += [notices.corrected(word.typed, better.label) for word, better in self._corrections.items()]
        if len(self._request.query) > MAX_CHARACTERS:
            self._notices.append(f"Only the first {MAX_CHARACTERS:,} characters of the query were used.")
        if self._query.excluded:
            self._note_exclusions()
        self._notices += notices.not_filters(self._db, self._request, self._query)
        for term, postings in self._matches.postings.items():
            if postings.narrowed:
                self._notices.append(notices.too_broad(term.label))

    def _note_exclusions(self) -> None:
        """A pasted command, such as `go test -race`, rules out the very sessions that hold it."""
        literal = term_of(self._request.query[:MAX_CHARACTERS], quoted=True)
        if literal and (holders := self._index.of(literal).sessions - set(self._order)):
            self._notices.append(notices.pasted_text_is_excluded(len(holders)))
        elif not self._order and (hidden := self._matches.ruled_out()):
            self._notices.append(notices.matches_are_excluded(hidden))

    def _count(self, filtered: bool, strict: bool) -> int:
        scope = self._scope if filtered else Scope(self._db, without=self._without, within=self._within)
        matches = Matches(Index(self._db, scope, exact=strict), self._query, strict=strict)
        return len(matches.sessions if self._query.terms else matches.allowed(scope.newest()))


def with_date_optional(query: Query, strict: bool) -> tuple[Query, DateHint | None]:
    """The words that name a date need not be in the text, unless they are all there is to look for."""
    hint = date_hint(query.text.lower().split()) if query.loose else None
    if hint is None or strict:
        return query, hint
    dating = tuple(term for term in query.loose if term.typed.lower() in hint.words)
    rest = tuple(term for term in query.loose if term not in dating)
    return query._replace(loose=rest, optional=dating) if rest or query.required else query, hint
