"""Reading a session for the little in it that a proposal could rest on."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

import orjson

from vibemem.history.calls import tool_calls
from vibemem.history.sql import TAKEN_BACK, own_prompts
from vibemem.proposals import failed_runs
from vibemem.proposals.claims import claim_of
from vibemem.proposals.comparing import repeats
from vibemem.proposals.findings import mark
from vibemem.proposals.instructions import instructions_in
from vibemem.proposals.neighbours import WordIndex
from vibemem.proposals.sql import sessions
from vibemem.proposals.sql.sessions import Observation, Unread
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.flags import FAILED, REWOUND
from vibemem.store.pairing import NEARBY

_SAME_INSTRUCTION = 0.5


class Reader:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._themes: dict[str, str] = {}
        """By wording."""

    def read(self, session: Unread) -> list[Observation]:
        flagged = sessions.failed_or_rewound(self._db, session.key)
        failed, rewound = ([index for index, bits in flagged if bits & flag] for flag in (FAILED, REWOUND))
        return [
            *(self._instructions(session.key) if session.is_typed else ()),
            *(self._failed_runs(session.key, min(failed), max(failed)) if failed else ()),
            *self._rewinds(session.key, sorted(rewound)),
        ]

    def _instructions(self, session: int) -> Iterator[Observation]:
        for index, id, time, prompt in own_prompts(self._db, session):
            for sort, wording, said in instructions_in(prompt, opens_session=index == 0):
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
        for wording, theme, words in sessions.wordings(self._db):
            index.add(wording, words.split())
            self._themes[wording] = theme
        return index

    def _failed_runs(self, session: int, first: int, last: int) -> Iterator[Observation]:
        calls = tool_calls(self._db, session, max(0, first - NEARBY), last + 128, skip=TAKEN_BACK)
        for at, error, command, remedies in failed_runs.find(calls):
            [(id, time, _, is_own)] = sessions.messages(self._db, session, at, at)
            if is_own:
                facts = _json(message=id, time=time, error=error, command=command, remedies=remedies)
                theme = mark("fix", failed_runs.signature(error))
                yield Observation(session, at, "fix" if remedies else "error", theme, "", facts)

    def _rewinds(self, session: int, rewound: list[int]) -> Iterator[Observation]:
        """Each run of rewound turns, with the time from its first message until the session went on."""
        for _, run in groupby(enumerate(rewound), key=lambda each: each[1] - each[0]):
            indexes = [index for _, index in run]
            messages = sessions.messages(self._db, session, indexes[0], indexes[-1] + 1)
            own = messages[: len(indexes)]
            moments = [time for _, time, *_ in messages if time]
            facts = _json(
                messages=[id for id, *_ in own],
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
