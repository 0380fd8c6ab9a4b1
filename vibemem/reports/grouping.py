"""Which project a session counts toward, and which session a sub-agent does."""

from collections.abc import Mapping
from typing import NamedTuple

from vibemem.projects import comparable, project_name
from vibemem.reports import sql
from vibemem.store.database import Database
from vibemem.store.filters import Selection

UNKNOWN = "unknown"


class Project(NamedTuple):
    name: str
    path: str
    """Of several clones, this machine's first."""
    identity: str


def projects_of(db: Database, selection: Selection) -> dict[int, Project]:
    """By session. The clones of a remote are one. A session that had no remote yet has the first its folder got."""
    rows = sql.workplaces(db, selection)
    places = list(dict.fromkeys(row[1:] for row in rows))
    on_host = {(host, comparable(path)): remote for path, remote, host in reversed(places) if remote}
    anywhere = {comparable(path): remote for path, remote, _ in reversed(places) if remote}
    projects: dict[str, Project] = {}
    at_place = {}
    for path, remote, host in places:
        folder = comparable(path)
        identity = remote or on_host.get((host, folder)) or anywhere.get(folder) or folder
        project = Project(project_name(path) or path, path, identity)
        at_place[path, remote, host] = projects.setdefault(identity, project)
    return {row[0]: at_place[row[1:]] for row in rows}


def top_of(session: int, parents: Mapping[int, int]) -> int:
    """The session that started it, through any number of sub-agents."""
    seen = {session}
    while (parent := parents.get(session, session)) not in seen:
        seen.add(session := parent)
    return session
