"""What a name says about its value: `DB_PASSWORD` holds a secret, `password_file` does not, and `token` may."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from vibemem.text.values import vocabulary, words


class Holds(Enum):
    PASSWORD = auto()  # people choose it, so it can be any word
    SHARED_SECRET = auto()  # people or machines make it
    KEY = auto()  # machines make it, and it grants access
    TOKEN = auto()  # the same, unless it belongs to a parser, a model or a theme
    ANY_KEY = auto()  # as often that of a map or a file
    RECORD_KEY = auto()  # nearly always that


class Meaning(NamedTuple):
    holds: Holds
    is_doubtful: bool  # other words may change the sense, as in `forgotPassword`


PASSWORD_TRANSLATIONS = (
    "passwort|kennwort|wachtwoord|contraseña|contrasena|senha|hasło|пароль|Пароль|密码|密碼|パスワード|비밀번호"
)
# Every name that `read_name` accepts has one of these in it.
PASSWORD_STEMS = rf"(?i:pass|pw|psk|secret|mnemonic|seed_?phrase|pin\b|{PASSWORD_TRANSLATIONS})"
KEY_STEMS = (
    r"(?i:key|token|auth|cred|salt|pepper|bearer|jwt|hmac|seed"
    r"|sess(?:ion)?id|cookie|pat\b|appid|sonar\.login|密钥|令牌)"
)

_SERVICES = vocabulary("db pg ssh smtp mail ftp user admin root redis mysql require store key bind ldap proxy")
_PASSWORD = re.compile(
    rf"\w*(?:password|passwd|passphrase|passcode|pwd|{PASSWORD_TRANSLATIONS})"
    rf"|(?:{'|'.join(sorted(_SERVICES))}|)(?:pass|pw)|psk|passe|mnemonic|masterauth"
)
_NOUN = re.compile(r"(?!monkey|turkey|hockey|hotkey|sacred)(\w*?)(secret|token|key|credential|cred)(s?)")
_OTHER_TOKENS = vocabulary("auth pat salt pepper bearer jwt hmac sessionid phpsessid jsessionid 密钥 令牌")

# What the word before `key`, `token` or `secret` says of it.
_GRANTS_ACCESS = vocabulary(
    """api access secret private priv signing sign encryption encrypt enc crypt auth authentication master licence
    license account subscription app application admin service role shared preshared hmac jwt session refresh bearer
    deploy personal oauth bot webhook consumer developer security functions write ingest sas aes recovery unseal"""
)
_IS_CHOSEN = vocabulary("jwt session client app signing cookie webhook api hmac auth nextauth token shared consumer")
_IS_PUBLIC = vocabulary("public pub publishable site")
_OPENS_NOTHING = {
    "key": _IS_PUBLIC | vocabulary("cache idempotency host gpg pgp kms socket project issue verify instrumentation"),
    "token": vocabulary(
        """page next prev previous continuation pagination cursor sync cancel cancellation lock resume progress
        starting request change update idempotency bos eos pad unk mask color colour design"""
    ),
    "secret": vocabulary("existing pull"),
}
_FINDS_A_RECORD = vocabulary(
    """partition sort row primary secondary foreign unique object map hash index lookup storage query group dedupe
    dedup translation message item node entry record file metadata"""
)

# After the word for a secret, these say that the value is a fact about it.
_ABOUT = vocabulary(
    """id ids name names file files filename path dir url uri endpoint length len size min max type kind count header
    field label hint prompt ttl expiry expires expiration timeout lifetime age at hash hashed digest sha checksum
    fingerprint policy ref arn env var prefix suffix format pattern regex error message text title placeholder
    required enabled mode method algorithm alg version usage limit budget address addr contract mint symbol provider
    source store location stdin command cmd encoder strength rounds domain issuer audience scope user username email
    selector class index code chars alias model"""
)
_CHANGES_NOTHING = vocabulary(
    """prod production staging stage dev test live local value val data base b hex plain plaintext raw str string old
    new primary secondary confirm confirmation again phrase"""
)
_ACTIONS = vocabulary(
    """forgot forgotten reset show hide enter change invalid wrong incorrect missing no has is use need needs ask
    empty toggle validate check label error err msg get on weak hashed encrypted"""
)


def qualifier(text_before: str) -> str:
    """The end of the text if that belongs to a name of several words, as `API ` does to `API Key`."""
    last = re.search(r"\b([A-Za-z]+) $", text_before[-20:])
    known = (_GRANTS_ACCESS, _FINDS_A_RECORD, *_OPENS_NOTHING.values())
    return last[0] if last and any(last[1].lower() in each for each in known) else ""


@lru_cache(maxsize=1 << 12)
def read_name(name: str) -> Meaning | None:
    """None if the name does not speak of a secret. The last word that does decides."""
    if name.endswith(("user.signingkey", "proxy_pass", "cgi_pass")) or name == "signingkey":
        return None  # git's is the id of a key, and nginx passes requests on
    parts = [word for word in words(name) if not word.isdigit()]
    for position in reversed(range(len(parts))):
        before, word, after = parts[:position], parts[position], set(parts[position + 1 :]) - _CHANGES_NOTHING
        if noun := _NOUN.fullmatch(word):
            holds = _noun_holds(noun[2], [*before, noun[1]] if noun[1] else before, name, is_plural=bool(noun[3]))
        elif not (holds := _word_holds(word, before[-1] if before else "", name)):
            continue
        if not holds or after & _ABOUT or (after and holds is Holds.ANY_KEY and not name.isupper()):
            return None
        # Tests pass too, and compilers make passes.
        is_ambiguous = word in ("pass", "pw") and not name.isupper() and not _SERVICES.intersection(before)
        return Meaning(holds, is_doubtful=bool(after or is_ambiguous or _ACTIONS.intersection(before[-2:])))
    return None


def _word_holds(word: str, previous: str, name: str) -> Holds | None:
    if name in ("PWD", "OLDPWD") or word in _OTHER_TOKENS or (word == "login" and previous.endswith("sonar")):
        return Holds.TOKEN
    if _PASSWORD.fullmatch(word) or (previous, word) == ("seed", "phrase"):
        return Holds.PASSWORD
    if word == "pin" and previous in ("card", "sim", "user", "admin", "security", "hsm", "key"):
        return Holds.PASSWORD
    return Holds.ANY_KEY if word in ("seed", "cookie", "appid") and name != "appId" else None


def _noun_holds(noun: str, before: list[str], name: str, *, is_plural: bool) -> Holds | None:
    previous = before[-1] if before else ""
    grants_access = previous in _GRANTS_ACCESS
    is_public = noun != "secret" and not grants_access and _IS_PUBLIC.intersection(before[-2:])
    if is_public or previous in _OPENS_NOTHING.get(noun, ()) or name in ("ClientToken", "--client-token"):
        return None
    if noun.startswith("cred"):
        return Holds.KEY
    if is_plural:
        return Holds.TOKEN if grants_access or noun == "secret" else None
    if noun == "secret":
        return Holds.SHARED_SECRET if previous in _IS_CHOSEN or name.isupper() else Holds.KEY
    if noun == "token":
        return Holds.KEY if grants_access or name.isupper() else Holds.TOKEN
    if grants_access:
        return Holds.SHARED_SECRET if previous == "secret" else Holds.KEY
    return Holds.RECORD_KEY if previous in _FINDS_A_RECORD else Holds.ANY_KEY
