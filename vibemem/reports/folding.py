"""Choosing the rows of a map that is too large to show whole."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from vibemem.reports.results import MapNode


class Row(NamedTuple):
    guide: str
    """The lines of the tree to its left."""
    label: str
    nodes: tuple[MapNode, ...]
    """One, or the several that a row of "12 more" stands for."""


def cut(node: MapNode, depth: int) -> MapNode:
    """Without what lies over `depth` levels down. The counts still include it."""
    if not node.children:
        return node
    return replace(node, children=tuple(cut(child, depth - 1) for child in node.children) if depth else ())


def rows(top: MapNode, most: int | None) -> Iterator[Row]:
    """All that is below `top`, folded into at most `most` rows."""
    return _rows(top, _worth_showing(top, most) if most else {node.path for node in top.walk()}, "")


def _rows(folder: MapNode, shown: set[str], indent: str) -> Iterator[Row]:
    listed = [child for child in folder.children if child.path in shown]
    rest = tuple(child for child in folder.children if child.path not in shown)
    if len(rest) == 1 and listed:  # it takes no more room than "1 more"
        listed, rest = list(folder.children), ()
    for child in listed:
        is_last = child is listed[-1] and not rest
        end = _end_of_chain(child)
        label = child.name + end.path.removeprefix(child.path) + "/" * end.is_folder
        yield Row(indent + ("└─ " if is_last else "├─ "), label, (end,))
        yield from _rows(end, shown, indent + ("   " if is_last else "│  "))
    if listed and rest:
        yield Row(indent + "└─ ", f"… {len(rest):,} more", rest)


def _end_of_chain(node: MapNode) -> MapNode:
    """Folders that hold nothing but the next share a row, as in `src/main/java/`."""
    while len(node.children) == 1 and node.children[0].is_folder:
        node = node.children[0]
    return node


def _worth_showing(top: MapNode, room: int) -> set[str]:
    """The largest top folders, so that cold ones are seen too. Then stale notes, the hottest, and the shallowest."""
    folders = sorted((child for child in top.children if child.is_folder), key=lambda child: -child.files)
    landmarks = {folder.path for folder in folders[: room // 2]}
    waiting: list[tuple[tuple[float, ...], str, int, MapNode, MapNode]] = []

    def offer(folder: MapNode, depth: int) -> None:
        for node in folder.children:
            rank = node.path not in landmarks, not node.stale_notes, -node.heat, depth, not node.is_folder, -node.files
            heapq.heappush(waiting, (rank, node.path, depth, node, folder))

    shown: set[str] = set()
    listed: Counter[str] = Counter()
    offer(top, 1)
    while waiting and room:
        *_, depth, node, folder = heapq.heappop(waiting)
        # The first of a folder brings the row for the rest with it, and the last takes that row's place.
        cost = 1 + (listed[folder.path] == 0) - (listed[folder.path] == len(folder.children) - 1)
        if cost <= room:
            room -= cost
            listed[folder.path] += 1
            shown.add(node.path)
            offer(_end_of_chain(node), depth + 1)
    return shown
