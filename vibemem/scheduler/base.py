"""What the schedulers have in common."""

import os
import subprocess
import sys
from abc import ABC, abstractmethod
from itertools import pairwise
from typing import NamedTuple

from vibemem.base import programs
from vibemem.base.errors import ConfigError
from vibemem.text.clean import one_line

DEFAULT_MINUTES = 15
EVEN_MINUTES = [minutes for minutes in range(1, 61) if 60 % minutes == 0]
_PATIENCE_SECONDS = 20


class Job(NamedTuple):
    command: list[str]
    minutes: int | None
    """None if the person has given it times of their own."""
    line: str
    """How it is shown."""
    is_on: bool = True

    @property
    def program(self) -> str:
        return next(iter(self.command), "")

    @property
    def db(self) -> str | None:
        """None if it leaves that to the config."""
        return dict(pairwise(self.command)).get("--db")


class Scheduler(ABC):
    """Its methods raise ConfigError. Where `minutes` is None, an entry that is there keeps its times."""

    program: str
    place: str
    """Completes "the entry in ..."."""
    advice: str
    """What to check when it does not run the entry."""

    @abstractmethod
    def installed(self) -> list[Job]:
        """Our entries, of which there should be one."""

    @abstractmethod
    def planned(self, command: list[str], minutes: int | None) -> Job:
        """What `install` would leave."""

    @abstractmethod
    def install(self, command: list[str], minutes: int | None) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...

    def call(self, *words: str, given: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        command = [programs.find(self.program) or self.program, *words]
        in_english = {**os.environ, "LC_ALL": "C"}
        try:
            return subprocess.run(command, input=given, capture_output=True, env=in_english, timeout=_PATIENCE_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ConfigError(f"`{self.program}` does not work ({error}). Try it by itself.") from None

    def change(self, *words: str, given: bytes = b"", remedy: str) -> None:
        if (done := self.call(*words, given=given)).returncode:
            raise ConfigError(f"`{self.program}` refused the change ({complaint(done)}). {remedy}")


def complaint(done: "subprocess.CompletedProcess[bytes]") -> str:
    said = done.stderr.decode("oem" if sys.platform == "win32" else "utf-8", "replace")
    return one_line(said, 300) or f"exit status {done.returncode}"


def pace(minutes: int | None) -> str:
    return f"every {minutes} min" if minutes else "at your own times"
