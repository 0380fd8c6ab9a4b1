"""Widgets that draw their own lines."""

from rich.text import Text
from textual import events, on
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from vibemem.tui.base_app import BaseApp
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import to_strip


class ThemedWidget(Widget):
    ALLOW_SELECT = False
    app: BaseApp

    @property
    def theme_styles(self) -> ThemeStyles:
        return self.app.theme_styles

    @on(events.Click)
    async def run_clicked_action(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.app.run_action(action, self.parent if isinstance(self.parent, Widget) else self)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._background = self.rich_style  # slow to work out
        return super().render_lines(crop)


class LinesWidget(ThemedWidget):
    """A few lines of text."""

    _drawn: list[Text] | None = None

    def draw(self, width: int) -> list[Text]:
        raise NotImplementedError

    def hint(self, action: str, label: Text | str) -> Text:
        """The key for `action`, and then `label`."""
        styles = self.theme_styles
        label = Text(label, styles.muted) if isinstance(label, str) else label
        return Text.assemble((self.app.key_for(action), styles.primary), " ", label)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._drawn = None
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        if self._drawn is None:
            self._drawn = self.draw(self.size.width)
        return to_strip(self._drawn[y] if y < len(self._drawn) else Text(), self.size.width, self._background)


class CursorView(ScrollView, ThemedWidget, can_focus=False, inherit_bindings=False):
    """Scrolling lines with a cursor. It never takes the focus, so that typing goes on: its owner passes the keys on."""

    def strip(self, line: Text, width: int, selected: bool) -> Strip:
        styles = self.theme_styles
        if selected:
            return to_strip(Text.assemble(("▌ ", styles.primary), line), width, self._background + styles.selected)
        return to_strip(Text.assemble("  ", line), width, self._background)
