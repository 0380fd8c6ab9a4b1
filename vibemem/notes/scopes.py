"""A note's scope: its project in the form that is stored, or none for a global note."""

import orjson

from vibemem import projects
from vibemem.notes.content import Project, project_from

GLOBAL = ""


def encoded(project: Project | None) -> str:
    """The value of `note.project`."""
    return orjson.dumps(list(project)).decode() if project else GLOBAL


def decoded(scope: str) -> Project | None:
    return project_from(orjson.loads(scope)) if scope else None


def of_session(path: str, remote: str | None, host: str | None) -> Project:
    return Project(projects.project_name(path) or path, path, remote or "", host or "")


def same_project(first: Project | None, second: Project | None) -> bool:
    """By the records alone, so that every machine gives the same answer."""
    if first is None or second is None:
        return first is second
    return projects.same(first.path, first.remote, second.path, second.remote)


def same_scope(first: str, second: str) -> bool:
    return first == second or same_project(decoded(first), decoded(second))
