"""Finding the name that was meant by one that nothing holds: `findUserById` for `getUserByID`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import combinations

from vibemem.search.english import stem
from vibemem.search.index import Index
from vibemem.search.terms import Phrase, Term, term
from vibemem.search.texts import Texts
from vibemem.text.words import camel_parts

_NAME = re.compile(r"[A-Za-z]\w*+(?:[.-]\w++)*+", re.ASCII)
_PARTS = range(2, 9)
_SESSIONS = 12  # that are read for each way to look
_READ_CHARACTERS = 30_000
_ABBREVIATION = 3  # letters, as in `err` for `error`
_ALIKE = 0.55


def is_name(word: Term) -> bool:
    return bool(_NAME.fullmatch(_bare(word))) and len(_parts(_bare(word))) in _PARTS and not word.starred


def nearest(index: Index, texts: Texts, word: Term) -> Term | None:
    """The index says where most of the parts stand together, and the text there says in which names."""
    addresses: set[int] = set()
    groups, joined = ways_to_look(word)
    near = (f"NEAR({' '.join(Phrase((part,)).expression for part in some)}, {len(some) - 1})" for some in groups)
    for expression in (*near, joined.expression):
        postings = index.matching(expression)
        sessions = sorted(postings.sessions, key=index.scope.newness, reverse=True)[:_SESSIONS]
        addresses.update(found[key][0] for found in postings.found.values() for key in sessions if key in found)
    return likeliest(word, (texts[address].text for address in addresses))


def likeliest(word: Term, texts: Iterable[str]) -> Term | None:
    """Of the names in these texts."""
    typed = _bare(word)
    parts = _parts(typed)
    uses = Counter(name for text in texts for name in _names_in(text[:_READ_CHARACTERS], parts))
    alike = {name: share for name in uses if (share := _likeness(parts, _parts(name))) >= _ALIKE}

    def rank(name: str) -> tuple[float, float, int, str]:
        return alike[name], SequenceMatcher(None, typed.lower(), name.lower()).ratio(), uses[name], name

    return term(max(alike, key=rank)) if alike else None


def _bare(word: Term) -> str:
    return word.typed.removesuffix("()").strip("_-")


def _parts(name: str) -> list[str]:
    return [part.lower() for piece in re.findall(r"[^_.-]+", name) for part in camel_parts(piece) or [piece]]


def ways_to_look(word: Term) -> tuple[list[Sequence[str]], Phrase]:
    """All the parts or all but one, which should stand close together; and them with no separator and another end."""
    parts = _parts(_bare(word))
    joined = "".join(parts[:-1]) + (parts[-1][:_ABBREVIATION] if len(parts) == 2 else "")
    groups = (parts, *combinations(parts, len(parts) - 1))
    return [some for some in groups if len(some) > 1], Phrase((joined,), prefix=True)


def _names_in(text: str, parts: list[str]) -> set[str]:
    """Only those that may be alike. In `store.findUser`, `findUser` is a name too."""
    starts = [part[:_ABBREVIATION] for part in parts]
    names = {name for whole in set(_NAME.findall(text)) for name in (whole, *whole.split("."))}
    return {name for name in names if sum(map(name.lower().__contains__, starts)) >= max(2, len(parts) - 1)}


def _likeness(parts: list[str], others: list[str]) -> float:
    """Up to 1. People forget a part more often than they make one up, so one more in `others` costs half."""
    if stem("".join(parts)) == stem("".join(others)):
        return 1
    if any(not part.isalpha() and part not in others for part in parts):
        return 0  # digits tell one version or ticket from the next
    shared = min(_found(parts, others), _found(others, parts))
    return shared / (len(parts) + (len(others) - shared) / 2)


def _found(parts: list[str], among: list[str]) -> int:
    return sum(any(_is_same(part, other) for other in among) for part in parts)


def _is_same(part: str, other: str) -> bool:
    short, long = sorted((part, other), key=len)
    is_cut_or_swapped = len(short) >= _ABBREVIATION and (long.startswith(short) or sorted(short) == sorted(long))
    return is_cut_or_swapped or stem(part) == stem(other)
