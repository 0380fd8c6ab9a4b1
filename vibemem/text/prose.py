"""Secrets that a person hands over in a sentence: "my password is …", "use … as the API key"."""

import re
from collections.abc import Iterator

from vibemem.text import values
from vibemem.text.evidence import is_possible_secret
from vibemem.text.matching import ENOUGH_TO_JUDGE, PASSWORD, SECRET, Reader, Rule, Span, compiled, excerpt, line_before
from vibemem.text.names import PASSWORD_TRANSLATIONS

_PASSWORD_NOUN = rf"(?i:\b(?:pass(?:word|phrase|code|wd| is)|pwd?|mot de passe|mật khẩu)\b|{PASSWORD_TRANSLATIONS})"
_KEY_NOUN = r"(?i:(?:\b|api_?|_)(?:key|token|secret)\b|\bcredentials?\b)|\bPAT\b|密钥|令牌"
_LOGIN_NOUN = r"(?i:\b(?:credentials|creds|log ?in|sign in|logged in|account)\b)"
_FILLER = r"(?:[ ,]+[A-Za-z'(][A-Za-z'.@()-]*)*"
_THEN_A_KEY = rf"""(?:{_KEY_NOUN}){_FILLER}(?:[\s:=,`"'*>(-]|是|为|：|—)+[\w+/.~-]{{16}}"""

_WORD = re.compile(rb"[!-~]+")
_KEY = re.compile(rb"[\w+/.~=-]+")
_WRAPPING = b"\"'`*(),.;:<>"
_MOST_WORDS = 9
# The word right before a secret, unless that follows the noun at once.
_LEADS_IN = values.vocabulary(
    "s is was to be now its it's use try using with - -- = -> => ist lautet es est value here"
)
# After one of these, the sentence is about something else.
_TURNS_AWAY = values.vocabulary(
    """commit commits hash hashed sha digest checksum fingerprint id ids uuid request trace session revision version
    branch file address contract named called name length public cache idempotency primary username column field
    variable function line error see like"""
)
_HARMLESS_BEFORE = re.compile(
    r"(?i)\b(?:public|publishable|host|cache|primary|foreign|idempotency|partition|gpg|pgp|rsa|ed25519|ecdsa|ssh|page|"
    r"continuation|pagination|object|site|kms|duplicate|unknown|missing|lock)[ _-]$|cache|--[\w-]*$"
)
_GRANTS_ACCESS = re.compile(r"(?i)api|access|auth|secret|private|licen[sc]e|bearer|\bmy |\bour |here|\bnew |\buse ")


def _following_words(data: bytes, start: int) -> Iterator[tuple[int, int, bool]]:
    """The rest of the sentence: where each word is, and whether the one before leads in to it."""
    is_led_in = True
    last_end = start
    for count, found in enumerate(_WORD.finditer(data, start, start + 4 * ENOUGH_TO_JUDGE)):
        text = found[0].split(b"\\n")[0]
        word = text.strip(_WRAPPING).rstrip(b"?")
        gap = data[last_end : found.start()]
        if count > _MOST_WORDS or b"[redacted:" in word or word.decode().lower() in _TURNS_AWAY:
            return
        if b"\n" in gap and not (is_led_in and count and data[last_end - 1 : last_end] in b":`s"):
            return
        if word:
            word_start = found.start() + text.index(word)
            yield word_start, word_start + len(word), is_led_in or not gap.isascii()
        if text != found[0] or text.endswith((b".", b";")) or re.search(rb"[(){}\[\]=]\W|\w[({=]", text):
            return
        is_led_in = word.decode().lower() in _LEADS_IN or text.endswith(b":") or (is_led_in and not word)
        last_end = found.end()


def _stands_alone(data: bytes, end: int) -> bool:
    """The noun is a word of a sentence, and not the start of a name, a path or a string."""
    return data[end : end + 1] in b" ," or data[end] > 0x7F or data.startswith((b":\n", b"? ", b"'s "), end)


