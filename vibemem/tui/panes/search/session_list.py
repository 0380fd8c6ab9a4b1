"""The list of hits, or of recent sessions."""

from functools import partial

from rich.text import Text

from vibemem import Hit, Session
from vibemem.base.times import age
from vibemem.text.phrases import counted
from vibemem.tui.widgets.drawing import badge, excerpt, fitted, joined, phrase, spread, titled
from vibemem.tui.widgets.rows import Rows

_LAST_COLUMN = len("28 Feb 2026")
_MATCH_LABELS = {"some": "some words", "meaning": "by meaning"}


class SessionList(Rows[Session]):
    @property
    def row_height(self) -> int:
        return 2 if not self.roomy else 4 if self.items and isinstance(self.items[0], Hit) else 3

    def draw_row(self, item: Session, width: int) -> list[Text]:
        styles = self.theme_styles
        when = Text(age(item.updated), styles.muted)
        origin = joined(
            [
                phrase(item.provider, styles.agent(item.provider)),
                fitted(phrase(item.project or "", styles.muted), width // (3 if self.roomy else 5)),
                badge(item.member or item.host, styles) if item.member or self.app.has_hosts else None,
            ],
            " ",
        )
        tally, title = self._tally(item), partial(titled, item, styles.strong, width=width, styles=styles)
        if not isinstance(item, Hit):
            branch = phrase(item.branch or "", styles.muted)
            return [title(when), spread(joined([origin, branch], " " if self.app.has_hosts else "  "), tally, width)]
        if self.roomy:
            return [title(when), spread(origin, tally, width), self._snippet(item, width)]
        for column in (when, tally):
            column.pad_left(max(0, _LAST_COLUMN - column.cell_len))
        snippet = self._snippet(item, width - tally.cell_len - 2)
        return [title(joined([origin, when], " ")), spread(snippet, tally, width)]

    def _tally(self, item: Session) -> Text:
        styles = self.theme_styles
        if not isinstance(item, Hit):
            return Text(counted(item.message_count, "message"), styles.muted)
        count = Text(counted(item.matches, "match", "matches") if item.matches else "", styles.muted)
        label = _MATCH_LABELS.get(item.match, "")
        return joined([Text(label, styles.warning), count], Text(" · ", styles.muted))

    def _snippet(self, hit: Hit, width: int) -> Text:
        return excerpt(hit.snippet, hit.highlights, self.theme_styles.muted, width, self.theme_styles)
