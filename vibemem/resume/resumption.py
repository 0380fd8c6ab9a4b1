"""The command that reopens a session, and running it."""

import os
import shlex
import signal
import subprocess
import sys
from dataclasses import dataclass

from vibemem.base import programs
from vibemem.base.errors import ResumeError
from vibemem.base.quoting import for_powershell, inert, shell_line


@dataclass(frozen=True)
class Resumption:
    session: str
    """The session that opens: for a sub-agent, the one that started it."""
    command: tuple[str, ...]
    cwd: str | None
    advice: str | None
    creates_folder: bool = False
    """`cwd` is gone and has to be made again, since the agent finds the session from nowhere else."""
    revived: str | None = None
    """`session` again, if that was revived from the one asked for, now or earlier."""

    @property
    def line(self) -> str:
        """For pasting into a shell (PowerShell on Windows)."""
        if sys.platform == "win32":
            folder = for_powershell(self.cwd or ".")
            create = f"$null = mkdir -Force {folder}; " if self.creates_folder else ""
            # PowerShell hands the arguments of a batch file on to cmd.
            return f"{create}cd -LiteralPath {folder}; {shell_line([*map(inert, self.command)])}"
        folder = shlex.quote(self.cwd or ".")
        create = f"mkdir -p {folder} && " if self.creates_folder else ""
        return create + (f"cd {folder} && " if self.cwd else "") + shlex.join(self.command)

    def program(self) -> str:
        """The agent's path. Raises ResumeError if it is not installed."""
        if path := programs.find(self.command[0]):
            return path
        raise ResumeError(f"`{self.command[0]}` is not on the PATH. Install it, then run: {self.line}")

    def run(self) -> None:
        """Hand the terminal to the agent. This process ends with it."""
        program = self.program()
        if self.cwd and self.creates_folder:
            os.makedirs(self.cwd, exist_ok=True)
        if sys.platform == "win32":
            signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the agent
            sys.exit(subprocess.call(programs.for_subprocess(program, self.command[1:]), cwd=self.cwd))
        if self.cwd:
            os.chdir(self.cwd)
            os.environ["PWD"] = self.cwd
        os.execv(program, self.command)
