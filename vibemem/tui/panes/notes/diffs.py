"""Diffs, with the words that changed picked out: a note's line is often a whole paragraph."""

import re
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from rich.style import Style
from rich.text import Text

from vibemem.text.clean import clean
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import wrapped

_CHANGED = Style(bold=True, underline=True)
_MOST_WORDS = 1500  # comparing is quadratic


def mark_differences(first: Text, second: Text) -> None:
    """Mark in each the words that the other lacks, unless they have little in common."""
    words = [list(re.finditer(r"\w+|[^\w\s]", text.plain)) for text in (first, second)]
    if max(map(len, words)) > _MOST_WORDS:
        return
    matcher = SequenceMatcher(None, [word[0] for word in words[0]], [word[0] for word in words[1]], autojunk=False)
    for change, *ends in matcher.get_opcodes() if matcher.ratio() > 0.4 else ():
        for text, run in ((first, words[0][ends[0] : ends[1]]), (second, words[1][ends[2] : ends[3]])):
            if change != "equal" and run:
                text.stylize(_CHANGED, run[0].start(), run[-1].end())


def diff_lines(diff: str, width: int, styles: ThemeStyles) -> list[Text]:
    """`diff` is the hunks of a unified diff."""
    colours = {"-": styles.error, "+": styles.success}
    runs = [
        (sign, Text("…" if sign == "@" else "\n".join(line[1:] for line in lines), colours.get(sign, styles.muted)))
        for sign, lines in groupby(clean(diff).split("\n")[1:], key=lambda line: line[:1])
    ]
    for (sign, text), (next_sign, next_text) in pairwise(runs):
        if sign + next_sign == "-+":
            mark_differences(text, next_text)
    return [
        Text.assemble((f"{sign} ", colours[sign]) if sign in colours else "  ", line)
        for sign, text in runs
        for line in wrapped(text, width - 2)
    ]
