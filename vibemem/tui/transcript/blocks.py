"""One message, or one part of a long one, as lines."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from vibemem.render.labels import is_conversation, speaker
from vibemem.text.clean import clean
from vibemem.text.phrases import counted
from vibemem.times import local_time
from vibemem.transcript import Message
from vibemem.tui.theme import Inks
from vibemem.tui.widgets.drawing import phrase, spread, to_strip, wrapped

Highlighter: TypeAlias = Callable[[str], Sequence[tuple[int, int]]]

_PART_LENGTH = 4_000
_LONGEST_MARKDOWN = 24_000


@dataclass(frozen=True)
class Look:
    """All that decides how a message is drawn, apart from its fold."""

    session: str
    provider: str
    query: str
    width: int
    inks: Inks


class Block(NamedTuple):
    message: Message
    part: int
    folded: bool
    lines: list[Strip]
    best_match: int | None
    """The line that has it."""


def parts_of(message: Message, folded: bool) -> list[str]:
    """A long message is drawn a part at a time, so that one of a megabyte costs no more than a short one."""
    text = clean(message.text).strip("\n")
    if folded or len(text) <= (_LONGEST_MARKDOWN if _is_markdown(message) else _PART_LENGTH):
        return [text]
    parts, start = [], 0
    while len(text) - start > _PART_LENGTH:
        limit = start + _PART_LENGTH
        gap = next((at for mark in "\n " if (at := text.rfind(mark, start + 1, limit)) > 0), None)
        parts.append(text[start : gap or limit])
        start = gap + 1 if gap else limit
    return [*parts, text[start:]]


def draw(message: Message, parts: list[str], part: int, folded: bool, look: Look, find: Highlighter) -> Block:
    text = parts[part]
    if folded:
        head, body = [], [_summary(message, text, look)]
    else:
        head, body = [_heading(message, look)] * (part == 0), _body(message, text, len(parts) == 1, look)
    best_match = _mark(body, find, look.inks.match)
    lines = [to_strip(line, look.width) for line in head + body]
    return Block(message, part, folded, lines, None if best_match is None else len(head) + best_match)


def roots(words: str) -> set[str]:
    """Roughly, so that `push`, `pushed` and `pushes` count once."""
    return {word[:4] for word in words.lower().split()}


def _is_markdown(message: Message) -> bool:
    return "```" in message.text if message.kind == "user" else not message.kind.startswith("tool")


def _name(message: Message, look: Look) -> Text:
    inks, provider = look.inks, look.provider
    styles = {"user": inks.primary, "assistant": inks.agent(provider), "tool_call": inks.secondary}
    style = inks.error if message.failed else styles.get(message.kind, inks.muted)
    return phrase(speaker(message, provider), style + Style(bold=is_conversation(message)))


def _heading(message: Message, look: Look) -> Text:
    fold = Text("" if is_conversation(message) else "▾ ", look.inks.muted)
    return spread(
        Text.assemble(fold, _name(message, look)), Text(local_time(message.time), look.inks.muted), look.width
    )


def _summary(message: Message, text: str, look: Look) -> Text:
    inks, lines = look.inks, text.count("\n") + 1
    gist = phrase(text.partition("\n")[0] if message.kind == "tool_call" else text, inks.muted)
    if message.kind == "tool_result" and not (message.failed or message.rewound):
        line = Text.assemble(("  └ ", inks.faint), gist)
    else:
        mark = ("  └ ", inks.faint) if message.kind == "tool_result" else ("▸ ", inks.muted)
        line = Text.assemble(mark, _name(message, look), " ", gist)
    return spread(line, Text(counted(lines, "line") if lines > 1 else "", inks.muted), look.width)


def _body(message: Message, text: str, whole: bool, look: Look) -> list[Text]:
    # Imported here, on a worker's thread, because Markdown and Pygments would delay the first frame.
    from vibemem.tui.transcript import code, prose

    if message.kind.startswith("tool"):
        return code.inset(code.highlighted(text, _language(message, text), look.inks), look.width, look.inks)
    render = prose.as_typed if message.kind == "user" else prose.render
    lines = render(text, look.width, look.inks) if whole and _is_markdown(message) else None
    lines = lines or wrapped(Text(text), look.width)
    return lines if is_conversation(message) else [Text.assemble(line, style=look.inks.muted) for line in lines]


def _language(message: Message, text: str) -> str:
    if text.startswith(("diff --git", "*** Begin Patch")) or "\n@@" in text:
        return "diff"
    if message.kind != "tool_call":
        return ""
    if any(word in (message.tool or "").lower() for word in ("bash", "shell", "command")):
        return "bash"
    return message.files_written[0].rpartition(".")[2] if message.files_written else ""


def _mark(lines: list[Text], find: Highlighter, style: Style) -> int | None:
    """Highlight the matches in the text as it is drawn, and give the number of the line that has the most words."""
    text = "\n".join(line.plain for line in lines)
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    words: dict[int, set[str]] = defaultdict(set)
    for start, end in find(text):
        for number in range(bisect_right(offsets, start) - 1, bisect_left(offsets, end)):
            lines[number].stylize(style, max(0, start - offsets[number]), end - offsets[number])
            words[number] |= roots(text[start:end])
    return max(words, key=lambda number: len(words[number]), default=None)
