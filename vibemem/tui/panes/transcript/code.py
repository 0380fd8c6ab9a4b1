"""Code in the theme's colours."""

from functools import lru_cache

from rich.style import Style
from rich.syntax import Syntax
from rich.text import Text

from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import fitted, wrapped

_LONGEST_LEXED_LINE = 400  # some lexers take quadratic time over minified code


def highlighted(code: str, language: str, styles: ThemeStyles) -> Text:
    lexer = _syntax(language.lower()).lexer if language else None
    if lexer is None or max(map(len, code.split("\n"))) > _LONGEST_LEXED_LINE:
        return Text(code)
    by_token: dict[tuple[str, ...], Style] = {
        ("Comment",): styles.muted,
        ("Keyword",): styles.primary,
        ("Operator", "Word"): styles.primary,
        ("Literal", "String"): styles.success,
        ("Literal", "Number"): styles.accent,
        ("Name", "Function"): styles.secondary,
        ("Name", "Class"): styles.secondary,
        ("Name", "Builtin"): styles.secondary,
        ("Name", "Tag"): styles.secondary,
        ("Name", "Decorator"): styles.accent,
        ("Generic", "Inserted"): styles.success,
        ("Generic", "Deleted"): styles.error,
        ("Generic", "Subheading"): styles.secondary,
    }
    text = Text()
    for token, piece in lexer.get_tokens(code):
        text.append(piece, by_token.get(token[:2]) or by_token.get(token[:1]))
    text.remove_suffix("\n")
    return text


def inset(text: Text, width: int, styles: ThemeStyles) -> list[Text]:
    """On a background of its own, from edge to edge."""
    padded = (fitted(Text.assemble(" ", line), width, pad=True) for line in wrapped(text, width - 2))
    return [Text.assemble(line, style=styles.inset) for line in padded]


@lru_cache(maxsize=64)
def _syntax(language: str) -> Syntax:
    """Naming a lexer that does not exist costs a scan of every installed package, so the answer is kept."""
    return Syntax("", Syntax("", language).lexer or "text")
