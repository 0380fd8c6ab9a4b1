"""How a proposal looks, as a row and in full."""

from collections.abc import Iterator, Mapping

from rich.text import Text

from vibemem import Proposal
from vibemem.proposals.models import ProposalEvidence
from vibemem.tui import keys
from vibemem.tui.messages import OpenMessage, OpenNote
from vibemem.tui.panes.notes.diffs import mark_differences
from vibemem.tui.panes.notes.note_page import body
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import clickable, fitted, joined, phrase, quote_line, spread, wrapped
from vibemem.tui.widgets.page import Link, Part, section
from vibemem.tui.widgets.rows import Rows

# the name of a choice: its action
CHOICE_ACTIONS = {
    "accept": "accept",
    "dismiss": "dismiss",
    "first": "keep_first",
    "second": "keep_second",
    "both": "keep_both",
}
_CONFLICTS = ("clash", "contradiction")
_KIND_WIDTH = len("contradiction ")


class ProposalList(Rows[Proposal]):
    HEIGHTS = 1, 3

    def draw_row(self, item: Proposal, width: int) -> list[Text]:
        styles = self.theme_styles
        if self.roomy:
            return [fitted(phrase(item.text, styles.strong), width), _origin(item, styles)]
        return [fitted(Text.assemble(fitted(_kind(item, styles), _KIND_WIDTH, pad=True), phrase(item.text)), width)]


def render(proposal: Proposal, keymap: Mapping[str, str], width: int, styles: ThemeStyles) -> Iterator[Part]:
    yield spread(_buttons(proposal, keymap, styles), phrase(proposal.project or "all projects", styles.muted), width)
    yield Text()
    if proposal.kind not in _CONFLICTS:  # whose text only repeats the evidence
        yield from wrapped(phrase(proposal.text, styles.strong), width)
    yield from wrapped(phrase(proposal.reason, styles.warning if proposal.outside else styles.muted), width)
    if proposal.kind == "clash" and len({each.quote for each in proposal.evidence}) == 1:
        yield from wrapped(phrase(proposal.text), width)
    if (wording := proposal.wording) and wording not in proposal.text and proposal.kind not in _CONFLICTS:
        # In full, so that nothing is accepted unseen.
        yield from section("Wording", body(wording, width, styles), styles)
    yield from section("Evidence", _evidence(proposal, width, styles), styles)


def _kind(proposal: Proposal, styles: ThemeStyles) -> Text:
    colours = {"clash": styles.error, "contradiction": styles.error, "candidate": styles.warning}
    if proposal.outside:
        return Text(f"{proposal.kind} (!)", styles.warning)
    return Text(proposal.kind, colours.get(proposal.kind, styles.primary))


def _origin(proposal: Proposal, styles: ThemeStyles) -> Text:
    return joined([_kind(proposal, styles), phrase(proposal.project or "all projects", styles.muted)], " ")


def _buttons(proposal: Proposal, keymap: Mapping[str, str], styles: ThemeStyles) -> Text:
    def button(action: str | None, key: str, label: str) -> Text:
        key = keys.keys_of(action, keymap)[0] if action else key
        face = Text.assemble((f" {keys.label(key)} ", styles.chip), (f" {label} ", styles.badge))
        return clickable(face, f"app.simulate_key({key!r})")

    buttons = [button(CHOICE_ACTIONS.get(each.name), each.key, each.label) for each in proposal.choices]
    return joined([*buttons, None if proposal.wording is None else button("reword", "", "Edit")], " ")


def _evidence(proposal: Proposal, width: int, styles: ThemeStyles) -> list[Part]:
    is_conflict = proposal.kind in _CONFLICTS

    def link(number: int, evidence: ProposalEvidence, quote: Text) -> Link:
        message: OpenNote | OpenMessage
        if evidence.note:
            source, message = f"note {evidence.slug}", OpenNote(evidence.note)
        else:
            session, index = evidence.session or "", evidence.index or 0
            source = f"{session.partition(':')[0]} session, message [{index}]"
            message = OpenMessage(session, index)
        label = Text.assemble((f"{number}. " * is_conflict, styles.strong), phrase(source, styles.secondary))
        lines = [quote_line(line, styles) for line in wrapped(quote, width - 2)]
        return Link([fitted(label, width), *lines], message)

    quotes = [phrase(each.quote) for each in proposal.evidence]
    if proposal.kind in (*_CONFLICTS, "duplicate") and len(quotes) > 1:
        mark_differences(quotes[0], quotes[1])
    return [link(at + 1, each, quotes[at]) for at, each in enumerate(proposal.evidence)]
