"""Someone at the keyboard, who looks at the screen only once it has stopped changing."""

import time

from rich.cells import cell_len
from textual import events
from textual.keys import _character_to_key

from vibemem.tui.panes.transcript.view import TranscriptView
from vibemem.tui.tabs.active import ActiveTab

PATIENCE_SECONDS = 30


class Person:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def main(self):
        return self.app.screen_stack[0]

    @property
    def tab(self):
        return self.main.query_one(ActiveTab)

    @property
    def titles(self):
        return [row.title for row in self.tab.list.items]

    @property
    def selected(self):
        return self.tab.list.current.title

    @property
    def view(self):
        return self.app.screen.query_one(TranscriptView)

    @property
    def transcript(self):
        """What the context pane, or the reader, has in view."""
        return "\n".join(self.view.render_line(y).text.rstrip() for y in range(self.view.size.height))

    @property
    def body(self):
        """The tab that is open."""
        return self.main.query_one(f"#{self.main.tab}")

    @property
    def page(self):
        """All of what the open tab says about the selected row."""
        return "\n".join(line.plain.rstrip() for line in self.body.page._lines)

    @property
    def notices(self):
        return " ".join(notice.message for notice in self.app._notifications)

    def marked(self):
        """The words on the screen that are highlighted as matches."""
        ground = self.app.theme_styles.match.bgcolor.triplet
        segments = (segment for strip in self.app.screen._compositor.render_strips() for segment in strip)
        return {text for text, style, _ in segments if style and style.bgcolor and style.bgcolor.triplet == ground}

    def send(self, *keys):
        """All in one burst, as a terminal delivers quick typing, and with no wait for the outcome."""
        for key in keys:
            character = key.removeprefix("alt+") if len(key.removeprefix("alt+")) == 1 else None
            self.app.post_message(events.Key(_character_to_key(key) if len(key) == 1 else key, character))

    async def press(self, *keys):
        for key in keys:
            self.send(key)
            await self.settle()

    async def type(self, text):
        self.send(*text)
        await self.settle()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle()

    async def click(self, text, times=1):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(cell_len(line[: line.index(text)]), y), times=times)
        await self.settle()

    async def command(self, words):
        await self.press("ctrl+p")
        await self.type(words)
        await self.press("enter")

    async def open(self, tab):
        await (self.click(f" {tab} ") if f" {tab} " in self.lines[0] else self.command(f"go to {tab}"))

    async def settle(self):
        await self.until(lambda: True)

    async def until(self, condition, idle=True):
        """Wait until it holds and, with `idle`, no worker and no widget has anything left to do."""
        deadline, calm = time.monotonic() + PATIENCE_SECONDS, 0
        while calm < 3 and not self.app._exit:
            await self.pilot.pause(0.001)
            calm = calm + 1 if condition() and not (idle and self._is_busy()) else 0
            assert time.monotonic() < deadline, f"Still waiting, at:\n{self.screen}"

    def _is_busy(self):
        screen = self.app.screen
        widgets = [screen, *screen.walk_children()]
        pumps = [self.app, *widgets]
        unplaced = any(widget._layout_required or widget._scroll_required for widget in widgets)
        undrawn = unplaced or screen._callbacks or not screen.size
        return (
            undrawn
            or any(thread.busy for thread in self.app.job_threads)
            or any(pump.message_queue_size for pump in pumps)
        )
