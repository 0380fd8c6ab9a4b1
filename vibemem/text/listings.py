"""Lists whose heading says that they hold secrets: cookies, a column of a table, the data of a Kubernetes Secret."""

import re
from collections.abc import Iterator
from itertools import pairwise

from vibemem.text import marks, values
from vibemem.text.evidence import Syntax, is_possible_secret, mark_for
from vibemem.text.matching import QUOTE, SECRET, Reader, Span, compiled, excerpt
from vibemem.text.names import read_name

_COOKIE = marks.redacted("cookie")
_COOKIES = rf"""(?:(?i:cookie)(?:{QUOTE})?(?::| =|,)? *|-b +)(?:{QUOTE})?[\w.-]+=[^\n'\\]*"""
_COOKIE_PAIR = re.compile(rb"""(?<![\w.-])([\w.-]++)="?([\w%.+/:|~=-]{12,})""")
_SIGNS_IN = re.compile(rb"(?i)sess|sid|auth|token|remember|jwt|login|logged|identity")
_TRACKS = re.compile(rb"(?i)_g|_fb|_hj|__utm|ajs_|amp_|mp_|ph_|optanon|expires|path|domain|.*(?:consent|id$)")

_DELIMITER = r"(?:[,;|\t]|│|  )"
_HEADING = r"(?i:password|passwd|secret|token|(?:api|access|secret)[ _]?key)"
_HEADER = rf"""{_DELIMITER}[\w "]*{_HEADING}[\w ",;|\t│-]*\n"""
_CELL = {
    b"|": rb"[^|\n]+",
    "│".encode(): rb"[^\xe2\n]+",
    b",": rb"(?:^|(?<=,))[^,\n]*",
    b";": rb"(?:^|(?<=;))[^;\n]*",
    b"\t": rb"[^\t\n]+",
    b"  ": rb"\S+(?: \S+)*",
}
_LONGEST_ROW = 2000

_INSERT = r"(?i)insert into \S+ ?\(([^()]*(?:pass|pwd|secret|token|key)[^()]*)\)\s*values\s*"
_SQL_ROW = re.compile(rb"[\s,]*\(((?:'[^'\n]*'|\(\)|[^()'])*+)\)")
_SQL_VALUE = re.compile(rb"\s*(?:'([^'\n]*)'|[^,]+)")

_IS_SECRET_KIND = r"""kind"?: *"?Secret\b"""
_DOCUMENT_START = re.compile(rb"apiVersion|\n---")
_ENTRY = re.compile(rb"""(?m)^((?: *\d+(?:\t|\xe2\x86\x92))?[ +-]*+)"?([\w.-]+)"?: *["']?([^\s"']*)""")
_NOT_SECRET_ENTRY = re.compile(rb"(?i)(?:user|name|host|port|namespace|\.crt|\.pub)$")


def _find_cookies(data: bytes) -> Iterator[Span]:
    for header in compiled(_COOKIES).finditer(data):
        for pair in _COOKIE_PAIR.finditer(data, *header.span()):
            value = excerpt(data, *pair.span(2))
            is_telling = _SIGNS_IN.search(pair[1]) or (len(value) >= 24 and not _TRACKS.match(pair[1]))
            if is_telling and values.is_random(value) and not values.is_placeholder(value):
                yield Span(*pair.span(2), _COOKIE)


def _find_columns(data: bytes) -> Iterator[Span]:
    position = 0
    while found := compiled(_HEADER).search(data, position):
        position = found.end()
        header = data[data.rfind(b"\n", 0, found.start()) + 1 : position - 1]
        cell = next((pattern for delimiter, pattern in _CELL.items() if delimiter in header.strip()), None)
        if not cell or len(header) > _LONGEST_ROW:
            continue
        names = [name.strip(b' "').decode(errors="replace") for name in re.findall(cell, header)]
        columns = [(number, name) for number, name in enumerate(names) if len(name) < 30 and read_name(name)]
        while columns and len(names) > 1 and position < len(data):
            end = data.find(b"\n", position) % (len(data) + 1)
            row = data[position:end]
            cells = list(re.finditer(cell, row))
            if len(cells) == len(names):
                for number, name in columns:
                    if (value := cells[number][0].strip(b' "`')) and (mark := _mark_in_column(name, value)):
                        start = position + row.index(value, cells[number].start())
                        yield Span(start, start + len(value), mark)
            elif not row or re.search(rb"\w", row):
                break  # unless it is the line under the header
            position = end + 1


def _find_inserted(data: bytes) -> Iterator[Span]:
    for statement in compiled(_INSERT).finditer(data):
        names = [name.strip(b' \n"`').decode(errors="replace") for name in statement[1].split(b",")]
        position = statement.end()
        while row := _SQL_ROW.match(data, position, position + _LONGEST_ROW):
            position = row.end()
            for name, cell in zip(names, _SQL_VALUE.finditer(data, *row.span(1)), strict=False):
                if cell[1] and (mark := _mark_in_column(name, cell[1])):
                    yield Span(*cell.span(1), mark)


def _mark_in_column(name: str, value: bytes) -> bytes | None:
    return mark_for(name, excerpt(value, 0, len(value)), Syntax.NEARBY)


def _find_kubernetes_data(data: bytes) -> Iterator[Span]:
    starts = [found.start() for found in _DOCUMENT_START.finditer(data)]
    for start, end in pairwise([0, *starts, len(data)]):
        if not compiled(_IS_SECRET_KIND).search(data, start, end):
            continue
        section, depth = b"", 0
        for entry in _ENTRY.finditer(data, start, end):
            if not section or len(entry[1]) <= depth:
                section, depth = entry[2] if entry[2] in (b"data", b"stringData") else b"", len(entry[1])
            elif not _NOT_SECRET_ENTRY.search(entry[2]) and _is_secret_entry(section, excerpt(data, *entry.span(3))):
                yield Span(*entry.span(3), SECRET)


def _is_secret_entry(section: bytes, value: str) -> bool:
    if section == b"data":
        return bool(re.fullmatch(r"[A-Za-z0-9+/]{6,}=*", value)) and is_possible_secret(value)
    return values.looks_like_password(value)


COOKIE_RULE = Reader(r"(?i:cookie)|-b ", _find_cookies)
LISTING_RULES = (
    Reader(rf"""{_HEADING}[ ",;|\t\n]""", _find_columns),
    Reader("(?i:insert into)", _find_inserted),
    Reader(_IS_SECRET_KIND, _find_kubernetes_data),
)