def _find_passwords(data: bytes) -> Iterator[Span]:
    for noun in compiled(_PASSWORD_NOUN).finditer(data):
        if not _stands_alone(data, noun.end()):
            continue
        for start, end, is_led_in in _following_words(data, noun.end()):
            if is_led_in and (length := _password_length(data, start, end)):
                yield Span(start, start + length, PASSWORD)
                break


def _password_length(data: bytes, start: int, end: int) -> int:
    word = excerpt(data, start, end)
    if values.is_app_password(excerpt(data, start, start + 19)):
        return 19
    if values.looks_like_password(word) and not re.search(r"^[%+]|[(){}\[\]=<\\\"]|@[\w-]+\.\w|^\w+:", word):
        return end - start
    # A plain word needs the sentence to say outright that it is the password.
    is_quoted = re.search(r"""(?i)password is:? ["']$""", line_before(data, start)) and data[end : end + 1] in b"\"'"
    is_stated = re.search(r"(?i)pass(?:word|code|phrase) is:? $", line_before(data, start))
    is_unlike_prose = re.fullmatch(r"\d{4,}|[a-z]{3,}(?:-[a-z]{3,}){3,}|[A-Z][a-z]+(?:-[A-Za-z]+){2,}", word)
    return end - start if (is_quoted or (is_stated and is_unlike_prose)) and is_possible_secret(word) else 0


def _find_keys(data: bytes) -> Iterator[Span]:
    for sentence in compiled(_THEN_A_KEY).finditer(data):
        noun = compiled(_KEY_NOUN).search(data, sentence.start(), sentence.end())
        before = line_before(data, noun.start())[-30:]
        if not _stands_alone(data, noun.end()) or _HARMLESS_BEFORE.search(before):
            continue
        for start, end, is_led_in in _following_words(data, noun.end()):
            word = excerpt(data, start, end)
            if not is_led_in or not _is_key(word):
                continue
            says_so = _GRANTS_ACCESS.search(before + noun[0].decode()) or b"oken" in noun[0]
            if not values.is_hash(word) or says_so:
                whole = _KEY.match(data, start) if end - start > ENOUGH_TO_JUDGE else None
                yield Span(start, whole.end() if whole else end, SECRET)
            break


def _is_key(word: str) -> bool:
    if not re.fullmatch(r"[\w+/.~-]{20,}=*", word) or re.match(r"pk_|0x\w{40}$|AAAA", word):
        return False
    if len(re.findall(r"(?<![A-Za-z0-9])[a-z]{3,}[-_./]", word)) > 1:
        return False  # a name with a hash in it
    return values.looks_like_password(word) and values.is_random(word)


_VALUE = r"""[`"']?([^\s`"',;]*[^\s`"',;.)])[`"']?"""
_IS_THE = r" (?:as|is|for) (?:the|my|our|your|an?) (?:\w+ ){0,2}"

PROSE_RULES: tuple[Rule | Reader, ...] = (
    Reader(rf"(?:{_PASSWORD_NOUN})(?:[ ,?'\x80-\xff]|:\n)", _find_passwords),
    Reader(r"(?i:key|token|secret|credentials?)[ ,:?\x80-\xff]|PAT|密钥|令牌", _find_keys),
    Rule(PASSWORD, rf"(?:^|\s){_VALUE}{_IS_THE}password\b", values.looks_like_password, hint=" password"),
    Rule(
        SECRET,
        rf"(?:^|\s){_VALUE} (?:as|is) (?:the|my|our) (?:\w+ )?(?:(?i:api) key|token|secret)\b",
        _is_key,
        hint=r"(?i:api) key| token| secret",
    ),
    # A user's name and a password as a pair.
    Rule(
        PASSWORD,
        rf"""{_LOGIN_NOUN}(?: [a-z]+){{0,4}}:? `?[\w.@+-]+`?(?: / |:|\.\w+`? and ){_VALUE}(?:[\s.,)]|$)""",
        values.looks_like_password,
        _LOGIN_NOUN,
    ),
)
