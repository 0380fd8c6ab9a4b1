"""An embedding model that a server runs.

Its name proves nothing, since a server may put any model behind it. So every request also has one fixed text, and an
answer counts only if that text's vector is what it was when `embed` was run.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from vibemem.search.endpoint import Endpoint, RejectedError
from vibemem.search.extra import EndpointError
from vibemem.search.model import MOST_CHARACTERS, Model, Vector, unit
from vibemem.text.scrub import Scrubber

_SEARCH_SECONDS = 3
_PAUSE_SECONDS = 30  # after a failure, so that each letter typed does not wait again
_UPKEEP_SECONDS = 10
_EMBED_SECONDS = 120
_SHORTEST_CUT = 128  # characters
_SAME = 0.98  # batching and hardware move a vector a little

_PROBE = "Which model is this?"
_UNRELATED = (
    "Rename the variable and update its callers",
    "Why is the nightly build red?",
    "I added an index, and the query is quick now.",
    "The button overlaps the footer on small screens",
    "Write a changelog entry for the release",
    "How do I undo my last commit?",
    "The certificate expires on Friday, so renew it first.",
    "Train the classifier on the cleaned data and plot the loss",
    "That looks right, thanks. Go ahead.",
    "Invoices must round to whole cents",
    "The parser drops the last line when a file has no final newline. I fixed that and added a test.",
    "translate the welcome email into Spanish",
    "Segmentation fault in the audio driver",
    "Which of these two libraries should we use?",
    "Let me read the configuration before I change anything.",
    "The player falls through the floor on level two",
    "Summarise yesterday's meeting in three points",
    "Move the workers to a cheaper region",
    "It rained all week in the mountains.",
    "dark mode",
    "Prove that the sum of two odd numbers is even",
    "There are three options, each with its own cost. I would start with the simplest and measure it.",
    "Remove the customers who asked to be forgotten",
    "What does this regular expression match?",
)


class ServedModel(Model):
    def __init__(self, name: str, calibration: bytes, scrubber: Scrubber) -> None:
        self.name, self._endpoint, self._scrubber = name, Endpoint(name), scrubber
        self._probe, self._common = _unpacked(calibration)
        self.dimensions = len(self._probe)
        self._failure, self._paused_until = "", 0.0
        self._one = lru_cache(maxsize=64)(lambda text: self._ask([self._sendable(text)], _SEARCH_SECONDS)[0])

    def embed(self, text: str) -> Vector:
        with self._unless_paused():
            return np.asarray(self._one(text))

    def embed_all(self, texts: Sequence[str], seconds: float | None = None) -> list[Vector]:
        patience = _EMBED_SECONDS if seconds is None else max(seconds, _UPKEEP_SECONDS)
        with self._unless_paused():
            return self._fitted(list(map(self._sendable, texts)), patience) if texts else []

    @contextmanager
    def _unless_paused(self) -> Iterator[None]:
        if time.monotonic() < self._paused_until:
            raise EndpointError(self._failure)
        try:
            yield
        except EndpointError as error:
            self._failure, self._paused_until = str(error), time.monotonic() + _PAUSE_SECONDS
            raise

    def _sendable(self, text: str) -> str:
        """Stored text is redacted already, but a query is not. Some servers refuse an empty text."""
        return self._scrubber.message(text)[:MOST_CHARACTERS].strip() or "."

    def _fitted(self, texts: list[str], seconds: float) -> list[Vector]:
        """A text that is too long for the model must not hold up all those after it."""
        try:
            return list(self._ask(texts, seconds))
        except RejectedError:
            if (half := len(texts) // 2) > 0:
                return self._fitted(texts[:half], seconds) + self._fitted(texts[half:], seconds)
            if len(texts[0]) <= _SHORTEST_CUT:
                raise
            return self._fitted([texts[0][: len(texts[0]) // 2]], seconds)

    def _ask(self, texts: list[str], seconds: float) -> Vector:
        answer = self._endpoint.ask([_PROBE, *texts], seconds)
        if not _are_same(answer[0], self._probe):
            raise EndpointError(f"{self._endpoint.host} now runs another model. Run `vibemem embed` to start using it.")
        # Many models put all texts close together. Ranking expects a cosine near 0 of unrelated ones.
        return unit(answer[1:] - np.outer(answer[1:] @ self._common, self._common))


def calibrate(name: str, earlier: bytes | None) -> bytes:
    """The probe's vector and the direction that all texts share. It is `earlier` if that is of the same model."""
    load.cache_clear()
    answer = Endpoint(name).ask([_PROBE, *_UNRELATED], _EMBED_SECONDS, quote=True)
    if earlier and _are_same(answer[0], _unpacked(earlier)[0]):
        return earlier
    return np.array([answer[0], unit(answer[1:].mean(axis=0))], dtype="<f4").tobytes()


@lru_cache(maxsize=1)
def load(name: str, calibration: bytes, patterns: tuple[str, ...], personal: tuple[str, ...]) -> Model:
    return ServedModel(name, calibration, Scrubber(patterns, personal))


def _unpacked(calibration: bytes) -> Vector:
    return np.frombuffer(calibration, dtype="<f4").reshape(2, -1)


def _are_same(one: Vector, other: Vector) -> bool:
    return one.shape == other.shape and float(np.linalg.norm(one - other)) ** 2 <= 2 * (1 - _SAME)
