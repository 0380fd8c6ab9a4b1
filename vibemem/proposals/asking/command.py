"""Running `model.command`: with no shell, in an empty folder, for a limited time, and leaving nothing running."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread
from typing import IO

import psutil

from vibemem.agents.shell import MODEL_RUN_PREFIX, MODEL_RUN_VARIABLE
from vibemem.base import programs
from vibemem.base.errors import CancelledError

MAX_OUTPUT_BYTES = 256_000
_NAP_SECONDS = 0.02
_NOT_ON_CRONS_PATH = ("~/.local/bin", "/usr/local/bin", "/opt/homebrew/bin")


class NoAnswer(Exception):
    """The message is ours, and may be logged. `said` is the command's, and may quote the prompt."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


class NotStarted(NoAnswer):
    """So nothing was sent."""


def ask(command: Sequence[str], prompt: str, seconds: int, is_cancelled: Callable[[], bool]) -> str:
    """What it prints, given the prompt on stdin."""
    with tempfile.TemporaryDirectory(prefix=MODEL_RUN_PREFIX, ignore_cleanup_errors=True) as folder:
        process = _start(command, folder)
        assert process.stdin and process.stdout and process.stderr
        answer, errors = _Output(process.stdout), _Output(process.stderr)
        deadline = time.monotonic() + seconds
        try:
            Thread(target=_feed, args=(process.stdin, prompt.encode()), daemon=True).start()
            while process.poll() is None and not answer.overflowed:
                if is_cancelled():
                    raise CancelledError("The dream was stopped.")
                if time.monotonic() > deadline:
                    raise NoAnswer(f"The model gave no answer in {seconds:,} s. Raise `model.timeout` if it is slow.")
                time.sleep(_NAP_SECONDS)
        finally:
            _end(process)
        text = answer.text()
    if answer.overflowed:
        raise NoAnswer(f"The model printed over {MAX_OUTPUT_BYTES:,} bytes, and was stopped. Check `model.command`.")
    if process.returncode:
        failure = f"`model.command` ended with status {process.returncode}. Check that it runs by itself."
        raise NoAnswer(failure, errors.text().strip() or text)
    return text


class _Output(Thread):
    """Drains a pipe, and keeps the end of what came through."""

    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._pipe, self._data, self.overflowed = pipe, b"", False
        self.start()

    def run(self) -> None:
        with self._pipe:
            while more := self._pipe.read(1 << 16):
                self.overflowed |= len(self._data) + len(more) > MAX_OUTPUT_BYTES
                self._data = (self._data + more)[-MAX_OUTPUT_BYTES:]

    def text(self) -> str:
        self.join(1)  # a daemon that it started may hold the pipe for ever
        return self._data.decode(errors="replace")


def _start(command: Sequence[str], folder: str) -> subprocess.Popen[bytes]:
    path = os.pathsep.join([*os.get_exec_path(), *map(os.path.expanduser, _NOT_ON_CRONS_PATH)])
    name = os.path.expanduser(command[0])
    if not (program := next(programs.find_all(name, ["."] if os.path.dirname(name) else path.split(os.pathsep)), None)):
        raise NotStarted(
            f"There is no program {command[0]!r}. Give its full path as the first word of `model.command`."
        )
    environment = {name: value for name, value in os.environ.items() if name != "VIBEMEM_SYNC_PASSPHRASE"}
    # A script's interpreter often lies beside it, as with nvm.
    environment |= {"PATH": os.path.dirname(program) + os.pathsep + path, "PWD": folder, MODEL_RUN_VARIABLE: folder}
    try:
        return subprocess.Popen(
            programs.for_subprocess(program, command[1:]),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=environment,
            start_new_session=True,
            creationflags=programs.NO_WINDOW,
        )
    except (OSError, ValueError) as error:
        raise NotStarted(f"`model.command` cannot be started: {error}. Check that it runs by itself.") from None


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:  # it need not read
        while data:
            data = data[pipe.write(data) :]


def _end(process: subprocess.Popen[bytes]) -> None:
    """Its group reaches the children that it has left behind, and its tree those that have left the group."""
    tree: list[psutil.Process] = []
    with suppress(psutil.Error):
        tree = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for child in tree:
        with suppress(psutil.Error):
            child.kill()
    process.wait()
