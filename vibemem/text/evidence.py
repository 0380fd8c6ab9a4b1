"""Judge a value together with its name and the way the two are written.

The database is often the only copy of a session. So the less the name and the syntax say, the more the value must.
"""

import re
from enum import Enum, auto

from vibemem.text import values
from vibemem.text.matching import PASSWORD, SECRET
from vibemem.text.names import PASSWORD_TRANSLATIONS, Holds, read_name


class Syntax(Enum):
    LITERAL = auto()  # nothing but data stands here: `NAME=value` in a shell, a flag, a connection string
    QUOTED = auto()  # a string, which may also be a label or the name of a field
    SETTING = auto()  # a line of YAML or INI
    STATEMENT = auto()  # a line of code, or of a file of settings that looks like one
    BARE = auto()  # where code would have a variable
    NEARBY = auto()  # the name is only close to the value, as in a list of arguments


# Types, states and the defaults that every tutorial has.
_STOCK_WORDS = values.vocabulary(
    """none null nil true false yes undefined string text number boolean bytes varchar object unknown default required
    optional hidden empty blank unset missing present absent correct sensitive masked secure plain plaintext password
    passwd pass secret token auto random prompt omit include same-origin inherit read write bcrypt scrypt hashed
    encrypted nullable postgres mysql root admin guest user username current-password new-password not-set"""
)
_SENTENCE_WORDS = values.vocabulary(
    "the a an is are be to of for or and not no your you must enter please with in de du la le"
)
_SECRET_WORD = re.compile(rf"(?i)pass|pwd|secret|token|key|credential|\block\b|{PASSWORD_TRANSLATIONS}")
_NAME_IN_CODE = re.compile(
    r"[A-Za-z][a-z]++(?:[A-Z]++[a-z]*+)+|_*[a-z]+(?:[_.:-]+[A-Za-z]+)+|[A-Z]+(?:[_-][A-Z\d]+)+|X(?:-[A-Za-z]+)+"
)
_TYPE = re.compile(r"[A-Z]\w*[a-z\d](?:Key|Token|Secret|Credentials?|Str|String)")
# A contract's address, keys that are meant for a web page, public keys and digests.
_PUBLIC = re.compile(
    r"0x[0-9a-fA-F]{40}$|pk[_.](?:live_|test_|eyJ)|phc_|sb_publishable_|ssh-|AAAA[BCE]\w{3}|age1|MIIBIjAN|MF[kw]w"
    r"|(?i:sha\d+[:-])"
)


def mark_for(name: str, value: str, syntax: Syntax) -> bytes | None:
    """The mark to put in place of the value, or None if it is no secret."""
    if not (meaning := read_name(name)) or len(value) < 4 or not is_possible_secret(value):
        return None
    if values.is_something_else(value) or _PUBLIC.match(value):
        return None
    if syntax is not Syntax.QUOTED and values.is_code(value):
        return None
    if syntax not in (Syntax.QUOTED, Syntax.LITERAL) and _TYPE.fullmatch(value):
        return None
    if meaning.is_doubtful:
        syntax = Syntax.NEARBY
    match meaning.holds:
        case Holds.PASSWORD:
            return PASSWORD if _is_password(name, value, syntax) else None
        case Holds.SHARED_SECRET:
            is_secret = len(value) >= 6 and _is_password(name, value, syntax)
        case _ if " " in value or not value.isascii():
            is_secret = False
        case Holds.TOKEN if name.lower().endswith("auth") and (login := re.fullmatch(r"\w+[:/](.+)", value)):
            is_secret = values.looks_like_password(login[1]) or values.is_long_key(value)
        case Holds.KEY if syntax is not Syntax.NEARBY:
            is_secret = len(value) >= 8 and _is_key(value, syntax)
        case Holds.KEY | Holds.TOKEN:
            is_secret = values.is_long_key(value)
        case Holds.ANY_KEY:
            is_secret = _is_unnamed_key(name, value, syntax)
        case Holds.RECORD_KEY:
            is_secret = bool(re.fullmatch(r"[A-Za-z0-9+/]{42,}=+", value)) and values.is_random(value)
    return SECRET if is_secret else None


def is_possible_secret(value: str) -> bool:
    """All that is asked of a value in a place where only a password can stand."""
    is_stock = value.lower() in _STOCK_WORDS
    return len(value) >= 3 and not (is_stock or values.is_placeholder(value) or values.is_made_up(value))


def _is_password(name: str, value: str, syntax: Syntax) -> bool:
    if " " in value:
        return values.is_app_password(value) or (syntax is not Syntax.NEARBY and _is_passphrase(name, value))
    if not value.isascii():  # a password in any script, as opposed to a translation of the word
        return bool(re.search(r"[0-9]", value)) and not re.search(r"[\u3000-\u9fff]{3}", value)
    if values.looks_like_password(value):
        return True
    if syntax in (Syntax.STATEMENT, Syntax.BARE, Syntax.NEARBY) or _names_a_secret(name, value, syntax):
        return False
    if syntax is Syntax.LITERAL:
        return True
    is_label = re.fullmatch(r"[A-Z][a-z]+[?:.!]?", value) and not name.isupper()
    if syntax is Syntax.QUOTED:
        return not is_label and any(map(str.isalnum, value))
    is_state = re.fullmatch(r"[a-z-]+(?:ed|ing|able|less)", value)
    return not is_state and bool(re.fullmatch(r"\d{4,}|[a-z][a-z\d-]{6,}|\w+(?:-\w+){2,}", value))


def _is_passphrase(name: str, value: str) -> bool:
    """Words that make no sentence."""
    spelt = value.split()
    if re.search(r"(?i)mnemonic|seed", name):
        return len(spelt) >= 12 and value.islower()
    if _SENTENCE_WORDS.intersection(value.lower().split()) or _SECRET_WORD.search(value) or not value.isascii():
        return False
    if re.search(r"[(){}\[\]<>=|:,]", value):
        return False
    is_grouped_key = value.replace(" ", "").isalnum() and values.is_random("".join(spelt))
    return (value[0].islower() and len(spelt) >= 3) or is_grouped_key or any(map(values.looks_like_password, spelt))


def _names_a_secret(name: str, value: str, syntax: Syntax) -> bool:
    """A field, a variable or an entry in a vault: `PASSWORD = "dbPassword"`."""
    if "".join(values.words(value)) in "".join(values.words(name)):
        return True
    if syntax is Syntax.LITERAL and not value.isupper():
        return False
    return bool(_NAME_IN_CODE.fullmatch(value) and (value.isupper() or "." in value or _SECRET_WORD.search(value)))


def _is_key(value: str, syntax: Syntax) -> bool:
    if values.is_random(value) or (len(value) >= 16 and value.isdigit()):
        return True
    if syntax in (Syntax.STATEMENT, Syntax.BARE) and value.isidentifier():
        return False
    return values.looks_like_password(value)


def _is_unnamed_key(name: str, value: str, syntax: Syntax) -> bool:
    """`MAILGUN_KEY` says more than `key`, which needs a value that is no id, hash or path."""
    if len(value) < 20 or not values.is_random(value) or not re.fullmatch(r"(?:base64:)?[\w+/.~-]+=*", value):
        return False
    is_qualified = len(values.words(name)) > 1
    if syntax is Syntax.LITERAL or (is_qualified and name.isupper()):
        return True
    if is_qualified and re.fullmatch(r"(?:\w+-)?[0-9a-f]{32}", value):
        return syntax is not Syntax.NEARBY
    return len(value) >= 24 and not any(values.is_hash(part) and len(part) > 7 for part in re.split(r"[/_.-]", value))
