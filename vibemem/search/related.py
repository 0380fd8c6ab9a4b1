"""Turning a session into a query, to find others like it: the words that it uses much and the rest use little."""

import math
import re
from collections import Counter
from pathlib import PureWindowsPath

from vibemem.search.english import STOP_WORDS, stem
from vibemem.search.index import Index
from vibemem.search.sql import archive
from vibemem.search.sql.words import TALK
from vibemem.search.terms import Term, term
from vibemem.store.bodies import unpack
from vibemem.text.words import UNSPACED, fold

_MOST_MESSAGES = 300
_CHARACTERS_PER_MESSAGE = 1500
_CONSIDERED = 80
_WORDS = 20
_FILES = 4
_EMPHASIS = {"title": 9, "user": 6, "assistant": 3, "tool_call": 1}


def distinctive_terms(index: Index, session: int) -> dict[Term, float]:
    """Each with how much the session dwells on it. The names of the files that it wrote most are among them."""
    uses = _word_uses(index, session)
    considered = {
        each: math.log1p(count / _EMPHASIS["assistant"])
        for word, count in uses.most_common(_CONSIDERED)
        if (each := term(word))
    }
    worth = {each: emphasis * _rarity(index, each) for each, emphasis in considered.items()}
    chosen = [each for each in sorted(worth, key=worth.__getitem__, reverse=True)[:_WORDS] if worth[each]]
    paths = archive.most_written_paths(index.db, session, _FILES)
    files = filter(None, (term(PureWindowsPath(path).name) for path in paths))  # it takes either slash
    return dict.fromkeys(files, 1.0) | {each: considered[each] for each in chosen}


def _word_uses(index: Index, session: int) -> Counter[str]:
    title = archive.titles(index.db, [session])[session]
    texts = [*archive.turns_and_calls(index.db, session, _MOST_MESSAGES), ("title", title)]
    words = re.compile(rf"[{UNSPACED}]{{2}}|[^\W\d_{UNSPACED}][^\W_{UNSPACED}]{{2,29}}")
    spellings: dict[str, str] = {}
    uses: Counter[str] = Counter()
    for kind, body in texts:
        for word in dict.fromkeys(words.findall(fold(unpack(body)[:_CHARACTERS_PER_MESSAGE]).lower())):
            if word not in STOP_WORDS:
                uses[spellings.setdefault(stem(word), word)] += _EMPHASIS[kind]
    return uses


def _rarity(index: Index, word: Term) -> float:
    """Nothing if no other session says it."""
    postings = index.matching(word.expression, [TALK])
    return math.log(1 + index.totals.sessions / len(postings.sessions)) if postings.sessions else 0.0
