"""Keep cleaning from hiding a token.

A token is known by how it starts and ends. Removing the NUL or the colour code beside it would join it to the next
word, and an escape sequence that was cut off would take its first letters along.
"""

import re
from collections.abc import Iterator

from vibemem.text.clean import clean
from vibemem.text.matching import compiled
from vibemem.text.shapes import SPELT_EDGE, TOKEN_SHAPES

_NEARBY = 256  # bytes, which hold any run of colour codes
_ENDS_IN_AN_EDGE = rf"(?:{SPELT_EDGE})\Z"
_ANY_TOKEN = "|".join(TOKEN_SHAPES.values())
_OTHER_SECRETS = (
    r"-----BEGIN|LS0tLS1|://|<?(?i:pass(?:word|wd|phrase)|pwd|secret|token|api_?key|authorization|bearer|cookie)\W"
    r"|(?:curl|mysql|sshpass) "
)
_CUT_BEFORE_A_SECRET = rf"(\x1b(?:\[[0-?]*?[ -/]??|[#%()*+])?)(?:{_OTHER_SECRETS})"


def clean_around_tokens(text: str) -> str:
    """`clean`, with white space left wherever a token would lose its edge."""
    if (cleaned := clean(text)) is text:
        return text
    given = text.encode(errors="surrogatepass")
    data = _with_cut_sequences_ended(given)
    pieces: list[bytes] = []
    position = 0
    for start, end in sorted(_token_spans(data)):
        if start < position:
            continue
        token = data[start:end].decode()
        before = _gap_before(data[max(start - _NEARBY, 0) : start].decode(errors="replace"), token)
        after = b"" if _is_token(clean(token + data[end : end + _NEARBY].decode(errors="replace"))) else b" "
        if before or after:
            pieces += data[position:start], before, data[start:end], after
            position = end
    if not pieces and data is given:
        return cleaned
    return clean(b"".join((*pieces, data[position:])).decode(errors="surrogatepass"))


def _with_cut_sequences_ended(data: bytes) -> bytes:
    """A line break after each one that would take the `p` of `password=`, or the like, for its last letter."""
    if b"\x1b" not in data or not (cut := compiled(_CUT_BEFORE_A_SECRET)).search(data):
        return data
    pieces = re.split(rb"(?=\x1b)", data)
    ends = [found.end(1) if (found := cut.match(piece)) else 0 for piece in pieces]
    return b"".join(
        b"\n".join((piece[:end], piece[end:])) if end else piece for piece, end in zip(pieces, ends, strict=True)
    )


def _token_spans(data: bytes) -> Iterator[tuple[int, int]]:
    """Shape by shape: all at once, one that nearly matches would be scanned again after every match of another."""
    if compiled(_ANY_TOKEN).search(data):
        for shape in TOKEN_SHAPES.values():
            yield from (match.span() for match in compiled(shape).finditer(data))


def _gap_before(before: str, token: str) -> bytes:
    kept = clean(before)
    if clean(before + token) != kept + token:
        return b"\n"  # a space does not end an escape sequence
    # What only looks like a token, as the end of `task-admin-…` does, had no edge to lose.
    loses_last = clean(before[:-1]) + before[-1:] != kept
    loses_spelt_edge = re.search(_ENDS_IN_AN_EDGE, before) and not re.search(_ENDS_IN_AN_EDGE, kept)
    return b" " if kept[-1:].isalnum() and (loses_last or loses_spelt_edge) else b""


def _is_token(text: str) -> bool:
    return bool(compiled(_ANY_TOKEN).match(text.encode()))
