"""The Excluded tab: deleted sessions, to restore or to purge."""

from rich.text import Text
from textual.app import ComposeResult

from vibemem import Excluded, Memory
from vibemem.base.progress import OnProgress
from vibemem.base.times import age
from vibemem.text.phrases import counted
from vibemem.tui.deleter import quoted
from vibemem.tui.dialogs.job import JobDialog
from vibemem.tui.dialogs.question import Question
from vibemem.tui.keys import MOVES, bind
from vibemem.tui.tabs.base import TabBody
from vibemem.tui.widgets.drawing import badge, empty_state, joined, phrase, spread
from vibemem.tui.widgets.rows import Rows


class ExcludedList(Rows[Excluded]):
    HEIGHTS = 3, 3

    def draw_row(self, item: Excluded, width: int) -> list[Text]:
        styles = self.theme_styles
        origin = [
            phrase(item.provider, styles.agent(item.provider)),
            phrase(item.project or "", styles.muted),
            badge(item.host, styles) if item.host and self.app.has_hosts else None,
        ]
        state = "text kept aside" if item.restorable else "no text on this machine"
        if item.purged:
            state = "purged; its transcript can be read again" if item.restorable else "purged"
        elsewhere = f" on {item.deleted_by}" * (item.deleted_by != self.app.settings.host)
        how = " by retention" if item.by_retention else elsewhere
        when = phrase(f"deleted {age(item.deleted)}{how}", styles.muted)
        return [
            spread(phrase(item.title or item.session, styles.strong if item.title else styles.muted), when, width),
            spread(joined(origin, " "), Text(state, styles.error if item.purged else styles.muted), width),
        ]


class ExcludedTab(TabBody):
    BINDINGS = bind("restore", "purge", **MOVES)
    DEFAULT_CSS = "ExcludedTab ExcludedList { height: 1fr; margin-top: 1; }"

    def compose(self) -> ComposeResult:
        self.list = ExcludedList()
        yield self.list

    def reload(self) -> None:
        self.jobs.replace(lambda memory: memory.excluded(), self._show)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("restore", "purge") or self.list.current is not None

    def action_move(self, rows: int) -> None:
        self.list.move(rows)

    def action_page(self, pages: int) -> None:
        self.list.page(pages)

    def action_restore(self) -> None:
        if item := self.list.current:
            self.app.deleter.restore(item.session, item.title or item.session)
            self._show([other for other in self.list.items if other is not item])

    def action_purge(self) -> None:
        if (item := self.list.current) is None:
            return
        app = self.app

        def purge(memory: Memory, progress: OnProgress) -> list[str]:
            report = memory.delete(item.session, purge=True)
            erased = f"Erased the text of {counted(len(report.sessions), 'session')}."
            return [erased, *map(app.with_flags, report.still_held)]

        def agreed(_: bool) -> None:
            app.deleter.undoable.pop(item.session, None)
            app.push_screen(JobDialog("Purge", purge, stoppable=False))

        warning = [
            f"Erase the text of {quoted(item.title or item.session)} and its sub-agents from all of vibemem's files?",
            "The agent's own transcript is not touched. If that is gone, nothing can bring the text back.",
        ]
        app.ask(Question("Purge", warning, "y", "erase it"), agreed)

    def _show(self, items: list[Excluded]) -> None:
        styles, current = self.app.theme_styles, self.list.current
        how = f"{self.app.key_for('delete')} in the Active tab hides a session from search and from agents."
        lines = [how, "It then waits here, to be restored or purged."]
        self.list.empty = empty_state("Nothing is deleted", lines, styles)
        ids = [item.session for item in items]
        cursor = ids.index(current.session) if current and current.session in ids else self.list.cursor
        self.list.show(items, cursor, keep_scroll=True)
        self.refresh_bindings()
