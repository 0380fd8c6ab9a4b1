"""A line in the person's crontab."""

import os
import re
import shlex

from vibemem.base.errors import ConfigError
from vibemem.scheduler.base import DEFAULT_MINUTES, Job, Scheduler, complaint

_ENDING = " >/dev/null 2>&1 # vibemem schedule"
_OURS = re.compile(r"\s*(@\w+|[^#\s]\S*(?:\s+\S+){4})\s+(.*?)(?: >/dev/null 2>&1)? # vibemem schedule\s*")
_NONE_YET = re.compile(r"no crontab for|can't open '[^'/]+': No such file", re.IGNORECASE)  # the second is BusyBox


class Cron(Scheduler):
    program = "crontab"
    place = "the crontab"
    advice = "check that the cron service is running"

    def installed(self) -> list[Job]:
        return [_job(line[1], _words(line[2])) for line in self._ours()]

    def planned(self, command: list[str], minutes: int | None) -> Job:
        kept = [] if minutes else self._ours()
        return _job(kept[0][1] if kept else _every(minutes or DEFAULT_MINUTES), command)

    def install(self, command: list[str], minutes: int | None) -> None:
        self._replace([self.planned(command, minutes).line])

    def remove(self) -> None:
        self._replace([])

    def _replace(self, ours: list[str]) -> None:
        """They take the place of the first line of ours."""
        before = self._read()
        after = [line for line in before if not _OURS.fullmatch(line)]
        place = next((number for number, line in enumerate(before) if _OURS.fullmatch(line)), len(before))
        after[place:place] = ours
        table = os.fsencode("".join(f"{line}\n" for line in after))
        self.change("-", given=table, remedy="Check it with `crontab -e`.")

    def _ours(self) -> list[re.Match[str]]:
        return [match for line in self._read() if (match := _OURS.fullmatch(line))]

    def _read(self) -> list[str]:
        done = self.call("-l")
        if not done.returncode:
            return os.fsdecode(done.stdout).removesuffix("\n").split("\n") if done.stdout else []
        if _NONE_YET.search(complaint(done)):
            return []
        raise ConfigError(f"Cannot read the crontab ({complaint(done)}), so it was left alone. Check `crontab -l`.")


def _job(when: str, command: list[str]) -> Job:
    minutes = next((minutes for minutes in range(1, 61) if _every(minutes) == when), None)
    return Job(command, minutes, f"{when} {' '.join(map(_quoted, command))}{_ENDING}")


def _every(minutes: int) -> str:
    return f"*/{minutes} * * * *" if minutes < 60 else "0 * * * *"


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:  # edited by hand, and left with a stray quote
        return command.split()


def _quoted(word: str) -> str:
    r"""Cron ends a command at a bare %, and some crons read \\ as \. Empty quotes keep backslashes apart."""
    return r"\%".join(shlex.quote(piece).replace("\\", "\\''") for piece in word.split("%"))
