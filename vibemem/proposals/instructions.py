"""What a person asks to be remembered, and the corrections that may turn out to be a habit."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from vibemem.proposals import cues
from vibemem.proposals.claims import claim_of
from vibemem.proposals.own_words import Sentence, typed_sentences
from vibemem.proposals.vocabulary import FAMILIES, GENERIC

# A longer prompt sets a task, and its rules are for that task.
_LONGEST_OPENING = 160
_LONGEST_CORRECTION = 1500


class Instruction(NamedTuple):
    sort: Literal["request", "correction"]
    wording: str
    said: str


def instructions_in(prompt: str, opens_session: bool = False) -> Iterator[Instruction]:
    if shortcut := cues.SHORTCUT.fullmatch(prompt):
        sentence = Sentence(shortcut["wording"], shortcut["wording"])
        yield from _instruction("request", _request(sentence) or sentence.text, sentence)
        return
    if not cues.HINT.search(prompt):
        return
    sentences = typed_sentences(prompt)
    objected = False
    while sentences:
        sentence = sentences.pop(0)
        if _is_only_a_cue(sentence) and sentences[1:] and sentences[0].is_listed and sentences[1].is_listed:
            sentences.insert(1, sentence)  # it goes for each item of the list
        if sentences and (_is_only_a_cue(sentence) or _is_an_afterthought(sentences[0])):
            sentence = _joined(sentence, sentences.pop(0))
        if request := _request(sentence):
            yield from _instruction("request", request, sentence)
        elif len(prompt) <= (_LONGEST_OPENING if opens_session else _LONGEST_CORRECTION):
            rule, objected = _rule(sentence, objected)
            if rule and sentences and cues.GOES_ON.match(sentences[0].bare):  # "Don't use npm. Use pnpm."
                remedy = sentences.pop(0)
                rule, sentence = f"{rule} {remedy.text}", _joined(sentence, remedy)
            is_asked = cues.REMEMBER.match(sentence.bare, _past(cues.OPENING, sentence.bare, 0))
            yield from _instruction("request" if is_asked and cues.MANNER.match(rule) else "correction", rule, sentence)


def _request(sentence: Sentence) -> str:
    """What is to be remembered, or nothing."""
    text, bare, _ = sentence
    if cues.QUESTION.search(bare) and not cues.ASKS_POLITELY.search(bare):
        return ""
    if ending := cues.TRAILING.search(bare):
        is_own_resolve = cues.OWN_RESOLVE.search(bare, 0, ending.start() + 1)
        return "" if is_own_resolve else text[_past(cues.OPENING, bare, 0) : ending.start()]
    for clause in cues.AFTER_A_COMMA.finditer(bare):
        if clause[0] == " " and cues.OF_A_PROGRAM.search(bare[: clause.end()]):
            continue  # "the app should load it and remember that it did"
        if rest := _after_cue(bare, _past(cues.OPENING, bare, _past(cues.OBJECTION, bare, clause.end()))):
            return text[rest:]
    start = _past(cues.OPENING, bare, _past(cues.OBJECTION, bare, 0))
    if (ending := cues.TRAILING_HENCEFORTH.search(bare)) and _is_directive(bare[start:]):
        return text[start : ending.start()]
    return ""


def _after_cue(bare: str, start: int) -> int | None:
    """Where the thing to be remembered begins, if a cue stands at `start`."""
    if cue := cues.HENCEFORTH.match(bare, start):
        rest = _past(cues.OPENING, bare, _past_pause(bare, cue.end()))
        return _after_cue(bare, rest) or (rest if _is_directive(bare[rest:]) else None)
    if cue := cues.NOTE_DOWN.match(bare, start):
        rest = _past_pause(bare, cue.end())
        return None if rest == cue.end() and cues.FEATURE.search(bare[rest:]) else _after_cue(bare, rest) or rest
    if bare.startswith(("记得", "記得"), start):
        return _past_pause(bare, start + 2) if cues.HABIT.search(bare, start) else None
    if not (cue := cues.REMEMBER.match(bare, start)):
        return None
    rest, joint = _past_pause(bare, cue.end()), (cue["joint"] or "").strip().lower()
    if joint == "to":  # otherwise it is a step of the task at hand
        return rest if cues.HABIT.search(bare, start) or re.search(cues.FOR_LATER, bare) else None
    if joint == "that" and cues.REMINISCENCE.match(bare, rest):
        return None
    is_plain = joint or ("mind" in cue[0].lower() and len(bare[rest:].split()) > 3)
    return rest if is_plain or cues.STATEMENT.match(bare, rest) else None


def _rule(sentence: Sentence, objected: bool) -> tuple[str, bool]:
    """The rule that it lays down, if any, and whether it only objects, so that the next sentence may hold the rule."""
    text, bare, _ = sentence
    opening = start = _past(cues.OPENING, bare, 0)
    while (further := _past(cues.OBJECTION, bare, start)) > start:
        start = further
    objected = objected or start > opening
    start = _past(cues.OPENING, bare, start)
    if not bare[start:].strip():
        return "", objected
    if cues.QUESTION.search(bare) and not cues.ASKS_POLITELY.search(bare):
        return "", False
    if (cue := cues.REMEMBER.match(bare, start)) and (cue["joint"] or "").strip() == "to":
        return text[cue.end() :], False
    says_how = cues.STATEMENT.match(bare, start) or cues.DIRECTIVE.match(bare, start) or cues.CONTRAST.search(bare)
    words = claim_of(text[start:]).words
    is_answer = objected and says_how and (len(words) > 1 or any(word in FAMILIES for word in words))
    if cues.RULE.match(bare, start) or (is_answer and not cues.OF_THE_MOMENT.match(bare, start)):
        return re.sub(r"^not to\b", "Do not", text[start:]), False
    return "", False


def _instruction(sort: Literal["request", "correction"], wording: str, sentence: Sentence) -> Iterator[Instruction]:
    wording = wording[: ending.start()] if (ending := cues.NAGGING.search(wording)) else wording
    wording = " ".join(wording.split()).rstrip("-–— ")
    words = claim_of(wording).words
    says_something = words - GENERIC or len(words) >= (2 if sort == "request" else 3)
    is_passing = cues.PASSING.search(sentence.bare) or cues.NOT_YET.search(sentence.bare)
    if says_something and not is_passing and not cues.ONLY_A_SUBJECT.match(wording):
        yield Instruction(sort, _capitalised(wording), sentence.text)


def _capitalised(wording: str) -> str:
    """Unless it starts with a name such as npm or setup.py."""
    return wording[0].upper() + wording[1:] if re.match(r"(?=\S*[aeiouy])[a-z']+(?: |$)", wording) else wording


def _is_directive(bare: str) -> bool:
    return bool(cues.DIRECTIVE.match(bare)) and not cues.SPECULATES.search(bare)


def _is_only_a_cue(sentence: Sentence) -> bool:
    """Such as "Remember this:" with the rest on the next line."""
    has_cue = any(cue.search(sentence.bare) for cue in (cues.REMEMBER, cues.NOTE_DOWN, cues.HENCEFORTH))
    return has_cue and sentence.bare.endswith((":", "："))


def _is_an_afterthought(sentence: Sentence) -> bool:
    """Such as "Please remember that." after the thing itself."""
    return bool(cues.TRAILING.match(sentence.bare))


def _joined(first: Sentence, second: Sentence) -> Sentence:
    return Sentence(f"{first.text} {second.text}", f"{first.bare} {second.bare}")


def _past(pattern: re.Pattern[str], text: str, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start


def _past_pause(text: str, start: int) -> int:
    return len(text) - len(text[start:].lstrip(" ,，:：–—"))
