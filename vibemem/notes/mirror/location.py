"""Where the mirror is. It is noted beside the database, so that no repair or backup hides it from a purge."""

from pathlib import Path
from typing import NamedTuple

import orjson

from vibemem.base import files, paths
from vibemem.base.errors import StoreError


class Location(NamedTuple):
    folder: Path
    erased: str = ""
    """A checksum of the purges, redactions and exclusions that it is known to be clear of."""


def load(db: Path) -> Location | None:
    if not (path := paths.mirror(db)).is_file():
        return None
    try:
        saved = orjson.loads(path.read_bytes())
        return Location(Path(saved["folder"]), saved["erased"])
    except (ValueError, TypeError, KeyError):
        raise StoreError(f"{path} is damaged. Remove it, and run `vibemem note mirror DIR` again.") from None


def save(db: Path, location: Location) -> None:
    files.write_bytes(paths.mirror(db), orjson.dumps(location._asdict(), default=str))
