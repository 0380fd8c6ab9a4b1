"""How much of a long text is kept: its beginning and its end, with a mark between them."""

from typing import NamedTuple

from vibemem.text import marks

_KIB = 1024
_ROOM_FOR_MARKS = 256


class Limit(NamedTuple):
    """Keeps `each_end` bytes of UTF-8 at both ends. What it has cut fits, and so is not cut again."""

    each_end: int
    around_mark: bytes = b"\n"

    def fits(self, data: bytes) -> bool:
        return len(data) <= 2 * self.each_end + _ROOM_FOR_MARKS

    def is_passed_by(self, text: str) -> bool:
        return 4 * len(text) > 2 * self.each_end and not self.fits(text.encode(errors="replace"))

    def cut(self, data: bytes) -> bytes:
        start = _unbreakable_at(data, self.each_end).start
        end = _unbreakable_at(data, len(data) - self.each_end).stop
        earlier_cuts = (mark["left_out"] for mark in marks.between(data, start, end) if mark["left_out"])
        left_out = end - start + sum(int(count.replace(b",", b"")) for count in earlier_cuts)
        return self.around_mark.join((data[:start], marks.cut(min(left_out, 10**15)), data[end:]))


MESSAGE = Limit(8 * 1024 * _KIB)
FIELD = Limit((4 * _KIB - _ROOM_FOR_MARKS) // 2, around_mark=b" ")


def whole_characters(data: bytes, start: int, end: int) -> range:
    """The positions from `start` to `end`, kept inside the data and widened so that no UTF-8 character is split."""
    start, end = max(start, 0), min(end, len(data))
    while start and data[start] & 0xC0 == 0x80:
        start -= 1
    while end < len(data) and data[end] & 0xC0 == 0x80:
        end += 1
    return range(start, end)


def _unbreakable_at(data: bytes, position: int) -> range:
    """The mark or character that a cut at this position would split. Empty if there is none."""
    for mark in marks.between(data, position - marks.LONGEST, position + marks.LONGEST):
        if mark.start() < position < mark.end():
            return range(*mark.span())
    return whole_characters(data, position, position)
