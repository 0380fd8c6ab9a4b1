"""What a session shows, worked out from its copies in the same way on every machine."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from vibemem.store import flags
from vibemem.store.addresses import Addresser
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.fulltext import FullText
from vibemem.text.clean import one_line

SECOND_HAND = -1
"""The fidelity of a copy that another program made from the transcript, in its own words and with its own ids."""

_SAYS_NOTHING = r"(?i)(/[\w:-]+|hi|hey|hello|continue|go on|ok|yes|你好)?\W*"
_TITLE_WIDTH = 80
_TITLE_WITHIN = 200  # messages; a sub-agent has no prompt at all

_BEST_FIRST = "ORDER BY messages > 0 DESC, coalesce(fidelity, 0) DESC, updated DESC, messages DESC, writer"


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
    second_hand: bool
    messages: list[_Stored]


def arrange(db: Database, fulltext: FullText, session: int) -> None:
    """Give each message its index and address: the best copy's first, then the turns that only others hold."""
    select = f"SELECT {', '.join(_Stored._fields)} FROM message WHERE copy = ? ORDER BY seq"
    copies = [
        _Copy(fidelity == SECOND_HAND, [_Stored(*row) for row in db.execute(select, (key,))])
        for key, fidelity in db.rows(f"SELECT key, fidelity FROM copy WHERE session = ? {_BEST_FIRST}", session)
    ]
    addresser = Addresser(session)
    places, after = {}, {}
    for idx, message in enumerate(_distinct_turns(_worth_showing(copies))):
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
    first_hand = [message for copy in copies if not copy.second_hand for message in copy.messages]
    whole = {message.id: message for message in reversed(first_hand) if not message.flags & flags.PREVIEW}
    end = max((message.time or 0 for message in first_hand), default=0)
    return [
        # Its wording cannot be matched with a transcript's, so it adds only what was said after that ends.
        [message for message in messages if end and (message.time or 0) > end]
        if second_hand and first_hand
        else [whole.get(message.id, message) if message.flags & flags.PREVIEW else message for message in messages]
        for second_hand, messages in copies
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


def summarise(db: Database, fulltext: FullText, session: int) -> None:
    """Bring the session's own row, its title and its lineage up to date."""
    copies = db.rows(
        f"""SELECT key, coalesce(name, title), lineage, copied_from, fidelity IS ?, stamped, host
            FROM copy WHERE session = ? {_BEST_FIRST}""",
        SECOND_HAND,
        session,
    )
    if not copies:
        fulltext.set_title(session, None)
        db.execute("UPDATE session SET shown = NULL, title = '', titled = 0 WHERE key = ?", (session,))
        return
    shown, title, *_ = copies[0]
    *_, host = min(copy[-3:] for copy in copies)  # a second-hand stamp names a machine but does not identify it
    [(id, indexed_title)] = db.rows("SELECT id, iif(titled, title, NULL) FROM session WHERE key = ?", session)
    if title != indexed_title:
        fulltext.set_title(session, title)
    db.execute(
        "UPDATE session SET shown = ?, host = ?, title = ?, titled = ? WHERE key = ?",
        (shown, host, title or _opening_words(db, session), title is not None, session),
    )
    provider = id.partition(":")[0]
    marks = {id, *_opening_mark(db, session)}
    for _, _, lineage, copied_from, *_ in copies:  # of all, so that no family falls apart when another copy is shown
        marks |= {copied_from or id, *(f"{provider} {mark}" for mark in (lineage or "").splitlines())}
    db.execute("DELETE FROM lineage WHERE session = ?", (session,))
    db.executemany("INSERT INTO lineage VALUES (?, ?)", [(mark, session) for mark in marks])


def _opening_mark(db: Database, session: int) -> list[str]:
    """Whatever an adapter knows of forks, two sessions that open with the same ids, words and times are related."""
    opening = db.rows("SELECT id_hash, digest, time FROM message WHERE session = ? AND idx < 2 ORDER BY idx", session)
    is_telling = len(opening) == 2 and opening[0][2] is not None
    return [xxh3_64_hexdigest(repr(opening).encode())] if is_telling else []


def _opening_words(db: Database, session: int) -> str:
    """The first prompt, unless it is a greeting or a bare command and one of the next says more."""
    first = "SELECT body FROM message WHERE session = ? AND idx < ? AND kind LIKE ? ORDER BY idx LIMIT 3"
    bodies = db.column(first, session, _TITLE_WITHIN, "user") or db.column(first, session, 1, "%")
    openings = [one_line(unpack(body)[:2000].lstrip("# \n"), _TITLE_WIDTH) for body in bodies]
    return next((opening for opening in openings if not re.fullmatch(_SAYS_NOTHING, opening)), [*openings, ""][0])
