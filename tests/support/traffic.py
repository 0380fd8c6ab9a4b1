"""Counting the bytes that this process reads and writes: a measure of cost that does not vary as time does."""

from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

COUNTERS = Path("/proc/self/io")


@contextmanager
def traffic():
    """Its `read` and `written` are set when the block ends."""
    if not COUNTERS.exists():
        pytest.skip("needs Linux's count of bytes read")
    moved, (read, written) = SimpleNamespace(), _so_far()
    yield moved
    read_now, written_now = _so_far()
    moved.read, moved.written = read_now - read, written_now - written


def _so_far():
    return [int(line.split()[1]) for line in COUNTERS.read_text().splitlines()[:2]]
