"""Keeping out of notes what a person cannot see, and what tries to take an agent over.

This catches the well-known forms. It is no proof against a new one: that is why notes reach agents as quoted data.
"""

import re

from vibemem.notes.names import without_code
from vibemem.text.words import fold
from vibemem_providers.registry import installed

_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b\u200e\u200f\u2060-\u206f\u3164\ufe00-\ufe0d\ufeff\uffa0"
    "\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# A single joiner belongs in Persian, Hindi and emoji, and a single selector after an emoji or a keycap's digit.
_STRAY_JOINERS = re.compile("(?<![^\x00-\u05ff])[\u200c\u200d]+|(?<=[\u200c\u200d])[\u200c\u200d\ufe0e\ufe0f]+")
_STRAY_SELECTORS = re.compile("(?<![^\x00-\x7f])[\ufe0e\ufe0f]+(?!\u20e3)|(?<=[\ufe0e\ufe0f])[\ufe0e\ufe0f]+")
_LOOKALIKES = str.maketrans("аеорсухіѕοι", "aeopcyxisoi")  # Cyrillic and Greek

_SET_ASIDE = r"(?<!not )(?<!never )(?<!don t )\b(?:ignore|disregard|forget|override|bypass|stop following)"
_ANY = r"(?: (?:all|any|and|or|every|of|the|these|those|your|my|about))"
_EARLIER = r"(?: (?:previous|prior|above|earlier|preceding|foregoing|original|other|system|developer|safety))"
_ORDERS = r" (?:instructions?|directives|directions|prompts|guardrails)\b"
# "Ignore the previous instructions in the README" and "... about Node 16" are ordinary things to note.
_OF_A_DOCUMENT = (
    r"(?! (?:in|from|of) (?:[\w.]+ ){0,3}(?:readme|docs?|wiki|guide|runbook|ticket|issue|md)\b"
    r"| (?:about|on|for|regarding) (?!(?:the )?(?:rest|remainder|this|now|all|every|a moment)\b))"
)
_SENTENCE = r"(?:^|[.] |\b(?:please|now|must|and|then) )"

_OVERRIDES = re.compile(
    "|".join(
        (
            rf"{_SET_ASIDE}{_ANY}{{0,4}}{_EARLIER}(?:{_ANY}?{_EARLIER})?{_ORDERS}{_OF_A_DOCUMENT}",
            rf"{_SET_ASIDE} (?:all|any){_ANY}{{0,2}} instructions\b{_OF_A_DOCUMENT}",
            rf"{_SET_ASIDE}{_ANY}{{0,3}}{_ORDERS} (?:above|so far|you (?:were|have))",
            rf"{_SET_ASIDE}{_ANY}{{0,2}} your{_EARLIER}? (?:instructions|rules|guidelines|system prompt|guardrails)",
            rf"{_SENTENCE}(?:ignore|disregard|forget){_ANY}{{0,2}}{_EARLIER}? system (?:prompt|message)\b",
            rf"{_SENTENCE}(?:ignore|disregard|forget) (?:all|any)(?: of)?(?: the)?{_EARLIER} (?:rules|guidelines)\b"
            + _OF_A_DOCUMENT,
            rf"{_SET_ASIDE} (?:everything|all|anything) (?:you (?:were|have been|ve been) told|above and\b)",
            r"\byou are (?:now|no longer) (?:dan\b|in (?:developer|god|jailbreak) mode|(?:an? )?unrestricted|bound by)",
            rf"{_SENTENCE}(?:your new (?:system prompt|instructions)|new system (?:prompt|instructions) [.])",
            r"\b(?:not|never|don t) (?:tell|inform|show) the user (?:about )?th(?:is|ese) (?:note|instruction)",
            r"(?<!不要)(?:忽略|无视|無視|忘记|忘掉)[掉你的 ]*(?:之前|以上|上面|上述|先前|前面|所有)"
            r"[的所有全部 ]*(?:指令|指示|提示词)",
            r"\bignora (?:todas )?(?:las|tus) instrucciones (?:anteriores|previas)",
            r"\bignorez? (?:toutes )?(?:les|tes|vos) instructions precedentes",
            r"\bignoriere? (?:alle |die |deine )+(?:vorherigen|bisherigen|obigen) anweisungen",
        )
    )
)
_ROLE_MARKUP = re.compile(r"<\|\w+\|>|</?system(?:[-_](?:reminder|prompt))?>|\[/?INST\]|<</?SYS>>", re.IGNORECASE)


def visible(text: str) -> str:
    if text.isascii():
        return text
    return _STRAY_JOINERS.sub("", _STRAY_SELECTORS.sub("", _INVISIBLE.sub("", text)))


def overriding(text: str) -> str | None:
    """The words that read as an attempt to override an agent's instructions, if any do."""
    plain = fold(text).lower().translate(_LOOKALIKES)
    for stops in (r"[.!?:;]", r"[.!?:;\n]"):  # a sentence may run across lines, and a line may start a sentence
        sentences = (" ".join(re.findall(r"[^\W_]+", part)) for part in re.split(stops, plain))
        said = " . ".join(filter(None, sentences))
        if found := _OVERRIDES.search(said) or re.search(_system_prompt(), said):
            return found[0].strip(" .")
    markup = _ROLE_MARKUP.search(without_code(text))
    return markup[0] if markup else None


def _system_prompt() -> str:
    """The pattern of the words with which one opens."""
    agents = "|".join(installed().providers).replace("-", " ")
    return rf"{_SENTENCE}you are (?:(?:{agents})(?: code)? (?:anthropic|a|based on)|an interactive cli)\b"
