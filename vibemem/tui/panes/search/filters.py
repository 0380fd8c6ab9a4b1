"""Every value of every filter in one list."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from textual.binding import Binding

from vibemem import Filters, InvalidInputError, Memory, Tally
from vibemem.base.session import DOCUMENT
from vibemem.base.times import AmbiguousAgeError, parse_duration, parse_period
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.panes.search.scope import THIS_PROJECT
from vibemem.tui.panes.search.status import FACETS

_PERIODS = {"today": "today", "past week": "1w", "past month": "1mo", "past 6 months": "6mo", "past year": "1y"}


class FilterPicker(Picker[Filters]):
    """Answers with the filters to change. Choosing one that is in force lifts it."""

    BINDINGS = [Binding("tab", "facet(1)"), Binding("shift+tab", "facet(-1)")]  # noqa: RUF012
    HINTS = "tab next filter · enter set or lift · esc close"

    def __init__(self, filters: Filters, facet: str | None) -> None:
        super().__init__("Filter", [])
        self.box.placeholder = "Type a name, or a date such as 2026-03 or 3d"
        self._filters, self._facet = filters, facet
        self._choose_when_loaded = False

    def on_mount(self) -> None:
        self.app.lookups.run(self._fetch_choices, self._loaded)

    def matching(self, typed: str) -> list[Choice[Filters]]:
        return self._typed_dates(typed.strip()) + super().matching(typed)

    def action_choose(self) -> None:
        self._choose_when_loaded = not self.choices
        super().action_choose()

    def action_facet(self, step: int) -> None:
        if self.list.current:
            listed = list(dict.fromkeys(choice.group for choice in self.list.items))
            self._go_to(listed[(listed.index(self.list.current.group) + step) % len(listed)])

    def _go_to(self, facet: str | None) -> None:
        first = next((at for at, choice in enumerate(self.list.items) if choice.group == facet), 0)
        self.list.move(first - self.list.cursor)
        self.list.scroll_to(y=first, animate=False)

    def _loaded(self, choices: list[Choice[Filters]]) -> None:
        if self.is_active:
            self.choices = choices
            self.narrow()
            self.call_after_refresh(
                self.action_choose if self._choose_when_loaded else lambda: self._go_to(self._facet)
            )

    def _fetch_choices(self, memory: Memory) -> list[Choice[Filters]]:
        stats = memory.stats()

        def counted(facet: str, name: str, tallies: Sequence[Tally]) -> list[Choice[Filters]]:
            known, counts = set(memory.filter_values(name)), Counter[str]()
            for tally in tallies:
                counts[tally.name] += tally.sessions
            found = [(value, count) for value, count in counts.most_common() if value in known]
            return [self._choice(facet, value, f"{count:,}", **{name: value}) for value, count in found]

        tags = [*memory.filter_values("tag"), str(self._filters.get("tag") or "")]  # also one that no session has now
        choices = [
            *counted("agent", "provider", stats.providers),
            *([self._choice("agent", DOCUMENT, provider=DOCUMENT)] if self.app.settings.documents else ()),
            self._choice("project", "this project", project=THIS_PROJECT),
            *counted("project", "project", stats.projects),
            *(counted("host", "host", stats.hosts) if len(stats.hosts) > 1 or "host" in self._filters else ()),
            *(self._choice("date", label, since=since, until=None) for label, since in _PERIODS.items()),
            *(self._choice("kind", kind, kind=kind) for kind in memory.filter_values("kind")),
            *(self._choice("model", model, model=model) for model in memory.filter_values("model")),
            self._choice("star", "starred", starred=True),
            *(self._choice("tag", tag, tag=tag) for tag in dict.fromkeys(tags) if tag),
        ]
        if self._filters.keys() & {"since", "until"}:
            choices.append(Choice("any time", Filters(since=None, until=None), group="date"))
        return sorted(choices, key=lambda choice: FACETS.index(choice.group))

    def _typed_dates(self, typed: str) -> list[Choice[Filters]]:
        try:
            parse_period(typed)
        except AmbiguousAgeError:
            count = "".join(filter(str.isdigit, typed))
            return [choice for unit in ("min", "mo") for choice in self._typed_dates(count + unit)]
        except InvalidInputError:
            return []
        ends = [self._choice("date", f"{end} {typed}", **{end: typed}) for end in ("since", "until")]
        return ends if parse_duration(typed) else [self._choice("date", typed, since=typed, until=typed), *ends]

    def _choice(self, facet: str, label: str, detail: str = "", **changes: str | bool | None) -> Choice[Filters]:
        in_force = all(self._filters.get(name) == value for name, value in changes.items())
        return Choice(label, cast(Filters, dict.fromkeys(changes) if in_force else changes), detail, facet, in_force)
