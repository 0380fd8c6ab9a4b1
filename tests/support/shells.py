"""Running a line as an agent, or the person who pastes it, would."""

import shutil
import subprocess

import pytest

from support.systems import WINDOWS

POWERSHELL = shutil.which("powershell") or shutil.which("pwsh")


def run_line(line, env, powershell=WINDOWS, **options):
    if powershell and not POWERSHELL:
        pytest.skip("needs PowerShell")
    shell = [POWERSHELL, "-NoProfile", "-Command"] if powershell else ["/bin/sh", "-c"]
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"} if powershell else {}
    return subprocess.run([*shell, line], env=env | quiet, capture_output=True, encoding="utf-8", **options)


def to_paste(folder, command):
    """The line that `resume` prints for a command that needs no quotes."""
    return f"cd -LiteralPath '{folder}'; {command}" if WINDOWS else f"cd {folder} && {command}"
