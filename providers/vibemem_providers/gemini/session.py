"""Joining the files of one session: copies count once, and parts follow one another."""

from collections.abc import Iterator, Sequence

from vibemem_providers.gemini.parser import Parser
from vibemem_providers.gemini.project import Project
from vibemem_providers.jsonl import read_logs
from vibemem_providers.model import Blank, Checkpoint, Event, Json, Problem, Restart, Source
from vibemem_providers.records import guarded
from vibemem_providers.snapshot import Snapshot
from vibemem_providers.values import as_text, as_time


def read_session(source: Source, checkpoint: Json | None) -> Iterator[Event]:
    logs = [path for path in source.paths if path.endswith(".jsonl")]
    snapshots = [path for path in source.paths if not path.endswith(".jsonl")]
    parser = Parser()
    # A snapshot is rewritten, and a folder that has to be guessed may be given away by any later line.
    if not snapshots and Project(logs[0]).recorded():
        yield from read_logs(logs, checkpoint, parser.restored)
    else:
        if checkpoint:
            yield Restart()
        yield from _read_snapshots(snapshots, parser)
        yield from (event for event in read_logs(logs, None, parser.restored) if not isinstance(event, Checkpoint))
    if parser.blank:
        yield Blank()


def _read_snapshots(paths: Sequence[str], parser: Parser) -> Iterator[Event]:
    parts: dict[tuple[int, str], Snapshot] = {}
    for path in paths:
        snapshot = Snapshot.of(path)
        if isinstance(snapshot, Problem):
            yield snapshot
            continue
        part = as_time(snapshot.fields.get("startTime")) or 0, as_text(snapshot.fields.get("sessionId"))
        if part not in parts or _progress(snapshot) >= _progress(parts[part]):
            parts[part] = snapshot
    for _, snapshot in sorted(parts.items()):
        yield from guarded(parser.begin(snapshot.fields, snapshot.path), snapshot.path)
        for message in snapshot.messages():
            if isinstance(message, Problem):
                yield message
            else:
                yield from guarded(parser.message(message, snapshot.path), snapshot.path)


def _progress(snapshot: Snapshot) -> tuple[int, int]:
    return as_time(snapshot.fields.get("lastUpdated")) or 0, len(snapshot.items)
