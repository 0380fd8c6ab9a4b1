"""The tools that read sessions. Their docstrings are what an agent is told of them."""

import os
import re
from typing import Literal

from vibemem.api.arguments import check_range
from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.base.filters import Filters
from vibemem.base.session import DOCUMENT
from vibemem.base.typed import is_last
from vibemem.mcp import wording
from vibemem.mcp.tool import MOST_BYTES, USUAL_BYTES, Answer, Call, Tool, budget_for, sentences
from vibemem.render.frame import framed, source_of
from vibemem.render.sections import line, shortened, size
from vibemem.text.phrases import counted, matching_sessions

_MOST_RESULTS = 50
_READ_ON = "Read on with get_session_context(session_id, center)."
_READ_A_NOTE = "read_notes(note) gives all of a note."
_NAMES_A_PROJECT = re.compile(r"(?:^|\s)project:\S", re.IGNORECASE)
_LEAD_IN = 200  # characters shown before the words that were looked for


def search_memory(
    call: Call,
    query: str,
    provider: str = "",
    project: str = "",
    since: str = "",
    limit: int = 8,
    offset: int = 0,
    sort: Literal["relevance", "recent"] = "relevance",
    include_current: bool = False,
    team: bool = False,
) -> Answer:
    """Search notes, documents and the past sessions of all coding agents for earlier fixes, decisions and errors.
    Any text works; so do "phrases", OR, -word, file:PATH, branch:NAME, kind:user, session:ID, tag:NAME, is:starred.
    project: this one unless you give a name, a path, or * for all. since: 2026-03-01, 3d, monday.
    Your own session is left out unless include_current. team: search what teammates shared instead.
    """
    check_range("limit", limit, 1, _MOST_RESULTS)
    within = None if _NAMES_A_PROJECT.search(query) and not project else call.own_folder(project)
    filters = Filters(provider=provider, project="" if within else _project(call, project), since=since)
    if not (query.strip() or provider or project or since):
        raise InvalidInputError("Say in `query` what to look for. recent_sessions lists sessions without one.")
    without = () if include_current else call.own_sessions
    results = call.memory.search(
        query, limit=limit, offset=offset, sort=sort, without=without, within=within, team=team, **filters
    )
    call.notes.recalled(note for note in results.notes if note.match != "some" and not team)
    notes = [wording.teammates_note(note) if team else wording.note(note, note.snippet) for note in results.notes]
    sections = [*map(line, results.notices), *notes]
    for rank, hit in enumerate(results.hits):
        sections.append(wording.hit(hit, [] if team else call.memory.turn_ending(hit.session, hit.index), rank))
    among = matching_sessions(results.total, results.partial, results.more_may_match)
    page = _page(offset, len(results.hits), results.total, among if results.partial or results.more_may_match else "")
    found = page or "No session matches. Try fewer words, or no filters."
    narrowed = wording.NARROWED if within and not project else ""
    advice = sentences(
        found, narrowed, _READ_ON if results.hits else "", _READ_A_NOTE if notes and not team else "", call.caveat
    )
    ids = " ".join(hit.session for hit in results.hits[:3])
    text = framed(sections, budget_for(limit, 480), advice) or advice
    return Answer(text, f"{counted(len(results.hits), 'hit')} {shortened(ids, 200)}".strip())


def get_session_context(
    call: Call, session_id: str, center: int, window: int = 3, offset: int = 0, find: str = ""
) -> Answer:
    """Read message `center` of a session, with `window` messages (0-50, default 3) on each side. To read far into one
    long message, give the character `offset` that it was cut at, or words to `find`.
    """
    check_range("offset", offset, 0)
    transcript = call.memory.context(_last(call) if is_last(session_id) else session_id, center, window)
    session, messages = transcript.session, transcript.messages
    [middle] = (message for message in messages if message.is_center)
    if offset and offset >= len(middle.text):
        raise InvalidInputError(f"Message {center} has {len(middle.text)} characters. Give a smaller offset.")
    if offset or find:
        messages = [middle]
    found = call.memory.highlights(middle.text[offset:], find) if find else []
    offset += max(0, found[0][0] - _LEAD_IN) if found else 0
    # The centre gets about a third of the room when all are long, and never so much that a neighbour is lost.
    weight = min(max(len(messages) / 2, 1), 12)
    sections = [
        line(f"session_id={session.reference} · {shortened(session.title, 100)}", 2),
        line(f"{source_of(session, middle.time)}" + (f" · parent {session.parent}" if session.parent else ""), 2),
        *([line(f"file={shortened(session.cwd, 300)}", 2)] if session.provider == DOCUMENT and session.cwd else []),
        *(wording.message(session, message, offset, weight if message.is_center else 1) for message in messages),
    ]
    shown = f"Messages {messages[0].index}-{messages[-1].index} of 0-{session.message_count - 1}."
    missed = "The words to find are not in it." if find and not found else ""
    advice = sentences(shown, missed, "To go on with a cut message, pass its index and the offset shown.")
    budget = MOST_BYTES // 2 if len(messages) == 1 and (offset or not window) else budget_for(len(messages), 560)
    return Answer(framed(sections, budget, advice), f"{counted(len(messages), 'message')} {session.session[:200]}")


