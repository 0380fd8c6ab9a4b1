"""Describing a version of a copy by an earlier one and the messages that are new, without reading any text."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from xxhash import xxh3_128_hexdigest

from vibemem.sync.checks import MalformedError

FINGERPRINT_BYTES = 8

_RUN = struct.Struct(">II")


class Run(NamedTuple):
    """Consecutive messages, counted through those of the earlier version and then the new ones."""

    start: int
    length: int


def state_of(version: Sequence[bytes]) -> str:
    """Names a version by its messages, since a generation does not: a clone may reach the same one."""
    return xxh3_128_hexdigest(b"".join(version))


def between(earlier: Sequence[bytes], now: Sequence[bytes]) -> tuple[list[int], list[Run]]:
    """The places of the messages that the earlier version lacks, and the runs that make up this one."""
    places = {fingerprint: place for place, fingerprint in enumerate(earlier)}
    news, runs = list[int](), list[Run]()
    for seq, fingerprint in enumerate(now):
        if (place := places.pop(fingerprint, None)) is None:
            place = len(earlier) + len(news)
            news.append(seq)
        if runs and sum(runs[-1]) == place:
            runs[-1] = Run(runs[-1].start, runs[-1].length + 1)
        else:
            runs.append(Run(place, 1))
    return news, runs


def fits(runs: Sequence[Run], pool: int, messages: int) -> bool:
    """Whether they pick that many messages from a pool of that size, and none twice."""
    end = 0
    for start, length in sorted(runs):
        if start < end:
            return False
        end = start + length
    return end <= pool and sum(run.length for run in runs) == messages


def pack_runs(runs: Sequence[Run]) -> bytes:
    return b"".join(_RUN.pack(*run) for run in runs)


def unpack_runs(data: object) -> list[Run]:
    return [Run(*_RUN.unpack(piece)) for piece in split(data, _RUN.size)]


def split(data: object, size: int) -> list[bytes]:
    if not isinstance(data, bytes) or len(data) % size:
        raise MalformedError("a list of its messages is cut off")
    return [data[start : start + size] for start in range(0, len(data), size)]
