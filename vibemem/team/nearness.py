"""How near the team's sessions are in meaning to a query, by pgvector. Only the same model's vectors compare."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from hashlib import blake2b
from heapq import nlargest
from statistics import fmean

from vibemem.search import weights
from vibemem.search.ranking import Nearness
from vibemem.store.addresses import SESSION_SHIFT
from vibemem.store.filters import Selection
from vibemem.team.borrowing import Borrowed
from vibemem.team.sql import searching
from vibemem.team.sql.searching import Place
from vibemem.team.sql.server import Server

_NEAREST_SESSIONS = 20


def label_of(model: str) -> str:
    """Its name may be a path or a URL, which are not the team's business."""
    return blake2b(model.encode(errors="replace"), digest_size=8).hexdigest()


class TeamMeaning:
    """`nearest` and `measure` are those of `search.ranking.Meaning`, for the archive that `place_in` names."""

    def __init__(self, server: Server, selection: Selection, model: str, target: list[float]) -> None:
        self._server, self._selection, self._model, self._target = server, selection, model, target
        self.near = searching.nearest_sessions(server, selection, model, target)[:_NEAREST_SESSIONS]
        self._best: dict[int, list[tuple[Place, float]]] = {}
        self._keys: dict[int, int] = {}

    def nearest_places(self, sessions: Collection[int]) -> list[Place]:
        """The nearest message of each."""
        found = defaultdict(list)
        for place, cosine in searching.cosines(self._server, self._selection, sessions, self._model, self._target):
            found[place.session].append((place, cosine))
        self._best = {key: nlargest(weights.NEAREST_TEXTS, each, key=lambda it: it[1]) for key, each in found.items()}
        return [best[0][0] for best in self._best.values()]

    def place_in(self, borrowed: Borrowed) -> None:
        self._keys = {here: there for there, here in borrowed.keys.items() if there in self._best}

    def nearest(self) -> list[int]:
        return [here for here, there in self._keys.items() if there in self.near]

    def measure(self, sessions: Iterable[int]) -> dict[int, Nearness]:
        best = {here: self._best[self._keys[here]] for here in sessions if here in self._keys}
        return {
            here: Nearness(fmean(cosine for _, cosine in each), each[0][1], here << SESSION_SHIFT | each[0][0].address)
            for here, each in best.items()
        }
