"""Markdown as lines of styled text. Nothing in it acts, and nothing in it is hidden."""

from collections.abc import Sequence
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.style import Style
from rich.text import Text

from vibemem.render.prose import marker, parse
from vibemem.tui.panes.transcript.code import highlighted, inset
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import fitted, joined, quote_line, wrapped

_FENCES = MarkdownIt("zero").enable("fence")
_EMPHASIS = {"strong": Style(bold=True), "em": Style(italic=True), "s": Style(strike=True)}
_DEEPEST = 24
_NARROWEST_COLUMN = 6


def render(markdown: str, width: int, styles: ThemeStyles) -> list[Text]:
    tokens = parse(markdown)
    if tokens is None or any(token.level > _DEEPEST for block in tokens for token in (block, *(block.children or ()))):
        return wrapped(Text(markdown), width)
    return _Prose(styles).blocks(SyntaxTreeNode(tokens).children, width)


def as_typed(text: str, width: int, styles: ThemeStyles) -> list[Text]:
    """What a person types is not Markdown. Every character stays, and code between fences is coloured."""
    source, position = text.split("\n"), 0
    lines: list[Text] = []
    for fence in _FENCES.parse(text):
        if fence.type == "fence" and fence.map and fence.content:
            start = fence.map[0] + 1
            stop = start + len(fence.content.removesuffix("\n").split("\n"))
            code = highlighted("\n".join(source[start:stop]), fence.info.strip().partition(" ")[0], styles)
            lines += [*wrapped(Text("\n".join(source[position:start])), width), *inset(code, width, styles)]
            position = stop
    return lines + (wrapped(Text("\n".join(source[position:])), width) if source[position:] else [])


class _Prose:
    def __init__(self, styles: ThemeStyles) -> None:
        self.styles = styles

    def blocks(self, nodes: Sequence[SyntaxTreeNode], width: int, spaced: bool = True) -> list[Text]:
        lines: list[Text] = []
        for node in nodes:
            lines += [Text()] * (spaced and bool(lines)) + self.block(node, width)
        return lines

    def block(self, node: SyntaxTreeNode, width: int) -> list[Text]:
        match node.type:
            case "heading":
                return wrapped(Text.assemble(self.inline(node), style=self.styles.primary + Style(bold=True)), width)
            case "fence" | "code_block":
                language = node.info.strip().partition(" ")[0]
                return inset(highlighted(node.content.rstrip("\n"), language, self.styles), width, self.styles)
            case "blockquote":
                return [quote_line(line, self.styles) for line in self.blocks(node.children, width - 2)]
            case "bullet_list" | "ordered_list":
                return [line for item in node.children for line in self.item(item, width)]
            case "table":
                return self.table(node, width)
            case "hr":
                return [Text("─" * width, self.styles.faint)]
        return wrapped(self.inline(node), width)

    def item(self, node: SyntaxTreeNode, width: int) -> list[Text]:
        mark = f"{marker(node.to_tokens()[0])} "
        first, *rest = self.blocks(node.children, width - len(mark), spaced=False) or [Text()]
        hanging = (Text.assemble(" " * len(mark), line) for line in rest)
        return [Text.assemble((mark, self.styles.muted), first), *hanging]

    def table(self, node: SyntaxTreeNode, width: int) -> list[Text]:
        rows = [[self.inline(cell) for cell in row.children] for part in node.children for row in part.children]
        widths = [min(width, max(cell.cell_len for cell in column)) for column in zip(*rows, strict=True)]
        while sum(widths) + 2 * (len(widths) - 1) > width:
            if max(widths) <= _NARROWEST_COLUMN:
                return [line for row in rows for line in wrapped(joined(row, " │ "), width)]
            widths[widths.index(max(widths))] -= 1

        def lines(row: list[Text]) -> list[Text]:
            cells = [wrapped(cell, size) for cell, size in zip(row, widths, strict=True)]
            return [
                joined(fitted(piece, size, pad=True) for piece, size in zip(pieces, widths, strict=True))
                for pieces in zip_longest(*cells, fillvalue=Text())
            ]

        head = [Text.assemble(line, style=self.styles.strong) for line in lines(rows[0])]
        rule = Text("  ".join("─" * size for size in widths), self.styles.faint)
        return [*head, rule, *(line for row in rows[1:] for line in lines(row))]

    def inline(self, node: SyntaxTreeNode) -> Text:
        inner = Text.assemble(*map(self.inline, node.children))
        match node.type:
            case "text":
                return Text(node.content)
            case "code_inline":
                return Text(node.content, self.styles.secondary)
            case "softbreak" | "hardbreak":
                return Text("\n")
            case "strong" | "em" | "s":
                return Text.assemble(inner, style=_EMPHASIS[node.type])
        return inner
