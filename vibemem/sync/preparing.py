"""Turning incoming messages into rows, in bounded loads. For a large import the worker processes do it."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from vibemem.config import Settings
from vibemem.ingest.workers import work_in_order
from vibemem.store.requests import RequestRow
from vibemem.store.rows import Row, make_rows
from vibemem.sync.format import Turn
from vibemem.sync.planning import Plan, one_file_at_a_time
from vibemem.text.scrub import Scrubber

_WORTH_A_POOL_BYTES = 6 << 20
_LOAD_BYTES = 1 << 20
_ROW_BYTES = 250  # what a message weighs in memory besides its text

Message = TypeVar("Message", Turn, Row)


@dataclass(slots=True)
class MessageBatch(Generic[Message]):
    """Consecutive messages of one copy."""

    copy: int
    """Its place in the plan."""
    messages: list[Message] = field(default_factory=list)
    requests: list[RequestRow] = field(default_factory=list)
    size: int = 0
    last: bool = False


def prepared(
    plan: Plan, ahead_bytes: int, settings: Settings, scrubber: Scrubber
) -> Generator[MessageBatch[Row], None, None]:
    """Every copy of the plan, in order. The workers keep the next batch ready while one is being stored."""
    if plan.size < _WORTH_A_POOL_BYTES:
        for load in _loads(plan):
            yield from prepare(load, scrubber)
    else:
        yield from work_in_order(prepare, _loads(plan), ahead_bytes // _LOAD_BYTES + 2, settings)


def prepare(load: list[MessageBatch[Turn]], scrubber: Scrubber) -> Iterator[MessageBatch[Row]]:
    for batch in load:
        rows = make_rows(scrubber, [turn.draft() for turn in batch.messages])
        requests = [row.scrubbed(scrubber) for turn in batch.messages if turn.requests for row in turn.request_rows()]
        yield MessageBatch(batch.copy, rows, requests, batch.size, batch.last)


def _loads(plan: Plan) -> Iterator[list[MessageBatch[Turn]]]:
    """Small copies share a load and a large one is spread over many, so that all workers stay busy."""
    load: list[MessageBatch[Turn]] = []
    room = _LOAD_BYTES
    for number, incoming in enumerate(one_file_at_a_time(plan.copies)):
        load.append(MessageBatch(number))
        for turn in incoming.archive.turns(incoming.id, incoming.start):
            if room <= 0:
                yield load
                load, room = [MessageBatch(number)], _LOAD_BYTES
            size = turn.size + _ROW_BYTES
            load[-1].messages.append(turn)
            load[-1].size += size
            room -= size
        load[-1].last = True
    if load:
        yield load
