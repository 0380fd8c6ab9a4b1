"""What not every system has. A test that asks for it there is skipped."""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

WINDOWS = sys.platform == "win32"
MACOS = sys.platform == "darwin"
KILLED = signal.SIGTERM if WINDOWS else -signal.SIGKILL
"""The exit status that psutil's `kill` leaves."""

posix_only = pytest.mark.skipif(WINDOWS, reason="needs signals, limits, modes or sh")
any_bytes_in_names = pytest.mark.skipif(MACOS, reason="needs a file name that is not UTF-8")


def open_terminal():
    """Our end, and the command's."""
    return pytest.importorskip("pty", reason="needs a pseudo-terminal", exc_type=ImportError).openpty()


def status_on_terminal(process, ours):
    """macOS holds a process back until all that it has printed is read."""
    deadline = time.monotonic() + 60
    while process.poll() is None:
        assert time.monotonic() < deadline
        if select.select([ours], [], [], 0.05)[0]:
            with suppress(OSError):  # Linux's way to say that it is closed
                os.read(ours, 1 << 16)
    return process.returncode


def read_time_zone():
    """Have this process follow `TZ`."""
    (ctypes.cdll.ucrtbase._tzset if WINDOWS else time.tzset)()


def make_fifo(path):
    if WINDOWS:
        pytest.skip("needs a FIFO")
    os.mkfifo(path)


def make_link(link, target):
    """Windows takes a privilege for it, and Wine says that it made one when it did not."""
    try:
        link.symlink_to(target, target_is_directory=os.path.isdir(target))
    except OSError:
        if not WINDOWS:
            raise
    if not link.is_symlink():
        pytest.skip("needs symbolic links")


def link_folder(link, target):
    """On Windows a junction, which takes no privilege."""
    if WINDOWS:
        subprocess.run([os.environ["COMSPEC"], "/c", "mklink", "/j", link, target], capture_output=True)
    else:
        link.symlink_to(target)
    if not (link.exists() and link.samefile(target)):
        pytest.skip("needs junctions")


def remove_tree(folder):
    """Git's objects are read-only, and Windows does not remove such a file."""
    for path in folder.rglob("*") if WINDOWS else ():
        path.chmod(0o700)
    shutil.rmtree(folder)


def with_slashes(paths):
    return [str(path).replace(os.sep, "/") for path in paths]


def is_private(path):
    """Windows has no modes: there a file is as private as the user's folder."""
    return WINDOWS or path.stat().st_mode & 0o077 == 0
