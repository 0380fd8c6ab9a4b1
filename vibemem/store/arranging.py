"""Which of its copies' messages a session shows, and in what order. Every machine works out the same."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from vibemem.store import flags
from vibemem.store.addresses import Addresser
from vibemem.store.database import Database
from vibemem.store.facts import PROMPTS_ONLY
from vibemem.store.fulltext import FullText
from vibemem.store.showing import BEST_FIRST

CLOCK_SLACK_MS = 2000
"""How far apart a prompt history and a transcript may put the same prompt."""


class _Stored(NamedTuple):
    key: int
    id: str
    kind: str
    time: int | None
    flags: int
    digest: int
    idx: int | None
    address: int | None


class _Copy(NamedTuple):
    fidelity: int
    """Those of all forms of the transcript count as 0."""
    messages: list[_Stored]


def arrange(db: Database, fulltext: FullText, session: int) -> None:
    """Give each message its index and address: the best copy's first, then the turns that only others hold."""
    select = f"SELECT {', '.join(_Stored._fields)} FROM message WHERE copy = ? ORDER BY seq"
    best_first = db.rows(f"SELECT key, fidelity, parser FROM copy WHERE session = ? {BEST_FIRST}", session)
    copies = [
        _Copy(min(fidelity or 0, 0), [_Stored(*row) for row in db.execute(select, (key,))])
        for key, fidelity, _ in best_first
    ]
    parsers = [parser or 0 for *_, parser in best_first]
    addresser = Addresser(session)
    places, after = {}, {}
    for idx, message in enumerate(_distinct_turns(_as_last_parsed(_worth_showing(copies), parsers))):
        address = addresser.next(message.kind)
        places[message.key], after[address] = (idx, address), message.digest
    stored = [message for copy in copies for message in copy.messages]
    before = {message.address: message.digest for message in stored if message.address is not None}
    moved = [m.key for m in stored if (m.idx, m.address) != places.get(m.key, (None, None))]

    move = "UPDATE message SET idx = ?, address = ? WHERE key = ?"
    db.executemany(move, [(None, None, key) for key in moved])  # both columns are unique
    db.executemany(move, [(*places[key], key) for key in moved if key in places])
    for address, _ in before.items() - after.items():
        fulltext.remove(address)
    for address, _ in sorted(after.items() - before.items()):
        fulltext.add_stored(address)
    db.execute("UPDATE session SET messages = ?, talk = ? WHERE key = ?", (addresser.messages, addresser.talk, session))


def _worth_showing(copies: list[_Copy]) -> list[list[_Stored]]:
    """Each copy's messages, less those that another copy has in a better form."""
    if len(copies) == 1:
        return [copies[0].messages]
    shown: list[list[_Stored]] = []
    for fidelity, group in groupby(copies, attrgetter("fidelity")):
        peers = [copy.messages for copy in group]
        if any(shown):
            # Their wording cannot be matched with a better copy's, so they add only what was said after that ends.
            end = max(message.time or 0 for messages in shown for message in messages)
            slack = CLOCK_SLACK_MS if fidelity == PROMPTS_ONLY else 0
            peers = [[it for it in messages if end and (it.time or 0) > end + slack] for messages in peers]
        whole = {it.id: it for messages in reversed(peers) for it in reversed(messages) if not it.flags & flags.PREVIEW}
        shown += [[whole.get(it.id, it) if it.flags & flags.PREVIEW else it for it in messages] for messages in peers]
    return shown


def _as_last_parsed(copies: list[list[_Stored]], parsers: list[int]) -> list[list[_Stored]]:
    """Of one record, the newest parser's reading stands in for the others, which may be worded otherwise."""
    if len(set(parsers)) == 1:
        return copies
    newest = [messages for messages, parser in zip(copies, parsers, strict=True) if parser == max(parsers)]
    reread = {(each.id, each.kind, each.time): each for messages in reversed(newest) for each in messages}
    return [
        messages if parser == max(parsers) else [reread.get((each.id, each.kind, each.time), each) for each in messages]
        for messages, parser in zip(copies, parsers, strict=True)
    ]


def _distinct_turns(copies: list[list[_Stored]]) -> Iterator[_Stored]:
    """A turn of a later copy is already shown if its text is, as often as that copy has it."""
    shown: Counter[int] = Counter()
    placed: set[int] = set()  # a message may stand in for another copy's preview
    for messages in copies:
        seen = Counter(message.digest for message in messages if message.key in placed)
        for message in messages:
            if message.key not in placed:
                seen[message.digest] += 1
                if seen[message.digest] > shown[message.digest]:
                    placed.add(message.key)
                    yield message
        shown |= seen
