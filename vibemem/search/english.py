"""What the search knows of English: the words that say nothing, and the stems of the rest."""

import shlex
import threading
from functools import cache, lru_cache
from typing import cast

import apsw

from vibemem.store.migrations.m1_sessions import TOKENIZER

_STOP_WORDS = """
    a about after again all also am an and any are aren't as at be because been before being both but by can can't
    could couldn't did didn't do does doesn't doing don't during each ever for from had hadn't has hasn't have haven't
    having he her here hers him his how i i'd i'll i'm i've if in into is isn't it it's its just let's many may me
    might much my no nor not of on or other our ours please she should so some such than that that's the their theirs
    them then there there's these they this those to too us very was wasn't we we'd we'll we're we've were weren't what
    what's when where whether which while who whom whose why will with won't would wouldn't you you're your yours
    actually anything maybe really recently remember somehow someone something somewhere
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# A stemmer cannot join these, and people ask "what broke" about a session that says "breaks".
_IRREGULAR = """
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, choose chose chosen,
    come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen, feel felt, find found,
    fly flew flown, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, grow grew grown,
    hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lose lost, make made, mean meant,
    meet met, overwrite overwrote overwritten, pay paid, rebuild rebuilt, rewrite rewrote rewritten, run ran,
    say said, see saw seen, sell sold, send sent, speak spoke spoken, spend spent, stick stuck, take took taken,
    teach taught, tell told, think thought, throw threw thrown, write wrote written, child children, index indices,
    alias aliases, status statuses, analysis analyses, deploy deployment
"""
_ENDINGS = "ing ed es er ate ation ating ated ator ion ment ement ness ity ility ive able ible ance ence ent ize al ous"
_tokenizing = threading.Lock()


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """What the index keeps of one folded word. SQLite's own stemmer answers, so the two cannot disagree."""
    return next(iter(stems(word)), word)


def stems(folded: str) -> list[str]:
    """Of each word of a text, in order."""
    with _tokenizing:
        tokens = _tokenizer()(
            folded.encode(), apsw.FTS5_TOKENIZE_QUERY, None, include_offsets=False, include_colocated=False
        )
    return cast(list[str], tokens)


def irregular_forms(word: str) -> list[str]:
    return [other for other in _families().get(stem(word), ()) if stem(other) != stem(word)]


def root(word: str) -> str:
    """The letters that every word with this one's stem starts with: `happy` is kept as `happi`."""
    kept = stem(word)
    return kept[:-1] if len(kept) > 2 and kept.endswith(("i", "e", "bl")) else kept


def unstemmed(prefix: str) -> str:
    """A word whose stem is `prefix`. FTS5 stems a prefix too, and `deploi*` would miss `deployment`."""
    return next((word for word in (prefix, f"{prefix}e", f"{prefix}s") if stem(word) == prefix), prefix)


def completions(prefix: str) -> list[str]:
    """Words that start with `prefix` although their stems do not: `runni` leads to `running`, kept as `run`."""
    words = [prefix, prefix + "ing"] + [
        prefix + ending[typed:]
        for ending in _ENDINGS.split()
        for typed in range(1, len(ending))
        if prefix.endswith(ending[:typed])
    ]
    stems = {stem(word): word for word in reversed(words) if len(stem(word)) > 2 or word == prefix}
    return [word for kept, word in stems.items() if not kept.startswith(stem(unstemmed(prefix)))]


@cache
def _families() -> dict[str, list[str]]:
    return {stem(word): family.split() for family in _IRREGULAR.split(",") for word in family.split()}


@cache
def _tokenizer() -> apsw.FTS5Tokenizer:
    name, *arguments = shlex.split(TOKENIZER)
    return apsw.Connection(":memory:").fts5_tokenizer(name, arguments)
