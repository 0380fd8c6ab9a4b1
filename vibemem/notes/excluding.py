"""Which notes the `exclude` rules cover."""

from collections.abc import Iterable

from vibemem.base.errors import InvalidInputError
from vibemem.config import config_file
from vibemem.notes.content import Content, Project
from vibemem.notes.context import NoteContext
from vibemem.notes.revisions import Revision
from vibemem.notes.sql import index
from vibemem.store import exclusions
from vibemem.store.database import Database


class UnwantedError(InvalidInputError):
    """The user has ruled the note out."""


def covers(db: Database, history: Iterable[Revision]) -> bool:
    """Any revision is enough, since a note's history is shown and sent with it."""
    return bool(exclusions.in_force(db)) and any(
        _covers(db, each.content, each.source if each.editor.kind == "import" else None) for each in history
    )


def is_aside(db: Database, note: str) -> bool:
    return note in index.kept_aside(db, note)


def check_note(db: Database, content: Content, source: str | None = None) -> None:
    if _covers(db, content, source):
        raise refusal("The note's project, or a file that it comes from,")


def check_folder(context: NoteContext) -> None:
    """What is written in an excluded project is likely to be about it, whichever project it is saved for."""
    project = context.project
    if exclusions.in_force(context.db).covers(context.as_given, context.folder, project.path, remote=project.remote):
        raise refusal("This project")


def refusal(subject: str) -> UnwantedError:
    return UnwantedError(
        f"{subject} is excluded from vibemem, so nothing was saved. "
        f"Only the user can change that, under `exclude` in {config_file()}."
    )


def _covers(db: Database, content: Content, source: str | None) -> bool:
    rules, host = exclusions.in_force(db), db.meta("host")
    places: list[Project] = [*filter(None, [content.project]), *(cited.project for cited in content.files)]
    folders = [f"{cited.project.path}/{cited.path}".rpartition("/")[0] for cited in content.files]
    return rules.covers(*folders, source and source.replace("\\", "/").rpartition("/")[0]) or any(
        rules.covers(place.path, remote=place.remote, foreign=place.host != host) for place in places
    )
