"""Reading the sessions that have changed, and storing the little in them that a proposal could rest on."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import orjson

from vibemem.history import turns
from vibemem.history.findings import FIRST_HAND
from vibemem.history.turns import TAKEN_BACK
from vibemem.proposals import failed_runs
from vibemem.proposals.claims import claim_of
from vibemem.proposals.comparing import repeats
from vibemem.proposals.findings import mark
from vibemem.proposals.instructions import instructions_in
from vibemem.proposals.neighbours import WordIndex
from vibemem.store.addresses import KIND_BITS, SESSION_SHIFT, SLOT_MASK, TOOL_BIT
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.flags import FAILED, REWOUND

# What a fork copied changes when its original comes or goes.
_STATE = """s.messages || ' ' || copy.key || ' ' || generation || ' '
            || (SELECT coalesce(sum(last - first + 1), 0) FROM copied WHERE session = s.key)"""
_SAME_INSTRUCTION = 0.5


class Unread(NamedTuple):
    key: int
    state: str
    is_typed: bool
    """A person was at the keyboard: it is neither a sub-agent nor a headless run."""


class Observation(NamedTuple):
    """A row of `sighting`."""

    session: int
    idx: int
    sort: str
    theme: str
    words: str
    body: str


def unread(db: Database) -> list[Unread]:
    """The eldest first, so that a theme is named after its first sighting."""
    rows = db.rows(
        f"""SELECT s.key, {_STATE} AS now, parent IS NULL AND NOT coalesce(headless, FALSE)
            FROM session AS s JOIN copy ON copy.key = shown LEFT JOIN dreamt_session ON dreamt_session.session = s.key
            WHERE NOT hidden AND state IS NOT now ORDER BY started, id"""
    )
    return [Unread(*row) for row in rows]


def store(db: Database, session: Unread, found: list[Observation]) -> None:
    """Needs a transaction."""
    if db.value("SELECT 1 FROM session WHERE key = ?", session.key):  # it may have been pruned meanwhile
        db.execute("DELETE FROM sighting WHERE session = ?", (session.key,))
        db.executemany("INSERT INTO sighting VALUES (?, ?, ?, ?, ?, ?)", found)
        db.execute("INSERT OR REPLACE INTO dreamt_session VALUES (?, ?)", (session.key, session.state))


class Reader:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._themes: dict[str, str] = {}
        """By wording."""

    def read(self, session: Unread) -> list[Observation]:
        flagged = self._db.rows(
            f"SELECT idx, flags FROM message WHERE session = ? AND idx NOT NULL AND flags & {FAILED | REWOUND}",
            session.key,
        )
        failed, rewound = ([index for index, bits in flagged if bits & flag] for flag in (FAILED, REWOUND))
        return [
            *(self._instructions(session.key) if session.is_typed else ()),
            *(self._failed_runs(session.key, min(failed), max(failed)) if failed else ()),
            *self._rewinds(session.key, sorted(rewound)),
        ]

    def _instructions(self, session: int) -> Iterator[Observation]:
        prompts = self._db.rows(
            f"""SELECT idx, id, time, body FROM message AS m INDEXED BY message_by_address
                WHERE address >= ?1 AND address < ?1 + {TOOL_BIT} AND address & {SLOT_MASK} = {KIND_BITS["user"]}
                  AND NOT flags & {TAKEN_BACK} AND {FIRST_HAND} ORDER BY address""",
            session << SESSION_SHIFT,
        )
        for index, id, time, body in prompts:
            for sort, wording, said in instructions_in(unpack(body), opens_session=index == 0):
                words = " ".join(sorted(claim_of(wording).words))
                facts = _json(message=id, time=time, wording=wording, said=said)
                yield Observation(session, index, sort, self._theme_of(wording), words, facts)

    def _theme_of(self, wording: str) -> str:
        index, words = self._wordings, claim_of(wording).words
        if wording not in self._themes:
            alike = (other for other in index.nearest(words, 5) if repeats(wording, other, _SAME_INSTRUCTION))
            self._themes[wording] = self._themes.get(next(alike, "")) or instruction_mark(wording)
            index.add(wording, words)
        return self._themes[wording]

    @cached_property
    def _wordings(self) -> WordIndex[str]:
        index: WordIndex[str] = WordIndex()
        select = "SELECT body ->> 'wording', theme, words FROM sighting WHERE words != '' GROUP BY 1"
        for wording, theme, words in self._db.rows(select):
            index.add(wording, words.split())
            self._themes[wording] = theme
        return index

    def _failed_runs(self, session: int, first: int, last: int) -> Iterator[Observation]:
        db, start, stop = self._db, max(0, first - 64), last + 128
        edits = """SELECT idx, path FROM message JOIN touch ON touch.message = key
                   WHERE session = ? AND idx >= ? AND idx < ? AND written"""
        own = f"SELECT id, time FROM message AS m WHERE session = ? AND idx = ? AND {FIRST_HAND}"
        steps = turns.tool_calls(db, session, start, stop, skip=TAKEN_BACK)
        for at, error, command, remedies in failed_runs.find(steps, dict(db.rows(edits, session, start, stop))):
            for id, time in db.rows(own, session, at):
                facts = _json(message=id, time=time, error=error, command=command, remedies=remedies)
                theme = mark("fix", failed_runs.signature(error))
                yield Observation(session, at, "fix" if remedies else "error", theme, "", facts)

    def _rewinds(self, session: int, rewound: list[int]) -> Iterator[Observation]:
        """Each run of rewound turns, with the time from its first message until the session went on."""
        select = "SELECT id, time, body FROM message WHERE session = ? AND idx >= ? AND idx <= ? ORDER BY idx"
        for _, run in groupby(enumerate(rewound), key=lambda each: each[1] - each[0]):
            indexes = [index for _, index in run]
            messages = self._db.rows(select, session, indexes[0], indexes[-1] + 1)
            own = messages[: len(indexes)]
            moments = [time for _, time, _ in messages if time]
            facts = _json(
                messages=[id for id, _, _ in own],
                said=unpack(own[0][2])[:1000],
                start=min(moments, default=0),
                end=max(moments, default=0),
            )
            yield Observation(session, indexes[0], "rewind", "", "", facts)


def instruction_mark(wording: str, *scope: str) -> str:
    """The same for any order of the same words, unless that turns the sense round."""
    claim = claim_of(wording)
    return mark("wish", *sorted(claim.words), "not" * claim.negative, *sorted(claim.denied), *scope)


def _json(**facts: Any) -> str:
    return orjson.dumps(facts, default=list).decode()
