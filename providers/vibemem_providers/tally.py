"""Logs in which facts about the session pile up record by record, and are told once per checkpoint."""

import marshal
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from vibemem_providers.jsonl import LogParser, read_logs
from vibemem_providers.model import Blank, Checkpoint, Event, Json, Message, Problem, Restart, SessionInfo

T = TypeVar("T")


class TallyingParser(LogParser):
    def tally(self) -> Iterable[SessionInfo]:
        """What would be wasteful to tell at every record, such as token totals."""
        return ()


def read_tallied(
    paths: Sequence[str], checkpoint: Json | None, start: Callable[[Json | None], TallyingParser]
) -> Iterator[Event]:
    """As `read_logs`, with the tally ahead of each checkpoint, and `Blank` after nothing but bookkeeping."""
    parser: TallyingParser

    def start_and_keep(state: Json | None) -> TallyingParser:
        nonlocal parser
        parser = start(state)
        return parser

    blank = checkpoint["blank"] if checkpoint else True
    for event in read_logs(paths, checkpoint, start_and_keep):
        if isinstance(event, (Message, Problem)):
            blank = False
        elif isinstance(event, Checkpoint):
            if not blank:
                yield from parser.tally()
            event.state["blank"] = blank
        elif isinstance(event, Restart):
            blank = True
        yield event
    if blank:
        yield Blank()


def state_of(record: object) -> Json:
    """A deep copy of its fields, for a checkpoint. `dataclasses.asdict` takes twenty times as long."""
    state: Json = marshal.loads(marshal.dumps(vars(record)))
    return state


def remember(recent: dict[str, T], key: str, value: T, limit: int = 64) -> None:
    """Add to a table that has to fit in a checkpoint. The oldest entry makes room."""
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]
