"""Reading what the members have shared."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from vibemem.base.errors import TeamError
from vibemem.store.addresses import TOOL_BIT
from vibemem.store.filters import Selection
from vibemem.sync.format import Turn
from vibemem.team.sql.searching import Place
from vibemem.team.sql.server import Server
from vibemem.team.words import PASSAGE_CHARACTERS

MOST_BYTES = 256 << 20
_PAGE_BYTES = 4 << 20
_TURN = ", ".join(Turn._fields[: Turn._fields.index("requests")])
_SIZE = "coalesce(octet_length(body), 0) + coalesce(octet_length(details), 0) + 200"
_MOST_NOTES = 200


class Shared(NamedTuple):
    """A row of `session`."""

    key: int
    member: str
    id: str
    copied_from: str | None
    parent: str | None
    title: str
    cwd: str | None
    checkout: str | None
    project_path: str | None
    remote: str | None
    branch: str | None
    model: str | None
    host: str | None
    headless: bool
    started: int | None
    updated: int | None
    messages: int
    talk: int
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    prompts_only: bool
    starred: bool
    tags: list[str]
    is_titled: bool


class SharedNote(NamedTuple):
    member: str
    id: str
    updated: int
    body: str


def sessions(server: Server, selection: Selection, keys: Collection[int]) -> list[Shared]:
    select = f"""SELECT {", ".join(Shared._fields[:-1])}, length(words) > 0 FROM vibemem.session s
                 WHERE key = ANY (%s::int[]) AND {selection.where} ORDER BY key"""
    return list(map(Shared._make, server.rows(select, list(keys), *selection.values)))


def family(server: Server, key: int) -> list[int]:
    """The session, those that started it or that it was forked from, and all their sub-agents."""
    return server.column(
        """WITH RECURSIVE family AS (
               SELECT key, member, id, parent, copied_from FROM vibemem.session WHERE key = %s
               UNION SELECT s.key, s.member, s.id, s.parent, s.copied_from FROM vibemem.session s JOIN family
                     ON s.member = family.member
                     AND (s.parent = family.id OR s.id IN (family.parent, family.copied_from)))
           SELECT key FROM family""",
        key,
    )


def turns(server: Server, session: int) -> Iterator[list[Turn]]:
    """In order, some megabytes at a time. A text that stayed home is None."""
    sizes = server.rows(f"SELECT index, {_SIZE} FROM vibemem.message WHERE session = %s ORDER BY index", session)
    if sum(size for _, size in sizes) > MOST_BYTES:
        raise TeamError(f"This session has over {MOST_BYTES >> 20} MiB of text. Ask its member for an export.")
    select = f"SELECT {_TURN} FROM vibemem.message WHERE session = %s AND index BETWEEN %s AND %s ORDER BY index"
    first = weight = 0
    for index, size in sizes:
        if (weight := weight + size) >= _PAGE_BYTES or index == sizes[-1][0]:
            yield [Turn(*row) for row in server.rows(select, session, first, index, size=weight)]
            first, weight = index + 1, 0


def passages(server: Server, places: Collection[Place]) -> list[tuple[Any, ...]]:
    """Of each: the session, the index, the address, the kind, the time, the tool and the text."""
    return server.rows(
        f"""SELECT session, index, address, kind, time, tool, substr(body, start + 1, {PASSAGE_CHARACTERS})
            FROM unnest(%s::int[], %s::int[], %s::int[]) AS wanted (session, index, start)
            JOIN vibemem.message USING (session, index) ORDER BY session, index, start""",
        *([place[column] for place in places] for column in range(3)),
    )


def latest(server: Server, selection: Selection, limit: int) -> list[int]:
    select = f"SELECT key FROM vibemem.session s WHERE {selection.where} ORDER BY updated DESC NULLS LAST LIMIT %s"
    return server.column(select, *selection.values, limit)


def require_call(selection: Selection, name: str | None, tsquery: str) -> None:
    """To sessions that touched a path with that name in it, or have a call or a result with those words."""
    selection.require(
        """(EXISTS (SELECT FROM unnest(s.files) f WHERE strpos(lower(f), lower(%s)) > 0)
            OR s.key IN (SELECT session FROM vibemem.searchable WHERE words @@ %s::tsquery AND address >= %s))""",
        name,
        tsquery,
        TOOL_BIT,
    )


def notes_holding(server: Server, tsquery: str, members: Sequence[str]) -> list[SharedNote]:
    """Of these members, or of all."""
    select = f"""SELECT member, id, updated, body FROM vibemem.note
                 WHERE words @@ %s::tsquery AND (lower(member) = ANY (%s::text[]) OR %s)
                 ORDER BY ts_rank(words, %s::tsquery) DESC, updated DESC LIMIT {_MOST_NOTES}"""
    return list(map(SharedNote._make, server.rows(select, tsquery, [*map(str.lower, members)], not members, tsquery)))


def notes_named(server: Server, member: str, name: str) -> list[SharedNote]:
    select = (
        "SELECT member, id, updated, body FROM vibemem.note WHERE member = %s AND (slug = %s OR starts_with(id, %s))"
    )
    return list(map(SharedNote._make, server.rows(select, member, name, name)))


def insights(server: Server, limit: int) -> list[tuple[Any, ...]]:
    """Each with the id of a session of the caller's own that has it, and the index there."""
    return server.rows(
        """SELECT kind, project, subject, members, sessions, failures, label, own.id, own.index
           FROM (SELECT *, row_number() OVER (PARTITION BY kind ORDER BY failures DESC, sessions DESC, subject) AS place
                 FROM vibemem.insights()) AS common
           LEFT JOIN LATERAL (SELECT id, index FROM vibemem.struggle JOIN vibemem.session ON key = session
                              WHERE struggle.subject = common.subject AND member = (SELECT vibemem.me())
                              ORDER BY updated DESC LIMIT 1) AS own ON place <= %s
           WHERE place <= %s ORDER BY kind DESC, place""",
        limit,
        limit,
    )
