"""Finding a query's terms in real text, as the index would: stemmed, folded, and inside camelCase words."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, pairwise
from typing import TypeAlias

from vibemem.search.english import root, stem
from vibemem.search.terms import SEPARATORS, Phrase, Term
from vibemem.text import words

Span: TypeAlias = tuple[int, int]

_WORD = re.compile(rf"[^{SEPARATORS}{words.UNSPACED}]+|[^{SEPARATORS}]")
_CLUSTER = re.compile(r"([^\x00-\x7f][\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*)")  # what folding may join
_LONGEST_WORD = 80


class Passage:
    """A text that terms are looked for in. Only the places that start like a term are looked at closely."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._folded, self._shifts = (text, []) if text.isascii() else _fold_with_shifts(text)
        self._lower = self._folded.lower()

    def find(self, term: Term, most: int | None = None) -> list[Span]:
        """The places of `term` in the text, in order. With `most`, no more of each of its forms than that."""
        spans = {span for form in term.forms for span in islice(self._occurrences(form), most)}
        if term.sign:
            signed = [span for span in (self._with_sign(term, span) for span in spans) if span]
            spans = set(signed) if signed or term.needs_sign else spans
        return merged((self._original(start), self._original(end)) for start, end in spans)

    def _with_sign(self, term: Term, span: Span) -> Span | None:
        typed = term.typed.lower()
        start = span[0] - 2 if typed.startswith("--") else span[0]
        return (start, start + len(typed)) if start >= 0 and self._lower.startswith(typed, start) else None

    def _occurrences(self, phrase: Phrase) -> Iterator[Span]:
        wanted = [word for word in phrase.words if word != words.BREAK]
        stems = [stem(word) for word in wanted]
        anchor = root(wanted[0])
        start = self._lower.find(anchor)
        while start >= 0:
            for pieces in self._readings(start):
                if end := self._end_of(stems, phrase.prefix, pieces):
                    yield start, end
                    break
            start = self._lower.find(anchor, start + 1)

    def _readings(self, start: int) -> Iterator[Iterator[Span]]:
        """The text from `start` on as whole words, if a word starts there, and as parts, if a part does."""
        text, begin = self._folded, start
        while begin > max(0, start - _LONGEST_WORD) and _WORD.fullmatch(text, begin - 1, start + 1):
            if begin == start and not text[start].isupper():
                return
            begin -= 1
        if begin == start:
            yield (word.span() for word in _WORD.finditer(text, start))
        if (word := _WORD.match(text, begin)) and (parts := words.camel_parts(word[0])):
            edges = list(accumulate(map(len, parts), initial=begin))
            if start in edges:
                yield pairwise(edges[edges.index(start) :])

    def _end_of(self, stems: list[str], prefix: bool, pieces: Iterator[Span]) -> int | None:
        for number, (wanted, (start, end)) in enumerate(zip(stems, pieces, strict=False), 1):
            found, is_last = stem(self._lower[start:end]), number == len(stems)
            if found != wanted and not (prefix and is_last and found.startswith(wanted)):
                break
            if is_last:
                return end
        return None

    def _original(self, place: int) -> int:
        after = bisect_right(self._shifts, place, key=lambda shift: shift[0])
        return min(len(self.text), place + self._shifts[after - 1][1] if after else place)


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or touch made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result


def _fold_with_shifts(text: str) -> tuple[str, list[Span]]:
    """The folded text, and from which places in it on what must be added to get the place in `text`."""
    folded = words.fold(text)
    if len(folded) == len(text) and all(len(words.fold(each)) == 1 for each in set(text) if not each.isascii()):
        return folded, []
    pieces, shifts, place, shift = [], [], 0, 0
    for piece in _CLUSTER.split(text):
        pieces.append(new := piece if piece.isascii() else words.fold(piece))
        place += len(new)
        if len(new) != len(piece):
            shift += len(piece) - len(new)
            shifts.append((place, shift))
    return "".join(pieces), shifts
