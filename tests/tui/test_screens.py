"""Whole screens of the demo history, as text. To accept a change, delete the file and run the test again.

The search is for a phrase that each session has once, newest first, so that ranking plays no part.
"""

from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest

from vibemem import demo
from vibemem.base import times

SCREENS = Path(__file__).with_name("screens")


@pytest.mark.parametrize(
    ("name", "size", "query", "keys"),
    [
        ("recent", (80, 24), "", ["down", "down"]),
        ("search", (160, 45), "navigator.locks.request", ["f2"]),
        ("notes", (80, 24), "", ["ctrl+t", "tab"]),
        ("map", (120, 24), "", ["f7", "f7", "pagedown", "up"]),
        ("reader", (80, 24), "", ["down", "down", "enter", "k", "enter"]),
    ],
)
async def test_screen(start, tmp_path, monkeypatch, name, size, query, keys):
    clock = count(times.to_millis(datetime(2026, 12, 20, tzinfo=UTC)))  # it ticks, so that the notes have an order
    monkeypatch.setattr(times, "now", lambda: next(clock))
    async with start(f'"{query}"' if query else "", size, demo.build(tmp_path), demo=True) as person:
        await person.press(*keys)
        screen = person.screen + "\n"
    file = SCREENS / f"{name}.txt"
    if not file.exists():
        file.write_text(screen, encoding="utf-8")
        pytest.fail(f"Wrote {file}. Look at it, and run the test again.")
    assert screen == file.read_text(encoding="utf-8")
