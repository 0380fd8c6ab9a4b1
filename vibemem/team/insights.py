"""Where the team keeps struggling: what each session adds to that, and what the server makes of it."""

from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from vibemem.config import Settings
from vibemem.history.calls import ToolCall, tool_calls
from vibemem.history.outputs import error_in
from vibemem.history.runs import Run
from vibemem.projects import absolute, place_in
from vibemem.proposals.failed_runs import signature
from vibemem.store import exclusions, sessions
from vibemem.store.belonging import as_stored
from vibemem.store.database import Database
from vibemem.team.membership import Share
from vibemem.team.reports import Insight
from vibemem.team.sql import reading
from vibemem.team.sql.server import Server
from vibemem.text.clean import one_line

_MOST = 200  # files of one session, and errors
_UNMET = "An error that you have not met, whose words stayed home"


class Struggle(NamedTuple):
    """A row of the server's `struggle`."""

    kind: str
    project: str
    subject: str
    failures: int
    command: str | None
    wording: str | None
    place: int


def struggles(
    db: Database, settings: Settings, session: int, share: Share, copied_calls: set[int]
) -> Iterator[Struggle]:
    """Each file that it changed, with the failures that came next, and each error."""
    files: Counter[str] = Counter()
    errors: dict[str, Struggle] = {}
    changed: list[str] = []
    for call in tool_calls(db, session):
        if call.index in copied_calls:
            continue
        if edited := [place for path in call.edited if (place := _in_project(path, call))]:
            files.update(dict.fromkeys(changed := edited, 0))
        if call.outcome == "failed" and (failure := _failure(call)):
            command, error = failure
            files.update(changed)
            changed = []
            hashed = blake2b(signature(error).encode(), digest_size=12).hexdigest()
            known = errors.get(hashed) or Struggle("error", "", hashed, 0, command, None, call.index)
            errors[hashed] = known._replace(failures=known.failures + 1, wording=error if share.output else None)
    # Each member keeps a folder with no remote somewhere else.
    project = as_stored(settings, share.place.remote or share.name) or ""
    yield from (Struggle("file", project, path, count, None, None, 0) for path, count in files.most_common(_MOST))
    yield from list(errors.values())[:_MOST]


def insights(db: Database, settings: Settings, server: Server, limit: int) -> list[Insight]:
    """The worst `limit` files, and then as many errors. The user's own archive words an error that they have met."""
    with server.reading():
        rows = reading.insights(server, limit)
    found, rules = [], exclusions.in_force(db)
    for kind, project, subject, members, sessions_, failures, label, own_session, own_index in rows:
        if kind == "error":
            subject = _own_wording(db, own_session, own_index) or label or _UNMET
        elif rules.covers(remote=project, foreign=True):
            continue
        name, subject = (as_stored(settings, text) or "" for text in (project.rpartition("/")[2], subject))
        found.append(
            Insight(kind, one_line(name, 100) or None, one_line(subject, 300), members, sessions_, int(failures))
        )
    return found


def _failure(call: ToolCall) -> tuple[str, str] | None:
    """The command and its error. A search that found nothing is no failure."""
    if not call.details.command or not (run := Run(call)).culprits:
        return None
    error = error_in(run.output)
    return (one_line(run.culprits[0].source, 120), error) if signature(error) else None


def _in_project(path: str, call: ToolCall) -> str | None:
    tops = (call.workplace.checkout, call.workplace.project_path)
    return place_in(path, *(absolute(top, None) for top in tops if top))


def _own_wording(db: Database, session: str | None, index: int) -> str | None:
    key = sessions.active_key(db, session) if session else None
    failures = filter(None, map(_failure, tool_calls(db, key, index, index + 1) if key else ()))
    return next((error for _, error in failures), None)
