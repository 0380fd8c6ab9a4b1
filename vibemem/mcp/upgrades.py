"""Noticing that the package was replaced. Modules load on first use, so going on would mix two versions."""

import re
from pathlib import Path

from vibemem.base.errors import VibememError


def _on_disk() -> object:
    """An installer writes every file anew, this one included. In a checkout, the version tells."""
    here = Path(__file__)
    try:
        status = here.stat()
        version = re.findall(rb"__version__ = .*", (here.parents[1] / "__init__.py").read_bytes())
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, version


_AT_START = _on_disk()


def refuse_if_upgraded() -> None:
    if _on_disk() != _AT_START:
        raise VibememError("vibemem was upgraded while this server was running. Ask the user to restart the agent.")
