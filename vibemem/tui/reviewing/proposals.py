"""How a proposal looks, as a row and in full."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text

from vibemem.dreaming.models import Proposal, ProposalEvidence
from vibemem.tui import jumps, keys
from vibemem.tui.noting.diffs import contrasted
from vibemem.tui.noting.note_page import body
from vibemem.tui.theme import Inks
from vibemem.tui.widgets.drawing import clickable, fitted, joined, phrase, spread, wrapped
from vibemem.tui.widgets.page import Link, Part, section
from vibemem.tui.widgets.rows import Rows

if TYPE_CHECKING:
    from vibemem.tui.app import VibememApp

# the name of a choice: its action
CHOICE_ACTIONS = {
    "accept": "accept",
    "dismiss": "dismiss",
    "first": "keep_first",
    "second": "keep_second",
    "both": "keep_both",
}
_RIVALS = ("clash", "contradiction")
_KIND_WIDTH = len("contradiction ")


class ProposalList(Rows[Proposal]):
    @property
    def row_height(self) -> int:
        return 3 if self.roomy else 1

    def draw_row(self, item: Proposal, width: int) -> list[Text]:
        inks = self.app.inks
        if self.roomy:
            return [fitted(phrase(item.text, inks.strong), width), _origin(item, inks)]
        return [fitted(Text.assemble(fitted(_kind(item, inks), _KIND_WIDTH, pad=True), phrase(item.text)), width)]


def write(app: "VibememApp", proposal: Proposal, width: int) -> Iterator[Part]:
    inks = app.inks
    yield spread(_buttons(app, proposal), phrase(proposal.project or "all projects", inks.muted), width)
    yield Text()
    if proposal.kind not in _RIVALS:  # whose text only repeats the evidence
        yield from wrapped(phrase(proposal.text, inks.strong), width)
    yield from wrapped(phrase(proposal.reason, inks.muted), width)
    if proposal.kind == "clash" and len({each.quote for each in proposal.evidence}) == 1:
        yield from wrapped(phrase(proposal.text), width)
    if (wording := proposal.wording) and wording not in proposal.text and proposal.kind not in _RIVALS:
        yield from section("Wording", body(wording, width, inks), inks)  # in full, so that nothing is accepted unseen
    yield from section("Evidence", _evidence(app, proposal, width), inks)


def _kind(proposal: Proposal, inks: Inks) -> Text:
    ink = inks.error if proposal.kind in _RIVALS else inks.warning if proposal.kind == "candidate" else inks.primary
    return Text(proposal.kind, ink)


def _origin(proposal: Proposal, inks: Inks) -> Text:
    return joined([_kind(proposal, inks), phrase(proposal.project or "all projects", inks.muted)], " ")


def _buttons(app: "VibememApp", proposal: Proposal) -> Text:
    def button(action: str | None, key: str, label: str) -> Text:
        key = keys.keys_of(action, app.keymap)[0] if action else key
        face = Text.assemble((f" {keys.label(key)} ", app.inks.chip), (f" {label} ", app.inks.badge))
        return clickable(face, f"app.simulate_key({key!r})")

    buttons = [button(CHOICE_ACTIONS.get(each.name), each.key, each.label) for each in proposal.choices]
    return joined([*buttons, None if proposal.wording is None else button("reword", "", "Edit")], " ")


def _evidence(app: "VibememApp", proposal: Proposal, width: int) -> list[Part]:
    inks, is_rivalry = app.inks, proposal.kind in _RIVALS

    def link(number: int, evidence: ProposalEvidence, quote: Text) -> Link:
        follow: Callable[[], object]
        if evidence.note:
            source, follow = f"note {evidence.slug}", partial(jumps.to_note, app, evidence.note)
        else:
            session, index = evidence.session or "", evidence.index or 0
            source = f"{session.partition(':')[0]} session, message [{index}]"
            follow = partial(jumps.to_message, app, session, index)
        label = Text.assemble((f"{number}. " * is_rivalry, inks.strong), phrase(source, inks.secondary))
        lines = [Text.assemble(("│ ", inks.faint), line) for line in wrapped(quote, width - 2)]
        return Link([fitted(label, width), *lines], follow)

    quotes = [phrase(each.quote) for each in proposal.evidence]
    if proposal.kind in (*_RIVALS, "duplicate") and len(quotes) > 1:
        contrasted(quotes[0], quotes[1])
    return [link(at + 1, each, quotes[at]) for at, each in enumerate(proposal.evidence)]
