"""One dream. It takes the write lock only to store what it has found, and holds no long read either."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeAlias

from vibemem.base import audit_log, times
from vibemem.base.errors import DamagedError
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings
from vibemem.notes.context import NoteContext
from vibemem.notes.models import check_choice
from vibemem.proposals import backlog, linking, observations, overlaps, sorting, topics
from vibemem.proposals.asking.consulting import Consultation
from vibemem.proposals.fading import faded
from vibemem.proposals.findings import Finding
from vibemem.proposals.lessons import lessons
from vibemem.proposals.models import DEPTHS, MODEL_KINDS, PROPOSAL_KINDS, USUAL_DEPTHS, Depth, DreamReport, ProposalKind
from vibemem.proposals.note_set import NoteSet, NoteSummary
from vibemem.proposals.rewinds import saved_in_rewound_turns
from vibemem.proposals.sql import queue, sessions
from vibemem.proposals.sql.erasure import erasures
from vibemem.proposals.sql.notes import store_examined
from vibemem.store.database import Database
from vibemem.store.locks import exclusive
from vibemem.text.phrases import counted

Examination: TypeAlias = Callable[[NoteSet, NoteSummary], Iterator[Finding]]

_KINDS: dict[Depth, tuple[ProposalKind, ...]] = {
    "light": ("duplicate", "kind", "faded"),
    "deep": ("contradiction", "topic", "link"),
    "sessions": ("request", "correction", "fix", "rewound", "global"),
}
_OF_EACH_NOTE: dict[Depth, tuple[Examination, ...]] = {
    "light": (overlaps.duplicates,),
    "deep": (overlaps.contradictions, linking.links),
    "sessions": (overlaps.shared_by_projects,),
}
_FOUND_AFRESH = ("kind", "faded", "request", "correction", "fix", "rewound")  # the rest, when a note changes
_SESSIONS_PER_WRITE = 200
_QUIET_MS = 10 * 60_000  # an agent that has written nothing for so long is not active


class _Erased(Exception):
    """A purge or a redaction came between reading and writing."""


def due_depths(db: Database, settings: Settings) -> list[Depth]:
    """Each once a day. All but `light` wait while an agent is active, and the model while its proposals pile up."""
    now = times.now()

    def is_due(clock: str) -> bool:
        return not 0 <= now - (db.meta(clock) or 0) < times.DAY_MS

    due = list(USUAL_DEPTHS) if is_due("dreamt") else []
    if settings.model_command and is_due("dreamt_model"):
        due += ["model"] if len(queue.of_kinds(db, MODEL_KINDS)) < backlog.MOST_PER_RUN else []
    if due and sessions.any_written_between(db, now - _QUIET_MS, now + _QUIET_MS):
        return ["light"] if "light" in due and is_due("dreamt_light") else []
    return due


def dream(
    db: Database, follow_rules: Callable[[], Settings], depths: Sequence[str], progress: OnProgress | None
) -> DreamReport:
    for depth in depths:
        check_choice("depth", depth, DEPTHS)
    usual, progress = [depth for depth in USUAL_DEPTHS if depth in depths], progress or (lambda _: None)
    model = Consultation(db, follow_rules)
    if "model" in depths:  # outside the lock, since other dreams would take the wait for a hang
        model.run(progress)
    with exclusive(db.path, "dream", wait=True):
        while True:
            with suppress(_Erased):
                report = _Dream(db, follow_rules(), usual, progress).run(model.new)
                break
    outcome = f"{counted(len(report.proposals), 'proposal')} added, {report.waiting:,} waiting"
    audit_log.record(db.path, "vibemem", "dream", outcome=outcome)
    return replace(report, bytes_sent=model.bytes_sent, warnings=model.warnings)


class _Dream:
    def __init__(self, db: Database, settings: Settings, depths: list[Depth], progress: OnProgress) -> None:
        self._db, self._settings, self._depths, self._progress = db, settings, depths, progress
        self._erasures = erasures(db)

    def run(self, from_model: set[str]) -> DreamReport:
        db, kinds = self._db, [kind for depth in self._depths for kind in _KINDS[depth]]
        if lapsed := queue.lapsed(db):
            with self._writing():
                queue.drop(db, lapsed)
        sessions_read = self._read_sessions() if "sessions" in self._depths else 0
        note_set, newest_session = NoteSet(db), sessions.newest_key(db)
        try:
            findings = [it for it in self._findings(note_set) if not queue.is_decided(db, it.marks)]
            examined = note_set.examined(self._depths)
        except DamagedError:  # which is how a revision looks that has just been purged
            if note_set.has_lost_a_note():  # the count of erasures rises only later, once the purge gets to the traces
                raise _Erased from None
            raise
        with self._writing():
            new = queue.store(db, findings, complete=[kind for kind in kinds if kind in _FOUND_AFRESH])
            added = backlog.release(db, new | from_model, [*kinds, *MODEL_KINDS])
            store_examined(db, examined)
            if "deep" in self._depths:
                db.set_meta("dreamt_titles", newest_session)
            if "light" in self._depths:
                db.set_meta("dreamt_light", times.now())
            if len(self._depths) == len(USUAL_DEPTHS):
                db.set_meta("dreamt", times.now())
        proposals = [finding.proposal for finding in added]
        return DreamReport(
            proposals, len(queue.held(db, PROPOSAL_KINDS)), queue.waiting(db), sessions_read, len(examined)
        )

    def _read_sessions(self) -> int:
        """In batches, so that a first dream that is cut short has not been in vain."""
        unread, reader = sessions.unread(self._db), observations.Reader(self._db)
        for start in range(0, len(unread), _SESSIONS_PER_WRITE):
            self._progress(Progress("Reading sessions", start, len(unread)))
            with self._db.snapshot():
                read = [(session, reader.read(session)) for session in unread[start : start + _SESSIONS_PER_WRITE]]
            with self._writing():
                for session, found in read:
                    sessions.store(self._db, session, found)
        return len(unread)

    def _findings(self, note_set: NoteSet) -> Iterator[Finding]:
        for depth in self._depths:
            notes = note_set.unexamined(depth)
            for done, note in enumerate(notes):
                self._progress(Progress(f"Comparing notes ({depth})", done, len(notes)))
                for examine in _OF_EACH_NOTE[depth]:
                    yield from examine(note_set, note)
            match depth:
                case "light":
                    yield from faded(note_set)
                    yield from sorting.kinds(note_set)
                case "deep":
                    for pin in note_set.pins_to_check(depth):
                        yield from overlaps.contradictions(note_set, pin)
                    new_titles = sessions.titles_after(self._db, self._db.meta("dreamt_titles") or 0)
                    yield from topics.Topics(note_set).around(notes, new_titles)
                case "sessions":
                    yield from lessons(NoteContext(self._db, self._settings), note_set)
                    yield from saved_in_rewound_turns(note_set)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db.transaction():
            if erasures(self._db) != self._erasures:
                raise _Erased
            yield
