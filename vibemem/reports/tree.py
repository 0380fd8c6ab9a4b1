"""From a list of files, and what was done to them, to a tree with its counts and heat."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from vibemem.base import times
from vibemem.reports.citations import Citation
from vibemem.reports.results import MapNode
from vibemem.reports.touches import Touch
from vibemem.text.clean import clean

_HALF_HOT_POINTS = 3
_HALF_LIFE_MS = 30 * times.DAY_MS
_LEAST_LEFT = 0.25  # what age leaves of the heat, since long ago is not the same as never
_DEEPEST = 60  # a recorded path can be any text, and JSON readers limit nesting


@dataclass
class _Activity:
    readers: set[int] = field(default_factory=set)
    writers: set[int] = field(default_factory=set)
    reads: int = 0
    writes: int = 0
    notes: set[Citation] = field(default_factory=set)
    time: int = 0

    def add_touch(self, touch: Touch) -> None:
        (self.writers if touch.writes else self.readers).add(touch.session)
        self.reads += touch.reads
        self.writes += touch.writes
        self.time = max(self.time, touch.time)

    def add_citation(self, citation: Citation) -> None:
        self.notes.add(citation._replace(place=""))
        self.time = max(self.time, citation.time)

    def heat(self) -> float:
        """By sessions rather than calls, so that one agent going round in circles does not outshine the rest."""
        points = len(self.readers - self.writers) + 2 * len(self.writers) + 2 * len(self.notes)
        lately: float = 0.5 ** (max(0, times.now() - self.time) / _HALF_LIFE_MS)
        return round(points / (points + _HALF_HOT_POINTS) * (_LEAST_LEFT + (1 - _LEAST_LEFT) * lately), 3)


class Tree:
    def __init__(self, paths: Iterable[str]) -> None:
        self._files = {path: _legible(path) for path in paths}
        self._activity: dict[str, _Activity] = defaultdict(_Activity)
        self._held: dict[str, set[str]] = {"": set()}
        """The paths in each folder."""
        for file in self._files.values():
            for path, folder in pairwise(_upwards(file)):
                self._held.setdefault(folder, set()).add(path)

    def add_touch(self, touch: Touch) -> None:
        file = self._file_at(touch.place) or (touch.any_case and self._by_folded.get(_folded(touch.place)))
        # Some agents record a folder that they listed as read, which shows them none of its files.
        if file and file not in self._held:
            for path in _upwards(file):
                self._activity[path].add_touch(touch)

    def add_citation(self, citation: Citation) -> None:
        place = self._file_at(citation.place)
        place = place or next(folder for folder in _upwards(_legible(citation.place)) if folder in self._held)
        for path in _upwards(place):
            self._activity[path].add_citation(citation)

    def root(self, name: str) -> MapNode:
        return self._node("", _escaped(name))

    def _file_at(self, place: str) -> str | None:
        return self._files.get(place) or self._by_stored.get(_as_stored(place))

    @cached_property
    def _by_stored(self) -> dict[str, str]:
        return {_as_stored(path): shown for path, shown in self._files.items()}

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {_folded(path): shown for path, shown in self._files.items()}

    def _node(self, path: str, name: str) -> MapNode:
        is_folder, activity = path in self._held, self._activity.get(path)
        if not is_folder and not activity:
            return MapNode(name, path, is_folder)
        activity = activity or _Activity()
        held = sorted(self._held.get(path, ()), key=lambda each: (each not in self._held, each.casefold(), each))
        children = tuple(self._node(each, each.rpartition("/")[2]) for each in held)
        return MapNode(
            name=name,
            path=path,
            is_folder=is_folder,
            files=sum(child.files for child in children) if is_folder else 1,
            covered=sum(child.covered for child in children) if is_folder else 1,
            sessions=len(activity.readers | activity.writers),
            reads=activity.reads,
            writes=activity.writes,
            notes=len(activity.notes),
            stale_notes=tuple(sorted(note.slug for note in activity.notes if note.stale)),
            last_touched=times.to_datetime(activity.time or None),
            heat=max((child.heat for child in children), default=0.0) if is_folder else activity.heat(),
            children=children,
        )


def _upwards(path: str) -> Iterator[str]:
    """The path, and each folder above it up to the top."""
    yield path
    while path:
        yield (path := path.rpartition("/")[0])


def _legible(path: str) -> str:
    """Below the deepest folder that is shown, the rest of a path is the file's name, with look-alike slashes."""
    if path.count("/") > _DEEPEST:
        *folders, rest = path.split("/", _DEEPEST)
        path = "/".join([*folders, rest.replace("/", "\N{DIVISION SLASH}")])
    return _escaped(path)


def _escaped(text: str) -> str:
    if text.isprintable():
        return text
    text = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return "".join(ascii(each)[1:-1] if each in "\t\n\u2028\u2029" or clean(each) != each else each for each in text)


def _as_stored(path: str) -> str:
    """Recorded paths were cleaned, and macOS may spell an accent in two characters."""
    return path if path.isascii() and path.isprintable() else unicodedata.normalize("NFC", clean(path))


def _folded(path: str) -> str:
    return _as_stored(path).casefold()