def recent_sessions(
    call: Call, project: str = "", provider: str = "", since: str = "", limit: int = 15, offset: int = 0
) -> Answer:
    """List past sessions, newest first. project, since: as for search_memory."""
    check_range("limit", limit, 1, _MOST_RESULTS)
    check_range("offset", offset, 0)
    within = call.own_folder(project)
    filters = Filters(provider=provider, project="" if within else _project(call, project), since=since)
    found = call.memory.top_sessions(
        limit=limit + 1, offset=offset, without=call.own_sessions, within=within, **filters
    )
    more = f"For older ones, pass offset={offset + limit}." if len(found) > limit else ""
    narrowed = wording.NARROWED if within and not project else ""
    advice = sentences(_READ_ON if found else "No session was found.", more, narrowed, call.caveat)
    text = framed([wording.session(session) for session in found[:limit]], budget_for(limit, 270), advice)
    return Answer(text or advice, counted(len(found[:limit]), "session"))


def why(call: Call, target: str, project: str = "", limit: int = 5, offset: int = 0, team: bool = False) -> Answer:
    """Find the sessions that wrote a file or made a commit, with the prompt that led to it, and notes that cite the
    file. target: a path, a hash or HEAD.
    """
    check_range("limit", limit, 1, _MOST_RESULTS)
    folder = call.own_folder(project) or _project(call, project or ".")
    origins = call.memory.why(target, folder=folder, limit=limit, offset=offset, without=call.own_sessions, team=team)
    call.notes.recalled(origins.notes)
    sections = [wording.note(note) for note in origins.notes]
    sections += [section for origin in origins.sessions for section in wording.origin(origin)]
    page = _page(offset, len(origins.sessions), origins.total) or ("" if origins.notices else "No other session did.")
    advice = sentences(page, *origins.notices, _READ_ON if origins.sessions else "", call.caveat)
    return Answer(framed(sections, budget_for(limit, 800), advice) or advice, counted(len(origins.sessions), "session"))


def brief(call: Call, project: str = "") -> Answer:
    """Where this project stands: its main notes, and the last session's goal, last answer, open plan, files, failures
    and commits. Use it to pick up earlier work.
    """
    budget = USUAL_BYTES - size(call.caveat) - 1
    folder = call.own_folder(project) or _project(call, project or ".")
    briefing = call.memory.brief(folder, without=call.own_sessions, budget=budget)
    text = briefing.text or "This project has no earlier session or note."
    last = briefing.last_session
    return Answer(f"{text}\n{call.caveat}".strip(), last.session[:200] if last else "no session")


def _last(call: Call) -> str:
    """The server knows better than its environment who asks, and from which folder."""
    for session in call.memory.top_sessions(limit=1, without=call.own_sessions, within=call.own_folder("")):
        return session.session
    raise NotFoundError("This project has no earlier session.")


def _project(call: Call, project: str) -> str:
    is_relative = project in (".", "..") or project.startswith(("./", "../"))
    return os.path.normpath(os.path.join(call.caller.folder, project)) if is_relative else project


def _page(offset: int, shown: int, total: int, among: str = "") -> str:
    if not shown:
        return f"There are only {counted(total, 'session')}. Give a smaller offset." if total else ""
    more = f" For more, pass offset={offset + shown}." if offset + shown < total else ""
    return f"Sessions {offset + 1}-{offset + shown} of {among or total}.{more}"


TOOLS = [Tool(search_memory), Tool(get_session_context), Tool(recent_sessions), Tool(why), Tool(brief)]
