"""A note in a few words."""

import re

from rich.style import Style
from rich.text import Text

from vibemem import Note, NoteHit
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import excerpt, fitted, joined, phrase

_MARKUP = re.compile(r"^(?:#+|[-*]) |\*\*|`+|\[\[(?:[^\[\]|]*\|)?|\]\]", re.MULTILINE)


def kind_style(kind: str, styles: ThemeStyles) -> Style:
    colours = {
        "decision": styles.primary,
        "failure": styles.accent,
        "architecture": styles.secondary,
        "preference": styles.success,
        "todo": styles.warning,
    }
    return colours.get(kind, styles.text)


def plain(markdown: str, style: Style) -> Text:
    """On one line, and without the commonest of its markup."""
    return phrase(_MARKUP.sub("", markdown[:1000]), style)


def gist(note: Note, style: Style, width: int, styles: ThemeStyles) -> Text:
    """How it starts, or else where it matches."""
    if isinstance(note, NoteHit):
        highlights = [(_unmarked(note.snippet, start), _unmarked(note.snippet, end)) for start, end in note.highlights]
        return excerpt(_MARKUP.sub("", note.snippet), highlights, style, width, styles)
    return fitted(plain(note.text, style), width)


def flags(note: Note, styles: ThemeStyles) -> Text:
    """Whatever sets it apart from an ordinary active note."""
    raised = {
        "deleted": note.deleted and styles.error,
        "clash": bool(note.clashes) and styles.error,
        "stale": note.stale and styles.error,
        "candidate": note.state == "candidate" and styles.warning,
        "not approved": note.withheld and styles.warning,
        "change proposed": bool(note.proposals) and styles.warning,
        "archived": note.state == "archived" and styles.warning,
        "expired": note.expired and styles.warning,
        "pinned": note.pinned and styles.primary,
    }
    return joined((Text(word, style) for word, style in raised.items() if isinstance(style, Style)), " ")


def origin(note: Note, styles: ThemeStyles) -> Text:
    """Its kind, its scope, and its author unless that is a person."""
    author = None if note.author.kind == "person" else phrase(note.author.label, styles.agent(note.author.label))
    scope = fitted(phrase(note.project or "global", styles.muted), 24)
    by = author and Text.assemble(("by ", styles.muted), author)
    return joined([Text(note.kind, kind_style(note.kind, styles)), scope, by], " ")


def _unmarked(text: str, position: int) -> int:
    """Where `position` is once the markup is gone."""
    return position - sum(max(0, min(position, mark.end()) - mark.start()) for mark in _MARKUP.finditer(text))
