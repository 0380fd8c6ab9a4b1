"""Which of a map's nodes are rows."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from vibemem import MapNode


class TreeRow(NamedTuple):
    node: MapNode
    label: str
    depth: int = 0
    is_open: bool = False


def outline(node: MapNode, opened: set[str], depth: int = 0) -> Iterator[TreeRow]:
    """`node`, and what the `opened` folders below it hold. What is folded costs nothing."""
    yield TreeRow(node, node.name, depth, node.path in opened)
    for child in node.children if node.path in opened else ():
        yield from outline(child, opened, depth + 1)


def worth_opening(root: MapNode, room: int) -> set[str]:
    """The top, and then the folders with stale notes and the hottest, for as long as their rows fit."""
    opened: set[str] = set()
    waiting = [((False, 0.0, ""), root)]
    while waiting:
        _, folder = heapq.heappop(waiting)
        if folder is root or len(folder.children) <= room:
            opened.add(folder.path)
            room -= len(folder.children)
            for child in folder.children:
                if child.is_folder and (child.heat or child.stale_notes):
                    heapq.heappush(waiting, ((not child.stale_notes, -child.heat, child.path), child))
    return opened


def folders_above(path: str) -> list[str]:
    """From the top down."""
    names = path.split("/") if path else []
    return ["/".join(names[:depth]) for depth in range(len(names))]


def matching(root: MapNode, typed: str) -> list[TreeRow]:
    """The files whose path holds every word, the hottest first."""
    files = [node for node in root.walk() if not node.is_folder]
    for word in typed.casefold().split():
        files = [node for node in files if word in node.path.casefold()]
    return [TreeRow(node, node.path) for node in sorted(files, key=lambda node: -node.heat)]
