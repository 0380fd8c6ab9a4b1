"""Choosing what of a long session a model is given."""

from collections.abc import Iterable
from typing import NamedTuple

from vibemem.base.transcript import Message
from vibemem.render.sections import quoted, size
from vibemem.store.addresses import TOOL_KINDS
from vibemem.text import marks

BUDGET = 160_000
"""Bytes: some 45,000 tokens, which leaves room to work in the smallest of the agents' contexts."""

_LONGEST_WORDS = BUDGET // 8
_LONGEST_TOOL_TEXT = 2000
_OPENING_PROMPTS = 3  # the first may be a greeting
_OVERHEAD = 40  # a heading
_TURN_OVERHEAD = 240  # the frame around the work


class Fitted(NamedTuple):
    texts: dict[int, str]
    """By their place among the messages."""
    left_out: int
    shortened: int


def fit(messages: list[Message]) -> Fitted:
    """All, if it fits. Otherwise long texts lose their middles, and if that is not enough some messages go."""
    texts = [message.text for message in messages]
    if sum(map(len, texts)) <= BUDGET and sum(map(_cost, messages, texts)) <= BUDGET:
        return Fitted(dict(enumerate(texts)), 0, 0)
    texts = [_ends(each.text, _LONGEST_TOOL_TEXT if each.kind in TOOL_KINDS else _LONGEST_WORDS) for each in messages]
    kept: dict[int, str] = {}
    spent = 0

    def take(places: Iterable[int], share: float) -> None:
        nonlocal spent
        for place in (place for place in places if place not in kept):
            if spent + (cost := _cost(messages[place], texts[place])) > BUDGET * share:
                return
            kept[place] = texts[place]
            spent += cost

    def of_kind(*kinds: str) -> list[int]:
        return [place for place, message in enumerate(messages) if message.kind in kinds]

    prompts, latest_first = of_kind("user"), range(len(messages))[::-1]
    take(prompts[:1] + prompts[-1:], 1)
    take(prompts[:_OPENING_PROMPTS], 0.2)
    take(reversed(of_kind("summary")), 0.45)
    take(latest_first, 0.8)
    take(reversed(prompts), 0.9)
    take(reversed(of_kind("assistant")), 1)
    take(latest_first, 1)
    return Fitted(kept, len(messages) - len(kept), sum(text != messages[place].text for place, text in kept.items()))


def _cost(message: Message, text: str) -> int:
    return size(text) + _TURN_OVERHEAD if message.kind == "user" else size(quoted(text)) + _OVERHEAD


def _ends(text: str, room: int) -> str:
    if len(data := text.encode()) <= room:
        return text
    return (data[: room // 2] + b"\n" + marks.cut(len(data) - room) + b"\n" + data[-room // 2 :]).decode(
        errors="ignore"
    )
