"""Secrets in URLs, connection strings and HTTP headers."""

import re

from vibemem.text import marks, values
from vibemem.text.evidence import is_possible_secret
from vibemem.text.matching import PASSWORD, QUOTE, SECRET, Rule

_AUTHORIZATION = marks.redacted("authorization")
_WEBHOOK = marks.redacted("webhook")

_WEBHOOK_PATHS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/",
    r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/",
    r"\.office\.com/webhook(?:b2)?/",
    r"hooks\.zapier\.com/hooks/catch/",
    r"(?:feishu\.cn|larksuite\.com)/open-apis/bot/v2/hook/",
    r"maker\.ifttt\.com/trigger/\w+/(?:json/)?with/key/",
    r"api\.(?:netlify\.com/build_hooks|vercel\.com/v1/integrations/deploy)/",
    r"hc-ping\.com/",
)
_KEY_IN_PATH = r"(?:infura\.io/(?:ws/)?v3|alchemy(?:api)?\.(?:com|io)/v2|quiknode\.pro)/"
_USER = r"""[^\s:/?#"'<>\[\]]*"""
_HOST = r"@[\w\[$%{]"
_HAS_A_USER = r"\S@"
_CREDENTIAL = r"([\w.~+/|:-]{8,}=*)"


def _is_url_password(value: str) -> bool:
    """In `http://localhost:8080/a@b` it is a port and a path."""
    return is_possible_secret(value) and not re.match(r"\d+[/?#,\\]|/|(?:port|PORT)/", value) and value != "pwd"


def _is_credential(value: str) -> bool:
    """What follows `Authorization:` or `Bearer`, which in prose and code is a word or a variable."""
    return not value.startswith("AWS4-") and values.looks_like_password(value)


def _is_basic_credential(value: str) -> bool:
    return len(value) % 4 == 0 and not value[1:].islower() and is_possible_secret(value)


def _is_made_by_a_machine(value: str) -> bool:
    return values.is_random(value) and values.looks_like_password(value)


def _is_hook(path: str) -> bool:
    return not values.is_masked(path) and any(map(str.isdigit, path))


WEB_RULES = (
    Rule(_WEBHOOK, rf"(?:{'|'.join(_WEBHOOK_PATHS)})([\w/@-]{{14,}})", _is_hook),
    Rule(SECRET, rf"{_KEY_IN_PATH}([\w-]{{20,}})", values.is_random),
    Rule(PASSWORD, rf"""://{_USER}:([^\s/"'<>`]+){_HOST}""", _is_url_password, _HAS_A_USER),
    Rule(PASSWORD, rf"""://{_USER}:([^\s"'<>`@:,]+){_HOST}""", _is_url_password, _HAS_A_USER),
    Rule(SECRET, rf"https?://([\w-]{{20,}})(?::(?:x-oauth-basic)?)?{_HOST}", values.is_random, _HAS_A_USER),
    Rule(PASSWORD, r"""\w:([^\s"'`:/]+)@(?:tcp|unix)\(""", is_possible_secret, hint=r"@(?:tcp|unix)\("),
    Rule(PASSWORD, r"""jdbc:oracle:\w+:\w+/([^\s"'@]+)@""", is_possible_secret),
    Rule(
        _AUTHORIZATION,
        rf"(?i:authorization)(?:(?:{QUOTE})?\]? *(?:=>|[:=])|{QUOTE},)[ \t]*(?:{QUOTE})?(?:[A-Za-z-]+ +)?{_CREDENTIAL}",
        _is_credential,
        "(?i:authorization)",
    ),
    Rule(_AUTHORIZATION, r"(?i:authorization)\W{1,6}Basic +([A-Za-z0-9+/]{6,}=*)", _is_basic_credential),
    Rule(_AUTHORIZATION, r"(?:[bB]earer|Basic|SSWS) +([\w.~+/|-]{16,}=*)", _is_made_by_a_machine),
    Rule(
        marks.redacted("signature"),
        r"[?&;](?:sig|Signature|X-(?:Amz|Goog)-Signature)=([\w%+/=~-]{28,})",
        _is_made_by_a_machine,
    ),
    Rule(SECRET, r"[?&]code=([\w%/.=-]{20,})", _is_made_by_a_machine),  # OAuth, and Azure Functions
)
