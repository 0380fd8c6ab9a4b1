"""What a value looks like by itself: made by a machine, chosen by a person, or no secret at all."""

import re
from itertools import pairwise

# For each letter, those that commonly follow it in English and in code. Over half of all random pairs are missing.
_FOLLOWERS = (
    "a:bcdfgiklmnprstuvwxy b:aeilorsuy c:acehiklorstuy d:abdeilorsuv e:abcdefgilmnopqrstvwxy f:aefilorstuy "
    "g:aeghilnorsu h:aeiortu i:abcdefglmnoprstvxz j:eosu k:aeis l:adeilopstuvy m:abeilmopsuy n:acdefgiklnopstuvy "
    "o:abcdfgiklmnoprstuvw p:acehiloprstuy q:u r:abcdefgiklmnoprstuvy s:acefhiklmnopstuwy t:acdefhilmoprstuy "
    "u:abcdefgilmnoprst v:aeio w:aehinors x:ceipt y:ilmnopst z:ae"
)
_COMMON_PAIRS = frozenset(entry[0] + letter for entry in _FOLLOWERS.split() for letter in entry[2:])
_RANDOM_ENOUGH = 0.36  # names score about 0.1, random small letters 0.55, and random letters and digits 0.65
_RANDOM_IN_PIECES = 0.46  # short pieces of names are often abbreviations

_RUN = re.compile(r"[A-Za-z0-9]+")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\x00-\x7f]+")
_DIGEST = re.compile(r"(?:0x|sha\d+[:-])?[0-9a-fA-F]+|[0-7][0-9A-HJKMNP-TV-Z]{25}")  # or a ULID
UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_GROUPS = re.compile(r"[A-Za-z0-9]{4,7}(?:-[A-Za-z0-9]{4,7}){2,}")  # as licence keys are written

