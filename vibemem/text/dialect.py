"""Python's regular expressions in the dialect of RE2, whose time is linear."""

import re
from typing import Any, NamedTuple

import re2

_PIECE = re.compile(
    r"(?s)\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\[1-9]\d?|\\.|\(\?P=\w+\)|\(\?<?[=!]|\(\?>|\{,\d+\}|[*+?]\+?|."
)
_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")
_UNICODE_CLASSES = {r"\w": r"\pL\pN_", r"\d": r"\p{Nd}", r"\s": r"\s\pZ"}  # RE2's own know only ASCII
_ANYTHING = "(?s:.*?)"


class Translation(NamedTuple):
    """If it is not exact, it matches wherever the original does, and in other places too."""

    compiled: Any
    is_exact: bool


def pieces(source: str) -> list[str]:
    """Sets, escapes, the openings of special groups, and single characters."""
    return _PIECE.findall(source)


def translate(source: str, *, for_ascii: bool) -> Translation | None:
    """None if RE2 has nothing near it. Its `$` is the very end of the text, and never the place before a newline."""
    given = pieces(source)
    kept = _without_lookarounds(given)
    translated = [_translated(piece, for_ascii) for piece in kept]
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile("".join(text for text, _ in translated).encode(), options)
    except (re2.error, UnicodeEncodeError):
        return None
    return Translation(compiled, kept == given and all(is_exact for _, is_exact in translated))


def _without_lookarounds(given: list[str]) -> list[str]:
    """What a lookahead at the very end asks for is kept as part of the match."""
    kept: list[str] = []
    skipped: list[str] = []
    for position, piece in enumerate(given, 1):
        if not skipped and piece not in _LOOKAROUNDS:
            kept.append(piece)
            continue
        skipped.append(piece)
        if skipped.count(")") == sum(each in ("(", "(?>", *_LOOKAROUNDS) for each in skipped):
            is_last = skipped[0] == "(?=" and position == len(given)
            kept += ["(", "?", ":", *(_without_lookarounds(skipped[1:-1]) if is_last else ()), ")"]
            skipped = []
    return kept


def _translated(piece: str, for_ascii: bool) -> tuple[str, bool]:
    """The piece for RE2, and whether it means just the same."""
    if re.fullmatch(r"\\[1-9]\d?|\(\?P=\w+\)", piece):
        return _ANYTHING, False
    if piece in ("*+", "++", "?+", "(?>"):
        return "(?:" if piece == "(?>" else piece[0], False
    if piece == r"\Z" or piece.startswith("{,"):
        return piece.replace("Z", "z").replace(",", "0,"), True
    if for_ascii:
        return piece, True
    if piece in (r"\b", r"\B"):
        return "(?:)", False
    if piece.startswith("["):
        if re.search(r"\\[WDS]", piece):
            return "(?s:.)", False
        return re.sub(r"\\.", lambda escape: _UNICODE_CLASSES.get(escape[0], escape[0]), piece), True
    if members := _UNICODE_CLASSES.get(piece.lower()):
        return f"[{members}]" if piece.islower() else f"[^{members}]", True
    return piece, True
