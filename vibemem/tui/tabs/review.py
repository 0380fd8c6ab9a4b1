"""The Review tab: proposals, candidate notes and clashes, each settled with one key."""

from collections.abc import Callable
from functools import partial

from textual import events
from textual.app import ComposeResult

from vibemem import Memory, Proposal
from vibemem.base.progress import OnProgress
from vibemem.text.phrases import counted
from vibemem.tui.dialogs.editor import Editor
from vibemem.tui.dialogs.job import JobDialog
from vibemem.tui.keys import bind
from vibemem.tui.panes.proposals import CHOICE_ACTIONS, ProposalList, render
from vibemem.tui.tabs.split import SplitTab
from vibemem.tui.widgets.drawing import empty_state


class ReviewTab(SplitTab[Proposal]):
    BINDINGS = bind(
        "follow",
        "see_evidence",
        "reword",
        "dream",
        **{action: f"decide({name!r})" for name, action in CHOICE_ACTIONS.items()},
    )

    def __init__(self) -> None:
        super().__init__(ProposalList())
        self._deciding: set[str] = set()
        """Those whose decision is not stored yet. A reload must not bring their rows back."""

    def compose(self) -> ComposeResult:
        yield self.panes()

    def reload(self) -> None:
        self.jobs.replace(lambda memory: memory.reviews(), self._show)

    def describe(self, item: Proposal, keep_scroll: bool) -> None:
        self.page.show(partial(render, item, self.app.keymap), keep_scroll)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        proposal = self.list.current
        if action == "decide":
            return proposal is not None and parameters[0] in ("dismiss", *(each.name for each in proposal.choices))
        if action == "reword":
            return proposal is not None and proposal.wording is not None
        if action == "see_evidence":
            return bool(self.page.links)
        return super().check_action(action, parameters)

    def on_key(self, event: events.Key) -> None:
        """A clash of three or more has choices beyond those that have actions."""
        for choice in self.list.current.choices if self.list.current else ():
            if choice.key == event.key and choice.name not in CHOICE_ACTIONS:
                self.action_decide(choice.name)

    def action_decide(self, choice: str) -> None:
        """The row goes at once, so that a second press is for the next one."""

        def decide(id: str, memory: Memory) -> str:
            try:
                return memory.decide(id, choice)
            finally:
                self.app.writes.call_back(lambda: self._deciding.discard(id))

        if proposal := self.list.current:
            self._deciding.add(proposal.id)
            self.app.change(partial(decide, proposal.id))
            self._show(list(self.list.items))

    def action_reword(self) -> None:
        if proposal := self.list.current:
            editor = Editor("Edit, then accept", proposal.wording or "", partial(_accepting, proposal.id), "accept")
            self.app.ask(editor, self.app.notify)

    def action_see_evidence(self) -> None:
        self.page.follow(0)

    def action_dream(self) -> None:
        self.app.push_screen(JobDialog("Dream", _dream))

    def _show(self, proposals: list[Proposal]) -> None:
        before = self.list.current
        proposals = [each for each in proposals if each.id not in self._deciding]
        lines = [
            f"{self.app.key_for('dream')} dreams: it looks for duplicates, contradictions and faded notes, and for "
            "what you asked to have remembered. It only proposes.",
            "Agents' candidate notes and clashes between machines wait here too.",
        ]
        self.list.empty = empty_state("Nothing to review", lines, self.app.theme_styles)
        self.list.show(proposals, proposals.index(before) if before in proposals else self.list.cursor, True)
        self.follow_cursor(same_row=before == self.list.current)


def _accepting(id: str, text: str) -> Callable[[Memory], str]:
    return lambda memory: memory.decide(id, "accept", text=text)


def _dream(memory: Memory, progress: OnProgress) -> list[str]:
    report = memory.dream(progress=progress)
    found = f"Added {counted(len(report.proposals), 'proposal')}." if report.proposals else "Nothing new to propose."
    return [found, *[f"{report.held:,} more will follow as there is room."] * bool(report.held)]