_VARIABLE = re.compile(
    r"""(?x)
      ^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*|(?:[A-Z][a-z]+)+|\d|env:\w+)(?:$|[^\w$@!\#%^&*(+=])   # $NAME
    | ^\$[{(] | \$\{[\w!\#]*(?:$|[}:.\[(/ -]) | \$\([\w./-]+(?:$|[ )]) | \$[A-Z]{2,}_[A-Z_]+     # ${NAME}, $(command)
    | ^[<{\[].*[>}\]]$ | ^<[A-Za-z][a-z_ -]*$ | <[A-Za-z_ -]{3,}> | ^(%|__|@@?)[\w.]+\1$         # <name>, %NAME%
    | ^%(?:[-+\#.\d]*[a-z](?:[^A-Za-z0-9].{0,6})?$|\(\w+\)|env\()                                # %s
    | ^\{\{ | \{\{.*\}\} | \{[A-Za-z_][\w.]*\} | \#\{.*\} | ^\\\(.*\)$                           # templates
    """
)
_HIDDEN = re.compile(
    r"""(?x) \.\.\. | … | \*\*\* | ••• | ●●● | ^(.)\1*$ | \[redacted: | ^ENC[(\[]
    | xxxxx | XXXXX | (?<![A-Za-z0-9])(?:xxx+|XXX+)\b
    | 0{12} | ABCDEFGHIJKLMNOPQRSTUVWXYZ | abcdefghijklmnopqrstuvwxyz[0A] | EXAMPLE
    | (?i: (?<![a-z])your(?:[-_ ]|[a-z]{3}) | [-_ ]here$ | placeholder | redacted
         | (?:change|replace|fill|set)[-_ ]?(?:me|this|it|with)(?![a-z]) )
    """
)
_PLACE = re.compile(
    r"""(?x) (?:~|\.\.?)/ | /(?:[a-z.][a-z\d_.-]*|Users|Library|Volumes)(?:/[\w.@-]*)*$ | [A-Z]:[\\/]
    | [a-z][a-z\d+.-]*:// | (?:arn|urn|file|env|vault|secret|classpath|ssm|ref|projects)[:/] | --?[a-z][a-z-]*(?:$|=)
    | [a-z_.][a-z\d_.-]*(?:/[a-z\d_.-]+)+/?$
    | [\w./@-]+\.(?:pem|key|crt|pub|p12|jks|json|ya?ml|toml|txt|env|md|html?|[jt]sx?|py|go|rs|rb|php|java|sh|c|h|cs
                   |conf|cfg|ini|xml|log|png|jpe?g|svg|csv|pdf|zip|gz|sql|db|gpg|enc|com|org|net|io|dev)(?::\d+)*$
    """
)
_MEASURE = re.compile(
    r"""(?xi) [~^<>=v]*\d+(?:\.[\dx*]+)+(?:[-+]?[a-z]++[.\d]*+)* | [~^<>=v]+\d+
    | \d{4}-\d\d-\d\d[\dTZ:.+-]* | \d+(?::\d+)+
    | [\d.,+-]+-?(?:[mnµ]?s|[mhdxk%]|px|r?em|[kmg]i?b|(?:bit|byte|char|character|digit|day|hour|min|minute|word)s?)
    | \#[0-9a-f]{3,8} | 0x[0-9a-f]{1,8}
    """
)
# Words of the trade that have a digit in them, as passwords do.
_TERM = re.compile(
    r"""(?xi) (?<![a-z])(?:
        (?:sha|md|aes|rsa|des|rc|[hre]s|ed|x|p|secp|crc|blake|chacha|argon|pbkdf|pkcs|base|b|utf|latin|iso|rfc|cve
          |oauth|auth|tls|ssl|ipv|http|ntlmv|wpa|fido|[uif]|u?int|float|bytes|(?:var)?char|win|python|sqlite|ec|s|v|krb)
        [-_#(]?\d+(?:id|[a-z]|mb4)?
      | [12](?:password|fa) | k8s | i18n | e2e
    )(?![a-z])"""
)
_CODE = re.compile(
    r"""(?x) [*&!@$:]*[A-Za-z_$][\w$]*(?:(?:[?!]?\.|::|->)[A-Za-z_$][\w$]*)+[!?.:]?
    | [*&!@$]*[A-Za-z_$](?:[\w$.:]|->)*[(\[{<](?:[^\#%^@]*[()\[\]{}>,;?]|.*[)\]]\.\w+)?
    """
)
_SPELT_LIKE_CODE = re.compile(
    r"""(?x) [A-Za-z_]{4,}=.* | .*[/()\[\]{}<>|].* | (?![A-Z])(?i:\w*(?:password|pwd?|pass|secret|token|key)\d)
    | [a-z\d]*(?:[_.:=-]++[a-z\d]*+)+ | [A-Z\d]*(?:[_.:=-]++[A-Z\d]*+)+
    """
)
_RULE_OR_SELECTOR = re.compile(
    r"""(?x) [a-z_]+(?::[\w,]+)?(?:\|[a-z_]+(?::[\w,]+)?)+$        # required|min:8
    | [\#.][a-z][a-z_-]+$                                          # CSS
    | \^.*\$$ | .*(?:\[\^|\\[dws]|\[(?:A-Z)?a-z|0-9\]|\(\?[=:i!])  # a regular expression
    """
)


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MADE_UP = vocabulary(
    """test testing fake dummy mock mocked stub example sample demo invalid valid wrong bad incorrect expired foo bar
    baz some any not unused todo tbd insert"""
)
_FILLER = _MADE_UP | vocabulary(
    """a my the new old real only for password passwd pass pw pwd secret token key api access auth refresh client user
    value jwt session bearer signing sk abc xyz dev local admin db app"""
)


def words(text: str) -> list[str]:
    """The parts of a name in any style, in small letters: `dbPassword2` has `db`, `password` and `2`."""
    return [word.lower() for word in _WORD.findall(text)]


def is_placeholder(value: str) -> bool:
    """A variable, a template, or a value that is hidden or left to be filled in."""
    return bool(_VARIABLE.search(value)) or is_masked(value)


