"""Reading an agent's reply as Markdown, without taking a path, a pattern or a sum for markup."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

# An escape would eat a Windows path, an entity could spell a control character, and the rest hide text.
_HIDING = ["entity", "escape", "image", "link", "autolink", "reference", "lheading"]
_PARSERS = (MarkdownIt("js-default").disable(_HIDING), MarkdownIt("js-default").disable([*_HIDING, "table"]))
_MARKUP = re.compile(r"[\s*_`~#|>+:.)\\-]+")
_BEFORE_EMPHASIS = re.compile(r"""[\s("'|]|[^\x00-\x7f]|$""")
_EMPHASISED = re.compile(r"""[\w("'\[$#]|[^\x00-\x7f]|$""")
_AFTER_EMPHASIS = re.compile(r"""[\s)"'|,.:;!?-]|[^\x00-\x7f]|$""")


def parse(text: str) -> list[Token] | None:
    """None if Markdown would lose some of the text, as it does a table's extra cells."""
    for parser in _PARSERS:
        tokens = parser.parse(text)
        for block in tokens:
            _undo_false_emphasis(block.children or [])
        if _MARKUP.sub("", shown(tokens)) == _MARKUP.sub("", text):
            return tokens
    return None


def shown(tokens: Sequence[Token]) -> str:
    """The text that these tokens stand for, less their markup."""
    return "".join(_pieces(tokens))


def marker(item: Token) -> str:
    """Of a list item: its own number, and the plus that may mean a line of a diff."""
    return item.info + item.markup if item.info or item.markup == "+" else "•"


def _pieces(tokens: Sequence[Token]) -> Iterator[str]:
    for token in tokens:
        yield from token.info.split()[:1]  # an item's number, or a fence's language
        yield from _pieces(token.children) if token.children else [token.content]


def _undo_false_emphasis(inline: list[Token]) -> None:
    """`__init__`, `2*3*4` and `**/*.py` are text."""

    def text(at: int) -> str:
        return inline[at].content if 0 <= at < len(inline) and inline[at].type == "text" else ""

    opened, false = [], []
    for at, token in enumerate(inline):
        if token.nesting > 0:
            opened.append(at)
        elif token.nesting < 0:
            start = opened.pop()
            if "_" in token.markup or not (
                _BEFORE_EMPHASIS.match(text(start - 1)[-1:])
                and _EMPHASISED.match(text(start + 1))
                and _AFTER_EMPHASIS.match(text(at + 1))
            ):
                false += [start, at]
    for at in false:
        inline[at] = Token("text", "", 0, content=inline[at].markup)
