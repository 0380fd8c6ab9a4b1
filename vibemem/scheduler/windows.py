"""A task in Windows' Task Scheduler."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from vibemem.scheduler.base import DEFAULT_MINUTES, EVEN_MINUTES, Job, Scheduler, pace

_NAME = "vibemem"
_REMEDY = f"Open Task Scheduler, and see whether you may change the task `{_NAME}`."
# schtasks prints a task in the console's code page, so Documentation repeats the command in ASCII.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>Keeps your coding agents' sessions before they expire.</Description>
    <Documentation>{words}</Documentation>
  </RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <Repetition><Interval>{interval}</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions>
    <Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"""


class TaskScheduler(Scheduler):
    program = "schtasks"
    place = "Task Scheduler"
    advice = f"check the task `{_NAME}` in Task Scheduler"

    def installed(self) -> list[Job]:
        done = self.call("/Query", "/TN", _NAME, "/XML")
        with suppress(ElementTree.ParseError):  # there is none, which it says in the person's language
            task = ElementTree.fromstring(done.stdout.decode("latin-1").strip())
            interval = task.findtext(".//{*}Repetition/{*}Interval")
            minutes = next((each for each in EVEN_MINUTES if _interval(each) == interval), None)
            return [_job(_command(task), minutes)._replace(is_on=task.findtext("{*}Settings/{*}Enabled") != "false")]
        return []

    def planned(self, command: list[str], minutes: int | None) -> Job:
        return _job(command, self._kept(minutes))

    def install(self, command: list[str], minutes: int | None) -> None:
        fields = {
            "words": json.dumps(command),
            "interval": _interval(self._kept(minutes)),
            "program": subprocess.list2cmdline(command[:1]),
            "arguments": subprocess.list2cmdline(command[1:]),
        }
        with TemporaryDirectory() as folder:  # only a file can say that it runs on battery
            file = Path(folder, "task.xml")
            file.write_text(_TASK.format_map({name: escape(text) for name, text in fields.items()}), "utf-16")
            self.change("/Create", "/TN", _NAME, "/XML", str(file), "/F", remedy=_REMEDY)

    def remove(self) -> None:
        self.change("/Delete", "/TN", _NAME, "/F", remedy=_REMEDY)

    def _kept(self, minutes: int | None) -> int:
        return minutes or next((job.minutes for job in self.installed() if job.minutes), DEFAULT_MINUTES)


def _job(command: list[str], minutes: int | None) -> Job:
    return Job(command, minutes, f"{pace(minutes)}: {subprocess.list2cmdline(command)}")


def _command(task: ElementTree.Element) -> list[str]:
    """Only the program, if the task was made by hand."""
    with suppress(ValueError, TypeError):
        return list(map(str, json.loads(task.findtext(".//{*}Documentation", ""))))
    return [task.findtext(".//{*}Command", "").strip('"')]


def _interval(minutes: int) -> str:
    return f"PT{minutes}M" if minutes < 60 else "PT1H"
