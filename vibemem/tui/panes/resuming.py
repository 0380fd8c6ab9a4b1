"""Resuming a session, and asking for whatever that turns out to need."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from vibemem import Memory, NoFolderError, ResumeError, Resumption, RevivalNeededError, Session
from vibemem.agents.roots import this_machine
from vibemem.base import programs
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.path import FolderDialog
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.dialogs.question import Question
from vibemem_providers.registry import installed


@dataclass(frozen=True)
class Attempt:
    app: BaseApp
    session: Session
    read_instead: Callable[[], None]
    agent: str | None = None
    folder: str | None = None
    revive: bool = False

    def make(self) -> None:
        """The app ends with the resumption, if there is one."""
        if self.revive:
            self.app.notify("Writing the new transcript…")
        (self.app.writes if self.revive else self.app.lookups).run(self._plan, self.app.exit, self._refused)

    def choose_agent(self) -> None:
        def offer(choices: list[Choice[str]]) -> None:
            if choices:
                self.app.ask(Picker("Go on in", choices), lambda agent: replace(self, agent=agent).make())
            else:
                self.app.notify("No other agent that could take this session is on the PATH.")

        self.app.lookups.run(lambda _: _agents(besides=self.session.provider), offer)

    def _plan(self, memory: Memory) -> Resumption:
        resumption = memory.resumption(self.session.reference, agent=self.agent, folder=self.folder, revive=self.revive)
        resumption.program()
        return resumption

    def _refused(self, error: Exception) -> None:
        app, reason = self.app, self.app.explain(error)
        if isinstance(error, RevivalNeededError):
            question = Question("Revive", [reason], "y", "write it and resume")
            app.ask(question, lambda _: replace(self, revive=True).make())
        elif isinstance(error, NoFolderError):
            about = f"Its folder, {self.session.cwd}, is not here." if self.session.cwd else "Its folder is not known."
            app.ask(FolderDialog("Open it in", about), lambda folder: replace(self, folder=str(folder)).make())
        elif isinstance(error, ResumeError):
            app.ask(Question("Cannot resume", [reason], "enter", "read the transcript"), lambda _: self.read_instead())
        else:
            app.show_error(error)


def _agents(besides: str) -> list[Choice[str]]:
    """Those on the PATH that take a transcript, and then those that can be started with a briefing."""
    machine, choices = this_machine(), []
    for name, provider in installed().providers.items():
        setup, launch = provider.setup(machine), provider.start("", machine)
        command = (setup.program,) if provider.takes_transcripts and setup else launch.command
        if name != besides and command and programs.find(command[0]):
            choices.append(Choice(provider.label, name, "" if provider.takes_transcripts else "from a briefing"))
    return sorted(choices, key=lambda choice: choice.detail)
