"""Cutting a document into sections."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from vibemem.base.errors import InvalidInputError
from vibemem.text.saved import FRONT_MATTER, read_text

_MOST_BYTES = 4 << 20
_MOST_LINES = 50_000  # the parser takes a second or two for so many
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "reference"])
_TITLE = re.compile(r"^title:[ \t]*(?![>|])(.+)", re.MULTILINE | re.IGNORECASE)


class _Heading(NamedTuple):
    start: int
    end: int
    """Lines, as a half-open range."""
    level: int
    text: str


def read(path: Path) -> tuple[str, list[str]]:
    """Its title and its sections, of which front matter is the first. No text is left out."""
    text = read_text(path, _MOST_BYTES)
    if text.count("\n") > _MOST_LINES:
        raise InvalidInputError(f"It has over {_MOST_LINES:,} lines. Split it.")
    front = FRONT_MATTER.match(text)
    body = text[front.end() if front else 0 :].lstrip("\n")
    headings = _headings(body)
    named = _TITLE.search(front[1]) if front else None
    title = named[1].strip().strip("\"'") if named else ""
    title = title or next((each.text for each in headings if (each.start, each.level) == (0, 1)), "")
    sections = [front[0]] if front and front[1].strip() else []
    sections += _sections(body.split("\n"), headings)
    return _with_name(title, path.stem), [section.strip("\n") for section in sections if section.strip()]


def _headings(text: str) -> list[_Heading]:
    """Not those in code, HTML, a quotation or a list."""
    return [
        _Heading(token.map[0], token.map[1], int(token.tag[1]), following.content)
        for token, following in pairwise(_BLOCKS.parse(text))
        if token.type == "heading_open" and token.level == 0 and token.map
    ]


def _sections(lines: list[str], headings: list[_Heading]) -> Iterator[str]:
    """A heading with no text of its own goes with the next."""
    start = text_start = 0
    for heading in headings:
        if any(map(str.strip, lines[text_start : heading.start])):
            yield "\n".join(lines[start : heading.start])
            start = heading.start
        text_start = heading.end
    yield "\n".join(lines[start:])


def _with_name(title: str, name: str) -> str:
    """People look for a note by the name of its file too."""
    return f"{title} ({name})" if title and name.casefold() != title.casefold() else title or name