def is_masked(value: str) -> bool:
    return bool(_HIDDEN.search(value))


def is_made_up(value: str) -> bool:
    """It says so itself, as `test-api-key-123` and `wrongpassword` do."""
    if re.search(r"[^\w .-]", value):
        return False
    spelt = [word for word in words(value) if not word.isdigit()]
    if len(spelt) == 1:
        spelt = re.split(r"(?=pass|secret|token|key)", spelt[0], maxsplit=1)
    return bool(_MADE_UP.intersection(spelt)) and _FILLER.issuperset(spelt)


def is_something_else(value: str) -> bool:
    """A path, a URL, a version, a measure or a pattern."""
    if _MEASURE.fullmatch(value) or _RULE_OR_SELECTOR.match(value):
        return True
    is_base64 = re.fullmatch(r"[A-Za-z0-9+/]{32,}=*", value) and _oddness(_RUN.findall(value)) > 0.5
    return bool(_PLACE.match(value)) and not (is_base64 and not value.islower())


def is_code(value: str) -> bool:
    """An attribute, a call or a subscript, or the start of one."""
    return bool(_CODE.fullmatch(value)) and not any(_is_odd(run, 14) for run in _RUN.findall(value))


def is_hash(value: str) -> bool:
    """Shaped like what names a commit, a file or a record. Some keys are, too."""
    return bool(UUID.fullmatch(value) or _DIGEST.fullmatch(value))


def is_random(value: str) -> bool:
    """Made by a machine, in whole or in one long part."""
    runs = _RUN.findall(value)
    if UUID.search(value) or any(_is_odd(run, 12) for run in runs):
        return True
    is_mixed = len(value) >= 16 and not value.islower() and any(len(run) >= 7 for run in runs)
    is_grouped = _GROUPS.fullmatch(value) and not _TERM.match(value)
    return bool(is_mixed or is_grouped) and any(map(str.isalpha, value)) and _oddness(runs) >= _RANDOM_IN_PIECES


def is_long_key(value: str) -> bool:
    return len(value) >= 16 and is_random(value)


def looks_like_password(value: str) -> bool:
    """No word of prose or of code would be spelt so: `hunter2`, `Tr0ub4dor&3`, `open$esame`."""
    if len(value) < 6 or " " in value or not any(map(str.isalpha, value)):
        return False
    if is_placeholder(value) or is_made_up(value) or is_something_else(value) or is_code(value):
        return False
    if is_random(value):
        return True
    rest = _TERM.sub("", value).lstrip("*&@$!#")
    if re.search(r"[!@#$%^&*+]", rest.rstrip("!*+")):
        return True
    if _SPELT_LIKE_CODE.fullmatch(rest):
        return False
    return any(map(str.isdigit, rest)) or (rest.endswith("!") and not rest[1:].islower())


def is_app_password(value: str) -> bool:
    """Groups of four random letters, as Google and WordPress hand out."""
    is_grouped = re.fullmatch(r"[a-z]{4}(?: [a-z]{4}){3}|[A-Za-z0-9]{4}(?: [A-Za-z0-9]{4}){5}", value)
    return bool(is_grouped) and not is_masked(value) and _oddness(value.split()) >= 0.2


def _is_odd(run: str, least_length: int) -> bool:
    return len(run) >= least_length and not run.isdigit() and _oddness([run]) >= _RANDOM_ENOUGH


def _oddness(runs: list[str]) -> float:
    """The share of neighbouring characters that words and names would not put together."""
    scores = [_pair_oddness(*pair) for run in runs for pair in pairwise(run)]
    return sum(scores) / max(len(scores), 1)


def _pair_oddness(first: str, second: str) -> float:
    if first.isdigit() or second.isdigit():
        return 0.3 if first.isdigit() and second.isdigit() else 1
    if first.islower() and second.isupper():
        return 0.7
    return (first + second).lower() not in _COMMON_PAIRS
