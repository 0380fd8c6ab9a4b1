"""Asking git about a repository on this machine."""

import os
import subprocess

from vibemem.base import programs

# Inside a git hook these name the hook's repository.
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def git(folder: str, *arguments: str, timeout: int) -> bytes | None:
    """What it printed, or None if it failed. A repository's fsmonitor is a command of its choosing, and is not run."""
    if not (program := programs.find("git")):
        return None
    try:
        return subprocess.check_output(
            programs.for_subprocess(program, ["-C", folder, "-c", "core.fsmonitor=", *arguments]),
            env={name: value for name, value in os.environ.items() if name not in _ELSEWHERE},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=timeout,
            creationflags=programs.NO_WINDOW,
        )
    except (OSError, subprocess.SubprocessError):
        return None
