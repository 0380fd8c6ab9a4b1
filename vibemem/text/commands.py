"""Passwords that are known by their place in a command, a query or a call, with no name beside them."""

import re
from collections.abc import Iterator

from vibemem.text import values
from vibemem.text.evidence import is_possible_secret
from vibemem.text.matching import PASSWORD, QUOTE, SECRET, Reader, Rule, Span, compiled, excerpt

_SPACE = r"(?: |\\\n)+"
_ARGUMENTS = rf"""(?:{_SPACE}(?:[^\s|;&]+|"[^"\n]*"|'[^'\n]*'))*?{_SPACE}"""
_BARE = r"""([^\s"'`\\;|<>(-][^\s"'`\\;|]*[^\s"'`\\;|,.)])"""
_QUOTED = r"""(?:"([^"\n]+)"|'([^'\n]+)'|\\+"([^"\\\n]+)\\+")"""
_VALUE = rf"(?:{_QUOTED}|{_BARE})"
_USER = rf"""(?:{QUOTE})?[^\s:%"']*"""

# A command, and what comes right before its password.
_AFTER_A_FLAG = (
    (r"mysql\w*|mariadb(?:-\w+)?|7za?|(?:un)?rar", "-p"),
    (r"(?:docker|podman|nerdctl|buildah|skopeo|oras|registry|az|oc|cf|argocd) +login|twine +upload", "-p +"),
    (r"mongo(?:sh|dump|restore|export|import)?|cqlsh|couchbase-cli|cypher-shell", "-p +"),
    (r"(?:redis|valkey)-cli", "-a +"),
    (r"sqlcmd|bcp|mosquitto_[ps]ub|(?:un)?zip|ipmitool", "-P +"),
    (r"ldap(?:search|add|modify|delete|whoami|passwd)|security +add-\w+-password", "-w +"),
    (r"doctl +auth +init", "-t +"),
    (r"xfreerdp3?", "/p:"),
    (r"nuget +push", "(?:-k|-ApiKey) +"),
    (r"ssh-keygen", "-[NP] +"),
    (r"openssl", "(?:-k +|-pass(?:in|out|word)? +pass:)"),
)
# The same where the password follows a user's name.
_AFTER_A_USER = (
    (r"curl", rf"(?:-[uU] *|--(?:proxy-)?user[ =]){_USER}:"),
    (r"https?|xh", rf"(?:-a |--auth[ =]){_USER}:"),
    (r"smbclient|rpcclient", rf"-U *{_USER}%"),
    (r"lftp", r"-u +\w+,"),
    (r"sqlplus|expdp|impdp", r"\w+/"),
)
_LAST_ARGUMENT = (
    r"sshpass +-p *",
    r"htpasswd +(?:-\w+ +)*-\w*(?:nB?b|bB?n)\w* +\S+ +",
    r"htpasswd +(?:-\w+ +)*-[a-mo-zA-Z]*b[a-mo-zA-Z]* +(?:-\w+ +)*[^\s-]\S* +\S+ +",
    r"rabbitmqctl +(?:add_user|change_password) +\S+ +",
    r"wpa_passphrase +\S+ +",
    r"alias +set +\S+ +http\S+ +\S+ +",
)
_READS_A_SECRET = (
    r"sudo +-S|--pass(?:word|phrase)-(?:stdin|fd)|--with-token|passwd +--stdin|kinit|cryptsetup"
    r"|secrets? (?:put|set|create|versions add)|vercel env add"
)
_ECHO = r"(?:echo(?: -\w+)?|printf(?: '%s')?) +"
_SQL = (
    r"(?i:identified (?:with \w+ )?by|(?:with|encrypted|login|(?:user|role) \S+) password ?=?"
    r"|set password (?:for \S+ )?=|= ?password\() *N?"
)

_SIGNS_IN = (
    r"(?:(?i:login|log_in|sign_?in|auth|authenticate|credentials?|connect|connection)|\bPDO|\bmysqli|Client"
    r"|jwt\.(?:sign|verify|encode|decode)|createHmac|hmac\.[nN]ew|Fernet|cookieParser)\(|auth ?= ?[(\[]"
)
_TAKES_A_PAIR = (
    r"(?:(?:\.login|WiFi\.begin|(?:Basic|Digest)Auth|NetworkCredential|PasswordCredentials)\("
    r"|(?:auth|creds|credentials) ?= ?[(\[])"
)
_CALL = rf"""(?:{_SIGNS_IN})[^()\n]*["'][^()\n]*"""
_ARGUMENT = re.compile(rb"""(?:^|[(\[,] *)b?\\*(["'])([^"'\\\n]+)\\*\1(?= *(?:$|[,\]]))""")


