"""Reading a pack: an export in which a copy may be only what has changed since an earlier pack."""

import errno
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import apsw

from vibemem.base.errors import StoreError
from vibemem.store.copies import CopyId
from vibemem.sync import checks, cipher, deltas, format, layout
from vibemem.sync.archives import Archive, BadFileError
from vibemem.sync.cipher import Key
from vibemem.sync.deltas import FINGERPRINT_BYTES
from vibemem.sync.format import CopyInfo, Turn
from vibemem.sync.sql import untrusted
from vibemem.sync.sql.contents import ExportContents, Item, segment_fingerprints, segment_row

MOST_SEGMENTS = 40
"""In one chain, all of whose packs are open while it is read."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class MessageRef(NamedTuple):
    """A message, by where it is stored."""

    segment: "Segment"
    place: int
    fingerprint: bytes


@dataclass(eq=False)
class Segment:
    """What one pack holds of one copy."""

    pack: "Pack"
    id: CopyId
    info: CopyInfo
    size: int
    """The number of its own messages."""
    state: str | None = None
    """None in a pack from before there were deltas."""
    base: str | None = None
    """The state that it adds to, or None if it is whole."""
    runs: list[deltas.Run] = field(default_factory=list)
    chain: tuple["Segment", ...] = ()
    """From a whole one up to itself. Empty while one of them is missing."""

    def own_entries(self) -> list[MessageRef]:
        return [MessageRef(self, *each) for each in enumerate(self.pack.fingerprints(self))]

    def entries(self) -> list[MessageRef]:
        """All the messages of its version, in order."""
        entries = self.chain[0].own_entries()
        for delta in self.chain[1:]:
            pool = entries + delta.own_entries()
            entries = [entry for start, length in delta.runs for entry in pool[start : start + length]]
        return entries

    def fingerprints(self) -> list[bytes]:
        return [entry.fingerprint for entry in self.entries()]


class Pack(Archive):
    """Its catalog lists the copies that can be read whole. For a delta, that takes `link`."""

    def __init__(self, path: Path) -> None:
        self._linked: set[Pack] = set()
        super().__init__(path)
        self.owner = path.parent.name
        self._is_whole = False
        with self._explained():
            self.segments = {id: self._segment(id, info) for id, info in self.catalog.copies.items()}
        self.close()

    def close(self) -> None:
        super().close()
        while self._linked:
            self._linked.pop().close()

    def items(self) -> list[Item]:
        """Those that cannot be read whole too."""
        return [*self.segments, *self.catalog.rows]

    def turns(self, copy: CopyId, start: int = 0) -> Iterator[Turn]:
        if not self.segments[copy].base:
            return super().turns(copy, start)
        entries = self.segments[copy].entries()[start:]
        places = defaultdict(list)
        for entry in entries:
            places[entry.segment].append(entry.place)
        self._linked |= {segment.pack for segment in places} - {self}
        sources = {segment: segment.pack.own_turns(copy, chosen) for segment, chosen in places.items()}
        return (turn for entry in entries for turn in islice(sources[entry.segment], 1))

    def own_turns(self, copy: CopyId, places: Sequence[int]) -> Iterator[Turn]:
        self._check_text()
        with self._explained(copy):
            yield from ExportContents().turns(self._connection(), self.segments[copy].info.key, places)

    def only_appends_to(self, copy: CopyId, generation: int, messages: int) -> bool:
        last = self.segments[copy]
        for earlier in last.chain[:-1]:
            if (earlier.info.generation, earlier.info.messages) == (generation, messages):
                return last.entries()[:messages] == earlier.entries()
        return False

    def verify(self, copy: CopyId, start: int = 0) -> int:
        self._check_text()
        return super().verify(copy, start)

    def check_whole(self) -> None:
        with self._explained():
            if not self._is_whole and layout.checksum(self.path) not in self.path.name:
                raise self._damaged("its checksum does not match")
        self._is_whole = True

    def fingerprints(self, segment: Segment) -> list[bytes]:
        with self._explained(segment.id), closing(self):
            return deltas.split(segment_fingerprints(self._index(), segment.info.key), FINGERPRINT_BYTES)

    def _check_text(self) -> None:
        self.check_whole()

    def _segment(self, id: CopyId, info: CopyInfo) -> Segment:
        if not (row := segment_row(self._index(), info.key)):
            return Segment(self, id, info, info.messages)
        length, state, base, runs = row
        size = checks.integer(length) // FINGERPRINT_BYTES
        if base is None:
            format.check_count(size, info.messages)
            return Segment(self, id, info, size, checks.text(state))
        return Segment(self, id, info, size, checks.text(state), checks.text(base), deltas.unpack_runs(runs))


class SealedPack(Pack):
    """Its index is kept in memory. Its text is unsealed when it is first needed, into a private folder."""

    is_sealed = True

    def __init__(self, path: Path, key: Key, scratch: Path) -> None:
        self.key = key
        self._unsealed = scratch / os.urandom(8).hex()
        self._index_bytes = b""
        self._index_db: apsw.Connection | None = None
        super().__init__(path)

    def close(self) -> None:
        super().close()
        if self._index_db is not None:
            self._index_db.close(force=True)
            self._index_db = None

    def _index(self) -> apsw.Connection:
        if self._index_db is None:
            self._index_bytes = self._index_bytes or cipher.read_index(self.key, self.path)
            self._index_db = untrusted.open_bytes(self._index_bytes)
        return self._index_db

    def _connection(self) -> apsw.Connection:
        if self._db is None:
            if not self._unsealed.exists():
                draft = self._unsealed.with_suffix(".tmp")
                try:
                    cipher.unseal_body(self.key, self.path, draft)
                except OSError as error:
                    if error.errno in _NO_ROOM:  # which is no fault of the pack
                        raise StoreError(f"There is no room in {draft.parent.parent}. Free some space.") from error
                    raise
                draft.replace(self._unsealed)
            self._db = untrusted.open_untrusted(self._unsealed, in_use=False)
        return self._db

    def _check_size(self) -> None:
        """Reading the index has done so."""

    def _check_text(self) -> None:
        """Unsealing does so."""


def key_of(path: Path) -> str | None:
    """The id of the key that a file is sealed under, or None if it is not sealed."""
    try:
        header = cipher.header_of(path)
    except OSError as error:
        raise BadFileError(path, f"cannot be read ({error.strerror})", "Check its permissions.") from error
    if header and header.version > cipher.VERSION:
        raise BadFileError(path, "is in a newer format than this vibemem reads", "Upgrade vibemem.")
    return header.salt.hex() if header else None


def link(packs: Sequence[Pack]) -> None:
    """Join each delta to what it adds to: preferably its own machine's pack, and the shortest way."""
    by_state: defaultdict[tuple[CopyId, str | None], list[Segment]] = defaultdict(list)
    segments = sorted((each for pack in packs for each in pack.segments.values()), key=lambda s: s.info.generation)
    for segment in segments:
        segment.chain = _chain(segment, by_state[segment.id, segment.base]) if segment.base else (segment,)
        if 0 < len(segment.chain) < MOST_SEGMENTS:
            by_state[segment.id, segment.state].append(segment)
    for pack in packs:
        pack.catalog.copies = {id: segment.info for id, segment in pack.segments.items() if segment.chain}


def _chain(delta: Segment, bases: list[Segment]) -> tuple[Segment, ...]:
    base = min(bases, key=lambda base: (base.pack.owner != delta.pack.owner, len(base.chain)), default=None)
    fits = base and deltas.fits(delta.runs, base.info.messages + delta.size, delta.info.messages)
    return (*base.chain, delta) if base and fits else ()
