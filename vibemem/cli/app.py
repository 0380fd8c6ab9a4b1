"""What every command shares: the settings, the open memory, and the way to ask for consent."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeVar

import click

import vibemem
from vibemem import config
from vibemem.agents.shell import open_workspace
from vibemem.base.errors import BusyError, DamagedError, NotFoundError, StoreError
from vibemem.base.quoting import shell_line
from vibemem.base.session import Session
from vibemem.cli import output
from vibemem.config import Settings
from vibemem.ingest.report import IndexReport
from vibemem.render.hints import with_flags

if TYPE_CHECKING:
    from vibemem.api.memory import Memory

Result = TypeVar("Result")


class App:
    """Nothing is loaded until a command asks for it."""

    def __init__(self) -> None:
        self.db: str | None = None
        self.demo = False
        self._cleanup = ExitStack()

    @cached_property
    def settings(self) -> Settings:
        if self.demo:
            if self.db:
                raise click.UsageError("Give either --demo or --db.")
            from vibemem import demo  # noqa: PLC0415 - it loads the notes

            return demo.build(Path(self._cleanup.enter_context(TemporaryDirectory(prefix="vibemem-demo-"))))
        settings = config.load(self.db)
        for name in settings.unknown:
            output.warn(f"`{name}` in {config.config_file()} is not a setting. {config.remedy_for(name)}")
        return settings

    @cached_property
    def memory(self) -> Memory:
        return self._cleanup.enter_context(vibemem.Memory(self.settings))

    def catch_up(self) -> None:
        """For a command that only answers: index what is new, or say that it could not."""
        memory = self.memory
        with _tolerating_failure():
            if _reindex(memory, wait=False).busy:
                output.warn("Another process is writing, so the latest sessions may be missing.")

    def catch_up_fully(self) -> IndexReport:
        """For a command whose result is relied on as complete: wait for other writers, and let a failure stop it."""
        return _reindex(self.memory, wait=True)

    def catch_up_on(self, folder: str, without: list[str]) -> bool:
        """Whether a briefing now has the project's real last session."""
        memory = self.memory
        with _tolerating_failure():
            if memory.reindex_if_quick(folder, without=without):
                return True
            output.warn("The latest sessions may be missing. `vibemem reindex` catches up.")
        return False

    def read(self, reader: Callable[[Memory], Result]) -> Result:
        """Read a session by its id, catching up only if that is not indexed yet."""
        try:
            return reader(self.memory)
        except NotFoundError:
            self.catch_up()
            return reader(self.memory)

    def count_as_read(self, session: str) -> None:
        """Only on a terminal: a script or a preview in fzf reads sessions that nobody chose."""
        if sys.stdout.isatty():
            self.memory.visited(session)

    def folder(self) -> str:
        """The demo's projects are on no disk, so there the latest one stands in for the current folder."""
        if self.demo:
            return self.memory.sessions(limit=1)[0].project_path or "."
        try:
            here = os.getcwd()
        except FileNotFoundError:  # a worktree that was removed under the agent
            return os.environ.get("PWD") or os.path.expanduser("~")
        # Some editors start their servers in the home folder.
        return (open_workspace() or here) if here in (os.path.expanduser("~"), "/") else here

    @property
    def flags(self) -> list[str]:
        """What makes another command reach the same memory."""
        return ["--demo"] if self.demo else ["--db", self.db] if self.db else []

    def command_line(self, *words: str) -> str:
        """A command that the person can paste."""
        return shell_line(["vibemem", *self.flags, *words])

    def read_on(self, session: Session, index: int) -> str:
        """The command that reads around a hit."""
        name = session.reference if session.member else self.memory.short_id(session.session)
        return self.command_line("context", name, str(index))

    def aimed(self, advice: str) -> str:
        """With `flags` in each command that it names."""
        return with_flags(advice, self.flags)

    def consent(self, question: str, yes: bool) -> bool:
        """Ask, unless `--yes` was given. With no terminal that is an error."""
        if yes:
            return True
        if not sys.stdin.isatty():
            raise click.ClickException("This needs your consent and there is no terminal to ask on. Add --yes.")
        return click.confirm(question, err=True)

    def require_consent(self, question: str, yes: bool) -> None:
        if not self.consent(question, yes):
            raise click.ClickException("Nothing was changed.")

    def close(self) -> None:
        self._cleanup.close()


def _reindex(memory: Memory, wait: bool) -> IndexReport:
    with output.progress_bar() as progress:
        report = memory.reindex(wait=wait, progress=progress)
    output.problems([problem for problem in report.problems if problem.kind != "empty"])
    return report


@contextmanager
def _tolerating_failure() -> Iterator[None]:
    """What is stored can be read even if indexing fails."""
    try:
        yield
    except (BusyError, DamagedError):
        raise
    except StoreError as error:
        output.warn(f"The index was not brought up to date. {error}")


def fail_if_unread(report: IndexReport) -> None:
    if shortfall := report.shortfall():
        raise click.ClickException(shortfall)


def fail_if_unfinished(unfinished: list[str]) -> None:
    if unfinished:
        raise click.ClickException(
            "The erasing is not finished. Once the cause is gone, run `vibemem doctor --repair`."
        )