def _is_password(value: str) -> bool:
    """What follows `-p` may be a port, as in `docker run mysql`, or the rest of another program's option."""
    is_other = re.fullmatch(r"[\d.]+(?::\d+)+|3306|27017|rint0?|rune|erm|ath|ort(?:=.*)?|(?:\.|~)?/.*", value)
    return is_possible_secret(value) and not is_other


def _in_command(command: str, before_password: str, value: str) -> Rule:
    pattern = rf"(?:^|[^\w/-]|bin/|\\n)(?:{command}){_ARGUMENTS}{before_password}{value}"
    return Rule(PASSWORD, pattern, _is_password, hint=rf"(?:{command}) ")


def _find_in_calls(data: bytes) -> Iterator[Span]:
    """A password comes after the user's name, and a key may stand alone."""
    for call in compiled(_CALL).finditer(data):
        for number, argument in enumerate(_ARGUMENT.finditer(data, call.start(), call.end())):
            value = excerpt(data, *argument.span(2))
            is_first = number == 0 and not argument[0].startswith(b",")
            if not values.looks_like_password(value) or re.search(r"[=;]\w|@[\w-]+\.|:\d+$|^\w{8}-\w{4}-", value):
                continue
            if not is_first and len(value) >= 8 and not call[0].startswith(b"Client") and not values.is_hash(value):
                yield Span(*argument.span(2), PASSWORD)
            elif len(value) >= 24 and values.is_random(value) and not (is_first and values.is_hash(value)):
                yield Span(*argument.span(2), SECRET)


COMMAND_RULES: tuple[Rule | Reader, ...] = (
    *(_in_command(command, flag, _VALUE) for command, flag in _AFTER_A_FLAG),
    *(_in_command(command, flag, _VALUE) for command, flag in _AFTER_A_USER),
    *(Rule(PASSWORD, rf"\b{command}{_VALUE}", _is_password, hint=command.split()[0]) for command in _LAST_ARGUMENT),
    Rule(SECRET, rf"""(?:-u|--user) +(?:{QUOTE})?([\w-]{{20,}}):[xX]?(?:[\s"']|$)""", values.is_random, "-u |--user "),
    Rule(SECRET, r"(?:vault +login|\bAUTH(?: +\w+)?|\bnet +user +\S+) +([^\s\"'`]+)", values.looks_like_password),
    Rule(PASSWORD, rf"\b{_ECHO}{_VALUE} *\|[^|;&\n]*(?:{_READS_A_SECRET})", _is_password, _READS_A_SECRET),
    Rule(
        PASSWORD,
        rf"""\b{_ECHO}(?:{QUOTE})?[\w.-]+:{_BARE}(?:{QUOTE})? *\| *(?:sudo +)?chpasswd""",
        _is_password,
        hint="chpasswd",
    ),
    Rule(
        PASSWORD,
        rf"""\b(?:echo -n|printf) +(?:{QUOTE})?(?:[\w.-]+:)?{_BARE}(?:{QUOTE})? *\| *base64(?: -w ?0)? *(?:$|[\n)])""",
        values.looks_like_password,
        hint=r"\| *base64",
    ),
    Rule(PASSWORD, rf"(?:-stdin|--with-token|sudo +-S [^<\n]*) *<<< *{_VALUE}", _is_password, hint="<<<"),
    Rule(PASSWORD, rf"ConvertTo-SecureString +(?:-\w+ +)*{_QUOTED}", _is_password),
    Rule(PASSWORD, rf"{_SQL}\\*'([^'\\\n]+)\\*'", _is_password, r"(?i:identified |password[ (=])"),
    Rule(PASSWORD, rf"(?i:identified by) {_VALUE}", values.looks_like_password),
    Rule(PASSWORD, rf"""{_TAKES_A_PAIR} ?\\*["'][\w.@+-]+\\*["'], *{_QUOTED} ?[)\]]""", _is_password, _TAKES_A_PAIR),
    Reader(_SIGNS_IN, _find_in_calls),
)
