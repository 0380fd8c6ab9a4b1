"""Copying to the desktop and to tmux, because many terminals ignore the escape code for it (OSC 52)."""

import os
import subprocess
from contextlib import suppress

import pyperclip


def copy_locally(text: str) -> None:
    if os.environ.get("TMUX"):
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(["tmux", "load-buffer", "-w", "-"], input=text.encode(), capture_output=True, timeout=2)
    with suppress(pyperclip.PyperclipException):  # there is no desktop
        pyperclip.copy(text)
