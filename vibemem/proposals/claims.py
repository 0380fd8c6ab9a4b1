"""Reading a sentence as a claim: what it is about, the values that it gives, and what it denies."""

import re
from dataclasses import dataclass
from functools import lru_cache

from vibemem.proposals import vocabulary
from vibemem.proposals.vocabulary import FAMILIES, FILLERS, NEGATIONS, SYNONYMS
from vibemem.search.english import stem
from vibemem.text.words import UNSPACED, fold

NUMBER = "number"
_CHARACTERS_READ = 4000

# Folding would make spaces of these, and a negation would then reach into the next clause.
_IN_ASCII = str.maketrans({"’": "'", **dict.fromkeys("，；：—", ", "), **dict.fromkeys("。！？", ". ")})
_ASIDES = re.compile(r"See also \[\[[^\]\n]*\]\]\.?|(?<=\])\([^)\s]*\)|\[redacted:[a-z0-9-]+\]|(?<=\w)'s\b")
_LETTER = rf"[^\W{UNSPACED}]"
_TOKEN = re.compile(
    rf"[,;:.!?](?!{_LETTER})|\n|毫秒|分[钟鐘]|小[时時]|[{UNSPACED}]|{_LETTER}+(?:[-./:@'+]+{_LETTER}+)*(?:\+\+|#)?"
)
_QUANTITY = re.compile(r"v?(\d+(?:[.:/-]\d+)*)-?([a-z]{0,12})")
_WEEKDAYS = dict(zip("一二三四五六日天", ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun", "sun"), strict=True))
# In "step 2" the number is a name, and not a value.
_NUMBERED = re.compile(
    r"""\b(step|phase|stage|issue|ticket|pr|bug|note|item|case|worker|service|shard|server|host|rule|part|module|task
        |adr|rfc|sprint|option|tier|team|room|incident|migration|fact|entry|job)\ \#?(\d+)\b
        (?!\.\d|\ (?:times|(?:second|minute|hour|day)s?)\b)""",
    re.IGNORECASE | re.VERBOSE,
)


def _how_often(period: re.Match[str]) -> str:
    return f"{period[1].lower().replace('day', 'dai')}ly"


def _in_digits(numeral: re.Match[str]) -> str:
    """A Chinese number under a hundred."""
    digits = numeral[0].translate(str.maketrans("一二两兩三四五六七八九", "12223456789"))
    tens, ten, ones = digits.partition("十")
    return f" {tens or 1}{ones or 0} " if ten else f" {digits} "


_REWRITES = (
    (_NUMBERED, r"\1_\2"),
    (
        re.compile(r"\b(?:un(?=safe|supported|necessary|available|stable)|dis(?=allowed)|in(?=compatible|valid))"),
        "not ",
    ),
    (re.compile(r"\b(?:can't|cannot|won't|dont|doesnt)\b|n't\b", re.IGNORECASE), " not"),
    (re.compile(r"\b(?:instead of|rather than|in place of)\b|而不是|而非", re.IGNORECASE), ", not "),
    (re.compile(r"\b(prefer\w* .{1,40}) over\b", re.IGNORECASE), r"\1, not"),
    (re.compile(r"\b(?:but|because|since|so|therefore|or else)\b", re.IGNORECASE), ","),
    (re.compile(r"(?:^|(?<=[.!?] ))no[,.]", re.IGNORECASE), ""),
    (re.compile(r"\bhalf an hour\b", re.IGNORECASE), "30 minutes"),
    (re.compile(r"\b(after|for|within|is|lasts?) an? (?=(?:second|minute|hour|day|week)\b)"), r"\1 1 "),
    (re.compile(r"\b(?:every|each) (hour|day|night|week|month|year)\b", re.IGNORECASE), _how_often),
    (re.compile(r"\b(is|are|turned|switched|stays?) on(?= (?:by default|in|for)\b|[.,;]|$)"), r"\1 enabled"),
    (re.compile("(?<![每周週期拜第同])[一二两兩三四五六七八九十]{1,3}(?=[次天秒]|分[钟鐘]|个?小[时時])"), _in_digits),
    (re.compile(r"\bpull request", re.IGNORECASE), "PR"),
    (re.compile(r"(?<=\d),(?=\d{3}\b)"), ""),
    (
        re.compile(r"不[要能可得再准]?|(?<![特区區分识識级級类類性])[别別](?![名人的])|禁止|勿|[没沒]有?|[无無]需"),
        " not ",
    ),
    (re.compile("(?:[周週]|星期|[礼禮]拜)([一二三四五六日天])"), lambda day: f" {_WEEKDAYS[day[1]]}day "),
)


@dataclass(frozen=True, slots=True)
class Term:
    word: str
    """A stem, or a number in one spelling."""
    spelling: str
    after: str
    """The word before it, however little that says."""
    family: str | None
    """Set on a value, such as a number or a weekday."""
    denied: bool

    @property
    def is_name(self) -> bool:
        """Such as Stripe, eu-west-1 or MAX_ROWS. The capital that starts a sentence does not count."""
        return not self.spelling.isalpha() or any(map(str.isupper, self.spelling[0 if self.after else 1 :]))


@dataclass(frozen=True, slots=True)
class Claim:
    terms: tuple[Term, ...]
    words: frozenset[str]
    denied: frozenset[str]
    negative: bool
    contrasts: bool
    """It denies one thing and affirms another, as in "pnpm, not npm"."""


@lru_cache(maxsize=1 << 14)
def claim_of(text: str) -> Claim:
    clauses = _clauses(text)
    terms = tuple(term for clause, _ in clauses for term in clause)
    negative = any(is_negative for _, is_negative in clauses)
    affirms = any(clause and not is_negative for clause, is_negative in clauses)
    denied = frozenset(term.word for term in terms if term.denied)
    return Claim(terms, frozenset(term.word for term in terms), denied, negative, negative and affirms)


def sentences(text: str) -> list[str]:
    return [part for part in re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n", text[:_CHARACTERS_READ]) if part.strip()]


def _clauses(text: str) -> list[tuple[list[Term], bool]]:
    """The terms of each clause, and whether it is negative. "Never without" is not."""
    text = _ASIDES.sub(" ", fold(text[:_CHARACTERS_READ].translate(_IN_ASCII)))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    clauses: list[tuple[list[Term], bool]] = []
    terms: list[Term] = []
    negative, after = False, ""
    for token in [*_TOKEN.findall(text), "."]:
        lower = token.lower()
        if not token[0].isalnum() and token[0] != "_":
            clauses.append((terms, negative))
            terms, negative, lower = [], False, token if token in ",:" else ""
        elif lower in NEGATIONS:
            negative = not negative if lower == "without" else True
        elif lower not in FILLERS:
            _add(terms, token, after, negative)
        after = lower
    return clauses


def _add(terms: list[Term], token: str, after: str, denied: bool) -> None:
    lower = token.lower()
    last = terms[-1] if terms and terms[-1].spelling.lower() == after else None
    if quantity := _QUANTITY.fullmatch(str(vocabulary.NUMBER_WORDS.get(lower, lower))):
        terms.append(Term(_amount(*quantity.groups()), token, after, NUMBER, denied))
    elif last and last.family == NUMBER and (lower in vocabulary.SECONDS or lower in ("am", "pm", "kb", "mb", "gb")):
        terms[-1] = Term(_amount(last.word, lower), f"{last.spelling} {token}", last.after, NUMBER, denied)
    elif "-" in lower and lower not in FAMILIES and lower.replace("-", "").isalpha() and len(lower) < 12:
        for part in token.split("-"):  # "force-push" is also written "force push"
            _add(terms, part, after, denied)
    else:
        word = stem(lower) if lower.isalpha() else lower
        word = SYNONYMS.get(word, word)
        terms.append(Term(word, token, after, FAMILIES.get(word), denied))


def _amount(number: str, unit: str) -> str:
    """An hour is 60 minutes."""
    if unit in vocabulary.SECONDS and re.fullmatch(r"[0-9]{1,12}(?:\.[0-9]+)?", number):
        return f"{float(number) * vocabulary.SECONDS[unit]:g}s"
    return number + unit
