"""Reopening a session in its agent."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass

from vibemem.errors import ResumeError
from vibemem.store import sessions
from vibemem.store.database import Database
from vibemem_providers.registry import installed


@dataclass(frozen=True)
class Resumption:
    session: str
    """The session that opens: for a sub-agent, the one that started it."""
    command: tuple[str, ...]
    cwd: str | None
    advice: str | None

    @property
    def line(self) -> str:
        """For pasting into a shell (PowerShell on Windows)."""
        if sys.platform == "win32":
            folder, *words = ("'" + word.replace("'", "''") + "'" for word in (self.cwd or ".", *self.command))
            return f"cd -LiteralPath {folder}; & {' '.join(words)}"
        return (f"cd {shlex.quote(self.cwd)} && " if self.cwd else "") + shlex.join(self.command)

    def program(self) -> str:
        """The agent's path. Raises ResumeError if it is not installed."""
        if path := shutil.which(self.command[0]):
            return os.path.abspath(path)
        raise ResumeError(f"`{self.command[0]}` is not on the PATH. Install it, then run: {self.line}")

    def run(self) -> None:
        """Hand the terminal to the agent. This process ends with it."""
        program = self.program()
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
        key = db.value("SELECT key FROM active_session WHERE id = ?", session.parent)
        if key is None:
            raise ResumeError(f"This is a sub-agent's run, and the session that started it is not here. {offer}")
        session = sessions.by_key(db, [key])[key]

    path = db.value("SELECT path FROM source JOIN copy ON copy.source = source.key WHERE session = ?", key)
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
    command, advice = provider.resume(native_id, os.fsdecode(path))
    if not command:
        raise ResumeError(f"{advice} {offer}")
    if session.cwd and not os.path.isdir(session.cwd):
        raise ResumeError(
            f"Its folder, {session.cwd}, is gone. Recreate it and run `{shlex.join(command)}` there. {offer}"
        )
    return Resumption(session.session, command, session.cwd, advice)
