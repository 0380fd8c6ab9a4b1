"""A launch agent, on macOS. The keys are those of launchd.plist(5)."""

import plistlib
import shlex
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from vibemem.base import files, paths
from vibemem.base.errors import ConfigError
from vibemem.scheduler.base import DEFAULT_MINUTES, EVEN_MINUTES, Job, Scheduler, pace
from vibemem.scheduler.cron import Cron

_LABEL = "vibemem"
_TIMES = ("StartCalendarInterval", "StartInterval")
_UNLOADING_SECONDS = 25  # launchd gives a running job 20 to end


class Launchd(Scheduler):
    """A line of ours in the crontab counts as an entry too, and goes once the agent is loaded."""

    program = "launchctl"
    place = "launchd"
    advice = "check that vibemem is allowed under Login Items in System Settings"

    def __init__(self) -> None:
        self._file = Path.home() / f"Library/LaunchAgents/{_LABEL}.plist"

    def installed(self) -> list[Job]:
        own = [_job(self._read())._replace(is_on=self._is_loaded())] if self._file.exists() else []
        return own + _in_the_crontab()

    def planned(self, command: list[str], minutes: int | None) -> Job:
        return _job(self._updated(command, minutes))

    def install(self, command: list[str], minutes: int | None) -> None:
        agent, before = self._updated(command, minutes), self._file.read_bytes() if self._file.exists() else None
        self._file.parent.mkdir(parents=True, exist_ok=True)
        files.write_bytes(self._file, plistlib.dumps(agent))
        try:
            self._unload()
            self._load()
        except ConfigError:
            self._put_back(before)
            raise
        if _in_the_crontab():
            Cron().remove()

    def remove(self) -> None:
        self._unload()
        self._file.unlink(missing_ok=True)
        if _in_the_crontab():
            Cron().remove()

    def _updated(self, command: list[str], minutes: int | None) -> dict[str, Any]:
        """Keys that the person has added stay."""
        agent = {"ProcessType": "Background", **self._read(), "Label": _LABEL, "ProgramArguments": command}
        minutes = minutes or _minutes(agent)
        if not minutes and any(key in agent for key in _TIMES):
            return agent
        minutes = minutes or next((job.minutes for job in _in_the_crontab() if job.minutes), DEFAULT_MINUTES)
        agent.pop("StartInterval", None)  # only times by the calendar are made up for after sleep
        return agent | {"StartCalendarInterval": _calendar(minutes)}

    def _read(self) -> dict[str, Any]:
        """Empty if it is missing or damaged: `install` then writes it anew."""
        paths.require_regular(self._file)
        with suppress(FileNotFoundError, ValueError, ExpatError):
            if isinstance(agent := plistlib.loads(self._file.read_bytes()), dict):
                return agent
        return {}

    def _put_back(self, content: bytes | None) -> None:
        if content is None:
            self._file.unlink()
        else:
            files.write_bytes(self._file, content)
            with suppress(ConfigError):
                self._load()

    def _load(self) -> None:
        remedy = f"Log in at this Mac's own screen, {self.advice}, and run this again."
        self.change("bootstrap", _domain(), str(self._file), remedy=remedy)

    def _unload(self) -> None:
        """`bootout` returns, with or without an error, while a run is still ending."""
        deadline = time.monotonic() + _UNLOADING_SECONDS
        self.call("bootout", service := f"{_domain()}/{_LABEL}")
        while self._is_loaded():
            if time.monotonic() > deadline:
                raise ConfigError(f"launchd does not let go of the entry. Check `launchctl print {service}`.")
            time.sleep(0.2)

    def _is_loaded(self) -> bool:
        return not self.call("print", f"{_domain()}/{_LABEL}").returncode


def _domain() -> str:
    return f"gui/{Path.home().stat().st_uid}"


def _in_the_crontab() -> list[Job]:
    with suppress(ConfigError):  # a Mac that bars cron can still have the agent
        return Cron().installed()
    return []


def _job(agent: dict[str, Any]) -> Job:
    words, minutes = agent.get("ProgramArguments"), _minutes(agent)
    command = list(map(str, words)) if isinstance(words, list) else []
    return Job(command, minutes, f"{pace(minutes)}: {shlex.join(command)}")


def _calendar(minutes: int) -> list[dict[str, int]]:
    return [{"Minute": minute} for minute in range(0, 60, minutes)]


def _minutes(agent: dict[str, Any]) -> int | None:
    times = [agent.get(key) for key in _TIMES]
    return next((each for each in EVEN_MINUTES if times in ([_calendar(each), None], [None, 60 * each])), None)
