"""Which sessions belong to a project."""

from collections.abc import Callable

from vibemem import projects
from vibemem.config import Settings
from vibemem.projects import Place
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json
from vibemem.text.scrub import Scrubber

Condition = tuple[str, list[str]]
"""On `active_session` or `any_session` named `s`, with its values."""

TO_ANY: Condition = ("TRUE", [])

_RECORD = "coalesce(s.host_id, '') || char(10) || s.project_path || char(10) || coalesce(s.remote, '')"


def as_stored(settings: Settings, text: str | None) -> str | None:
    """A path or a remote as the person's patterns leave it, since that is what it has to be compared with."""
    if not text or not (settings.redact_patterns or settings.redact_personal):
        return text
    return Scrubber(settings.redact_patterns, settings.redact_personal).field(text)


def place_as_stored(settings: Settings, place: Place) -> Place:
    return Place._make(as_stored(settings, part) for part in place)


def to_project_at(db: Database, settings: Settings, place: Place) -> Condition:
    return to_project(db, place_as_stored(settings, place))


def to_project(db: Database, place: Place) -> Condition:
    """A session that was recorded with no remote has the first that its folder got on that machine."""
    records = _records(db)
    remotes = {(host, path): remote for host, path, remote in records if remote}
    spellings = (place.project_path, place.checkout)

    def belongs(host: str, path: str, remote: str) -> bool:
        known = remote or remotes.get((host, path))
        return any(projects.same(path, known, spelling, place.remote) for spelling in spellings)

    return _among(records, belongs)


def to_namesakes(db: Database, name: str) -> Condition:
    return _among(_records(db), lambda _, path, __: (projects.project_name(path) or "").casefold() == name.casefold())


def _records(db: Database) -> list[tuple[str, str, str]]:
    select = f"SELECT {_RECORD} FROM any_entry s WHERE project_path NOT NULL GROUP BY 1 ORDER BY min(started) DESC"
    return [tuple(record.split("\n")) for record in db.column(select)]


def _among(records: list[tuple[str, str, str]], belongs: Callable[[str, str, str], bool]) -> Condition:
    return f"{_RECORD} {IN_LIST}", [as_json("\n".join(record) for record in records if belongs(*record))]
