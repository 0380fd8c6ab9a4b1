"""The key files of a sync folder. One holds no key of its own: its name is a salt, and it opens under the passphrase.

Inside are the keys that it replaced, so that every machine learns that those are no longer to be trusted.
"""

import re
from contextlib import suppress
from pathlib import Path

import msgspec

from vibemem.base import files, paths
from vibemem.sync.cipher import Key
from vibemem.sync.keyring import Keyring

_NAME = re.compile(r"\.?(?P<id>[0-9a-f]{32}).*\.key(\.(?!.*tmp).+)?")  # also as a conflict copy or a placeholder
_MAX_BYTES = 1 << 20


def find(folder: Path) -> dict[str, list[Path]]:
    """By the id of the key."""
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if name := _NAME.fullmatch(path.name):
            found.setdefault(name["id"], []).append(path)
    return found


def contents(path: Path) -> bytes:
    """Empty if it is out of reach, or only stands for a file that has not been downloaded."""
    with suppress(OSError):
        if path.suffix == ".key" and path.is_file() and path.stat().st_size <= _MAX_BYTES:
            return path.read_bytes()
    return b""


def retired_by(key: Key, copies: list[Path]) -> dict[str, Key] | None:
    """None if the key opens no copy of its file."""
    opened = next(filter(None, (key.unbox(contents(path)) for path in copies)), None)
    return msgspec.json.decode(opened, type=dict[str, dict[str, Key]])["retired"] if opened else None


def publish(folder: Path, keyring: Keyring) -> None:
    """Write the file of a new key, and then remove those of retired keys."""
    found = find(folder)
    for key in keyring.keys.values():
        if not keyring.published and retired_by(key, found.get(key.id, [])) is None:
            for draft in paths.drafts(file := folder / f"{key.id}.key"):
                draft.unlink(missing_ok=True)
            files.write_bytes(file, key.box(msgspec.json.encode({"retired": keyring.retired})))
    keyring.published = True
    for id in found.keys() & keyring.retired.keys():
        for path in found[id]:
            path.unlink(missing_ok=True)
