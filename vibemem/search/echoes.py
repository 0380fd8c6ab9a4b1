"""The earlier messages that echo a prompt strongly. Unlike a search, it mostly finds nothing."""

from collections import Counter, defaultdict
from typing import NamedTuple

from vibemem.search.cues import STRONG, Cues
from vibemem.search.index import Index
from vibemem.search.postings import Postings
from vibemem.search.sql import archive
from vibemem.search.sql.words import TALK, TOOL
from vibemem.search.terms import Term
from vibemem.search.texts import StoredMessage, Texts
from vibemem.search.weights import KIND_MASK
from vibemem.store.addresses import KIND_BITS, SESSION_SHIFT

_CUES_IN_TOOL_TEXT = 12  # it is most of the index, so only the rarest are looked up there
_MOST_READ = 30
_MOST_READ_OF_A_SESSION = 4
_NEAR_THE_BEST = 0.6
_CUES_OF_A_TEMPLATE = 30
_SHARED_WITH_A_TEMPLATE = 0.75


class Echoing(NamedTuple):
    """A session's best message."""

    strength: float
    session: int
    message: StoredMessage
    start: int


def weighed(index: Index, words: list[Term]) -> tuple[Cues, dict[Term, Postings]]:
    """By their rarity within the index's scope."""
    postings = {word: index.matching(word.expression, [TALK]) for word in words}
    return Cues({word: len(postings[word].sessions) for word in words}, len(index.scope.newest())), postings


def echoing(index: Index, cues: Cues, postings: dict[Term, Postings]) -> list[Echoing]:
    """Strongest first, and of equals the newest."""
    for cue in sorted(postings, key=cues.weights.__getitem__, reverse=True)[:_CUES_IN_TOOL_TEXT]:
        index.add_matches(postings[cue], cue.expression, TOOL)
    held: dict[int, list[Term]] = defaultdict(list)
    for cue, holders in postings.items():
        for session in holders.sessions:
            for address in holders.addresses(session):
                held[address].append(cue)
    if _is_template(len(postings), held):
        return []
    at_most = {address: strength for address in held if (strength := cues.strength(held[address])) >= STRONG}
    promising = archive.said_or_failed(index.db, at_most)
    promising.sort(key=lambda address: (at_most[address], index.scope.newness(address >> SESSION_SHIFT)), reverse=True)
    texts, read, best = Texts(index.db), Counter[int](), dict[int, Echoing]()
    for address in promising:
        session = address >> SESSION_SHIFT
        if read.total() < _MOST_READ and read[session] < _MOST_READ_OF_A_SESSION:
            read[session] += 1
            strength, start = cues.echo(texts[address].text, held[address])
            if strength >= STRONG and (session not in best or strength > best[session].strength):
                best[session] = Echoing(strength, session, texts[address], start)
    found = sorted(best.values(), key=lambda each: (each.strength, index.scope.newness(each.session)), reverse=True)
    return [each for each in found if each.strength >= _NEAR_THE_BEST * found[0].strength]


def _is_template(cues: int, held: dict[int, list[Term]]) -> bool:
    """A long prompt that several sessions were given, such as a saved command, says nothing of today's work."""
    alike = (address for address in held if len(held[address]) >= _SHARED_WITH_A_TEMPLATE * cues)
    given = {address >> SESSION_SHIFT for address in alike if address & KIND_MASK == KIND_BITS["user"]}
    return cues >= _CUES_OF_A_TEMPLATE and len(given) > 1
