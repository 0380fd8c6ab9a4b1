"""Laying out a few screens of a session around one place. This runs on a worker's thread."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from textual.strip import Strip

from vibemem import FileDiff, Memory, Message
from vibemem.render.labels import is_conversation
from vibemem.tui.panes.transcript.blocks import Block, RenderOptions, draw, parts_of, stems
from vibemem.tui.panes.transcript.reading import as_diff, stretch

_MESSAGES_PER_READ = 16
_PARTS_SEARCHED = 32


class Folds(NamedTuple):
    """Tools and thinking start folded, and conversation open."""

    all_open: bool = False
    flipped: frozenset[int] = frozenset()
    hit: int | None = None
    """Open without being asked."""

    def hide(self, message: Message) -> bool:
        at_first = not (is_conversation(message) or self.all_open or message.index == self.hit)
        return at_first != (message.index in self.flipped)


class Line(NamedTuple):
    block: Block
    number: int
    """Within the block. The gap above one is -1."""

    @property
    def message(self) -> int:
        return self.block.message.index

    @property
    def strip(self) -> Strip:
        return self.block.lines[self.number] if self.number >= 0 else Strip([])


@dataclass(frozen=True)
class LineBuffer:
    """A run of lines with no holes."""

    options: RenderOptions | None = None
    lines: list[Line] = field(default_factory=list)
    more_above: bool = False
    more_below: bool = False
    pages: dict[object, list[Message]] = field(default_factory=dict)
    """What was read for it, so that scrolling through a huge message does not read that again."""

    def rows_of(self, message: int, part: int | None = None) -> list[int]:
        return [
            row
            for row, line in enumerate(self.lines)
            if line.message == message and line.number >= 0 and part in (None, line.block.part)
        ]

    def beside(self, message: int, step: int) -> int | None:
        """The next or the previous message, past any that are folded away."""
        return next((line.message for line in self.lines[::step] if (line.message - message) * step > 0), None)


@dataclass
class Layout:
    options: RenderOptions
    folds: Folds
    span: range
    """The messages that may be shown."""
    kept: int
    """The message that was asked for. It is shown even if it only polls a command."""
    previous: LineBuffer

    def around(self, memory: Memory, index: int, part: int | None, reach: int) -> LineBuffer:
        """A block and at least `reach` lines on each side. With no `part`, the one that matches best."""
        self._memory, self._pages = memory, dict[object, list[Message]]()
        self._reusable = self.previous if self.previous.options == self.options else LineBuffer()
        self._known = {(block.message.index, block.part, block.folded): block for block, _ in self._reusable.lines}
        if part is None:
            part = self._matching_part(index)
        below, more_below = _take(self._blocks(index, part, +1), reach, free=1)
        above, more_above = _take(self._blocks(index, part, -1), reach, free=0)
        lines: list[Line] = []
        for block in above[::-1] + below:
            has_gap = bool(lines) and block.part == 0 and not (block.folded and lines[-1].block.folded)
            lines += (Line(block, number) for number in range(-has_gap, len(block.lines)))
        return LineBuffer(self.options, lines, more_above, more_below, self._pages)

    def _find(self, text: str) -> list[tuple[int, int]]:
        return self._memory.highlights(text, self.options.query, typing=True) if self.options.query else []

    def _matching_part(self, index: int) -> int:
        if not self.options.query:
            return 0
        page = self._page(index // _MESSAGES_PER_READ)
        parts = [text for each in page if each.index == index for text in parts_of(each, self.folds.hide(each))]
        if len(parts) < 2:
            return 0

        def stems_found(text: str) -> int:
            return len(stems(" ".join(text[start:end] for start, end in self._find(text))))

        # A true search of each of thousands of parts takes seconds, so a rough one picks the few to search.
        wanted = stems(re.sub(r"\W", " ", self.options.query))
        rough = [sum(stem in text for stem in wanted) for text in map(str.lower, parts)]
        likeliest = sorted(range(len(parts)), key=lambda number: -rough[number])
        best = max(sorted(likeliest[:_PARTS_SEARCHED]), key=lambda number: stems_found(parts[number]))
        return next((number for number in (best, *likeliest) if self._find(parts[number])), 0)

    def _blocks(self, index: int, part: int, step: int) -> Iterator[Block]:
        """Downwards from that part on, or upwards from the one before it."""
        for message in self._messages(index, step):
            folded = self.folds.hide(message)
            parts = parts_of(message, folded)
            numbers = range(len(parts))
            if message.index == index:
                split = min(part, len(parts) - 1)
                numbers = numbers[split:] if step > 0 else numbers[:split]
            for number in numbers[::step]:
                block = self._known.get((message.index, number, folded))
                if block is None or block.message != message:
                    block = draw(message, parts, number, folded, self.options, self._find)
                yield block

    def _messages(self, index: int, step: int) -> Iterator[Message]:
        last = (self.span.stop - 1 if step > 0 else self.span.start) // _MESSAGES_PER_READ
        for page in range(index // _MESSAGES_PER_READ, last + step, step):
            yield from (each for each in self._page(page)[::step] if (each.index - index) * step >= 0)

    def _page(self, page: int) -> list[Message]:
        key = page, self.folds, self.span, self.kept
        if key not in self._pages:
            self._pages[key] = self._reusable.pages.get(key) or self._read_page(page)
        return self._pages[key]

    def _read_page(self, page: int) -> list[Message]:
        id, first = self.options.session.reference, page * _MESSAGES_PER_READ
        start, stop = max(first, self.span.start), min(first + _MESSAGES_PER_READ, self.span.stop)
        edits = self._memory.files.edits(id, start=start, stop=stop)
        return [self._shown(each, edits.get(each.index)) for each in stretch(self._memory, id, start, stop, self.kept)]

    def _shown(self, message: Message, edits: list[FileDiff] | None) -> Message:
        """An edit stays as it was written if a command made it, or if the diff would lose the hit."""
        if not edits or message.command:
            return message
        diff = as_diff(message, edits)
        loses_hit = message.index == self.folds.hit and not self._find(diff.text) and self._find(message.text)
        return message if loses_hit else diff


def _take(blocks: Iterator[Block], lines: int, free: int) -> tuple[list[Block], bool]:
    """Enough blocks to fill `lines`, not counting the first `free`, and whether more may follow."""
    taken: list[Block] = []
    for block in blocks:
        taken.append(block)
        lines -= len(block.lines) * (len(taken) > free)
        if lines <= 0:
            return taken, True
    return taken, False
