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

from vibemem import Message, Session
from vibemem.base.times import local_time
from vibemem.render.labels import is_conversation, speaker
from vibemem.render.reading import as_read
from vibemem.text.clean import clean
from vibemem.text.phrases import counted
from vibemem.tui.panes.transcript import code, prose
from vibemem.tui.panes.transcript.reading import EditCall
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import phrase, spread, to_strip, wrapped

Highlighter: TypeAlias = Callable[[str], Sequence[tuple[int, int]]]

_PART_LENGTH = 4_000
_LONGEST_MARKDOWN = 24_000


@dataclass(frozen=True)
class RenderOptions:
    """All that decides how a message is drawn, apart from its fold."""

    session: Session
    query: str
    width: int
    styles: ThemeStyles


class Block(NamedTuple):
    message: Message
    part: int
    folded: bool
    lines: list[Strip]
    best_match: int | None
    """The line that has it."""


def parts_of(message: Message, folded: bool) -> list[str]:
    """A long message is drawn a part at a time, so that one of a megabyte costs no more than a short one."""
    if folded:
        return [clean(message.text[:_PART_LENGTH]).strip("\n")]
    text = clean(message.text).strip("\n")
    if len(text) <= (_LONGEST_MARKDOWN if _is_markdown(message) else _PART_LENGTH):
        return [text]
    parts, start = [], 0
    while len(text) - start > _PART_LENGTH:
        limit = start + _PART_LENGTH
        gap = next((at for mark in "\n " if (at := text.rfind(mark, start + 1, limit)) > 0), None)
        parts.append(text[start : gap or limit])
        start = gap + 1 if gap else limit
    return [*parts, text[start:]]


def draw(
    message: Message, parts: list[str], part: int, folded: bool, options: RenderOptions, find: Highlighter
) -> Block:
    text = parts[part] if isinstance(message, EditCall) else as_read(message, parts[part], options.session)
    if folded:
        head, body = [], [_summary(message, text, options)]
    else:
        head, body = [_heading(message, options)] * (part == 0), _body(message, text, len(parts) == 1, options)
    best_match = _mark(body, find, options.styles.match)
    lines = [to_strip(line, options.width) for line in head + body]
    return Block(message, part, folded, lines, None if best_match is None else len(head) + best_match)


def stems(words: str) -> set[str]:
    """Roughly, so that `push`, `pushed` and `pushes` count once."""
    return {word[:4] for word in words.lower().split()}


def _is_markdown(message: Message) -> bool:
    return "```" in message.text if message.kind == "user" else not message.kind.startswith("tool")


def _name(message: Message, options: RenderOptions) -> Text:
    styles, provider = options.styles, options.session.provider
    by_kind = {"user": styles.primary, "assistant": styles.agent(provider), "tool_call": styles.secondary}
    stopped = message.outcome in ("cancelled", "denied")
    style = styles.error if message.failed else styles.warning if stopped else by_kind.get(message.kind, styles.muted)
    return phrase(speaker(message, options.session), style + Style(bold=is_conversation(message)))


def _heading(message: Message, options: RenderOptions) -> Text:
    fold = Text("" if is_conversation(message) else "▾ ", options.styles.muted)
    return spread(
        Text.assemble(fold, _name(message, options)),
        Text(local_time(message.time), options.styles.muted),
        options.width,
    )


def _summary(message: Message, text: str, options: RenderOptions) -> Text:
    styles, lines = options.styles, message.text.strip("\n").count("\n") + 1
    if isinstance(message, EditCall):
        text, lines = message.gist, 1
    gist = phrase(text.partition("\n")[0] if message.kind == "tool_call" else text, styles.muted)
    if message.kind == "tool_result" and not (message.failed or message.rewound):
        line = Text.assemble(("  └ ", styles.faint), gist)
    else:
        mark = ("  └ ", styles.faint) if message.kind == "tool_result" else ("▸ ", styles.muted)
        line = Text.assemble(mark, _name(message, options), " ", gist)
    return spread(line, Text(counted(lines, "line") if lines > 1 else "", styles.muted), options.width)


def _body(message: Message, text: str, whole: bool, options: RenderOptions) -> list[Text]:
    if isinstance(message, EditCall):
        diff = Text("\n").join(Text(line, options.styles.of_diff(line)) for line in text.split("\n"))
        return code.inset(diff, options.width, options.styles)
    if message.kind.startswith("tool"):
        return code.inset(
            code.highlighted(text, _language(message, text), options.styles), options.width, options.styles
        )
    render = prose.as_typed if message.kind == "user" else prose.render
    lines = render(text, options.width, options.styles) if whole and _is_markdown(message) else None
    lines = lines or wrapped(Text(text), options.width)
    return lines if is_conversation(message) else [Text.assemble(line, style=options.styles.muted) for line in lines]


def _language(message: Message, text: str) -> str:
    if text.startswith(("diff --git", "*** Begin Patch")) or "\n@@" in text:
        return "diff"
    if message.kind != "tool_call":
        return ""
    if message.command or any(word in (message.tool or "").lower() for word in ("bash", "shell", "command")):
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
            words[number] |= stems(text[start:end])
    return max(words, key=lambda number: len(words[number]), default=None)
