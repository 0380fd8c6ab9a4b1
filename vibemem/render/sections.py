"""Fitting the parts of an answer into a number of bytes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vibemem.text.clean import clean, one_line

_MOST_ITEMS = 25


class Section(NamedTuple):
    render: Callable[[int], str]
    """Given a number of bytes, text that takes no more. It may be empty."""
    weight: float = 1
    """Its share of the room, when there is not enough for all."""


def fit(sections: Sequence[Section], budget: int) -> str:
    """The sections in order, each starting a line. What a short one leaves of its share goes to the longer ones."""
    texts = [section.render(budget) for section in sections]
    waiting = [place for place, text in enumerate(texts) if text]
    waiting.sort(key=lambda place: size(texts[place]) / sections[place].weight)
    room, weights = budget + 1, sum(sections[place].weight for place in waiting)
    for place in waiting:
        render, weight = sections[place]
        share = min(room, round(room * weight / weights)) - 1  # less its line break
        if size(texts[place]) > share:
            texts[place] = render(max(share, 0))
        room -= size(texts[place]) + bool(texts[place])
        weights -= weight
    return "\n".join(filter(None, texts))


def line(text: str, weight: float = 1) -> Section:
    return Section(lambda room: shortened(text, room), weight)


def passage(heading: str, text: str, weight: float = 1, cut: Callable[[int], str] = lambda shown: "…") -> Section:
    """A heading, and `text` quoted below it. If not all fits, it ends with `cut` of how many characters did."""

    def render(room: int) -> str:
        head = shortened(heading, room)
        room -= size(head) + 1
        if len(text) <= room and size(whole := quoted(text)) <= room:
            return f"{head}\n{whole}" if whole else head
        room -= size(cut(len(text)))
        shown = _fitting(text, room)
        return f"{head}\n{quoted(text[:shown])}{cut(shown)}" if shown else head

    return Section(render, weight)


def listing(heading: str, items: Sequence[str], weight: float = 1, each: int = 240, partial: bool = False) -> Section:
    """As many items as fit, a line of at most `each` bytes apiece, and a count of the others.

    `partial` says that there may be more than `items`.
    """

    def rest(count: int) -> str:
        if not count:
            return "\n- and perhaps more" if partial else ""
        return f"\n- and {count:,}{' or' * partial} more"

    def render(room: int) -> str:
        lines = [heading]
        room -= size(heading)
        for number, item in enumerate(items[:_MOST_ITEMS], 1):
            entry = f"- {shortened(item, each)}"
            room -= size(entry) + 1
            if room < size(rest(len(items) if number < len(items) else 0)):
                break
            lines.append(entry)
        return "\n".join(lines) + rest(len(items) - len(lines) + 1) if len(lines) > 1 else ""

    return Section(render, weight)


def quoted(text: str) -> str:
    """Marked line by line, so that no stored text can pass for a heading."""
    return "\n".join(f"> {part}" if part else ">" for part in clean(text).splitlines())


def shortened(text: str, room: int) -> str:
    """On one line, in at most `room` bytes."""
    text = one_line(text, room)
    while size(text) > room:
        text = one_line(text, len(text) * room // size(text))
    return text


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _fitting(text: str, room: int) -> int:
    """How many characters can be quoted in `room` bytes. It stops between words where that loses little."""
    count = max(0, min(len(text), room))
    while count and (needed := size(quoted(text[:count]))) > room:
        count = count * room // needed
    gap = max(text.rfind(" ", 0, count), text.rfind("\n", 0, count))
    return gap if gap > max(count - 20, count // 2) else count
