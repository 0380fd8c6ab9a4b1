"""Weighing the query's words, each by its rarity."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from vibemem.search import weights
from vibemem.search.postings import Postings
from vibemem.search.sql.archive import Totals
from vibemem.search.sql.words import TALK, TOOL
from vibemem.search.terms import Term

_MOST_WORDS = 24  # of a pasted page, the rarest say enough


class Word(NamedTuple):
    term: Term
    postings: Postings
    weight: float
    """Those of a query add up to 1."""


def weigh(postings: Mapping[Term, Postings], rarity: Mapping[Term, float]) -> list[Word]:
    """In the order of the query."""
    held = [each for each in postings if each in rarity and postings[each].sessions]
    rarest = set(sorted(held, key=rarity.__getitem__, reverse=True)[:_MOST_WORDS])
    total = sum(rarity[each] for each in held if each in rarest)
    return [Word(each, postings[each], rarity[each] / total) for each in held if each in rarest]


def rarity(totals: Totals, postings: Postings) -> float:
    """Among messages and among sessions: the first underrates one session's topic, the second fails on long ones."""
    in_talk, in_tools = postings.rows.values()
    in_messages = (_idf(in_talk, totals.talk) + _idf(in_talk + in_tools, totals.messages)) / 2
    talking = postings.found[TALK].keys() | postings.titled
    sessions = len(talking) + 2 * weights.TOOL_SHARE * len(postings.found[TOOL].keys() - talking)
    return math.sqrt(in_messages * _idf(sessions, totals.sessions))


def _idf(holding: float, among: float) -> float:
    return math.log(1 + (max(0, among - holding) + 0.5) / (holding + 0.5))
