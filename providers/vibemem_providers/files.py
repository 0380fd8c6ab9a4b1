"""Finding files and noticing that they changed. Paths are plain strings, because this runs before every search."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from operator import attrgetter
from stat import S_ISREG
from typing import BinaryIO, Final, NamedTuple, TypeVar

from vibemem_providers.conflicts import unmarked, with_its_copies
from vibemem_providers.model import Json, Problem, Source

STORE_SUFFIXES = (".json", ".jsonl", ".db", ".sqlite", ".sqlite3", ".pb", ".gz", ".zst")
"""How the name of a file ends that may hold sessions, in today's form or a later one."""


class File(NamedTuple):
    root: str
    path: str
    name: str
    stamp: str
    size: int
    modified: float


_Found = TypeVar("_Found", File, Source)


def stamp_of(stat: os.stat_result) -> str:
    # ctime shows a rewrite that kept both the size and the mtime.
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def path_stamp(path: str) -> str:
    """The stamp of a file that need not exist."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return "-"


class NotRegularError(OSError):
    """A FIFO, a socket, a device or a folder. Opening or reading one may never end."""

    def __init__(self, path: str) -> None:
        super().__init__(errno.EINVAL, "not a regular file", path)


def is_irregular(path: str | os.PathLike[str]) -> bool:
    """Whether something other than a file is there. It looks once, since a database's companions come and go."""
    try:
        return not stat.S_ISREG(os.stat(path).st_mode)
    except (OSError, ValueError):
        return False


def open_regular(path: str, buffering: int = -1) -> BinaryIO:
    """Every file of an agent's is opened here."""
    if not S_ISREG(os.stat(path).st_mode):
        raise NotRegularError(path)
    return open(path, "rb", buffering, opener=_open_for_reading)


if sys.platform == "win32":
    from vibemem_providers.windows import open_shared as _open_for_reading
else:

    def _open_for_reading(path: str, flags: int) -> int:
        return os.open(path, flags | os.O_NONBLOCK)  # a FIFO may have taken its place meanwhile


def unreadable(path: str, error: Exception) -> Problem:
    kind: Final = "damaged" if isinstance(error, NotRegularError) else "unreadable"  # trying again would not help
    return Problem(kind, path, getattr(error, "strerror", None) or str(error))


def unknown_store(file: File) -> Problem:
    """For a file that lies among an agent's sessions and is of no kind that its adapter reads."""
    return Problem("unknown", file.path, f"{os.path.splitext(file.name)[1]} file")


def walk(
    roots: Iterable[str],
    folders: Iterable[str],
    suffixes: tuple[str, ...],
    enter: Callable[[str, int], bool] = lambda name, depth: True,
) -> Iterator[File | Problem]:
    """Yield the files that end in one of `suffixes`, below the named `folders` of each root and their copies.

    Links are followed and each real folder is entered once. `enter` is asked about every
    subfolder, with a depth that starts at 1.
    """
    entered: set[tuple[int, int]] = set()
    for root in roots:
        pending = [(path, 1) for folder in folders for path in reversed(folders_named(root, folder))]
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
                        stat = os.stat(entry.path)  # Windows' listing lags behind a file that is open
                        yield File(root, entry.path, entry.name, stamp_of(stat), stat.st_size, stat.st_mtime)
                    elif entry.is_dir():
                        if enter(entry.name, depth):
                            pending.append((entry.path, depth + 1))
                    elif entry.name.endswith(suffixes) and os.path.exists(entry.path):
                        raise NotRegularError(entry.path)
                except FileNotFoundError:
                    continue
                except OSError as error:
                    yield unreadable(entry.path, error)


def folders_named(root: str, relative: str) -> list[str]:
    """The folder at that path below `root`, and then the copies of it and of those on the way."""
    folders = [root]
    for step in relative.split(os.sep):
        folders = [path for folder in folders for path in with_its_copies(folder, step)]
    return folders


def original_first(files: list[File]) -> list[File]:
    """Order the copies of one file. The agent's own has the plainest name, and of two such the longer is the later."""

    def rank(file: File) -> tuple[int, int, int, str]:
        marked = sum(unmarked(step) != step for step in file.path[len(file.root) :].split(os.sep))
        return marked, len(file.name), -file.size, file.path

    return sorted(files, key=rank) if len(files) > 1 else files


def with_copies(source: Source, copies: Iterable[Source]) -> Source:
    """The source, changing whenever one of its copies does."""
    if not (copies := tuple(copies)):
        return source
    return source._replace(stamp=" ".join(each.stamp for each in (source, *copies)), copies=copies)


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


def sources_by_key(
    found: Iterable[File | Problem], key_of: Callable[[File], str | None], also: Callable[[File], str] = lambda file: ""
) -> Iterator[Source | Problem]:
    """A source for each key, of one file. Others with that key are its copies, and one with none is passed over."""
    for key, files in (yield from _by_key(found, key_of)).items():
        if len(files) == 1:
            yield source_of(key, files, also(files[0]))
        else:
            own, *others = (source_of(key, [file], also(file)) for file in original_first(files))
            yield with_copies(own, others)


def merged(found: Iterable[Source | Problem]) -> Iterator[Source | Problem]:
    """Of the sources with one key, the first that no sync program has marked is the agent's own."""
    for sources in (yield from _by_key(found, attrgetter("key"))).values():
        own, *others = sorted(sources, key=_is_marked) if len(sources) > 1 else sources
        yield with_copies(own, others)


def _by_key(
    found: Iterable[_Found | Problem], key_of: Callable[[_Found], str | None]
) -> Generator[Problem, None, dict[str, list[_Found]]]:
    """Passes the problems on, and returns the rest."""
    groups: dict[str, list[_Found]] = {}
    for each in found:
        if isinstance(each, Problem):
            yield each
        elif key := key_of(each):
            groups.setdefault(key, []).append(each)
    return groups


def _is_marked(source: Source) -> bool:
    return any(unmarked(step) != step for step in source.paths[-1][len(source.root) :].split(os.sep))
