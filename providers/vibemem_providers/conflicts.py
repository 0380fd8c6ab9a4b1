"""The names that sync programs and people give to a copy of a file or a folder."""

import os
import re
from contextlib import suppress
from functools import cache

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

# No agent puts a space or a bracket in a name, so these hold in any language. `-copy` may end a project's own name.
_MARK = re.compile(
    r"""^(?:copy|kopie|copie|copia|cópia)\ (?:\(\d+\)\ )?(?:of|von|van|de|di)\ # Google Drive, early Windows
      | (?<=.)\ ?[(\[（].*[)\]）]                         # Dropbox, Nextcloud, Seafile, Google Drive, browsers
      | \ -\ [^.]+                                        # Windows
      | \ (?:\d+|copy|kopie|copie|copia|cópia)(?=[ .]|$)  # iCloud, the Finder
      | \.sync-conflict-[^.]*                             # Syncthing
      | [._]conflict-?\d[\d-]*                            # ownCloud, rclone
    """,
    re.VERBOSE | re.IGNORECASE,
)
_compiled = cache(re.compile)  # quicker than the cache of `re`, and a scan asks once for each file


def unmarked(name: str) -> str:
    """The name without the marks that can only be a copy's."""
    return _MARK.sub("", name) or name


def original(stem: str, shape: str = UUID) -> str:
    """The name that the agent gave, from that of a folder, or of a file less its extension.

    OneDrive adds a host's name after a hyphen, and a person may add anything. Such an ending is known only by
    following a whole name of the agent's own, for which `shape` is the pattern.
    """
    if _compiled(shape).fullmatch(stem):
        return stem
    stem = unmarked(stem)
    own = re.match(rf"(?:{shape})(?![^\W_])", stem, re.ASCII)
    return own[0] if own else stem


def is_named(name: str, wanted: str) -> bool:
    """Whether a file or a folder is the one that the agent always calls `wanted`, or a copy of it."""
    stem, extension = os.path.splitext(wanted)
    if name == wanted:
        return True
    if stem not in name or not name.endswith(extension):
        return False
    name = name.removesuffix(extension)
    return stem == (original(name, re.escape(stem)) if extension else re.sub("-[A-Z].*", "", unmarked(name)))


def with_its_copies(folder: str, wanted: str) -> list[str]:
    """The path of `wanted` in `folder`, whether it exists or not, and then those of its copies."""
    copies = []
    with suppress(OSError, ValueError):
        copies = sorted(name for name in os.listdir(folder) if name != wanted and is_named(name, wanted))
    return [os.path.join(folder, name) for name in (wanted, *copies)]


def or_its_copy(path: str) -> str:
    """The path, or if nothing is there, that of a file which can only be a copy of it."""
    if os.path.exists(path):
        return path
    folder, name = os.path.split(path)
    return next((copy for copy in with_its_copies(folder, name)[1:] if unmarked(os.path.basename(copy)) == name), path)


def split_at(path: str, folder: str) -> tuple[str, list[str]]:
    """What lies above the last folder of that name, or copy of it, and the steps below. No steps if there is none."""
    steps = path.split(os.sep)
    for at in reversed(range(len(steps) - 1)):
        if is_named(steps[at], folder):
            return os.sep.join(steps[:at]), steps[at + 1 :]
    return "", []
