"""Turning incoming messages into rows, in bounded loads. For a large import the worker processes do it."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from vibemem.config import Settings
from vibemem.ingest.workers import work_in_order
from vibemem.store.rows import Draft, Row, Touches, make_rows
from vibemem.store.table import Table
from vibemem.sync.format import Turn
from vibemem.sync.planning import Plan, one_file_at_a_time
from vibemem.text.scrub import Scrubber

_WORTH_A_POOL_BYTES = 6 << 20
_LOAD_BYTES = 1 << 20
_OVERSIZE_BYTES = 4 << 20
_ROW_BYTES = 250  # what a message weighs in memory besides its text

Message = TypeVar("Message", Turn, Row)


@dataclass(slots=True)
class Stretch(Generic[Message]):
    """Consecutive messages of one copy."""

    copy: int
    """Its place in the plan."""
    messages: Table[Message] = field(default_factory=Table)
    size: int = 0
    last: bool = False


def prepared(
    plan: Plan, batch_bytes: int, settings: Settings, scrubber: Scrubber
) -> Generator[Stretch[Row], None, None]:
    """Every copy of the plan, in order. The workers keep the next batch ready while one is being stored."""
    if plan.size < _WORTH_A_POOL_BYTES:
        for load in _loads(plan, scrubber):
            yield from prepare(load, scrubber)
    else:
        yield from work_in_order(prepare, _loads(plan, scrubber), batch_bytes // _LOAD_BYTES + 2, settings)


def prepare(load: list[Stretch[Turn]], scrubber: Scrubber) -> Iterator[Stretch[Row]]:
    for stretch in load:
        rows = make_rows(scrubber, [_draft(turn.tidied()) for turn in stretch.messages])
        yield Stretch(stretch.copy, rows, stretch.size, stretch.last)


def _draft(turn: Turn) -> Draft:
    touches: Touches = ()
    if turn.files_read or turn.files_written:
        lists = ((True, turn.files_written or ""), (False, turn.files_read or ""))
        touches = tuple((written, path) for written, paths in lists for path in paths.split("\n", 200) if path)
    frame = turn.body if isinstance(turn.body, bytes) else None
    return Draft(turn.id, turn.kind, turn.text, turn.time, turn.tool, turn.call, turn.flags, touches, frame)


def _loads(plan: Plan, scrubber: Scrubber) -> Iterator[list[Stretch[Turn]]]:
    """Small copies share a load and a large one is spread over many, so that all workers stay busy."""
    load: list[Stretch[Turn]] = []
    room = _LOAD_BYTES
    for number, wanted in enumerate(one_file_at_a_time(plan.copies)):
        load.append(Stretch(number))
        for turn in wanted.archive.turns(wanted.id, wanted.start):
            if room <= 0:
                yield load
                load, room = [Stretch(number)], _LOAD_BYTES
            if (size := turn.size) > _OVERSIZE_BYTES:  # cut at once, or many such would be waiting in memory
                turn = turn._replace(body=scrubber.message(turn.kind, turn.text))
                size = turn.size
            load[-1].messages.append(turn)
            load[-1].size += size + _ROW_BYTES
            room -= size + _ROW_BYTES
        load[-1].last = True
    if load:
        yield load
