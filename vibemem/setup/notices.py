"""Telling the desktop of due todos and failing steps, once. It may show on a locked screen, so it quotes nothing."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

import msgspec

from vibemem.api.memory import Memory
from vibemem.base import files, paths, programs, times
from vibemem.base.errors import ConfigError, VibememError
from vibemem.config import Settings
from vibemem.text.phrases import counted

_SECONDS = 20
_APPLESCRIPT = 'display notification (system attribute "NOTICE") with title "vibemem"'
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $icon = New-Object Windows.Forms.NotifyIcon; "
    "$icon.Icon = [Drawing.SystemIcons]::Information; $icon.Visible = $true; "
    "$icon.ShowBalloonTip(10000, 'vibemem', $env:NOTICE, 'Info'); Start-Sleep 10; $icon.Dispose()"
)


def announce(settings: Settings, failed: Sequence[str]) -> str | None:
    """Raise one notice if a todo has fallen due or a step has begun to fail, and say what became of it.

    A step must have gone well for a day to be news again, so a folder that comes and goes is told of once.
    """
    file, now = paths.notices(settings.db), times.now()
    todos, steps = _due_todos(settings), [f"step {name}" for name in failed]
    told = _last_seen(file)
    lines = []
    if set(steps) - told.keys():
        lines.append(f"The scheduled run failed at: {', '.join(failed)}. See `vibemem schedule status`.")
    if set(todos) - told.keys():
        lines.append(f"{counted(len(todos), 'todo')} due. See `vibemem note list --all --kind todo`.")
    if lines and not _show(" ".join(lines)):
        return "the desktop took no notice, so the next run tries again"
    recent = {subject: time for subject, time in told.items() if now - time < times.DAY_MS}
    files.write_bytes(file, msgspec.json.encode(recent | dict.fromkeys([*todos, *steps], now)))
    return "shown" if lines else None


def _due_todos(settings: Settings) -> list[str]:
    with suppress(VibememError), Memory(settings) as memory:  # notes may be off, or the database be what has failed
        todos = memory.notes.list(all_projects=True, kind="todo", state="active")
        return [f"todo {todo.id} {todo.due}" for todo in todos if todo.due and todo.due <= date.today()]
    return []


def _last_seen(file: Path) -> dict[str, int]:
    paths.require_regular(file)
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=dict[str, int])
    return {}


def _show(text: str) -> bool:
    """The text goes as an argument or a variable, and never into a script."""
    environment = os.environ | {"NOTICE": text}
    if sys.platform == "darwin":
        command = ["osascript", "-e", _APPLESCRIPT]
    elif sys.platform == "win32":
        command = ["powershell", "-NoProfile", "-NonInteractive", "-Command", _POWERSHELL]
    else:
        command = ["notify-send", "--app-name=vibemem", "--", "vibemem", text]
        runtime = environment.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"  # cron sets neither
        environment.setdefault("DBUS_SESSION_BUS_ADDRESS", f"unix:path={runtime}/bus")
    try:
        return not subprocess.run(
            command, input=b"", capture_output=True, env=environment, timeout=_SECONDS, creationflags=programs.NO_WINDOW
        ).returncode
    except subprocess.TimeoutExpired:
        return False
    except OSError:
        raise ConfigError(f"Notices need `{command[0]}`. Install it, or remove `notify` from the config.") from None
