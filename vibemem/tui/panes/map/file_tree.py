"""The tree, lit by heat, and the line above it."""

from bisect import bisect_left

from rich.style import Style
from rich.text import Text
from textual.reactive import reactive

from vibemem import MapNode, ProjectMap
from vibemem.base.times import age
from vibemem.text.phrases import counted
from vibemem.tui.panes.map.outline import TreeRow
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import clickable, fitted, joined, phrase, spread
from vibemem.tui.widgets.lines import LinesWidget
from vibemem.tui.widgets.rows import Rows

_MARKS = "·▂▄▆█"
_HEAT_STEPS = (0, 0.15, 0.35, 0.6)  # the most that each mark but the last stands for
_BAR = 8
_DEEPEST_INDENT = 12


def _mark(step: int, styles: ThemeStyles) -> Text:
    return Text(_MARKS[step], styles.heat[step] if step else styles.faint)


def _coverage(folder: MapNode, styles: ThemeStyles) -> Text:
    """The bar is empty only if no file is covered, and full only if all are."""
    length = max(_BAR * folder.covered // max(1, folder.files), min(1, folder.covered))
    share = (f"{folder.covered:,}/{folder.files:,} ", styles.muted)
    return Text.assemble(share, ("━" * length, styles.primary), ("─" * (_BAR - length), styles.faint))


class FileTree(Rows[TreeRow]):
    knows_all_files = True
    """With only the touched files to go by, every folder would seem fully covered."""

    def draw_row(self, item: TreeRow, width: int) -> list[Text]:
        styles, node = self.theme_styles, item.node
        guide = Text("│ " * min(item.depth, _DEEPEST_INDENT), styles.faint)
        fold = Text(("▾ " if item.is_open else "▸ ") * node.is_folder, styles.muted)
        step = bisect_left(_HEAT_STEPS, node.heat)
        style = (styles.muted, styles.text, styles.text, styles.primary, styles.primary)[step]
        name = phrase(item.label + "/" * node.is_folder, style + Style(bold=node.is_folder))
        left = Text.assemble(_mark(step, styles), " ", guide, fold, name)
        stale = Text(f"! {len(node.stale_notes):,} stale" * bool(node.stale_notes), styles.error)
        room = width - joined([left, stale]).cell_len - 2
        return [spread(left, joined([stale, self._facts(node, room)]), width)]

    def _facts(self, node: MapNode, room: int) -> Text:
        """For a file, as many as leave its name whole."""
        if node.is_folder:
            return _coverage(node, self.theme_styles) if self.knows_all_files else Text()
        facts = [counted(count, noun) for noun, count in (("note", node.notes), ("session", node.sessions)) if count]
        facts += [age(node.last_touched)] if node.last_touched else []
        while facts and len(" · ".join(facts)) > room:
            del facts[0]
        return Text(" · ".join(facts), self.theme_styles.muted)


class MapBar(LinesWidget):
    DEFAULT_CLASSES = "bar"
    map: reactive[ProjectMap | None] = reactive(None, always_update=True)  # comparing two would take long

    def draw(self, width: int) -> list[Text]:
        styles = self.theme_styles
        name = fitted(phrase(self.map.project if self.map else "project"), 24)
        chip = clickable(Text.assemble(" ", name, "▾ ", style=styles.chip), "choose_project")
        left = joined([self.hint("choose_project", chip), self._summary()])
        cold, *warm = (_mark(step, styles) for step in range(len(_MARKS)))
        return [spread(left, Text.assemble(cold, " unseen  ", *warm, " more, lately", style=styles.muted), width)]

    def _summary(self) -> Text:
        if self.map is None:
            return Text()
        if self.map.source == "sessions":
            return Text("not on this machine", self.theme_styles.warning)
        return Text(
            f"{self.map.root.covered:,} of {counted(self.map.root.files, 'file')} seen", self.theme_styles.muted
        )
