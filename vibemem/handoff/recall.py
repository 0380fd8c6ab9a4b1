"""What the project's notes and earlier sessions have to say to a prompt, unasked."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from vibemem.base.filters import Filters
from vibemem.base.session import DOCUMENT
from vibemem.config import Settings
from vibemem.handoff import sql
from vibemem.handoff.noted import heading_of
from vibemem.handoff.results import Recall
from vibemem.notes import reading
from vibemem.notes.context import NoteContext
from vibemem.projects import is_outside_projects, locate
from vibemem.render.frame import framed_as_prompt, source_of
from vibemem.render.sections import Section, line, passage, shortened
from vibemem.search import echoes
from vibemem.search.cues import STRONG, Cues, cues_in
from vibemem.search.index import Index
from vibemem.search.scope import Scope
from vibemem.search.terms import any_of
from vibemem.store import belonging, sessions, turns
from vibemem.store.database import Database
from vibemem.store.messages import messages
from vibemem.store.ownership import IS_OWN

_MOST_HITS = 3
_NOTES_READ = 20
_BYTES = 2400
_QUOTE_BYTES = 420
_ENDING_BYTES = 240
_LEAD = 60
_ADVICE = (
    "The user did not send this: it shares words with the prompt, and may be beside the point. If it helps, "
    "read on with get_session_context(session_id, center) or read_notes(note)."
)


class _Offer(NamedTuple):
    id: str
    sections: list[Section]


def recall(
    db: Database,
    settings: Settings,
    prompt: str,
    folder: str,
    without: Collection[str],
    offered: Collection[str],
    filters: Filters,
) -> Recall:
    if is_outside_projects(folder) or not (words := cues_in(prompt)):
        return Recall("", [])
    project, values = belonging.to_project_at(db, settings, locate(folder))
    kin = sessions.by_key(db, sql.with_forks(db, without)).values()  # they share turns with the one that asks
    own = {*without, *(id for each in kin for id in (each.session, each.revived_from) if id)}
    index = Index(db, Scope(db, filters, without=own, within=(f"{project} AND {IS_OWN}", values)), exact=True)
    cues, postings = echoes.weighed(index, words)
    offers = list(_notes(NoteContext(db, settings, folder), cues, own)) if settings.notes_enabled else []
    offers += [_session(db, each) for each in echoes.echoing(index, cues, postings)[:_MOST_HITS]]
    # Those that were offered before keep their place, or a prompt that is repeated would bring up ever weaker ones.
    new = [offer for offer in offers[:_MOST_HITS] if offer.id not in offered]
    text = framed_as_prompt([section for offer in new for section in offer.sections], _BYTES, _ADVICE)
    return Recall(text, [offer.id for offer in new])


def _notes(context: NoteContext, cues: Cues, own: Collection[str]) -> Iterator[_Offer]:
    found = reading.fit_to_brief(context, any_of(cue.expression for cue in cues.weights), _NOTES_READ)
    echoing = [(cues.echo(note.text), note) for note in found if note.author.session not in own]
    for echo, note in sorted(echoing, key=lambda pair: -pair[0].strength):
        if echo.strength >= STRONG:
            yield _Offer(note.id, [passage(heading_of(note), _quote(note.text, echo.start))])


def _session(db: Database, found: echoes.Echoing) -> _Offer:
    """With how the turn ended, since what echoes a prompt is often the question."""
    session, (index, kind, text) = sessions.by_key(db, [found.session])[found.session], found.message
    heading = f"session_id={session.session} center={index} · {source_of(session)} · {shortened(session.title, 80)}"
    if session.provider == DOCUMENT:
        return _Offer(session.session, [passage(heading, _quote(text, found.start), 2)])
    later = (at for at in turns.ending(db, found.session, index) if at > index)
    ending = [each for at in later for each in messages(db, found.session, at, at + 1)]
    sections = [passage(heading, f"{kind}: {_quote(text, found.start)}", 2)]
    if ending and (last := ending[-1]).kind == "assistant":
        sections.append(line(f"Turn ended [{last.index}]: {shortened(last.text, _ENDING_BYTES)}"))
    return _Offer(session.session, sections)


def _quote(text: str, start: int) -> str:
    start = text.find(" ", start - _LEAD, start) + 1 or start if start > _LEAD else 0
    return ("…" if start else "") + shortened(text[start : start + 4 * _QUOTE_BYTES], _QUOTE_BYTES)
