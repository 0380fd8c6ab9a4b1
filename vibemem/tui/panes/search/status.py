"""The lines around the list: the filters, what became of the query, and what to do when there are no rows."""

import os

from rich.text import Text
from textual.reactive import reactive

from vibemem import ConfigError, Filters
from vibemem.agents.roots import where_it_looks
from vibemem.search.notices import corrected
from vibemem.text.phrases import matching_sessions
from vibemem.tui.base_app import BaseApp
from vibemem.tui.deleter import quoted
from vibemem.tui.panes.search.scope import THIS_PROJECT, Listing, Scope
from vibemem.tui.widgets.drawing import chip, clickable, empty_state, joined, phrase, spread, wrapped
from vibemem.tui.widgets.lines import LinesWidget

FACETS = ("agent", "project", "host", "date", "kind", "model", "star", "tag")

_ROOM_FOR_ORDER = 100
_RELAXED = {
    "some": "No session has every word. These have some of them.",
    "meaning": "The best hit is close in meaning, and may have no word in common.",
}


def in_force(filters: Filters) -> dict[str, str]:
    """The filters as people say them, by facet."""
    since, until, project = filters.get("since"), filters.get("until"), filters.get("project")
    dates = [since] if since == until else [since and f"since {since}", until and f"until {until}"]
    values = {
        "agent": filters.get("provider"),
        "project": f"this ({os.path.basename(os.path.realpath('.'))})" if project == THIS_PROJECT else project,
        "host": filters.get("host"),
        "date": " ".join(str(date) for date in dates if date),
        "kind": filters.get("kind"),
        "model": filters.get("model"),
        "star": filters.get("starred") and "★",
        "tag": filters.get("tag") and f"#{filters.get('tag')}",
    }
    return {facet: str(value) for facet, value in values.items() if value}


def in_words(filters: Filters) -> str:
    return ", ".join(f"{facet} {value}" for facet, value in in_force(filters).items())


class FilterBar(LinesWidget):
    DEFAULT_CLASSES = "bar"
    listing = reactive(Listing(Scope()))

    def draw(self, width: int) -> list[Text]:
        styles, chosen = self.theme_styles, in_force(self.listing.scope.filters)
        count, common = self._count(width), ("agent", "project", "host" * self.app.has_hosts, "date", "kind")
        facets = [facet for facet in FACETS if facet in common or facet in chosen]

        def facet_chip(facet: str, room: int) -> Text:
            text = chip(chosen[facet], styles.chip, room) if facet in chosen else Text(f"{facet}▾", styles.muted)
            return clickable(text, f"filter({facet!r})")

        here = clickable(self.hint("this_project", "this project"), "this_project")
        team = clickable(chip("team", styles.chip, 7), "team") if self.listing.scope.team else None
        for room, extra in ((28, here), (20, None), (12, None), (7, None)):
            line = joined([team, self.hint("filter", joined(facet_chip(facet, room) for facet in facets)), extra])
            if line.cell_len + count.cell_len + 2 <= width:
                break
        return [spread(line, count, width)]

    def _count(self, width: int) -> Text:
        styles, results = self.theme_styles, self.listing.results
        if results is None:
            return Text("recent sessions" if self.listing.rows else "", styles.muted)
        total = matching_sessions(results.total, results.partial, results.more_may_match)
        order = "newest" if self.listing.scope.sort == "recent" else "best"
        says_order = results.total > 1 and (order == "newest" or width >= _ROOM_FOR_ORDER)
        return clickable(Text(f"{total}, {order} first" if says_order else total, styles.muted), "sort")


class Remarks(LinesWidget):
    """Takes no room unless there is something to say."""

    said = reactive("", layout=True)

    def describe(self, listing: Listing) -> None:
        scope, results = listing.scope, listing.results
        back = f"{self.app.key_for('clear')} goes back."
        remarks = [f"Related to {quoted(scope.like.title)}. {back}"] if scope.like else []
        if results and results.hits:
            # Every word is unfinished while it is typed, and a line that came and went would shake the list.
            unfinished = {corrected(*pair) for pair in results.corrections.items() if pair[1].endswith("*")}
            notices = [self.app.with_flags(notice) for notice in results.notices if notice not in unfinished]
            remarks += filter(None, [_RELAXED.get(results.match), *notices])
        self.said = " ".join(remarks)

    def draw(self, width: int) -> list[Text]:
        return wrapped(phrase(self.said, self.theme_styles.warning), width)[:3] if self.said else []


def advice(listing: Listing, app: BaseApp) -> list[Text]:
    """Why the list is empty, and what to do next."""
    scope, clear = listing.scope, app.key_for("clear")
    if listing.hidden_by_filters:
        heading, lines = "The filters hide every session", [f"In force: {in_words(scope.filters)}."]
        lines.append(f"{app.key_for('filter')} changes them, and {clear} clears the query and then the filters.")
    elif not (app.indexer.caught_up or scope.team):
        heading, lines = "Reading your agents' transcripts…", ["Sessions appear as they are read. You can type now."]
    elif listing.results:
        heading = "No session matches" if listing.notes else "Nothing found"
        lines = [
            *map(app.with_flags, listing.results.notices),
            f"Try fewer or other words, or press {clear} to start again.",
        ]
    else:
        heading = "No sessions yet"
        try:
            lines = where_it_looks(app.settings).replace(os.path.expanduser(f"~{os.sep}"), f"~{os.sep}").split("\n")
        except ConfigError as error:
            lines = [str(error)]
        lines.append(f"{app.key_for('import')} imports a file.")
    return empty_state(heading, lines, app.theme_styles)
