"""Reopening a session in the generation that has it. The second answers an unknown id with a new, empty session."""

import shlex
import shutil
from contextlib import suppress

import apsw

from vibemem_providers.catalog import has_table
from vibemem_providers.model import Launch
from vibemem_providers.sqlite import read_only


def launch(session: str, path: str) -> Launch:
    with suppress(apsw.Error, OSError), read_only(path) as database:  # the oldest sessions are in no database
        if has_table(database, "session_v2"):
            return _with_second_generation(database, session)
    return Launch(("opencode", "--session", session))


def _with_second_generation(database: apsw.Connection, session: str) -> Launch:
    command = ("opencode", "--session", session)
    if _has(database, "session_v2", session):
        # With both installed, the plain name may be the first's.
        return Launch(("opencode2", *command[1:]) if shutil.which("opencode2") else command)
    if not _has(database, "session", session):
        return Launch((), "OpenCode no longer has this session.")
    advice = "Only OpenCode 1 has this session, and OpenCode 2 would start an empty one in its place."
    first, second = (
        database.execute(f"SELECT coalesce(max(time_created + 0), 0) FROM {table}").get
        for table in ("message", "session_message")
    )
    if first > second:  # it is the one in use
        return Launch(command, advice)
    return Launch((), f"{advice} With OpenCode 1, run `{shlex.join(command)}` in the session's folder.")


def _has(database: apsw.Connection, table: str, session: str) -> bool:
    return has_table(database, table) and bool(database.execute(f"SELECT 1 FROM {table} WHERE id = ?", (session,)).get)
