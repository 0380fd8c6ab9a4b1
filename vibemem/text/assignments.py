"""Find the places where a name is given a value, in any language or format, and have each pair judged."""

import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vibemem.text import marks, syntax, values
from vibemem.text.evidence import Syntax, mark_for
from vibemem.text.matching import QUOTE, SECRET, Reader, Span, compiled, excerpt, line_before
from vibemem.text.names import KEY_STEMS, PASSWORD_STEMS, qualifier, read_name
from vibemem.text.syntax import Site, Value


class Link(NamedTuple):
    """What stands between a name and its value, in a pattern that both RE2 and Python read."""

    pattern: str
    read: Callable[[Site], Iterator[Value]]
    after: str = ""  # how the text before the name must end


def _assigned(site: Site) -> Iterator[Value]:
    # Neither `src/reset_password:142:def`, `arn:aws:secretsmanager:secret:shop-a1b2c3` nor `--- PASS: TestLogin2`.
    is_path = site.before.endswith(("/", ":", "${")) or re.match(rb"\d+[:-]|:", site.data[site.start : site.start + 8])
    if not (site.joint == ":" and is_path) and (site.name, site.joint) != ("PASS", ": "):
        yield from syntax.readings(site, syntax.syntax_after_operator(site))


def _spaced(site: Site) -> Iterator[Value]:
    if not site.before.endswith("/") and site.name.lower() != "pass":
        yield from syntax.readings(site, syntax.syntax_after_space(site))


def _written_as(how: Syntax) -> Callable[[Site], Iterator[Value]]:
    return lambda site: syntax.readings(site, how)


def _fallback(site: Site) -> Iterator[Value]:
    """`${NAME:?…}` and `${NAME:+…}` have none, and `${NAME:0:8}` is a slice."""
    if not re.match(rb"[?+]|\d+[:}]", site.data[site.start : site.start + 4]):
        yield from syntax.readings(site, Syntax.LITERAL)


def _set_apart(site: Site) -> Iterator[Value]:
    """In a list or on the next line, where a word without quotes may as well be the next setting."""
    yield from _argument(site)
    if site.joint.startswith(":") and site.joint.endswith(" ") and "\n" in site.joint:
        for value in syntax.readings(site, Syntax.NEARBY):
            if syntax.ends_line(site.data, value.end):
                yield value


def _second_argument(site: Site) -> Iterator[Value]:
    """Further on in a list, a name is more likely one among other names."""
    if re.search(r"""(?i:env|define|environ\.\w+|setProperty|\.put|\.fill)\( ?\\*["']#?$""", site.before):
        yield from _argument(site, Syntax.QUOTED)
    elif site.name.startswith("--") or re.search(r"""[({] ?\\*["'`](?:[^,()/][^,()]*)?$""", site.before):
        yield from _argument(site)


def _argument(site: Site, how: Syntax = Syntax.NEARBY) -> Iterator[Value]:
    """One without quotes is a variable."""
    if syntax.quoted_value(site.data, site.start, how):
        yield from syntax.readings(site, how)


_CLOSE = rf"(?:{QUOTE}\]?|\*\*| \d| \[\w+\])?"
_NEXT_LINE = r"(?:\n|\\n)(?: *\d+(?:\t|→))?[+-]?[ \t]*"
_STRING_TYPE = r"(?:&(?:'static )?|Final\[|Optional\[)?(?:(?:Secret)?[sS]tr(?:ing)?|bytes)(?:[\]?]| \| None)?"
_TYPE = rf"(?:: ?{_STRING_TYPE}| string| As String|\[\d*\])"
_WRAPPER = r"(?:\[\]byte|(?:new )?(?:\w+\.)?(?:Secret\w*|String|Some)(?:::\w+)?|Buffer\.from)\(|\w*Field\(default="
_OPERATOR = r"(?:=>|[:?]?=|:(?:\*\*)?|<-|：)"

