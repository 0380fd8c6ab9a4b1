"""On Windows, a file that Python has opened cannot be moved or deleted by the agent that it belongs to."""

import ctypes
import msvcrt
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_READ, _SHARE_ALL, _EXISTING = 0x8000_0000, 7, 3
_create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
_create_file.restype = wintypes.HANDLE


def open_shared(path: str, flags: int) -> int:
    """An `opener` for reading, which leaves others free to do anything."""
    handle = _create_file(str(path), wintypes.DWORD(_READ), _SHARE_ALL, None, _EXISTING, 0, None)
    if handle == wintypes.HANDLE(-1).value:
        raise OSError(0, ctypes.FormatError(code := ctypes.get_last_error()), path, code)
    return msvcrt.open_osfhandle(handle, flags)
