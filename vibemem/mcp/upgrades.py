"""Noticing that the package was replaced. Modules load on first use, so going on would mix two versions."""

import os

from vibemem.base import version
from vibemem.base.errors import VibememError


def _on_disk() -> tuple[int, int] | None:
    """An installer writes every file anew. In a checkout, this one changes with the version."""
    try:
        status = os.stat(version.__file__)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


_AT_START = _on_disk()


def refuse_if_upgraded() -> None:
    if _on_disk() != _AT_START:
        raise VibememError("vibemem was upgraded while this server was running. Ask the user to restart the agent.")
