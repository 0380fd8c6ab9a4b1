"""A project's map. The field names are those of the JSON output."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

Source: TypeAlias = Literal["git", "walk", "sessions"]


@dataclass(frozen=True)
class MapNode:
    """A file or a folder. A folder counts each session and note once, however many of its files they touched."""

    name: str
    """Always one clean line: a control character, or a byte that is not UTF-8, is spelt as an escape."""
    path: str
    """From the top of the project, with forward slashes. Empty for the top itself."""
    is_folder: bool
    files: int = 1
    covered: int = 0
    """How many of the files a session read or wrote, or a note cites."""
    sessions: int = 0
    reads: int = 0
    writes: int = 0
    notes: int = 0
    stale_notes: tuple[str, ...] = ()
    """Their slugs. A note on a file that is gone belongs to the nearest folder that is left."""
    last_touched: datetime | None = None
    heat: float = 0.0
    """0 if it is not covered, and towards 1 the more and the more lately it was. A folder has its hottest file's."""
    children: tuple["MapNode", ...] = ()
    """Folders first, then files, each by name."""

    def walk(self) -> Iterator["MapNode"]:
        """This node and all below it, each folder before what it holds."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting.extend(reversed(node.children))

    def find(self, path: str) -> "MapNode | None":
        """The node at `path` below this one."""
        node: MapNode | None = self
        for name in filter(None, path.split("/")):
            node = node and next((child for child in node.children if child.name == name), None)
        return node


@dataclass(frozen=True)
class ProjectMap:
    project: str
    path: str
    """The top of the working tree. As the `folder` of `why`, it makes a node's `path` the target."""
    source: Source
    """Where the list of files is from: `sessions` if the project is not on this machine."""
    notices: list[str]
    """Sentences on what the map leaves out."""
    root: MapNode
