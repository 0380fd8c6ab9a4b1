"""Personal data, which is redacted only where the user asks for it. Numbers with a check digit must pass it."""

import re

from vibemem.text import marks
from vibemem.text.matching import Rule

# Not the middle of a longer word or number, of a decimal fraction or of a UUID.
_START = r"(?:^|[^\w.-]|[A-Za-z]\.|\\[nrt])"
_END = r"\b"


def _is_address(value: str) -> bool:
    """Neither a git remote nor a file such as `logo@2x.png`."""
    is_file = re.search(r"\.(?:png|jpe?g|gif|webp|svg|service|js|ts)$", value)
    return not is_file and not value.startswith("git@")


def _is_card(value: str) -> bool:
    digits = [int(digit) for digit in reversed(value) if digit.isdigit()]
    luhn_sum = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return luhn_sum % 10 == 0


def _is_iban(value: str) -> bool:
    iban = value.replace(" ", "")
    return len(iban) >= 15 and int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1


def _is_social_security_number(value: str) -> bool:
    area, group, serial = map(int, value.split("-"))
    return 0 < area < 900 and area != 666 and group > 0 and serial > 0


def _is_chinese_resident_number(value: str) -> bool:
    digits = [10 if character in "Xx" else int(character) for character in value]
    return sum(digit * 2**place for place, digit in enumerate(reversed(digits))) % 11 == 1


def _is_spanish_identity_number(value: str) -> bool:
    number = int(value[:-1].translate(str.maketrans("XYZ", "012")))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[number % 23] == value[-1]


def _is_brazilian_taxpayer_number(value: str) -> bool:
    digits = [int(digit) for digit in value if digit.isdigit()]
    return all(
        sum(digit * (length + 1 - place) for place, digit in enumerate(digits[:length])) * 10 % 11 % 10
        == digits[length]
        for length in (9, 10)
    )


def _alone(shape: str) -> str:
    return f"{_START}({shape}){_END}"


_CARD = marks.redacted("card")
_ID = marks.redacted("id")

PERSONAL_RULES = {
    "email": (
        Rule(marks.redacted("email"), r"(?:\\[nrt])?(\w[\w.%+-]*@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})\b", _is_address),
    ),
    "card": (
        Rule(_CARD, _alone(r"[2-6]\d{14,15}|3\d{13}|[46]\d{18}"), _is_card),
        Rule(_CARD, _alone(r"[2-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{4,5}"), _is_card),
    ),
    "id": (
        Rule(marks.redacted("iban"), _alone(r"[A-Z]{2}\d\d[A-Z0-9]{11,30}"), _is_iban),
        Rule(
            marks.redacted("iban"),
            _alone(r"[A-Z]{2}\d\d [A-Z0-9]{4}(?: \d[A-Z0-9]{3}| [A-Z0-9]{3}\d)+(?: \d{1,3})?"),
            _is_iban,
        ),
        Rule(_ID, _alone(r"\d{3}-\d\d-\d{4}"), _is_social_security_number),
        Rule(_ID, _alone(r"[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]")),  # UK National Insurance
        Rule(_ID, _alone(r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]"), _is_chinese_resident_number),
        Rule(_ID, _alone(r"[\dXYZ]\d{7}[A-Z]"), _is_spanish_identity_number),
        Rule(_ID, _alone(r"\d{3}\.\d{3}\.\d{3}-\d\d"), _is_brazilian_taxpayer_number),
    ),
}
