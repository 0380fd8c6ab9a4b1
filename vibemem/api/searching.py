"""`Memory`: searching."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Unpack

from vibemem.api.base import Connected, as_ids, check_range
from vibemem.errors import BusyError, InvalidInputError
from vibemem.filters import Filters
from vibemem.progress import OnProgress
from vibemem.store.database import Database, exclusive

if TYPE_CHECKING:
    from vibemem.api.results import Results
    from vibemem.search.hits import Sort
    from vibemem.search.model import Model
    from vibemem.search.query import Query


class Searching(Connected):
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int = 0,
        strict: bool = False,
        typing: bool = False,
        sort: "Sort" = "relevance",
        explain: bool = False,
        lexical: bool = False,
        like: str | None = None,
        without: Sequence[str] = (),
        within: str | None = None,
        **filters: Unpack[Filters],
    ) -> "Results":
        """The best message of each session that matches `query`, which may be any text, and the best notes.

        It does not reindex, and counts as no use of a note: `notes.recalled` does that.

        `strict` allows only sessions that hold every word as it is spelt, and `lexical` leaves out search by meaning.
        A last word that nothing holds is taken as the start of one; with `typing` it always is. `like` names a session
        to find relatives of, which `query` then narrows.
        `without` lists whole ids of sessions to leave out, with their sub-agents. `within` is a folder:
        only its own project is searched, and the global notes. Unlike the `project` filter, it lets in no other
        repository that lies below the folder, or once lay there.
        """
        from vibemem.api.results import Results
        from vibemem.notes.presence import has_notes, notes_match
        from vibemem.search.engine import Search
        from vibemem.search.request import Request
        from vibemem.search.vectors import is_news

        check_range("limit", limit, 1)
        check_range("offset", offset, 0)
        if sort not in ("relevance", "recent"):
            raise InvalidInputError(f"There is no sort order {sort!r}. Use relevance or recent.")
        left_out = as_ids(without)
        request = Request(query, filters, limit, offset, strict, typing, sort, explain, lexical, like, left_out, within)
        with self._reading() as db:
            page = Search(db, self._settings, request, lambda word: notes_match(db, word.expression)).page()
            notes = []
            if not (offset or like) and has_notes(db, self._settings):
                from vibemem.notes.search import beside_sessions

                notes = beside_sessions(db, self._settings, request, page.corrections)
        why_lexical = page.why_lexical
        if why_lexical:
            with self._using() as db:
                why_lexical = why_lexical if is_news(db, why_lexical) or explain else None
        return Results(
            query=query.encode(errors="replace").decode(),  # JSON cannot hold half a surrogate pair
            match=page.hits[0].match if page.hits else "none",
            total=page.total,
            hits=page.hits,
            corrections={typed: better.label for typed, better in page.corrections.items()},
            notices=[*page.notices, why_lexical] if why_lexical else page.notices,
            notes=notes,
            why_lexical=why_lexical,
        )

    def find(self, session: str, query: str, *, typing: bool = False) -> list[int]:
        """The indexes of one session's messages that hold any word of `query`, ascending."""
        from vibemem.search.within import matching_indexes
        from vibemem.store import sessions

        with self._reading() as db:
            return matching_indexes(db, sessions.resolve(db, session), _parse(db, query, typing))

    def highlights(self, text: str, query: str, *, typing: bool = False) -> list[tuple[int, int]]:
        """Where the words of `query` are in `text`, as half-open ranges of code points, in order."""
        from vibemem.search.snippets import highlights

        with self._using() as db:
            parsed = _parse(db, query, typing)
        return highlights(text, parsed.terms) or highlights(text, parsed.fragments)

    def embed(self, *, progress: OnProgress | None = None) -> int:
        """Turn on search by meaning, and embed what is not yet. Returns how many texts that was.

        Calling it is the consent to download the model. It goes newest first, and may be stopped and called again.
        Raises ConfigError if the `semantic` extra or the model cannot be had.
        """
        from vibemem.search.vectors import turn_on

        with self._using() as db:
            model = turn_on(db, self._settings)
            with exclusive(self.path, "embed", wait=True):
                return self._embed(db, model, progress=progress)

    def embed_new(self, *, seconds: float | None = None) -> int:
        """Embed what is new, for about `seconds` at most. Returns how many texts that was.

        It never downloads, and does nothing if search by meaning is off, lacks its model or is being embedded already.
        """
        from vibemem.notes.embeddable import NoteTexts
        from vibemem.search import vectors
        from vibemem.search.extra import NoModelError

        settings = self._settings
        with suppress(NoModelError, BusyError), self._using() as db:
            if vectors.is_on(db) and vectors.is_behind(db, settings.semantic_model, NoteTexts(db, settings).digests):
                model = vectors.load_model(db, settings)
                with exclusive(self.path, "embed", wait=False):
                    return self._embed(db, model, seconds)
        return 0

    def stop_embedding(self) -> None:
        """Turn off search by meaning, and delete the vectors."""
        from vibemem.search.vectors import turn_off

        with self._using() as db, exclusive(self.path, "embed", wait=False):
            turn_off(db)

    def _embed(
        self, db: Database, model: "Model", seconds: float | None = None, progress: OnProgress | None = None
    ) -> int:
        """The notes go first, and leave the sessions at least half of the time."""
        from vibemem.notes.embeddable import NoteTexts
        from vibemem.search.embedding import embed_sessions, embed_texts

        notes, half = NoteTexts(db, self._settings), seconds and seconds / 2
        new = embed_texts(db, model, notes.digests, notes.read, half)
        return new + embed_sessions(db, model, half if new else seconds, progress)


def _parse(db: Database, query: str, typing: bool) -> "Query":
    from vibemem.search.parser import parse
    from vibemem.search.scope import is_filter

    return parse(query, typing=typing, is_filter=partial(is_filter, db))
