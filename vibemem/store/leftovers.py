"""What becomes of the stored messages that a rewrite of a copy did not put again."""

from collections import defaultdict, deque
from typing import Any, Literal, NamedTuple, TypeAlias

from vibemem.store import flags, wordings

Keep: TypeAlias = Literal["all", "missing turns", "dropped", "none"]
"""Which of the messages that a rewrite did not put again stay, marked as dropped: all, each prompt that did not come
back with what followed it, those already so marked, or none."""


class Placed(NamedTuple):
    key: int
    seq: int
    kind: str
    flags: int
    digest: int
    id: str
    time: int | None


def without_moved(rows: list[Any], order: dict[int, None]) -> dict[int, None]:
    """Less the earlier wordings that now stand under another id, as they do where ids count a turn's parts."""
    put = [message for row in rows if (message := Placed(*row)).key in order]
    current = {(it.time, it.digest) for it in put if it.time and not wordings.is_earlier(it.id)}
    moved = {it.key for it in put if wordings.is_earlier(it.id) and (it.time, it.digest) in current}
    return {key: None for key in order if key not in moved}


def sort_out(
    rows: list[Any], order: dict[int, None], keep: "Keep", earlier: int
) -> tuple[dict[int | None, list[int]], list[int]]:
    """Of the messages that are not in `order`: those that stay, by the key that they follow, and those that go.

    One whose text came back under a new id, after the same old neighbour, never stays, nor does one that
    repeats another's words and time. The same words said anywhere else are another message.
    """
    stored = {row[0]: Placed(*row) for row in rows}
    newcomers: defaultdict[tuple[int | None, int], deque[int]] = defaultdict(deque)
    neighbour = None
    for message in filter(None, map(stored.get, order)):
        if message.seq < earlier:
            neighbour = message.key
        else:
            newcomers[neighbour, message.digest].append(message.key)

    kept_after: dict[int | None, list[int]] = {}
    removed = []
    neighbour = previous = None
    turn_is_missing = False
    put = {(message.time, message.digest) for message in map(stored.get, order) if message and message.time}
    for key, _, kind, bits, digest, id, time in stored.values():
        is_earlier_wording = wordings.is_earlier(id)
        successors = newcomers.get((neighbour, digest))
        if kind == "user" and not is_earlier_wording:
            turn_is_missing = key not in order and not successors
        is_kept = {
            "all": True,
            "missing turns": turn_is_missing or is_earlier_wording,
            "dropped": bits & flags.DROPPED,
            "none": False,
        }
        if key in order:
            neighbour = previous = key
        elif successors:
            previous = successors.popleft()
            removed.append(key)
        elif is_kept[keep] and (time, digest) not in put:
            kept_after.setdefault(previous, []).append(key)
        else:
            removed.append(key)
    return kept_after, removed
