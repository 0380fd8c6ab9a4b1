"""Which whole id is meant by a prefix, or by `last`."""

import os
from collections.abc import Iterable

from vibemem import projects
from vibemem.agents.shell import enclosing_agents
from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.base.session import is_document
from vibemem.base.typed import is_last, sessions_named, with_index
from vibemem.store import belonging
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.ownership import IS_OWN
from vibemem.store.tombstones import DELETED, SHOWN
from vibemem.text.clean import one_line
from vibemem_providers.values import checksum

_KNOWN = """
    SELECT id FROM any_entry UNION SELECT subject FROM pruned
    UNION SELECT subject FROM tombstone WHERE subject NOT LIKE 'note:%'
    UNION SELECT subject FROM purged WHERE subject NOT LIKE 'note:%'"""


def last(db: Database, deleted: bool = False) -> str:
    """The user's latest session in the current folder's project, or with `deleted` the one deleted last.

    As in a briefing, an agent's own is passed over: it has that before it, and asks for the one that came earlier.
    """
    folder = os.path.abspath(".")
    everywhere = projects.is_outside_projects(folder)
    project, values = belonging.TO_ANY if everywhere else belonging.to_project(db, projects.locate(folder))
    order = "(SELECT clock FROM tombstone WHERE subject = s.id)" if deleted else "updated"
    found: str | None = db.value(
        f"""SELECT id FROM any_session s WHERE {project} AND hidden = ? AND parent IS NULL AND id NOT {IN_LIST}
            AND {"TRUE" if deleted else IS_OWN} ORDER BY {order} DESC, id LIMIT 1""",
        *values,
        DELETED if deleted else SHOWN,
        as_json(agent.session for agent in enclosing_agents() if agent.session),
    )
    if found is None:
        where, listing = "" if everywhere else f" of {folder}", "excluded" if deleted else "sessions"
        raise NotFoundError(f"There is no last {'deleted ' * deleted}session{where}. `vibemem {listing}` shows ids.")
    return found


def resolve_known(
    db: Database, prefixes: Iterable[str], *, restoring: bool = False, documents: bool = False
) -> list[str]:
    """Whole ids, among the deleted as well as the stored, so that a repeated command means the same session.

    A message does not stand for its session here, or more would be deleted or exported than was named.
    """
    known = set(db.column(_KNOWN))
    ids = []
    for typed in prefixes:
        prefix = last(db, deleted=restoring) if is_last(typed) else typed
        if not (found := [prefix] if prefix in known else sessions_named(prefix, known)):
            if (message := with_index(prefix)) and sessions_named(message[0], known):
                raise NotFoundError(f"{prefix} is one message. For its whole session, give {message[0]}.")
            raise NotFoundError(
                f"No session starts with {prefix!r}. `vibemem sessions` and `vibemem excluded` show ids."
            )
        refuse_several(prefix, found)
        if not documents:
            refuse_document(found[0])
        ids += found
    return list(dict.fromkeys(ids))


def refuse_several(prefix: str, ids: list[str]) -> None:
    if len(ids) > 1:
        names = ", ".join(ids[:5]) + (", …" if len(ids) > 5 else "")
        raise NotFoundError(f"{len(ids)} sessions start with {prefix!r}: {names}. Give more of the id.")


def refuse_document(id: str) -> None:
    if is_document(id):
        raise InvalidInputError(
            f"{id} is a document, not a session: it can be searched and read. "
            "It leaves the index with its file, or by `exclude` or `documents` in the config."
        )


def session_id(provider: str, native_id: str) -> str:
    return f"{provider}:{one_line(native_id)[:300] or checksum(native_id)}"
