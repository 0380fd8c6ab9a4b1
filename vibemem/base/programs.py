"""Finding and starting other programs, without Windows' surprises."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence

from vibemem.base.quoting import cmd_line

_SUFFIXES = (".exe", ".cmd", ".bat")
NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
"""For `creationflags`. Under a scheduled run, each program would otherwise open a console."""


def find_all(name: str, folders: Iterable[str] | None = None) -> Iterator[str]:
    """By default on the PATH. `shutil.which` would start with the current folder on Windows, which may be anyone's."""
    suffixes = _SUFFIXES if sys.platform == "win32" and not name.lower().endswith(_SUFFIXES) else ("",)
    for folder in filter(None, os.get_exec_path() if folders is None else folders):
        for suffix in suffixes:
            if os.path.isfile(path := os.path.join(folder, name + suffix)) and os.access(path, os.X_OK):
                yield os.path.abspath(path)


def find(name: str) -> str | None:
    return next(find_all(name), None)


def for_subprocess(program: str, arguments: Sequence[str]) -> str | list[str]:
    """npm installs a program on Windows as a batch file, whose arguments cmd reads as a command line."""
    is_batch = sys.platform == "win32" and program.lower().endswith((".cmd", ".bat"))
    return cmd_line([program, *arguments]) if is_batch else [program, *arguments]
