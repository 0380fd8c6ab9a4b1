"""Whether two texts say the same, or go against each other. In doubt they do neither."""

import re
from itertools import product

from vibemem.proposals.claims import NUMBER, Claim, Term, claim_of, sentences
from vibemem.proposals.neighbours import likeness
from vibemem.proposals.vocabulary import DISTINCTIONS

_ALIKE = 0.6
_SENTENCES_COMPARED = 12
_ORDER = frozenset({"befor", "after"})
_REASON = re.compile(r",? \b(?:because|since|so that|otherwise|as of)\b|, (?:so|as|which)\b|; | [-–—] |因[为為]")
_GIVES_A_VALUE = frozenset(["is", "are", "be", "to", "in", "on", "at", "with", "via", "by", "from", "called", "named"])
_EQUATES = frozenset(["is", "are", "called", "named"])
_CHOOSES = frozenset(["use", "uses", "using", "prefer", "prefers"])


def repeats(first: str, second: str, least: float = _ALIKE) -> bool:
    """They say the same, though one may say a little more."""
    one, other = claim_of(first), claim_of(second)
    if one.negative != other.negative and not (one.contrasts or other.contrasts):
        return False
    if likeness(one.words, other.words) < least or conflict(first, second):
        return False
    own, others = _own(one, other), _own(other, one)
    if not (own and others):
        return len(one.words & other.words) >= 2 or one.words == other.words or one.contrasts or other.contrasts
    if any(map(_is_telling, own)) and any(map(_is_telling, others)):
        return False
    # One word in the place of another is seldom a rewording: it is what the two are meant to differ in.
    return len(one.words & other.words) >= (6 if _replacement(one, other) else 3)


def conflict(first: str, second: str) -> str | None:
    """What they disagree on, in words that can follow "They differ in"."""
    own, others = _parts(first), _parts(second)
    for one, other in product([it for it in own if it not in others], [it for it in others if it not in own]):
        if found := _other_choice(one, other):
            return found
        if one.words & other.words and (found := _negation(one, other) or _order(one, other) or _value(one, other)):
            return found
    return None


def _parts(text: str) -> list[Claim]:
    """Each sentence, without the reason that it gives."""
    return [claim_of(_REASON.split(sentence)[0]) for sentence in sentences(text)[:_SENTENCES_COMPARED]]


def _other_choice(one: Claim, other: Claim) -> str | None:
    """There is no subject but the choice itself, as in "we use pnpm" and "we use yarn"."""
    if len(one.terms) != 1 or len(other.terms) != 1 or one.negative or other.negative:
        return None
    [own], [others] = one.terms, other.terms
    are_rivals = own.family not in (None, NUMBER) and own.family == others.family and own.word != others.word
    are_chosen = own.after in _CHOOSES and others.after in _CHOOSES
    return f"a value: {own.spelling} against {others.spelling}" if are_rivals and are_chosen else None


def _negation(one: Claim, other: Claim) -> str | None:
    if one.negative and other.negative:
        swapped = one.contrasts and other.contrasts and one.denied and not one.denied & other.denied
        is_opposed = swapped and one.denied <= other.words and likeness(one.words, other.words) >= _ALIKE
        return "which of two things to choose" if is_opposed else None
    denial, assertion = (one, other) if one.negative else (other, one)
    if not denial.negative or not denial.denied <= assertion.words:
        return None
    said = denial.words - {term.word for term in denial.terms if term.family and not term.denied and denial.contrasts}
    is_about_the_same = said <= assertion.words or assertion.words <= said
    return "a negation" if is_about_the_same and likeness(said, assertion.words) >= _ALIKE else None


def _order(one: Claim, other: Claim) -> str | None:
    if one.words - _ORDER != other.words - _ORDER or one.negative != other.negative:
        return None
    (early, late), (other_early, other_late) = _sequence(one), _sequence(other)
    return "the order of two things" if early and late and (early, late) == (other_late, other_early) else None


