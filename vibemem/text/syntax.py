"""How a value is written after its name, and so how far it reaches."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vibemem.text import values
from vibemem.text.evidence import Syntax
from vibemem.text.matching import ENOUGH_TO_JUDGE, excerpt


class Site(NamedTuple):
    """Where a value starts, and what leads up to it on its line: `before`, `name` and `joint`, in that order."""

    data: bytes
    start: int
    before: str
    name: str
    joint: str

    @property
    def starts_line(self) -> bool:
        """But for line numbers, the signs of a diff or a list, and the file names that grep prints."""
        return bool(re.search(r"(?:^|\\n|→|\t|\| |:\d+[:-]|\.\w+:)[ \t\d+>#*-]*$", self.before[-40:]))

    @property
    def is_parameter(self) -> bool:
        """Of a URL, a connection string or a shell's `${…}`."""
        return self.before.endswith(("?", "&", ";", "/#", "${"))


class Value(NamedTuple):
    start: int
    end: int
    syntax: Syntax
    rest: re.Pattern[bytes] | None = None  # reads to the real end, if this is only enough to judge it by


_QUOTED = re.compile(
    rb"""(?x) [bru@]? (?: "((?:[^"\\\n]|\\.){1,8192}+)" | '([^'\n]{1,8192}+)' | `([^`\n]{1,8192}+)`
                        | \\{1,15}["'] ((?:[^"'\\\n]|\\/){1,8192}+) \\+["'] )"""
)
_BETWEEN_STRINGS = re.compile(
    rb"\s|[,;)]+(?:$|[\s\"'.{\\]|[a-z_]+[,)])|[+.%] |\+[a-z][A-Za-z.]+[),+]|\.\$"
)  # as in "password=" + value + "&"
_COMMA = re.compile(rb"""\\*["'],\s*""")
_TO_TAG = re.compile(rb"([^<>\n]{1,8192}?)(?:</|\]\]>)")
_TO_SPACE = re.compile(rb"""(?:[^\s"'`\\\xe2\xe3\xef]|\\/)++""")  # those bytes start typographic and CJK punctuation
_TO_PUNCTUATION = re.compile(rb"""(?:[^\s"'`\\,;&|<>(){}\[\]\x80-\xff]|\\/)++""")
_PHRASE = re.compile(rb"\w+(?: \w+){3,23}(?=$|\n|\\n)")
_NEXT_SETTING = re.compile(rb"[;&](?:[A-Z]?[a-z]{3,}+_?)+=|;(?:User|Initial|Data)$|,[a-z][A-Za-z._]{3,}+=|&&|</")
_LINE_END = re.compile(rb"[ \t]{0,80}(?:$|\n|\\[nr]|(?<=\s)(?:#|//|;))")


def syntax_after_operator(site: Site) -> Syntax:
    """`=` without spaces is a shell's or a file's, unless it gives a function's argument."""
    name, before = site.name, site.before
    if site.joint == "=":
        is_among_settings = site.is_parameter or re.search(r"\w=[^\s,(]+ $|literal=$|\b(?:export|set) $", before)
        is_unindented = site.starts_line and not before.endswith((" ", "\t"))
        if name.isupper() or name.startswith("-") or is_among_settings or is_unindented:
            return Syntax.LITERAL
    if not site.starts_line:
        return Syntax.BARE
    above = excerpt(site.data, max(site.start - ENOUGH_TO_JUDGE, 0), site.start)
    is_ini = re.search(r"(?m)^\[[\w .:-]+\]$", above)
    return Syntax.SETTING if "=" not in site.joint or name.isupper() or is_ini else Syntax.STATEMENT


def syntax_after_space(site: Site) -> Syntax:
    """Most words that follow `password` are prose, unless a command or a file's format says otherwise."""
    if re.search(
        r"\b(?:ENV|ARG|setx|(?i:setenv)|set -[a-zU]+|config(?:ure)? set|machine \S+ login \S+) +$", site.before
    ):
        return Syntax.LITERAL
    is_directive = site.name in ("requirepass", "masterauth", "bindpw") or site.data.startswith(
        (b'"', b"'"), site.start
    )
    if is_directive and site.starts_line and site.joint == " ":
        return Syntax.SETTING
    above = excerpt(site.data, max(site.start - ENOUGH_TO_JUDGE, 0), site.start)
    if re.search(r"(?m)^\s*(?:login|user) \S+\n\s*password +\Z", above):
        return Syntax.SETTING
    if site.name.startswith("--") and re.search(r" --?\w+ (?!and |or )\S+ $|^(?:\$ )?[a-z]+-[a-z-]+ $", site.before):
        return Syntax.LITERAL
    return Syntax.NEARBY


def element_text(site: Site) -> Iterator[Value]:
    if inner := _TO_TAG.match(site.data, site.start):
        yield Value(*inner.span(1), Syntax.QUOTED)


def quoted_value(data: bytes, start: int, syntax: Syntax) -> Value | None:
    if not (quoted := _QUOTED.match(data, start)):
        return None
    return Value(*quoted.span(quoted.lastindex or 0), syntax if syntax is Syntax.NEARBY else Syntax.QUOTED)


def ends_line(data: bytes, position: int) -> bool:
    return bool(_LINE_END.match(data, position))


def next_in_list(data: bytes, last: Value) -> Value | None:
    comma = _COMMA.match(data, last.end)
    return quoted_value(data, comma.end(), last.syntax) if comma else None


def readings(site: Site, syntax: Syntax) -> Iterator[Value]:
    """How far the value may reach, the longest reading first."""
    data, start = site.data, site.start
    has_quote = data.startswith((b'"', b"'"), start)
    if has_quote and _BETWEEN_STRINGS.match(data, start + 1):
        return
    if quoted := quoted_value(data, start, syntax):
        yield quoted
        return
    start += has_quote  # the text was cut before the closing one
    limit = start + ENOUGH_TO_JUDGE
    if syntax is not Syntax.BARE and not site.is_parameter and (word := _TO_SPACE.match(data, start, limit)):
        phrase = _PHRASE.match(data, start, limit + ENOUGH_TO_JUDGE)
        if phrase and (values.is_app_password(phrase[0].decode()) or re.search(r"(?i)phrase|mnemonic", site.name)):
            yield Value(*phrase.span(), syntax)
        if word.end() == limit:
            yield Value(start, limit, syntax, _TO_SPACE)
            return
        end = start + len(_without_closers(word[0], site))
        if syntax in (Syntax.LITERAL, Syntax.NEARBY) or ends_line(data, end):
            yield Value(start, end, syntax)
            return
        syntax = Syntax.BARE
    word = _TO_PUNCTUATION.match(data, start, limit)
    if word and not data.startswith((b"(", b"[", b"{"), word.end()):
        yield Value(start, start + len(word[0].rstrip(b".:")), syntax, _TO_PUNCTUATION if word.end() == limit else None)


def _without_closers(word: bytes, site: Site) -> bytes:
    """Punctuation belongs to a password, unless it closes something or starts the next setting."""
    if site.name.endswith("SECRET_KEY") and site.starts_line and len(word) >= 50:
        return word  # Django's have every sign in them
    word = _NEXT_SETTING.split(word)[0].rstrip(b",;.:")
    for opening, closing in (b"()", b"[]", b"{}"):
        if word.count(closing) > word.count(opening):
            word = word.removesuffix(bytes([closing]))
    return word
