"""Keeping the earlier text of a message, when a record with its id says something else."""

import re
from collections.abc import Callable
from itertools import count

from vibemem.store import flags
from vibemem.store.bodies import unpack
from vibemem.store.rows import Row, short_hash

_MARK = re.compile(r"\[redacted:[a-z0-9-]+\]|\[image\]|\[base64 data\]|\[… [\d,]+ bytes left out …\]")
_CLOSERS = " .…\"'`)]}"  # these move to the new end of a text that grows
_EARLIER = "~earlier"
_COMPARED = 8  # of a message's earlier wordings, since a faulty file may give every record one id


class Wordings:
    """All that was said under one id. `find` gives the stored message of an id, as today's patterns leave it."""

    def __init__(self, id: str, find: Callable[[str], Row | None]) -> None:
        self._id = id
        self.current = find(id)
        self.earlier: list[Row] = []
        for number in count(1):
            if not (row := find(_earlier_id(id, number))):
                break
            self.earlier.append(row)
        self._places = {row.digest: place for place, row in enumerate(self.earlier)}

    def take(self, new: Row) -> None:
        """Make `new` the current wording, unless it is only a part of a known one."""
        old = self.current
        if old is None or old.digest == new.digest or old.flags & ~new.flags & flags.PREVIEW:
            self.current = new
        elif new.flags & ~old.flags & flags.PREVIEW:
            return
        elif covers(text := unpack(new.body), old_text := unpack(old.body)) or hides_more(text, old_text):
            self.current = new
        elif _is_part(text, old_text):
            self.current = old._replace(flags=new.flags, time=new.time, call=new.call, exit_status=new.exit_status)
        elif new.digest in self._places or not any(
            _is_part(text, unpack(row.body)) for row in self.earlier[-_COMPARED:]
        ):
            self.current = new
            self.keep(old)

    def keep(self, row: Row) -> None:
        """Add an earlier wording, in the place of one that it or the current wording makes needless."""
        if row.digest in self._places:
            return
        place = self._needless_place([row, self.current or row])
        id = _earlier_id(self._id, place + 1)
        for needless in self.earlier[place : place + 1]:
            self._places.pop(needless.digest, None)
        self.earlier[place : place + 1] = [
            row._replace(id=id, id_hash=short_hash(id), call=None, flags=row.flags | flags.DROPPED)
        ]
        self._places[row.digest] = place

    def _needless_place(self, fuller: list[Row]) -> int:
        for row in fuller:
            if row.digest in self._places:
                return self._places[row.digest]
        for place in range(len(self.earlier))[-_COMPARED:]:
            if any(covers(unpack(row.body), unpack(self.earlier[place].body)) for row in fuller):
                return place
        return len(self.earlier)


def covers(new: str, old: str) -> bool:
    """Whether `new` says all that `old` does. What was redacted or cut from `old` may be anything in `new`."""
    if new.startswith(old):
        return True
    new, old = (" " + " ".join(text.split()) for text in (new, old))
    position = 0
    *fragments, last = _MARK.split(old)
    for fragment in (*fragments, last.rstrip(_CLOSERS)):
        if (position := new.find(fragment, position)) < 0:
            return _is_redaction(new.split(), old.split())
        position += len(fragment)
    return True


def hides_more(new: str, old: str) -> bool:
    """Whether `new` is the whole of `old` with further secrets redacted."""
    if new.count("[redacted:") <= old.count("[redacted:"):
        return False
    fragments = _MARK.split(new)
    return old.startswith(fragments[0]) and old.endswith(fragments[-1]) and covers(old, new)


def is_earlier(id: str) -> bool:
    return _EARLIER in id


def _is_redaction(new: list[str], old: list[str]) -> bool:
    """Word by word. A secret may be recognised only once it is whole, or by what follows it."""
    pairs = zip(new, old, strict=False)
    return len(new) >= len(old) > 1 and all(word == was or "[redacted:" in word for word, was in pairs)


def _is_part(text: str, whole: str) -> bool:
    """A redacted text is no part of one that still has the secret."""
    return whole.startswith(text) or ("[redacted:" not in text and covers(whole, text))


def _earlier_id(id: str, number: int) -> str:
    """Not made from the text, of which a redaction would then leave a hash."""
    return f"{id}{_EARLIER}{number}"