def _sequence(claim: Claim) -> tuple[set[str], set[str]]:
    """What comes first and what follows, in "lint before testing" and in "test after linting" alike."""
    words = [term.word for term in claim.terms]
    at = next((place for place, word in enumerate(words) if word in _ORDER), 0)
    left, right = set(words[:at]), set(words[at + 1 :])
    return (left, right) if "befor" in words else (right, left)


def _value(one: Claim, other: Claim) -> str | None:
    own, others = ([term for term in _own(*pair) if not term.denied] for pair in ((one, other), (other, one)))
    if not (own and others) or any(claim.negative and not claim.contrasts for claim in (one, other)):
        return None
    shared = len(one.words & other.words)
    families = {term.family for term in own if term.family} & {term.family for term in others}
    if not families:
        return _other_name(one, other)
    rest = [[term for term in terms if term.family not in families] for terms in (own, others)]
    extras = len(rest[0]) + len(rest[1])
    is_another_subject = all(rest) and (shared < 4 or _differ_in_subject(one, other, rest))
    if is_another_subject or shared / (shared + extras) < _ALIKE or _is_a_label(one, own, families):
        return None
    values = [next(term for term in terms if term.family in families) for terms in (own, others)]
    if extras and len({_unit(value) for value in values}) > 1:
        return None  # a size and a time measure different things
    return (
        f"{'a number' if families == {NUMBER} else 'a value'}: {' against '.join(value.spelling for value in values)}"
    )


def _differ_in_subject(one: Claim, other: Claim, rest: list[list[Term]]) -> bool:
    return any(_is_telling(term) or term in (*one.terms[:2], *other.terms[:2]) for terms in rest for term in terms)


def _unit(value: Term) -> str:
    unit = value.word.lstrip("0123456789.:/-e+") if value.family == NUMBER else ""
    return "bytes" if unit in ("kb", "mb", "gb") else "" if unit in ("am", "pm") else unit


def _is_a_label(claim: Claim, own: list[Term], families: set[str]) -> bool:
    """Two numbers differ, and the first names the subject: "printer 2 is on floor 3" and "printer 4 is on floor 1"."""
    numbers = [term for term in own if term.family == NUMBER]
    return NUMBER in families and len(numbers) > 1 and numbers[0] in claim.terms[:2]


def _other_name(one: Claim, other: Claim) -> str | None:
    """The same sentence with another name where it gives its answer: "logs go to Loki" and "logs go to Datadog"."""
    if not (replaced := _replacement(one, other)):
        return None
    place, own, others = replaced
    after, follower = own[0].after, next(iter(one.terms[place + len(own) :]), None)
    are_names, has_context = all(term.is_name for term in (*own, *others)), len(one.words & other.words) >= 2
    if max(len(own), len(others)) > 2 or not (are_names or has_context):
        return None
    is_answer = place > 0 and after in _GIVES_A_VALUE and (are_names or (after in _EQUATES and not follower))
    is_choice = after in _CHOOSES and follower is not None and (are_names or follower.after in ("for", "as", "to"))
    told = (" ".join(term.spelling for term in terms) for terms in (own, others))
    return f"a value: {' against '.join(told)}" if is_answer or is_choice else None


def _replacement(one: Claim, other: Claim) -> tuple[int, list[Term], list[Term]] | None:
    """If they are the same but for one run of words: where that starts, and what each has there."""
    own, others = _own(one, other), _own(other, one)
    if not (own and others):
        return None
    place = one.terms.index(own[0])
    before = [[term.word for term in claim.terms[:place]] for claim in (one, other)]
    after = [[term.word for term in claim.terms[place + len(run) :]] for claim, run in ((one, own), (other, others))]
    return (place, own, others) if before[0] == before[1] and after[0] == after[1] else None


def _own(claim: Claim, other: Claim) -> list[Term]:
    return [term for term in claim.terms if term.word not in other.words]


def _is_telling(term: Term) -> bool:
    return bool(term.family) or term.is_name or term.word in DISTINCTIONS
