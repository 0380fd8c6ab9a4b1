"""Find what the rules describe and put marks in its place.

One scan tells which rules occur in a text at all, and for most texts that is the only cost.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import count
from typing import Any

import re2

from vibemem.base.errors import ConfigError
from vibemem.text import marks
from vibemem.text.limits import whole_characters
from vibemem.text.matching import Reader, Rule, Span, options
from vibemem.text.personal import PERSONAL_RULES
from vibemem.text.rules import RULES
from vibemem.text.user_patterns import UserPattern

_EXACT_ROUNDS = 6
_VISIBLE = re.compile(rb"\S")
_CUSTOM_MARK = marks.redacted("custom")


class Redactor:
    """Applies the built-in rules, the chosen categories of personal data and the user's own patterns."""

    def __init__(self, patterns: Sequence[str], personal: Sequence[str]) -> None:
        self._rules = (*RULES, *_personal_rules(personal))
        self._user_patterns = list(map(UserPattern, patterns))

    def redact(self, data: bytes) -> bytes:
        """Replace secrets until none is left, since a mark can give its neighbour the word edge it lacked."""
        for round_number in count():
            if not (spans := self._find(data)):
                break
            if round_number >= _EXACT_ROUNDS:
                # A chain in which each mark uncovers one more match would take quadratic time. Take ever more of it.
                wider = [_widened(span, data, by=2 ** (round_number - _EXACT_ROUNDS)) for span in spans]
                spans = list(_outside_marks(data, _merged(wider)))
            data = _replaced(data, spans)
        return data

    def secrets(self, data: bytes) -> Iterator[tuple[bytes, bytes]]:
        """What `redact` would remove first, each with its mark."""
        return ((data[start:end], mark) for start, end, mark in self._find(data))

    def passes(self, data: bytes) -> bool:
        """Whether it is certain that no part of it would be redacted."""
        return not (self._user_patterns or self._find(data))

    def redact_parts(self, parts: list[bytes]) -> list[bytes]:
        """The parts of one text. A secret that spans several leaves a mark in each."""
        for _ in range(_EXACT_ROUNDS):
            if not (spans := self._find(b"".join(parts))):
                # A user's pattern may be anchored to the start of a value.
                return list(map(self.redact, parts)) if self._user_patterns else parts
            parts = list(_replaced_in_each(parts, spans))
        return list(map(self.redact, parts))

    def _find(self, data: bytes) -> list[Span]:
        spans: list[Span] = []
        if occurring := self._all_rules.Match(data):
            for number in sorted(occurring):
                # The colon of a mark is not that of `user:password`.
                spans += (span for span in self._rules[number].find(data) if not marks.is_label_at(data, span.start))
        for pattern in self._user_patterns:
            spans += (Span(start, end, _CUSTOM_MARK) for start, end in pattern.find(data))
        return spans and list(_outside_marks(data, _merged(spans)))

    @cached_property
    def _all_rules(self) -> Any:
        return _compile_set(self._rules)


def _personal_rules(categories: Sequence[str]) -> list[Rule]:
    for category in categories:
        if category not in PERSONAL_RULES:
            raise ConfigError(
                f"There is no category of personal data called {category!r}. "
                f"Choose from {', '.join(PERSONAL_RULES)} under [redact] personal in config.toml."
            )
    return [rule for category, rules in PERSONAL_RULES.items() if category in categories for rule in rules]


@cache
def _compile_set(rules: tuple[Rule | Reader, ...]) -> Any:
    roomy = options()
    roomy.max_mem = 32 << 20  # a ceiling on the automaton, which grows as it meets new text
    all_rules = re2.Set.SearchSet(roomy)
    for rule in rules:
        all_rules.Add(_loosened(rule.trigger).encode())
    all_rules.Compile()
    return all_rules


def _loosened(pattern: str) -> str:
    """It matches all that `pattern` does, and compiles sooner, since RE2 spells out every counted repeat."""
    return re.sub(r"\{0,\d\d\}", "*", re.sub(r"\{[1-9]\d(?:,\d*)?\}", "{4,}", pattern))


def _widened(span: Span, data: bytes, by: int) -> Span:
    wider = whole_characters(data, span.start - by, span.end + by)
    return Span(wider.start, wider.stop, span.mark)


def _merged(spans: list[Span]) -> list[Span]:
    """Join spans that overlap. The first names the whole, and of two that start together the earlier rule does."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if not merged or span.start >= merged[-1].end:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=span.end)
    return merged


def _outside_marks(data: bytes, spans: Iterable[Span]) -> Iterator[Span]:
    """The parts of the spans that are neither marks already nor blank."""
    for start, end, new_mark in spans:
        for old in marks.between(data, max(start - marks.LONGEST, 0), end + marks.LONGEST):
            if old.start() < end and old.end() > start:
                if _VISIBLE.search(data, start, old.start()):
                    yield Span(start, old.start(), new_mark)
                start = old.end()
        if _VISIBLE.search(data, start, end):
            yield Span(start, end, new_mark)


def _replaced(data: bytes, spans: Iterable[Span]) -> bytes:
    view = memoryview(data)
    pieces: list[bytes | memoryview] = []
    position = 0
    for start, end, mark in spans:
        pieces += view[position:start], mark
        position = end
    return b"".join((*pieces, view[position:]))


def _replaced_in_each(parts: list[bytes], spans: list[Span]) -> Iterator[bytes]:
    waiting, start = deque(spans), 0
    for part in parts:
        inside, end = [], start + len(part)
        while waiting and waiting[0].start < end:
            span = waiting[0]
            inside.append(Span(max(span.start, start) - start, min(span.end, end) - start, span.mark))
            if span.end > end:
                break
            waiting.popleft()
        yield _replaced(part, _outside_marks(part, inside)) if inside else part
        start = end
