"""Finding each project's database, and which of its sessions have changed."""

import os
from collections.abc import Iterator, Sequence

import apsw

from vibemem_providers.catalog import Catalog, Entries, Entry
from vibemem_providers.decode import load_file
from vibemem_providers.model import Json, Problem, Source
from vibemem_providers.sqlite import decoded
from vibemem_providers.values import as_count, as_objects, as_text, as_time, checksum, distinct

# A reply is rewritten in place as it streams in, several times within the second that `updated_at` tells.
_SESSIONS = """SELECT CAST(s.id AS BLOB), CAST(parent_session_id AS BLOB), CAST(title AS BLOB),
                      count(*), sum(octet_length(parts)), max(m.updated_at)
               FROM sessions s JOIN messages m ON session_id = s.id WHERE s.id NOT GLOB 'title-*' GROUP BY s.id"""


def sessions_in(roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
    catalog = Catalog(memo)
    found: dict[str, Source] = {}
    for root in roots:
        for path, project in _databases(root).items():
            for own, entry in catalog.chats(path, _scan).items():
                # Early sub-agents have just the id of their tool call, and some models count those from 0.
                id = distinct(own, entry.links) if entry.links and "$$" not in own else own
                hints = {"project": project, "session": own}
                source = Source(id, root, (path,), entry.stamp, entry.size, entry.modified, hints)
                if id not in found or source.size > found[id].size:  # a copy of a project has its sessions too
                    found[id] = source
    yield from found.values()
    yield from catalog.problems


def _databases(root: str) -> dict[str, str]:
    """With their projects. A root holds Crush's list of them, or is a project itself."""
    listed = as_objects(load_file(os.path.join(root, "projects.json")).get("projects"))
    places = [(root, ""), *((as_text(each.get("path")), as_text(each.get("data_dir"))) for each in listed)]
    return {os.path.join(project, data or ".crush", "crush.db"): project for project, data in places if project}


def _scan(database: apsw.Connection, known: Entries) -> Entries:
    return {
        decoded(id): Entry(
            f"{checksum(decoded(title))}:{count}:{size}:{as_time(updated)}",
            as_count(size),
            (as_time(updated) or 0) / 1000,
            links=decoded(parent) if parent else None,
        )
        for id, parent, title, count, size, updated in database.execute(_SESSIONS).fetchall()
    }
