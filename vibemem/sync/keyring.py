"""What this machine remembers of each sync folder: its keys, or that the user chose to leave it plain.

It lies beside the database, where nobody who can merely write to the folder reaches it.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from vibemem.base import files, paths
from vibemem.base.errors import StoreError
from vibemem.sync.cipher import Key


@dataclass(repr=False)
class Keyring:
    secret: bytes = b""
    """Stands for the passphrase. Empty for a plain folder."""
    keys: dict[str, Key] = field(default_factory=dict)
    """By id. There are several if machines made one at the same time."""
    retired: dict[str, Key] = field(default_factory=dict)
    """Those of earlier passphrases. What they open is not trusted."""
    adopted: list[str] = field(default_factory=list)
    """The packs, by their paths in the folder, that were there when this machine sealed it or changed its passphrase.

    They are merged and then removed. Their names hold their checksums, so nothing can take their place.
    """
    published: bool = True
    """False from the making of a key until its file is in the folder."""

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
        return {name: _parsed(**entry) for name, entry in orjson.loads(path.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError):
        raise StoreError(f"{path} is damaged. Remove it, and `vibemem sync` asks for the passphrase again.") from None


def save(db: Path, folder: Path, keyring: Keyring) -> None:
    """Needs the `sync` lock."""
    known = load_all(db)
    if known.get(_name(folder)) != keyring:
        entries = {name: _as_json(each) for name, each in (known | {_name(folder): keyring}).items()}
        files.write_text(paths.sync_keys(db), orjson.dumps(entries).decode())


def keys_to_json(keys: dict[str, Key]) -> dict[str, str]:
    return {id: key.value.hex() for id, key in keys.items()}


def keys_from_json(keys: dict[str, str]) -> dict[str, Key]:
    return {id: Key(id, bytes.fromhex(value)) for id, value in keys.items()}


def _name(folder: Path) -> str:
    return Path(os.path.realpath(folder)).as_uri()


def _as_json(keyring: Keyring) -> dict[str, Any]:
    keys = {"keys": keys_to_json(keyring.keys), "retired": keys_to_json(keyring.retired)}
    return vars(keyring) | {"secret": keyring.secret.hex(), **keys}


def _parsed(secret: str, keys: dict[str, str], retired: dict[str, str], adopted: list[str], published: bool) -> Keyring:
    return Keyring(bytes.fromhex(secret), keys_from_json(keys), keys_from_json(retired), adopted, published)
