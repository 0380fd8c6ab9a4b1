"""Completing or respelling a word that nothing holds, from the index's own vocabulary."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from string import ascii_lowercase

from vibemem.search import names
from vibemem.search.english import STOP_WORDS, root, stem, unstemmed
from vibemem.search.index import Index
from vibemem.search.passage import Passage
from vibemem.search.query import Query
from vibemem.search.sql import archive
from vibemem.search.sql.words import TALK, TITLES, TOOL, has_match, stems
from vibemem.search.terms import Term, term
from vibemem.search.texts import Texts

_LENGTHS = range(4, 31)
_ANY_SLIP_FROM = 6  # letters; in a shorter word, one changed letter mostly makes another word that was meant
_TWO_SLIPS_FROM = 9
_MOST_WORDS = 4
_GUESSES = 4
_SAMPLES = 5
_TRUST = {TALK: 10, TITLES: 10, TOOL: 1}  # tool text is full of ids and fragments
_INFLECTION = re.compile(r"(?:s|ed|ing)$")
_DERIVED = re.compile(r"\w{4}(?:ation|ing|ment|ity)s?$")


def corrections(index: Index, texts: Texts, query: Query, is_in_notes: Callable[[Term], bool]) -> dict[Term, Term]:
    """What to look for in place of each word that needs it. The last word may be only the start of one."""
    unknown = [word for word in query.loose if not index.of(word).holders and not is_in_notes(word)]
    completed = {
        word: start
        for word in unknown
        if (start := as_start(word, query)) and (index.of(start).holders or is_in_notes(start))
    }
    misspelt = (word for word in unknown if word not in completed and (names.is_name(word) or may_be_misspelt(word)))
    tried = islice((word for word in misspelt if not _is_indexed(index, word)), _MOST_WORDS)
    return {word: better for word in tried if (better := _meant(index, texts, word))} | completed


def _meant(index: Index, texts: Texts, word: Term) -> Term | None:
    if names.is_name(word) and (name := names.nearest(index, texts, word)):
        return name
    return _correct(index, texts, word.typed.lower()) if may_be_misspelt(word) else None


def as_start(word: Term, query: Query) -> Term | None:
    is_last = query.text.split()[-1:] == [word.typed]
    return term(word.typed, prefix=True) if is_last and not word.prefix and word.typed[-1].isalnum() else None


def may_be_misspelt(word: Term) -> bool:
    return word.typed.isascii() and word.typed.isalpha() and len(word.typed) in _LENGTHS and not word.starred


def one_slip_from(typed: str) -> dict[str, str]:
    """The words that may have been meant, by their stems."""
    return {stem(word): word for word in _respellings(typed) if word not in STOP_WORDS}


def _is_indexed(index: Index, word: Term) -> bool:
    """Whatever the filters: a word that they hide is not a slip."""
    return any(has_match(index.db, table, word.expression) for table in _TRUST)


def _correct(index: Index, texts: Texts, typed: str) -> Term | None:
    one_slip = one_slip_from(typed)
    vocabulary = _vocabulary(index, typed[:2], [kept for kept in one_slip if not kept.startswith(typed[:2])])
    guesses = [kept for kept, _ in vocabulary.most_common() if kept in one_slip and len(kept) > 2][:_GUESSES]
    if not guesses and len(typed) >= _TWO_SLIPS_FROM:
        guesses = [kept for kept, _ in vocabulary.most_common() if _may_start(typed, kept)][:_GUESSES]
    # The index has only stems. Real text gives the word, and proves that the search is allowed to see it.
    words = [word for kept in guesses for word in _as_written(index, texts, one_slip.get(kept) or unstemmed(kept))]
    slips = {word: min(_distance(typed, word), _distance(typed, _INFLECTION.sub("", word))) for word in words}
    best = min(slips, key=lambda word: (slips[word], _distance(typed, word)), default=None)
    if best is None:
        return None
    # The text may have only `configure`, where `configuraton` is a slip in the ending.
    endings = (word for word in _respellings(typed) if _DERIVED.search(word) and not _DERIVED.search(typed))
    is_near = slips[best] <= (2 if len(typed) >= _TWO_SLIPS_FROM else 1) or stem(best) in map(stem, endings)
    return term(best) if is_near else None


def _respellings(word: str) -> Iterator[str]:
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        if at or len(word) >= _ANY_SLIP_FROM:
            yield from (head + letter + tail for letter in ascii_lowercase)
        if len(word) >= _ANY_SLIP_FROM or head[-1:] == tail[:1]:
            yield head + tail[1:]
        if len(word) >= (_ANY_SLIP_FROM if at else _TWO_SLIPS_FROM):  # the first letter is seldom the wrong one
            yield from (head + letter + tail[1:] for letter in ascii_lowercase)


def _vocabulary(index: Index, start: str, others: list[str]) -> Counter[str]:
    """How trusted each stem is that begins with `start` or is among `others`."""
    vocabulary: Counter[str] = Counter()
    for table, trust in _TRUST.items():
        for kept, messages in stems(index.db, table, start, others):
            vocabulary[kept] += trust * messages
    return vocabulary


def _may_start(typed: str, kept: str) -> bool:
    start = root(kept)
    if len(start) < max(5, len(typed) - 6) or len(set(start) - set(typed)) > 2:
        return False
    return min(_distance(typed[: len(start) + more], start) for more in (-1, 0, 1)) <= 2


def _as_written(index: Index, texts: Texts, word: str) -> list[str]:
    if (guess := term(word, quoted=True)) is None:
        return []
    postings = index.of(guess)
    talking, newness = postings.found[TALK], index.scope.newness
    sessions = sorted(postings.sessions, key=lambda key: (key in talking, newness(key)), reverse=True)[:_SAMPLES]
    samples = [texts[address].text for session in sessions for address in postings.addresses(session)[:1]]
    samples += archive.titles(index.db, sessions).values()
    return [text[start:end].lower() for text in samples for start, end in Passage(text).find(guess, most=5)]


def _distance(one: str, other: str) -> int:
    """How many letters must be added, dropped, changed or swapped with the next."""
    rows = [list(range(len(other) + 1))]
    for i, letter in enumerate(one, 1):
        row = [i]
        for j, counterpart in enumerate(other, 1):
            cost = min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (letter != counterpart))
            is_swap = i > 1 and j > 1 and letter == other[j - 2] and one[i - 2] == counterpart
            row.append(min(cost, rows[-2][j - 2] + 1) if is_swap else cost)
        rows.append(row)
    return rows[-1][-1]
