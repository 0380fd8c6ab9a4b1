"""What is removed by default. Where two rules claim the same text, the earlier names it.

After any change to what the rules remove, raise `RULES_VERSION`.
"""

import re

from vibemem.text import marks, values
from vibemem.text.assignments import ASSIGNMENT_RULE
from vibemem.text.commands import COMMAND_RULES
from vibemem.text.evidence import is_possible_secret
from vibemem.text.listings import COOKIE_RULE, LISTING_RULES
from vibemem.text.matching import PASSWORD, SECRET, Reader, Rule
from vibemem.text.prose import PROSE_RULES
from vibemem.text.shapes import SHAPE_RULES
from vibemem.text.web import WEB_RULES

_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
_BASE64_LINES = rf"{_BASE64}*(?:(?:\n|\\n){_BASE64}{{60,}})*"

# Between the lines of a key come line numbers, quotes, "\n" escapes, diff signs and the file names that grep prints.
_GAP = r"(?:[^A-Za-z]|\\[nrt]|\n[\w./-]+[:-]\d+[:-])*"
_KEY_BEGIN = r"-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_HEADERS = rf"(?:{_GAP}(?:(?:Proc-Type|DEK-Info): [\w,-]+|(?:Version|Comment): [^\n\\]*))*"
_KEY_FIRST_LINE = rf"(?:{_BASE64}{{40,}}|(?:MI|MH|MC|b3Bl){_BASE64}{{8,}})"
_KEY_END = rf"(?:{_GAP}{_BASE64}+){{0,2}}{_GAP}-{{4,5}} ?END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{{4,5}}"
_KEY_FROM_ITS_START = rf"{_KEY_BEGIN}{_KEY_HEADERS}{_GAP}{_KEY_FIRST_LINE}(?:{_GAP}{_BASE64}{{16,}})*(?:{_KEY_END})?"
_KEY_WITHOUT_ITS_START = rf"[A-Za-z0-9+/]{{16,}}(?:{_GAP}{_BASE64}{{40,}})*{_KEY_END}"
_KEY_IN_BASE64 = r"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZB)[A-Za-z0-9+/]{40,}=*"

_PRIVATE_KEY = marks.redacted("private-key")

_AWS_KEY_ID = r"(?:A[KS]IA[A-Z0-9]{16}|\[redacted:aws-key\])"
_AWS_SECRET = rf"""{_AWS_KEY_ID}(?:[^\n]*\n)??[^\n]*?[\s,:"'`]([A-Za-z0-9+/]{{40}})(?:$|[\s,."'`\\)])"""
_HOST = r"(?:[A-Za-z*][\w.*-]*|[\d.]{7,})"
_DATABASE_PORT = r":(?:[56]\d{3}|\*):"
_PGPASS = rf"""(?m)(?:^|[\s"']|→){_HOST}{_DATABASE_PORT}[\w*-]+:[\w.@*-]+:([^\s"':]+)(?:$|["'] >)"""
_CRYPT = r"\$(?:2[aby]|[156y]|apr1|argon2i?d?)\$"


def _is_key_material(text: str) -> bool:
    return values.is_random(re.split(r"[^A-Za-z0-9+/]", text, maxsplit=1)[0])


def _is_random_and_no_hash(value: str) -> bool:
    return values.looks_like_password(value) and values.is_random(value) and not values.is_hash(value)


RULES: tuple[Rule | Reader, ...] = (
    Rule(marks.IMAGE, rf"data:image/[\w.+-]+(?:;[\w=-]+)*;base64,{_BASE64}{{32}}{_BASE64_LINES}"),
    Rule(marks.DATA, rf"data:[\w.+/-]*(?:;[\w=-]+)*;base64,{_BASE64}{{32}}{_BASE64_LINES}"),
    Rule(marks.IMAGE, rf"(?:iVBORw0KGgo|/9j/[24]|R0lGOD[dl]h|UklGR.{{6}}XRUJQ){_BASE64}{{64}}{_BASE64_LINES}"),
    Rule(_PRIVATE_KEY, _KEY_FROM_ITS_START, hint=_KEY_BEGIN),
    Rule(_PRIVATE_KEY, _KEY_WITHOUT_ITS_START, _is_key_material, hint=r"END [A-Z0-9 ]*PRIVATE KEY"),
    Rule(_PRIVATE_KEY, _KEY_IN_BASE64),
    Rule(_PRIVATE_KEY, r"Private-Lines: \d+\s+((?:[A-Za-z0-9+/]{40,}\s)*[A-Za-z0-9+/]{16,}=*)"),
    # The private members of a JSON Web Key.
    Rule(
        _PRIVATE_KEY, r"""["'](?:[dkpq]|d[pq]|qi)\\*["']: ?\\*["']([\w-]{22,})""", values.is_random, r"""kty\\*["']:"""
    ),
    *SHAPE_RULES,
    *WEB_RULES,
    COOKIE_RULE,
    *COMMAND_RULES,
    # The secret half of a pair, close behind its id: AWS's and Twilio's.
    Rule(SECRET, _AWS_SECRET, _is_random_and_no_hash, _AWS_KEY_ID),
    Rule(SECRET, r"""\bAC[0-9a-f]{32}["']?(?::|, *["'])([0-9a-f]{32})\b"""),
    # A line of .pgpass, and one of /etc/shadow or .htpasswd.
    Rule(PASSWORD, _PGPASS, is_possible_secret, _DATABASE_PORT),
    Rule(PASSWORD, rf"\w:({_CRYPT}[\w$./=,+]{{20,}})", hint=f":{_CRYPT}"),
    ASSIGNMENT_RULE,
    *LISTING_RULES,
    *PROSE_RULES,
)
