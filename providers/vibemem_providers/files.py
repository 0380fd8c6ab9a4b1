"""Finding files and noticing that they changed. Paths are plain strings, because this runs before every search."""

import os
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from vibemem_providers.model import Json, Problem, Source


class File(NamedTuple):
    root: str
    path: str
    name: str
    stamp: str
    size: int
    modified: float


def stamp_of(stat: os.stat_result) -> str:
    # ctime shows a rewrite that kept both the size and the mtime.
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def path_stamp(path: str) -> str:
    """The stamp of a file that need not exist."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return "-"


def unreadable(path: str, error: Exception) -> Problem:
    return Problem("unreadable", path, getattr(error, "strerror", None) or str(error))


def walk(
    roots: Iterable[str],
    folders: Iterable[str],
    suffixes: tuple[str, ...],
    enter: Callable[[str, int], bool] = lambda name, depth: True,
) -> Iterator[File | Problem]:
    """Yield the files that end in one of `suffixes`, below the named `folders` of each root.

    Links are followed and each real folder is entered once. `enter` is asked about every
    subfolder, with a depth that starts at 1.
    """
    entered: set[tuple[int, int]] = set()
    for root in roots:
        pending = [(os.path.join(root, folder), 1) for folder in folders]
        while pending:
            folder, depth = pending.pop()
            try:
                stat = os.stat(folder)
                if stat.st_ino and (stat.st_dev, stat.st_ino) in entered:
                    continue
                entered.add((stat.st_dev, stat.st_ino))
                with os.scandir(folder) as listing:
                    entries = sorted(listing, key=attrgetter("name"))
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                yield unreadable(folder, error)
                continue
            for entry in entries:
                try:
                    if entry.name.endswith(suffixes) and entry.is_file():
                        stat = entry.stat()
                        yield File(root, entry.path, entry.name, stamp_of(stat), stat.st_size, stat.st_mtime)
                    elif entry.is_dir() and enter(entry.name, depth):
                        pending.append((entry.path, depth + 1))
                except FileNotFoundError:
                    continue
                except OSError as error:
                    yield unreadable(entry.path, error)


def source_of(key: str, files: list[File], also: str = "", hints: Json | None = None) -> Source:
    """The source made of `files`, in reading order. `also` stamps whatever else a read depends on."""
    if len(files) == 1:  # as nearly always; this way takes a third of the time
        root, path, _, stamp, size, modified = files[0]
        return Source(key, root, (path,), stamp + also, size, modified, hints)
    return Source(
        key=key,
        root=files[-1].root,
        paths=tuple([file.path for file in files]),
        stamp=" ".join([file.stamp for file in files]) + also,
        size=sum([file.size for file in files]),
        modified=max([file.modified for file in files]),
        hints=hints,
    )
