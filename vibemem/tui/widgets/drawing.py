"""Drawing lines of Rich `Text`, which is never read as markup."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from vibemem import Progress, Session
from vibemem.render.labels import marks_of
from vibemem.text.clean import clean, one_line
from vibemem.tui.theme import ThemeStyles

CONSOLE = Console(color_system="truecolor", markup=False, emoji=False, highlight=False, legacy_windows=False)
_LONGEST_LINE = 500
_COLUMN_GAP = 4
_WIDEST_PROSE = 100


def phrase(text: str, style: Style | str = "") -> Text:
    """Stored text, made safe and short enough for one line."""
    return Text(one_line(text[: _LONGEST_LINE * 4], _LONGEST_LINE), style)


def fitted(text: Text, width: int, pad: bool = False) -> Text:
    cut = Text.assemble(text) if width > 0 else Text()
    cut.truncate(max(width, 0), overflow="ellipsis", pad=pad)
    return cut


def excerpt(snippet: str, highlights: Sequence[tuple[int, int]], style: Style, width: int, styles: ThemeStyles) -> Text:
    """Starting late enough that the first match is in view."""
    text = Text(clean(snippet), style)
    for start, end in highlights:
        text.stylize(styles.match, start, end)
    if highlights and text[: highlights[0][1]].cell_len > width * 2 // 3:
        first = highlights[0][0]
        earliest = max(0, first - width // 5)
        if start := earliest and (text.plain.find(" ", earliest, first) + 1 or earliest):
            text = Text.assemble(("…", style), text[start:])
    return fitted(text, width)


def spread(left: Text, right: Text, width: int) -> Text:
    """One text at each end of a line. The left one is cut to make room."""
    right = fitted(right, width * 2 // 3)
    gap = "  " * bool(right)
    return Text.assemble(fitted(left, width - right.cell_len - len(gap), pad=True), gap, right)


def side_by_side(columns: Sequence[list[Text]], width: int) -> list[Text]:
    """Columns of `width` cells each."""
    rows = zip_longest(*columns, fillvalue=Text())
    return [joined((fitted(cell, width, pad=True) for cell in row), " " * _COLUMN_GAP) for row in rows]


def column_width(width: int, columns: int) -> int:
    return (width - _COLUMN_GAP * (columns - 1)) // columns


def joined(parts: Iterable[Text | None], between: Text | str = "  ") -> Text:
    return Text.assemble(between).join(part for part in parts if part)


def wrapped(text: Text, width: int) -> list[Text]:
    return list(text.wrap(CONSOLE, max(width, 2), overflow="fold", tab_size=4))


def centred(lines: list[Text], width: int, height: int) -> list[Text]:
    """A block of text in the middle of an empty pane."""
    lines = [piece for line in lines for piece in wrapped(line, min(width - 4, _WIDEST_PROSE))]
    margin = " " * ((width - max((line.cell_len for line in lines), default=0)) // 2)
    return [Text()] * ((height - len(lines)) // 2) + [Text.assemble(margin, line) for line in lines]


def empty_state(heading: str, lines: Iterable[str], styles: ThemeStyles) -> list[Text]:
    """What an empty pane says."""
    return [Text(heading, styles.strong), Text(), *(Text(clean(line), styles.muted) for line in lines)]


def chip(label: str, style: Style, width: int) -> Text:
    return Text.assemble(" ", fitted(phrase(label), width), " ", style=style)


def badge(host: str, styles: ThemeStyles) -> Text:
    return chip(host, styles.badge, 14)


def titled(session: Session, style: Style | str, right: Text, width: int, styles: ThemeStyles) -> Text:
    """A session's title and marks at one end of a line. It is the title that is cut to make room."""
    room = width - fitted(right, width * 2 // 3).cell_len - 2
    marks = fitted(phrase(marks_of(session), styles.warning), room // 2)
    role = Text("↳ " if session.parent else "[prompts only] " if session.prompts_only else "", styles.muted)
    title = fitted(Text.assemble(role, phrase(session.title, style)), room - marks.cell_len - bool(marks))
    return spread(joined([title, marks], " "), right, width)


def quote_line(line: Text, styles: ThemeStyles) -> Text:
    return Text.assemble(("│ ", styles.faint), line)


def meter(progress: Progress, width: int, styles: ThemeStyles) -> Text:
    share = min(1, progress.done / max(1, progress.total))
    label = fitted(phrase(progress.label), width // 2)
    room = width - label.cell_len - 6
    bar = Text.assemble(("━" * round(share * room), styles.primary), ("━" * (room - round(share * room)), styles.faint))
    return Text.assemble(label, " ", bar, f" {share:4.0%}", style=styles.muted)


def clickable(text: Text, action: str) -> Text:
    """A click on it runs `action` on the parent of its widget. That is code: it must hold no stored text."""
    linked = Text.assemble(text)
    linked.apply_meta({"action": action})
    return linked


def to_strip(text: Text, width: int, background: Style | None = None) -> Strip:
    background = background or Style.null()
    return (
        Strip(list(Text.assemble(text).render(CONSOLE))).apply_style(background).adjust_cell_length(width, background)
    )
