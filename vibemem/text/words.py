"""The form in which text reaches the full-text tokenizer, in the index and in a query alike.

SQLite splits at punctuation, lowers case and stems. The rest is done here, by the parse workers, on all text
there is: so each step first asks a byte table whether it has anything to do.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

from vibemem.text.clean import pieces

# The letters þ, ð, æ and ø serve as marks, since folding leaves none in the text.
BREAK = "þ"
"""A word that no query holds, so that no phrase runs across it."""
_BETWEEN = f" {BREAK} ".encode()

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # kana, Han
    "\uac00-\ud7a3"  # Korean has spaces, but its particles cling to the word
)

_LETTERS = dict(zip("đðøłħŧıςĐÐØŁĦŦ", "ddolhtiσDDOLHT", strict=True)) | {
    "ß": "ss",
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    "ẞ": "SS",
    "Æ": "Ae",
    "Œ": "Oe",
    "Þ": "Th",
}
_IGNORED = (
    (0x00AD, 0x00AD),  # soft hyphen
    (0x0300, 0x036F),  # accents
    (0x0591, 0x05BD),  # Hebrew points
    (0x05C1, 0x05C2),
    (0x064B, 0x0655),  # Arabic vowel marks
    (0x200C, 0x200D),  # joiners
    (0xFE00, 0xFE0F),  # variation selectors
    (0xE0100, 0xE01EF),
)
_FEW_REPLACEMENTS = 24  # up to here, a pass for each is quicker than one `translate`

_ASCII = bytes(range(128))
_SHAPES = b"".join(
    b"a" if each.islower() or not each.isascii() else b"A" if each.isupper() else b"0" if each.isdigit() else b" "
    for each in map(chr, range(256))
)
# Each pattern starts with a literal and has no branch, which `re` scans for several times faster.
_HUMPS = (re.compile(rb"A(?<=aA)[^ ]*+"), re.compile(rb"Aaa(?<=[A0]Aaa)[^ ]*+"))  # as in getUser and HTTPServer
_PART = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^A-Z0-9])[0-9]*|[A-Z]?[^A-Z]+"
_LETTER_RUN = r"[^0-9]{3,}"
_SIGNED = (
    (ord("-"), "ð".encode(), re.compile(rb"--(?=[A-Za-z])(?<![\w\x80-\xff-]--)([A-Za-z0-9]+)")),
    (ord("+"), "æ".encode(), re.compile(rb"\+\+(?<=(?<![\w\x80-\xff])([CcGg])\+\+)")),
    (ord("#"), "ø".encode(), re.compile(rb"#(?<=([CcFf])#)(?<![\w\x80-\xff].#)(?![A-Za-z])")),
)
_LONGEST_IDENTIFIER = 80


def indexed_words(text: str) -> str:
    """`text` folded and spaced, followed by the parts of its camelCase words and by its signed words."""
    return indexed_utf8(text.encode(errors="surrogatepass")).decode()


def indexed_utf8(text: bytes) -> bytes:
    """The same from bytes to bytes, which pass between processes and into SQLite as they are."""
    if not text.isascii():
        text = b"".join(spaced(fold(piece.decode(errors="surrogatepass"))).encode() for piece in pieces(text, b"\n"))
    extras = [*map(_indexed_parts, _camel_words(text)), *signed_words(text)]
    return _BETWEEN.join([text, *filter(None, dict.fromkeys(extras))]) if extras else text


def fold(text: str) -> str:
    """Drop accents, give each letter its ordinary form, and turn symbols outside ASCII into spaces. Case stays."""
    changes = {old: new for old in set(_beyond_ascii(text)) if (new := _folded(old)) != old}
    if len(changes) > _FEW_REPLACEMENTS:
        text = text.translate(str.maketrans(changes))
    else:
        for old, new in changes.items():
            text = text.replace(old, new)
    return unicodedata.normalize("NFC", text)  # macOS writes kana and Hangul in pieces


def spaced(folded: str) -> str:
    """Make each character of an unspaced script a word, so that any run of them can be found as a phrase."""
    if folded.isascii() or max(_beyond_ascii(folded)) < UNSPACED[0]:
        return folded
    return _unspaced_run().sub(lambda run: f" {' '.join(run[1])} {BREAK if run[2] else ''}", folded)


def camel_parts(word: str) -> list[str]:
    """`parseHTTPHeaders` has the parts `parse`, `HTTP` and `Headers`. A word with no hump has none."""
    return _spelt_out(data).split() if _camel_words(data := word.encode()) else []


def signed_words(text: bytes) -> list[bytes]:
    """One word for each `--flag`, `C++` and `C#`, whose punctuation the tokenizer would drop."""
    found: list[bytes] = []
    for first, sign, pattern in _SIGNED:
        if first in text and (names := pattern.findall(text)):
            found += [sign + name for name in names]
    return found


def _camel_words(data: bytes) -> list[bytes]:
    shapes = data.translate(_SHAPES)
    word_start = shapes.rfind
    ends = [hump.end() for humps in _HUMPS for hump in humps.finditer(shapes)]
    return [data[word_start(32, 0, end) + 1 : end] for end in ends]


@lru_cache(maxsize=1 << 15)
def _indexed_parts(word: bytes) -> bytes:
    """Case alone does not tell where `OAuth` and `SQLite` begin, nor whether a digit belongs to a name."""
    parts = _spelt_out(word).split()
    joined = [first + second for first, second in pairwise(parts) if len(first) < 3 and first.isupper()]
    bare = [piece for part in (*parts, *joined) if not part.isalpha() for piece in re.findall(_LETTER_RUN, part)]
    return f" {BREAK} ".join([" ".join(parts), *joined, *bare]).encode()


def _spelt_out(word: bytes) -> str:
    """Nothing for a random id, whose parts would be as many as they are useless."""
    if len(word) > _LONGEST_IDENTIFIER:
        return ""
    parts = re.findall(_PART, word.decode())
    return "" if len(parts) > 4 and len(word) < 3 * len(parts) else " ".join(parts)


def _beyond_ascii(text: str) -> str:
    return text.encode("utf-8", "surrogatepass").translate(None, _ASCII).decode("utf-8", "surrogatepass")


@lru_cache(maxsize=1 << 15)
def _folded(character: str) -> str:
    if _is_ignored(character):
        return ""
    if not _is_in_words(character):
        return " "
    pieces = (piece for piece in unicodedata.normalize("NFKD", character) if not _is_ignored(piece))
    letters = (_LETTERS.get(piece, piece) if _is_in_words(piece) else " " for piece in pieces)
    return unicodedata.normalize("NFC", "".join(letters))


def _is_ignored(character: str) -> bool:
    return any(first <= ord(character) <= last for first, last in _IGNORED)


def _is_in_words(character: str) -> bool:
    return unicodedata.category(character) in ("Lu", "Ll", "Lt", "Lm", "Lo", "Nd", "Nl", "No", "Mn", "Mc")


@cache
def _unspaced_run() -> re.Pattern[str]:
    """A run, and whether only punctuation parts it from the next. Compiled on demand: wide classes take a while."""
    return re.compile(rf"([{UNSPACED}]+)(?=([\x00-/:-@\[-`{{-\x7f]++[{UNSPACED}])?)")
