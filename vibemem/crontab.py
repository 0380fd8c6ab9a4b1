"""vibemem's one line in the person's crontab."""

import os
import re
import shlex
import shutil
import subprocess
from itertools import pairwise
from typing import NamedTuple

from vibemem.base.errors import ConfigError
from vibemem.text.clean import one_line

DEFAULT_MINUTES = 15
_PATIENCE_SECONDS = 20
_ENDING = " >/dev/null 2>&1 # vibemem schedule"
_OURS = re.compile(r"\s*(@\w+|[^#\s]\S*(?:\s+\S+){4})\s+(.*?)(?: >/dev/null 2>&1)? # vibemem schedule\s*")
_NONE_YET = re.compile(r"no crontab for|can't open '[^'/]+': No such file", re.IGNORECASE)  # the second is BusyBox


class Job(NamedTuple):
    when: str
    command: list[str]

    @classmethod
    def every(cls, minutes: int, command: list[str]) -> "Job":
        return cls(f"*/{minutes} * * * *" if minutes < 60 else "0 * * * *", command)

    @property
    def minutes(self) -> int | None:
        """None if the person has given it times of their own."""
        return next((minutes for minutes in range(1, 61) if self.every(minutes, self.command) == self), None)

    @property
    def program(self) -> str:
        return next(iter(self.command), "")

    @property
    def db(self) -> str | None:
        """None if it leaves that to the config."""
        return dict(pairwise(self.command)).get("--db")

    @property
    def line(self) -> str:
        return f"{self.when} {' '.join(map(_quoted, self.command))}{_ENDING}"


def is_available() -> bool:
    return shutil.which("crontab") is not None


def installed() -> Job | None:
    for line in _read():
        if match := _OURS.fullmatch(line):
            try:
                return Job(match[1], shlex.split(match[2]))
            except ValueError:  # edited by hand, and left with a stray quote
                return Job(match[1], match[2].split())
    return None


def replace(job: Job | None) -> bool:
    """Make `job` the only entry of ours, in the place of the first. False if that changes nothing."""
    before = _read()
    after = [line for line in before if not _OURS.fullmatch(line)]
    if job:
        after.insert(next((n for n, line in enumerate(before) if _OURS.fullmatch(line)), len(before)), job.line)
    if after == before:
        return False
    done = _crontab("-", "".join(f"{line}\n" for line in after))
    if done.returncode:
        raise ConfigError(f"`crontab` refused the change ({_complaint(done)}). Check it with `crontab -e`.")
    return True


def _read() -> list[str]:
    done = _crontab("-l")
    if not done.returncode:
        return os.fsdecode(done.stdout).removesuffix("\n").split("\n") if done.stdout else []
    if _NONE_YET.search(_complaint(done)):
        return []
    raise ConfigError(f"Cannot read the crontab ({_complaint(done)}), so it was left alone. Check `crontab -l`.")


def _crontab(argument: str, text: str = "") -> "subprocess.CompletedProcess[bytes]":
    in_english = {**os.environ, "LC_ALL": "C"}
    command, given = ["crontab", argument], os.fsencode(text)
    try:
        return subprocess.run(command, input=given, capture_output=True, env=in_english, timeout=_PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ConfigError(f"`crontab` does not work ({error}). Check `crontab -l`.") from None


def _complaint(done: "subprocess.CompletedProcess[bytes]") -> str:
    return one_line(os.fsdecode(done.stderr), 300) or f"exit status {done.returncode}"


def _quoted(word: str) -> str:
    r"""Cron ends a command at a bare %, and some crons read \\ as \. Empty quotes keep backslashes apart."""
    return r"\%".join(shlex.quote(piece).replace("\\", "\\''") for piece in word.split("%"))
