"""Reopening a session in its agent."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from vibemem import projects
from vibemem.base.errors import ResumeError
from vibemem.store import locations, sessions
from vibemem.store.database import Database
from vibemem_providers.registry import installed


@dataclass(frozen=True)
class Resumption:
    session: str
    """The session that opens: for a sub-agent, the one that started it."""
    command: tuple[str, ...]
    cwd: str | None
    advice: str | None
    creates_folder: bool = False
    """`cwd` is gone and has to be made again, since the agent finds the session from nowhere else."""

    @property
    def line(self) -> str:
        """For pasting into a shell (PowerShell on Windows)."""
        if sys.platform == "win32":
            folder, *words = ("'" + word.replace("'", "''") + "'" for word in (self.cwd or ".", *self.command))
            create = f"$null = [IO.Directory]::CreateDirectory({folder}); " if self.creates_folder else ""
            return f"{create}cd -LiteralPath {folder}; & {' '.join(words)}"
        folder = shlex.quote(self.cwd or ".")
        create = f"mkdir -p {folder} && " if self.creates_folder else ""
        return create + (f"cd {folder} && " if self.cwd else "") + shlex.join(self.command)

    def program(self) -> str:
        """The agent's path. Raises ResumeError if it is not installed."""
        if path := shutil.which(self.command[0]):
            return os.path.abspath(path)
        raise ResumeError(f"`{self.command[0]}` is not on the PATH. Install it, then run: {self.line}")

    def run(self) -> None:
        """Hand the terminal to the agent. This process ends with it."""
        program = self.program()
        if self.cwd and self.creates_folder:
            os.makedirs(self.cwd, exist_ok=True)
        if sys.platform == "win32":
            sys.exit(subprocess.call([program, *self.command[1:]], cwd=self.cwd))
        if self.cwd:
            os.chdir(self.cwd)
            os.environ["PWD"] = self.cwd
        os.execv(program, self.command)


def plan(db: Database, key: int, is_demo: bool) -> Resumption:
    session = sessions.by_key(db, [key])[key]
    offer = f"Read it with `vibemem show {shlex.quote(sessions.short_id(db, session.session))}`."
    climbed = set()
    while session.parent and key not in climbed:
        climbed.add(key)
        if (parent := locations.parent_key(db, key)) is None:
            raise ResumeError(f"This is a sub-agent's run, and the session that started it is not here. {offer}")
        key, session = parent, sessions.by_key(db, [parent])[parent]

    if session.prompts_only:
        raise ResumeError(f"Only this session's prompts are left, and they are too little to reopen it. {offer}")
    path = locations.transcript_path(db, key)
    provider = installed().providers.get(session.provider)
    if path is None or provider is None:
        raise ResumeError(f"This session was recorded on {session.host} and has no transcript here. {offer}")
    if is_demo:
        raise ResumeError(f"The demo's sessions are made up, so {provider.label} cannot reopen one. {offer}")
    if session.source_gone or not os.path.exists(path):
        raise ResumeError(f"{provider.label} no longer has this session's transcript. {offer}")
    native_id = session.session.partition(":")[2]
    if native_id.startswith("-"):
        raise ResumeError(f"{provider.label} would take this session's id for an option. {offer}")
    command, advice = provider.resume(native_id, path)
    if not command:
        raise ResumeError(f"{advice} {offer}")
    if not session.cwd or os.path.isdir(session.cwd):
        return Resumption(session.session, command, session.cwd, advice)

    gone = f"Its folder, {session.cwd}, is gone."
    checkout = _remaining_checkout(db, key, session.cwd)
    if checkout is None:
        raise ResumeError(f"{gone} Recreate it and run `{shlex.join(command)}` there. {offer}")
    if provider.resume_elsewhere is None:
        advice = f"{gone} {provider.label} opens it nowhere else, so the folder is made again, empty. {advice or ''}"
        return Resumption(session.session, command, session.cwd, advice.strip(), creates_folder=True)
    advice = f"{gone} It opens in {checkout}. {advice or ''}"
    return Resumption(session.session, (*command, *provider.resume_elsewhere), checkout, advice.strip())


def _remaining_checkout(db: Database, key: int, gone: str) -> str | None:
    """The working tree that a removed subfolder was in, or the main one of a removed worktree."""
    for folder in locations.working_trees(db, key):
        if os.path.isabs(folder) and os.path.isdir(folder):
            return folder
    # The folder was gone before it was indexed, so its repository is not on record.
    if os.path.isabs(gone):
        above = next((folder for folder in Path(gone).parents if os.path.isdir(folder)), None)
        if above and not projects.is_outside_projects(str(above)):
            checkout = projects.locate(str(above)).checkout
            return checkout if os.path.exists(os.path.join(checkout, ".git")) else None
    return None
