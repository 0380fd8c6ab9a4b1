"""The lines above a transcript: which session it is, and where the cursor is in it."""

from rich.text import Text

from vibemem.base.session import DOCUMENT
from vibemem.base.times import local_time
from vibemem.render.labels import length_of
from vibemem.text.phrases import counted
from vibemem.tui.panes.transcript.view import TranscriptView
from vibemem.tui.widgets.drawing import badge, fitted, joined, phrase, spread, titled
from vibemem.tui.widgets.lines import LinesWidget


class Heading(LinesWidget):
    """A title, facts and a rule. Given one line, the title and the position."""

    def __init__(self, view: TranscriptView) -> None:
        super().__init__()
        self._view = view

    def draw(self, width: int) -> list[Text]:
        styles, session = self.theme_styles, self._view.session
        if session is None:
            return []
        if self.size.height == 1:
            return [titled(session, "", self._position(), width, styles)]
        path = session.cwd if session.provider == DOCUMENT else session.project_path
        place = phrase(" · ".join(filter(None, (path, session.branch))), styles.muted)
        agent = joined(
            [phrase(session.provider, styles.agent(session.provider)), phrase(session.model or "", styles.muted)], " "
        )
        lack = "prompts only" if session.prompts_only else "transcript not on this machine" * session.source_gone
        lack = "from someone else's file" if session.foreign else lack
        lack = f"shared by {session.member}" if session.member else lack
        return [
            titled(session, styles.strong, Text(local_time(session.updated), styles.muted), width, styles),
            spread(place, joined([agent, badge(session.host, styles) if self.app.has_hosts else None], " "), width),
            self._rule(Text(lack, styles.muted), width),
        ]

    def _rule(self, label: Text, width: int) -> Text:
        styles = self.theme_styles
        right = Text.assemble(" ", self._position())
        left = Text.assemble(fitted(label, width - right.cell_len - 3), " ") if label else Text()
        return Text.assemble(left, ("─" * (width - left.cell_len - right.cell_len), styles.faint), right)

    def _position(self) -> Text:
        view, styles = self._view, self.theme_styles
        if view.cursor in view.matches:
            matches = f"match {view.matches.index(view.cursor) + 1:,} of {len(view.matches):,}"
        else:
            matches = counted(len(view.matches), "match", "matches") if view.matches else ""
        length = length_of(view.session) if view.session else ""
        place = f"[{view.cursor}] of {length}"  # the index that `context` and citations take
        parts = [Text(matches, styles.warning), Text(place, styles.muted)]
        if view.window is not None:
            parts.append(Text(f"±{view.window}", styles.muted))
        return joined(parts, Text(" · ", styles.muted))
