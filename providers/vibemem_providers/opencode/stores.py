"""Fetching a session's records, which have the same shape in the database as in the older files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import apsw

from vibemem_providers.decode import load_file
from vibemem_providers.model import Event, Json, Problem, Source
from vibemem_providers.opencode.calls import side_files
from vibemem_providers.opencode.folders import folders_of, records_in
from vibemem_providers.opencode.session import SessionReader
from vibemem_providers.opencode.tables import StoredSession
from vibemem_providers.opencode.turn import Turn, turn_from
from vibemem_providers.sqlite import read_only
from vibemem_providers.values import as_object, as_objects


def read_session(source: Source) -> Iterator[Event]:
    with _opened(source) as (session, turns):
        yield from SessionReader(source, session, _roots(source)).events(turns)


def files_beside(source: Source) -> Iterator[str]:
    """The folders of its records, if it has any, and the files of its long results."""
    if source.hints and "messages" in source.hints:
        yield from folders_of(source.hints["messages"], source.hints["parts"])
    with suppress(apsw.Error, OSError), _opened(source) as (_, turns):
        for turn in turns:
            for _, part in turn.parts if isinstance(turn, Turn) else ():
                yield from side_files(as_object(part.get("state")), _roots(source))


def _roots(source: Source) -> list[str]:
    """Long results stay in the usual folder when the database is moved."""
    return list(dict.fromkeys([source.root, *as_object(source.hints).get("roots", ())]))


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Json, Iterator[Turn | Problem]]]:
    path = source.paths[-1]
    if source.hints and "messages" in source.hints:
        yield load_file(path), _file_turns(source.hints["messages"], source.hints["parts"])
    else:
        with read_only(path) as database:
            stored = StoredSession(database, source.key, path)
            yield stored.description(), stored.turns()


def _file_turns(messages: str, parts: str) -> Iterator[Turn | Problem]:
    for message in _files(messages):
        name, record, path = message
        # The earliest versions kept the parts inside the message.
        inline = as_objects(as_object(record).get("parts"))
        own = [(f"{name}.{number}", part, path) for number, part in enumerate(inline)]
        yield from turn_from([message, *(_files(os.path.join(parts, name)) or own)])


def _files(folder: str) -> list[tuple[str, Json | None, str]]:
    return [_fullest(name, paths) for name, paths in sorted(records_in(folder).items())]


def _fullest(name: str, copies: list[str]) -> tuple[str, Json | None, str]:
    """A record is only ever added to, as its reply streams in."""
    versions = [(name, load_file(path) or None, path) for path in copies]
    return max(versions, key=lambda version: len(str(version[1] or ""))) if len(versions) > 1 else versions[0]