_LINKS = (
    # The fallback of a shell's variable, or of Spring's.
    Link(r":[-=]?", _fallback, after=r"\$\{$"),
    Link(rf"{_CLOSE} [=!]==? ", _argument),
    Link(rf"{_CLOSE}{_TYPE}?[ \t]*{_OPERATOR}[ \t]*(?:{_WRAPPER}|[|>][+-]?{_NEXT_LINE})?", _assigned),
    Link(rf"{_CLOSE} ?[:=](?:{_NEXT_LINE}(?:- )?| ?[(\[]\s*)", _set_apart),
    Link(rf"(?:{QUOTE})?[)\]]? *(?:\|\||\?\?|\?:| or)\s+|{QUOTE}\)(?:\.unwrap_or\w*\((?:\|_\| )?| \{{ )", _argument),
    # As in `getenv("NAME", "value")`, `setPassword("value")` and `getByLabel("Password").fill("value")`.
    Link(rf"{QUOTE}(?:\]{QUOTE})?, *(?:default(?:_?[vV]alue)? ?[=:] ?)?", _second_argument),
    Link(rf"\(|{QUOTE}(?:\]{QUOTE})?\)+\.(?:fill|type|send_?[kK]eys|setValue)\(", _argument),
    # XML, and property lists.
    Link(r'(?: \w+="[^"<>\n]*")*>(?:<!\[CDATA\[)?', syntax.element_text, after=r"<(?:\w+:)?$"),
    Link(
        rf"{QUOTE}>|</key>\s*<string>|</name>\s*<value>", syntax.element_text, after=r"""(?:name|key)(?:=\\*["']|>)$"""
    ),
    # The name and the value as two fields: Kubernetes, XML attributes, lists in JSON, Terraform, secret stores.
    Link(
        rf"(?:{QUOTE})?,?(?:{_NEXT_LINE}| *)(?:{QUOTE})?(?:Parameter|android:)?[vV]alue(?:{QUOTE})? *[:=] *",
        _written_as(Syntax.SETTING),
    ),
    Link(r'" \{(?:\n\s*(?:type|description|sensitive|nullable) +=[^\n]*)*\s+default += ', _written_as(Syntax.QUOTED)),
    Link(rf"(?:{QUOTE})? +(?:--body|-b|--value|--secret-string)[ =]", _written_as(Syntax.LITERAL)),
    # Flags, directives and the rows of a table.
    Link(rf"(?:{QUOTE})?(?:[ \t]*(?:\||│)[ \t]*|[ \t]+)", _spaced),
)

# RE2 passes over most of what cannot be a secret, which saves asking about each `key: name` in Python.
_ANY_LINK = rf"""[\w.-]*(?:{"|".join(link.pattern for link in _LINKS)})(?:[bru@]?{QUOTE})?"""
_SIGN = r"""[^\s"'`\\,]"""
_PASSWORD_START = rf"{_SIGN}{{2}}"
_KEY_START = rf"{_SIGN}{{6,}}[0-9!@#]|[0-9]{_SIGN}{{7}}|{_SIGN}+[0-9]{_SIGN}{{5}}|(?:\w\.)?[\w+/-]{{16}}|\[redacted"
_PAIR = rf"{PASSWORD_STEMS}{_ANY_LINK}(?:{_PASSWORD_START})|{KEY_STEMS}{_ANY_LINK}(?:{_KEY_START})"

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_NAME_TAIL = re.compile(r"(?:(?!：|│)[\w.\x80-\xff-])++".encode())
_LONGEST_LINK = 400


def _find(data: bytes) -> Iterator[Span]:
    position = 0
    while (pair := compiled(_PAIR).search(data, position)) and (tail := _NAME_TAIL.match(data, pair.start())):
        position = tail.end()  # a value that is no secret may hold a pair that is
        before = line_before(data, tail.start())
        head = _name_head(before) or ("" if data.startswith(b"=", position) else qualifier(before))
        name = head + excerpt(data, *tail.span())
        if read_name(name) and not name.endswith(".") and not re.search(r"[A-Z]\w+::$", before.removesuffix(head)):
            for span in _secrets_after(data, position, before.removesuffix(head), name):
                yield span
                position = span.end


def _name_head(before: str) -> str:
    """The part of a name that precedes the word for a secret."""
    rest = before.rstrip(_NAME_CHARACTERS)
    head = before[len(rest) :]
    if rest.endswith("\\"):
        return head[1:]  # the "n" of a line break in JSON text
    return head


def _secrets_after(data: bytes, name_end: int, before: str, name: str) -> Iterator[Span]:
    following = data[name_end : name_end + _LONGEST_LINK]
    for link in _LINKS:
        if not (joint := re.match(link.pattern.encode(), following)) or not re.search(link.after, before):
            continue
        site = Site(data, name_end + joint.end(), before, name, joint[0].decode(errors="replace"))
        for value in link.read(site):
            if span := _judged(site, value):
                yield span
                if "[" in site.joint:
                    yield from _rest_of_list(site, value)
                return


def _rest_of_list(site: Site, first: Value) -> Iterator[Span]:
    item: Value | None = first
    while item and (item := syntax.next_in_list(site.data, item)) and (span := _judged(site, item)):
        yield span


def _judged(site: Site, value: Value) -> Span | None:
    text = excerpt(site.data, value.start, value.end)
    if value.syntax is Syntax.LITERAL and re.match(r"\[redacted:(?:secret|password)\][(&<>|;{\[)]", text):
        # Earlier rules stopped at punctuation in the middle of a key.
        rest = marks.without(text.encode()).decode()
        mark = SECRET if len(rest) >= 16 and values.looks_like_password(rest) else None
    else:
        mark = mark_for(site.name, text, value.syntax)
    if mark is None:
        return None
    whole = value.rest and value.rest.match(site.data, value.start)
    return Span(value.start, whole.end() if whole else value.end, mark)


ASSIGNMENT_RULE = Reader(f"{PASSWORD_STEMS}|{KEY_STEMS}", _find)
