"""Where a project stands, put together from its notes and transcripts with no model."""

import os
import re
from collections.abc import Sequence

from vibemem.base import times
from vibemem.config import Settings
from vibemem.handoff import sql
from vibemem.handoff.last_session import hand_off
from vibemem.handoff.noted import for_briefing
from vibemem.handoff.results import Brief, Handoff
from vibemem.history.repository import Repository, repository_at
from vibemem.history.results import FailedCommand, Quote
from vibemem.notes.usage import log_recall
from vibemem.projects import ALL
from vibemem.proposals.sql.queue import waiting
from vibemem.render.frame import framed_as_prompt, source_of
from vibemem.render.sections import Section, line, listing, passage, shortened
from vibemem.store import sessions
from vibemem.store.belonging import TO_ANY
from vibemem.store.database import Database
from vibemem.text.phrases import counted

_OTHER_SESSIONS = 3
_STILL_RUNNING_MS = 120_000
# Only a person can make a preference active. This is said outside the frame, where no stored text can say it.
_ON_PREFERENCES = (
    "One exception: the user wrote or approved the list of preferences. Keep to them unless told otherwise."
)
_UNSTRUCTURED = "Its calls were stored as text only, so its plan, failed commands and commits are not known."
_ON_NOTES = "An agent's note may be a guess. read_notes(note) or `vibemem note show ID` gives all of one."
_ON_MESSAGES = (
    "[N] is a message's index. Read on with get_session_context(session_id, center=N) or `vibemem context ID N`."
)


def brief(
    db: Database, settings: Settings, folder: str | os.PathLike[str] | None, without: Sequence[str], budget: int
) -> Brief:
    repository = repository_at(db, settings, folder)
    if repository.is_no_project:
        repository = Repository(ALL, TO_ANY)
    recent = sql.recent(db, repository.sessions, without, 1 + _OTHER_SESSIONS)
    found = sessions.by_key(db, [each.key for each in recent])
    handoff = hand_off(db, recent[0].key, found[recent[0].key]) if recent else None
    others = [found[each.key] for each in recent[1:] if not each.is_subagent]
    others = [other for other in others if handoff and other.session != handoff.session]
    earlier = [
        f"{other.session} · {times.local_time(other.updated)} · {shortened(other.title, 80)}" for other in others
    ]
    leading, notes = for_briefing(db, settings, repository) if settings.notes_enabled else ([], [])
    reviews = waiting(db) if settings.notes_enabled else 0
    advice = {
        _ON_PREFERENCES: any(note.kind == "preference" for note in notes),
        _ON_NOTES: notes,
        _ON_MESSAGES: handoff,
        f"{counted(reviews, 'suggestion')} for the user to look at: `vibemem review`.": reviews,
    }
    ending = "\n".join(sentence for sentence, applies in advice.items() if applies)
    sections = [*leading, *(_sections(handoff) if handoff else ()), listing("Other recent sessions:", earlier, 1.5)]
    text = framed_as_prompt(sections, budget, ending) or ("" if notes or handoff else shortened(ending, budget))
    shown = [note for note in notes if f"\n- note={note.id[:8]} " in text]
    if shown:
        log_recall(db, [note.id for note in shown], "vibemem", "briefed")
    return Brief(text, repository.name, handoff, others, shown, reviews)


def brief_of_session(db: Database, key: int, budget: int) -> Brief:
    """Its handoff alone."""
    handoff = hand_off(db, key, sessions.by_key(db, [key])[key])
    text = framed_as_prompt(_sections(handoff, "Session"), budget, _ON_MESSAGES)
    return Brief(text, handoff.project, handoff, [], [], 0)


def _sections(last: Handoff, heading: str = "Last session") -> list[Section]:
    extent = f" (from message {last.read_from} on)" if last.read_from else ""
    plan = [f"[{item.status}] {item.text}" for item in last.open_items]
    commits = [f"{commit.hash[:12]} {commit.subject}" if commit.hash else commit.subject for commit in last.commits]
    return [
        line(f"{heading}: {last.session} · {shortened(last.title, 100)}", 2),
        line(f"{source_of(last)} · {counted(last.message_count, 'message')}", 1.5),
        line(f"It goes on from {last.revived_from}, which has the earlier turns." if last.revived_from else ""),
        line(_ending(last)),
        *_quote("Goal", last.goal, 2.5),
        *_quote("Last prompt", last.last_prompt, 1.5),
        *_quote("Last answer", last.last_answer, 4),
        line("" if last.structured else _UNSTRUCTURED),
        listing("Open plan items:", plan, 2.5, each=160),
        listing(f"Files written{extent}:", last.files_written, 2, each=160),
        listing(f"Failed commands{extent}:", [_failure(failure) for failure in last.failed_commands], 2),
        listing(f"Commits{extent}:", commits, 1.5, each=120),
    ]


def _ending(last: Handoff) -> str:
    if last.prompts_only:
        return "Only its prompts are left: what was answered and done is unknown."
    if not last.cut_off:
        return ""
    running = last.updated and 0 <= times.now() - times.to_millis(last.updated) < _STILL_RUNNING_MS
    return f"It was cut off{', or is still running' if running else ''}: {last.cut_off}."


def _quote(heading: str, quote: Quote | None, weight: float) -> list[Section]:
    return [passage(f"{heading} [{quote.index}]:", re.sub(r"\n\s*\n", "\n", quote.text), weight)] if quote else []


def _failure(failure: FailedCommand) -> str:
    times_failed = f" ×{failure.count}" if failure.count > 1 else ""
    outcome = " (passed later)" if failure.passed_later else f" → {failure.error}" if failure.error else ""
    since = f" ({failure.since})" if failure.since else ""
    return f"[{failure.index}] {shortened(failure.command, 100)}{times_failed}{since}{outcome}"
