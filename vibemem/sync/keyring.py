"""What this machine remembers of each sync folder: its keys, or that the user chose to leave it plain.

It lies beside the database, where nobody who can merely write to the folder reaches it.
"""

import os
from pathlib import Path

import msgspec

from vibemem.base import files, paths
from vibemem.base.errors import StoreError
from vibemem.sync.cipher import Key


class Keyring(msgspec.Struct, forbid_unknown_fields=True):
    secret: bytes = b""
    """Stands for the passphrase. Empty for a plain folder."""
    keys: dict[str, Key] = {}
    """By id. There are several if machines made one at the same time."""
    retired: dict[str, Key] = {}
    """Those of earlier passphrases. What they open is not trusted."""
    adopted: list[str] = []
    """The packs, by their paths in the folder, that were there when this machine sealed it or changed its passphrase.

    They are merged and then removed. Their names hold their checksums, so nothing can take their place.
    """
    unopened: list[str] = []
    """The ids of key files that were seen in the folder and could not be opened. Each may be a new passphrase's."""
    published: bool = True
    """False from the making of a key until its file is in the folder."""

    def __repr__(self) -> str:
        return "<Keyring>"  # no traceback or log may show a key

    @property
    def key(self) -> Key | None:
        """The one to write with."""
        return min(self.keys.values(), default=None)

    @property
    def all_keys(self) -> dict[str, Key]:
        return self.retired | self.keys


def load(db: Path, folder: Path) -> Keyring | None:
    """None until the user has chosen how this folder is protected."""
    return load_all(db).get(_name(folder))


def load_all(db: Path) -> dict[str, Keyring]:
    paths.require_regular(path := paths.sync_keys(db))
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Keyring])
    except FileNotFoundError:
        return {}
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise StoreError(f"{path} is damaged. Remove it, and `vibemem sync` asks for the passphrase again.") from None


def save(db: Path, folder: Path, keyring: Keyring) -> None:
    """Needs the `sync` lock."""
    known = load_all(db)
    if known.get(_name(folder)) != keyring:
        files.write_bytes(paths.sync_keys(db), msgspec.json.encode(known | {_name(folder): keyring}))


def _name(folder: Path) -> str:
    return Path(os.path.realpath(folder)).as_uri()
