"""How near each session is in meaning to a query.

Every message has a sketch of one bit a dimension. All sketches are compared, which is quick, and then the real
vectors of the few messages whose sketches came nearest. Each session also has a gist, which tells what it is about
as a whole. Vectors for whole turns, for passages or for a digest of the prompts ranked no better, and cost more.
"""

from collections.abc import Iterable
from heapq import nlargest
from itertools import pairwise
from statistics import fmean

import numpy as np

from vibemem.search import weights
from vibemem.search.embedding import TITLE, cached, digests_in, unpack
from vibemem.search.model import Model, Vector, unit
from vibemem.search.ranking import Nearness
from vibemem.search.scope import Scope
from vibemem.search.sql import archive
from vibemem.search.sql import vectors as sql
from vibemem.search.vectors import digest_of
from vibemem.store.database import Database

_NEAREST_SESSIONS = 20  # by their messages, and as many by their gists
_MESSAGES_PER_SESSION = 8


class Neighbourhood:
    def __init__(self, db: Database, scope: Scope, model: Model, target: Vector) -> None:
        self._db, self._scope, self._model, self._target = db, scope, model, target
        sketch = np.packbits(target > 0)
        rows = sql.sketches(db, model.name, len(sketch))
        admitted = scope.admit(session for session, *_ in rows)
        rows = [row for row in rows if row[0] in admitted]
        self._addresses = np.frombuffer(b"".join(row[1] for row in rows), dtype="<i8")
        sketches = np.frombuffer(b"".join(row[2] for row in rows), dtype=np.uint8).reshape(-1, len(sketch))
        self._distances = np.bitwise_count(sketches ^ sketch).sum(axis=1)
        edges = np.cumsum([0, *(len(row[1]) // 8 for row in rows)]).tolist()
        self._rows = {row[0]: slice(*span) for row, span in zip(rows, pairwise(edges), strict=True)}
        gists = {session: gist for session, *_, gist in rows if gist and len(gist) == model.dimensions}
        self._by_gist: dict[int, float] = dict(
            zip(gists, (unpack(model, gists.values()) @ target).tolist(), strict=True)
        )

    def nearest(self) -> list[int]:
        if not self._rows:
            return []
        least = np.minimum.reduceat(self._distances, [rows.start for rows in self._rows.values()])
        sessions = list(self._rows)
        by_message = [sessions[place] for place in np.argsort(least, kind="stable")[:_NEAREST_SESSIONS]]
        return by_message + nlargest(_NEAREST_SESSIONS, self._by_gist, key=self._by_gist.__getitem__)

    def measure(self, sessions: Iterable[int]) -> dict[int, Nearness]:
        shortlists = {session: self._shortlist(session) for session in sessions if session in self._rows}
        # A session may have changed since it was sketched, so its messages say which vectors are theirs now.
        digests = sql.digests_at(self._db, (address for shortlist in shortlists.values() for address in shortlist))
        titles = archive.titles(self._db, (session for session, shortlist in shortlists.items() if TITLE in shortlist))
        title_digests = {session: digest_of(title) for session, title in titles.items()}
        vectors = cached(self._db, self._model, [*digests.values(), *title_digests.values()])
        nearness = {}
        for session, shortlist in shortlists.items():
            keys = {address: digests.get(address) or title_digests.get(session) for address in shortlist}
            cosines = {address: float(vectors[key] @ self._target) for address, key in keys.items() if key in vectors}
            if cosines:
                message = max(cosines.keys() & digests.keys(), key=cosines.__getitem__, default=None)
                in_part = fmean(nlargest(weights.NEAREST_TEXTS, cosines.values()))
                overall = (in_part + self._by_gist.get(session, in_part)) / 2
                nearness[session] = Nearness(overall, max(cosines.values()), message)
        return nearness

    def _shortlist(self, session: int) -> list[int]:
        rows = self._rows[session]
        addresses: list[int] = self._addresses[rows][np.argsort(self._distances[rows], kind="stable")].tolist()
        shortlist = list(self._scope.sift(session, [address for address in addresses if address != TITLE]))
        has_title = self._scope.has_every_kind and session not in self._scope.with_inherited_title
        return shortlist[:_MESSAGES_PER_SESSION] + [TITLE] * (has_title and TITLE in addresses)


def around_session(db: Database, scope: Scope, model: Model, session: int) -> Neighbourhood | None:
    """Around the mean of what it says. None if it is not embedded yet."""
    vectors = list(cached(db, model, digests_in(db, session).values()).values())
    return Neighbourhood(db, scope, model, unit(np.mean(vectors, axis=0))) if vectors else None
