"""Merging from many packs, some of which may be half copied, too new, not to be trusted or gone by now."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from vibemem.sync import layout, packs
from vibemem.sync.archives import BadFileError
from vibemem.sync.keyring import Keyring
from vibemem.sync.merging import Merge
from vibemem.sync.packs import Pack, SealedPack

_T = TypeVar("_T")


class Inbox:
    """A pack that turns out to be bad, at whatever stage, moves from `packs` to `faults`."""

    def __init__(self, listing: layout.Listing, keyring: Keyring, scratch: Path) -> None:
        self.packs: list[Pack] = []
        self.faults: list[BadFileError] = []
        self.ignored: list[Pack] = []
        """The packs of a sealed folder that are plain or under a retired key."""
        self._keyring, self._scratch = keyring, scratch
        for path, (size, _) in listing.items():
            with self._setting_aside():
                self._admit(path, size)
        packs.link(self.packs)

    @property
    def adopted(self) -> list[Pack]:
        return [pack for pack in self.packs if self.is_adopted(pack.path)]

    @property
    def current(self) -> list[Pack]:
        return [pack for pack in self.packs if not self.is_adopted(pack.path)]

    def of(self, host: str | None) -> list[Pack]:
        return [pack for pack in self.packs if pack.owner == host]

    def open(self, path: Path) -> Pack:
        """Whether or not it is to be trusted."""
        if (id := packs.key_of(path)) is None:
            return Pack(path)
        if key := self._keyring.all_keys.get(id):
            return SealedPack(path, key, self._scratch)
        raise BadFileError(path, "is sealed under a key that this machine does not have", "Run `vibemem sync` first.")

    def check_whole(self, pack: Pack) -> None:
        with self._setting_aside():
            pack.check_whole()

    def merge(self, merge: Merge, wait: bool = True) -> None:
        try:
            self.retrying(lambda: merge.take(self.packs, wait))
        finally:
            for pack in self.packs:
                pack.close()

    def retrying(self, work: Callable[[], _T]) -> _T:
        """Again without each pack that it finds to be bad."""
        while True:
            try:
                return work()
            except BadFileError as fault:
                if not any(pack.path == fault.path for pack in (*self.packs, *self.ignored)):
                    raise
                self._set_aside(fault)

    def _admit(self, path: Path, size: int) -> None:
        if size <= 0:
            raise BadFileError(path, "has not been downloaded", "Have your cloud's program fetch it.")
        pack, keys = self.open(path), self._keyring.keys
        if is_adopted := self.is_adopted(path):
            pack.check_whole()
        is_trusted = is_adopted or not keys or (isinstance(pack, SealedPack) and pack.key.id in keys)
        (self.packs if is_trusted else self.ignored).append(pack)

    def is_adopted(self, path: Path) -> bool:
        return layout.name_in_folder(path) in self._keyring.adopted

    @contextmanager
    def _setting_aside(self) -> Iterator[None]:
        try:
            yield
        except BadFileError as fault:
            self._set_aside(fault)

    def _set_aside(self, fault: BadFileError) -> None:
        self.faults.append(fault)
        self.ignored = [pack for pack in self.ignored if pack.path != fault.path]
        if any(pack.path == fault.path for pack in self.packs):
            self.packs = [pack for pack in self.packs if pack.path != fault.path]
            packs.link(self.packs)
