"""The marks that stand in for removed text. Scrubbing leaves them alone, so stored text can be scrubbed again."""

import re
from collections.abc import Iterator

IMAGE = b"[image]"
DATA = b"[base64 data]"

_OPENING = b"[redacted:"
_CUT = r"\[… (?P<left_out>\d[\d,]{0,20}) bytes left out …\]"
_ANY = re.compile(rf"\[redacted:[a-z0-9-]{{1,32}}\]|\[image\]|\[base64 data\]|{_CUT}".encode())
LONGEST = 64


def between(data: bytes, start: int, end: int) -> Iterator[re.Match[bytes]]:
    return _ANY.finditer(data, start, end)


def is_label_at(data: bytes, position: int) -> bool:
    return data.endswith(_OPENING, 0, position) and bool(_ANY.match(data, position - len(_OPENING)))


def without(data: bytes) -> bytes:
    return _ANY.sub(b"", data)


def redacted(label: str) -> bytes:
    return f"[redacted:{label}]".encode()


def cut(left_out: int) -> bytes:
    return f"[… {left_out:,} bytes left out …]".encode()


def has_redaction(text: str) -> bool:
    return bool(re.search(r"\[redacted:[a-z0-9-]{1,32}\]|\[base64 data\]|(?<![\w\])!])\[image\]", text))


def has_cut(text: str) -> bool:
    return "bytes left out" in text and bool(re.search(_CUT, text))
