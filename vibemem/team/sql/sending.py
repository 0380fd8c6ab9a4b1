"""Writing a member's own rows. Each statement names the member, since no policy binds an owner who is one."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from vibemem.team.sql.schema import SESSION_COLUMNS
from vibemem.team.sql.server import Server

_MINE = "member = (SELECT vibemem.me())"
_MESSAGE = {
    **dict.fromkeys(("session", "index", "address"), "integer"),
    "digest": "bigint",
    "id": "text",
    "kind": "text",
    "time": "bigint",
    "tool": "text",
    "call": "bigint",
    "flags": "integer",
    "files_read": "text",
    "files_written": "text",
    "body": "text",
    "exit_status": "bigint",
    "details": "text",
    **dict.fromkeys(("branch", "folder", "model"), "text"),
}
_PASSAGE = {"time": "bigint", **dict.fromkeys(("session", "index", "start", "address"), "integer"), "words": "tsvector"}
_STRUGGLE = {
    "session": "integer",
    "kind": "text",
    "project": "text",
    "subject": "text",
    "failures": "integer",
    "command": "text",
    "wording": "text",
    "index": "integer",
}


class Sent(NamedTuple):
    """A session or a note that is on the server."""

    subject: str
    """A session's id, or `note:` and a note's."""
    parent: str | None
    share: str
    machine: str
    state: str
    updated: int
    messages: int
    cwd: str | None
    project_path: str | None
    remote: str | None


class Withdrawal(NamedTuple):
    subject: str
    machine: str
    clock: int
    rules: str | None


def shares(server: Server) -> dict[str, tuple[str, bool, bool]]:
    """By project: the key, and whether thinking and tool output go."""
    rows = server.rows(f"SELECT project, key::text, thinking, output FROM vibemem.share WHERE {_MINE}")
    return {project: (key, thinking, output) for project, key, thinking, output in rows}


def add_share(server: Server, project: str, thinking: bool, output: bool) -> str:
    insert = "INSERT INTO vibemem.share (project, thinking, output) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
    server.rows(insert, project, thinking, output)
    return shares(server)[project][0]


def remove_share(server: Server, key: str) -> None:
    server.rows(f"DELETE FROM vibemem.share WHERE key = %s::uuid AND {_MINE}", key)


def sent(server: Server) -> dict[str, Sent]:
    rows = server.rows(
        f"""SELECT id, parent, share::text, machine, state, coalesce(updated, 0), messages, cwd, project_path, remote
            FROM vibemem.session WHERE {_MINE}
            UNION ALL SELECT 'note:' || id, NULL, share::text, machine, state, updated, 0, NULL, project_path, remote
            FROM vibemem.note WHERE {_MINE}"""
    )
    return {row[0]: Sent(*row) for row in rows}


def withdrawals(server: Server) -> dict[str, Withdrawal]:
    rows = server.rows(f"SELECT subject, machine, clock, rules FROM vibemem.withdrawn WHERE {_MINE}")
    return {row[0]: Withdrawal(*row) for row in rows}


def remove(server: Server, subject: str) -> None:
    table = "note" if subject.startswith("note:") else "session"
    server.rows(f"DELETE FROM vibemem.{table} WHERE id = %s AND {_MINE}", subject.removeprefix("note:"))


def withdraw(server: Server, withdrawal: Withdrawal) -> None:
    server.rows(
        """INSERT INTO vibemem.withdrawn (subject, machine, clock, rules) VALUES (%s, %s, %s, %s)
           ON CONFLICT (member, subject) DO UPDATE
           SET (machine, clock, rules) = (excluded.machine, excluded.clock, excluded.rules)""",
        *withdrawal,
    )


def lift(server: Server, subjects: Collection[str]) -> None:
    server.rows(f"DELETE FROM vibemem.withdrawn WHERE subject = ANY (%s) AND {_MINE}", list(subjects))


def put_session(server: Server, values: Sequence[Any]) -> int:
    """Returns its key. The row stays locked, so two machines cannot mix their messages."""
    names = [name.strip() for name in SESSION_COLUMNS.split(",")]
    slots = ", ".join({"share": "%s::uuid", "words": "%s::tsvector"}.get(name, "%s") for name in names)
    key: int = server.value(
        f"""INSERT INTO vibemem.session ({SESSION_COLUMNS}) VALUES ({slots}) ON CONFLICT (member, id) DO UPDATE
            SET ({SESSION_COLUMNS}) = ({", ".join(f"excluded.{name}" for name in names)}) RETURNING key""",
        *values,
    )
    return key


def digests(server: Server, session: int) -> dict[int, int]:
    return dict(server.rows("SELECT index, digest FROM vibemem.message WHERE session = %s", session))


def remove_messages(server: Server, session: int, indexes: Collection[int]) -> None:
    for table in ("message", "passage", *["vector"] * bool(server.pgvector)) if indexes else ():
        server.rows(f"DELETE FROM vibemem.{table} WHERE session = %s AND index = ANY (%s)", session, list(indexes))


def add_messages(server: Server, messages: Sequence[Sequence[Any]], size: int) -> None:
    server.insert("message", _MESSAGE, messages, size)


def add_passages(server: Server, passages: Sequence[Sequence[Any]]) -> None:
    server.insert("passage", _PASSAGE, passages, sum(len(passage[-1]) for passage in passages))


def set_struggles(server: Server, session: int, struggles: Sequence[Sequence[Any]]) -> None:
    server.rows("DELETE FROM vibemem.struggle WHERE session = %s", session)
    server.insert("struggle", _STRUGGLE, [(session, *struggle) for struggle in struggles])


def keep_vectors_of(server: Server, session: int, model: str) -> set[int]:
    """Remove those of any other model. Returns the indexes that are left."""
    server.rows("DELETE FROM vibemem.vector WHERE session = %s AND model <> %s", session, model)
    return set(server.column("SELECT index FROM vibemem.vector WHERE session = %s", session))


def add_vectors(server: Server, session: int, model: str, vectors: Sequence[tuple[int, str]]) -> None:
    types = {"session": "integer", "model": "text", "index": "integer", "embedding": f"{server.pgvector}.vector"}
    server.insert("vector", types, [(session, model, *vector) for vector in vectors], 2000 * len(vectors))


def put_note(server: Server, values: Sequence[Any]) -> None:
    names = "share", "id", "machine", "state", "slug", "project_path", "remote", "updated", "body", "words"
    server.rows(
        f"""INSERT INTO vibemem.note ({", ".join(names)}) VALUES (%s::uuid, {"%s, " * (len(names) - 2)} %s::tsvector)
            ON CONFLICT (member, id) DO UPDATE
            SET ({", ".join(names)}) = ({", ".join(f"excluded.{name}" for name in names)})""",
        *values,
    )
