"""Writing marks: the user's own actions, those of other machines, and what redaction makes of them."""

import os
from collections.abc import Iterable, Sequence

from vibemem.base import times
from vibemem.base.errors import InvalidInputError
from vibemem.config import Settings
from vibemem.store import hosts, marks, ownership, sessions
from vibemem.store.change import Change, changing
from vibemem.store.database import Database
from vibemem.store.marks import STAR, TAG, TITLE, Mark
from vibemem.text.scrub import Scrubber

_LONGEST = {TITLE: 200, TAG: 100}


def rename(db: Database, settings: Settings, session: str, title: str | None) -> list[int]:
    """Like `star` and `tag`, it returns the keys of the sessions."""
    given = _scrubber(settings).field(title or "").strip()
    if title is not None and not given:
        raise InvalidInputError("The title is empty. Give one, or go back to the agent's with --remove.")
    return _act(db, settings, [session], TITLE, [given], active=title is not None)


def star(db: Database, settings: Settings, named: Sequence[str], remove: bool) -> list[int]:
    return _act(db, settings, named, STAR, [""], active=not remove)


def tag(db: Database, settings: Settings, session: str, typed: Sequence[str], remove: bool) -> list[int]:
    scrubber = _scrubber(settings)  # both before and after spaces become hyphens
    if not (tags := marks.tags_in(map(scrubber.field, typed))):
        raise InvalidInputError("The tag is empty. Give a word, such as flaky-tests.")
    return _act(db, settings, [session], TAG, list(map(scrubber.field, tags)), active=not remove)


def take(change: Change, scrubber: Scrubber, offered: Iterable[Mark]) -> set[str]:
    """Keep those that are news and whose session is stored. Returns those sessions."""
    return {
        mark.session
        for mark in offered
        if marks.is_news(change.db, mark) and _store(change, mark._replace(value=scrubber.field(mark.value)))
    }


def may_come_from_anyone(db: Database, mark: Mark) -> bool:
    """Whether another of the user's machines made it, or the session's own did and it replaces no other's mark."""
    if mark.writer in ownership.own_machines(db):
        return bool(mark.writer != db.meta("host"))
    recorder = db.value("SELECT host FROM session WHERE id = ?", mark.session)
    writers = {
        old.writer for old in marks.stored(db, [mark.session]) if mark.id == old.id or mark.subject == old.subject
    }
    return {mark.writer, *writers} == {recorder}


def scrub(change: Change, scrubber: Scrubber, session: str) -> None:
    for mark in marks.stored(change.db, [session]):
        _store(change, mark._replace(value=scrubber.field(mark.value)))


def _act(
    db: Database, settings: Settings, named: Sequence[str], kind: str, values: list[str], active: bool
) -> list[int]:
    if active and any(len(value) > _LONGEST[kind] for value in values if value):
        raise InvalidInputError(f"A {kind} has at most {_LONGEST[kind]} characters. Shorten it.")
    with changing(db) as change:
        writer = hosts.register(db, settings.host)
        found = sessions.by_key(db, keys := list(dict.fromkeys(sessions.resolve(db, each) for each in named)))
        for id, value in ((session.session, value) for session in found.values() for value in values):
            earlier = marks.stored(db, [id])
            clock = max(times.now(), earlier[-1].clock + 1 if earlier else 0)
            suffix = f" {os.urandom(8).hex()}" if kind == TAG else ""
            mark = Mark(f"{id} {kind}{suffix}", id, kind, clock, writer, active, value)
            _store(change, mark._replace(id=next((old.id for old in earlier if old.subject == mark.subject), mark.id)))
    return keys


def _store(change: Change, mark: Mark) -> bool:
    keys = change.db.column("SELECT key FROM session WHERE id = ?", mark.session)
    if keys:
        change.db.execute("INSERT OR REPLACE INTO mark VALUES (?, ?, ?, ?, ?, ?, ?)", mark)
        change.touched.update(keys if mark.kind == TITLE else ())
    return bool(keys)


def _scrubber(settings: Settings) -> Scrubber:
    return Scrubber(settings.redact_patterns, settings.redact_personal)
