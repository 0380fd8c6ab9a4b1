"""Make text safe to store and to print. Every command imports this, so it needs the standard library only."""

import re
from collections.abc import Iterator
from typing import AnyStr

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"  # the last two ranges reorder text on screen
_ORDINARY_BYTES = b"\t\n" + bytes(range(0x20, 0x7F))
_PIECE_LENGTH = 1 << 20

# Left for `re` to compile on first use, since most commands meet only plain text.
_UNSAFE = rf"[{_CONTROLS}\ud800-\udfff]"
_SURROGATE = r"[\ud800-\udfff]"
_CONTROL = rf"[{_CONTROLS}]"
# No sequence reaches past its line, so one that was never closed cannot swallow the text after it.
# None in use has two signs before its last letter, and a cut one would take the dashes of a private key for those.
_ESCAPE_SEQUENCE = r"""(?x)\x1b(?:
        \[ [0-?]*+ [ -/]? [@-~]                              # colours, cursor movement
      | [\]PX^_] [^\x07\x1b\x9c\n]*+ (?:\x07|\x1b\\|\x9c)    # titles, links, clipboard writes, pictures
      | [#%()*+] [0-~]                                       # character sets
      | [78=>DEHMc\\]                                        # save the cursor, reset and the like
    )"""


def clean(text: str) -> str:
    """Remove terminal escape sequences, control characters and bidi overrides. Tabs and line breaks stay."""
    if len(text) <= _PIECE_LENGTH:
        return text if _is_safe(text) else _repair(text)
    if all(_is_safe(text[start : start + _PIECE_LENGTH]) for start in range(0, len(text), _PIECE_LENGTH)):
        return text
    return "".join(map(_repair, pieces(text, "\n")))


def one_line(text: str, width: int | None = None) -> str:
    """Clean the text and fold its whitespace. If it has over `width` characters, end it at a word with "…"."""
    if width is None:
        return " ".join(clean(text).split())
    line = " ".join(clean(text).split(maxsplit=max(width, 0))[: width + 1])
    if len(line) <= width:
        return line
    if width < 1:
        return ""
    last_space = line.rfind(" ", 0, width)
    # A long path, or a script without spaces, is cut where it stands rather than lost.
    return line[: last_space if last_space >= width // 2 else width - 1].rstrip() + "…"


def storable(text: str) -> str:
    """SQLite takes no lone surrogates, which odd file names and JSON escapes leave in ids."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _is_safe(text: str) -> bool:
    # Dropping the ordinary bytes is several times faster than a search, and usually leaves nothing to look at.
    unusual = text.encode("utf-8", "surrogatepass").translate(None, _ORDINARY_BYTES)
    return not unusual or not re.search(_UNSAFE, unusual.decode("utf-8", "surrogatepass"))


def _repair(text: str) -> str:
    text = re.sub(_ESCAPE_SEQUENCE, "", text).replace("\r\n", "\n").replace("\r", "\n")
    return text if _is_safe(text) else re.sub(_SURROGATE, "\ufffd", re.sub(_CONTROL, "", text))


def pieces(text: AnyStr, line_break: AnyStr) -> Iterator[AnyStr]:
    """Whole lines, about a megabyte at a time. Working on all of a huge log at once takes many times its size."""
    start = 0
    while start < len(text):
        end = text.find(line_break, start + _PIECE_LENGTH) + 1 or len(text)
        yield text[start:end]
        start = end
