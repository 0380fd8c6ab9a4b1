"""Writing a file so that it is either whole or as it was."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

if sys.platform == "darwin":
    import fcntl

SCRATCH_PREFIX = ".vibemem-draft-"
"""Of the folder that `write_new` leaves when it is killed."""
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 2)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an empty file beside `path` that takes its place if the block succeeds.

    A link is followed and an existing file's mode is kept. A new file is for its owner alone.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        draft.touch(0o600, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        yield draft
        flush(draft)
        with suppress(FileNotFoundError):
            draft.chmod(target.stat().st_mode & 0o777)
        move_over(draft, target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """An empty, private folder for as long as the block runs. Needs a lock: it clears what a killed process left."""
    if path.is_dir():  # rmtree would wait for ever on a FIFO
        shutil.rmtree(path, ignore_errors=True)
    path.mkdir(mode=0o700)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
        if sys.platform == "darwin":  # where that leaves it in the drive's cache
            with suppress(OSError):  # as on a network drive
                fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def move_over(draft: Path, target: Path) -> None:
    """Windows refuses while either is open, as it is for a moment to a reader or a virus scanner."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(pause)
    return os.replace(draft, target)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_new(path: Path, content: bytes) -> None:
    """Raises FileExistsError rather than replace anything. The file and any new folder are for their owner alone."""
    for folder in reversed([folder for folder in path.parents if not folder.exists()]):
        folder.mkdir(mode=0o700, exist_ok=True)
    with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=path.parent) as scratch:
        write_bytes(draft := Path(scratch, "draft"), content)
        os.link(draft, path)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def create_private(path: Path) -> None:
    # Only a file that is not there is opened: closing a live one would drop this process's SQLite locks.
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))
