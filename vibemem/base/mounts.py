"""What kind of file system a path is on."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

MOUNT_TABLE = Path("/proc/self/mounts")

NETWORK = re.compile(
    r"a Windows share|nfs4?|cifs|smb.*|afs|afpfs|ceph|lustre|davfs|webdav|fuse\.(sshfs|rclone|glusterfs|s3fs)"
)
FROM_A_HOST = re.compile(r"9p|drvfs|vboxsf|virtiofs")
"""Folders that a virtual machine is lent, which may be all the disk that it has."""


def file_system(path: Path) -> str:
    """Empty if it is not known."""
    path = Path(os.path.realpath(path))
    if path.drive.startswith("\\\\"):
        return "a Windows share"
    kinds = _on_macos(path) if sys.platform == "darwin" else _in_table()
    return next((kinds[folder] for folder in map(str, path.parents) if folder in kinds), "")


def _in_table() -> dict[str, str]:
    kinds = {}
    with suppress(OSError):  # only Linux has it
        for line in MOUNT_TABLE.read_text("utf-8", errors="replace").splitlines():
            _, mount_point, kind, *_ = line.split()
            kinds[mount_point.replace(r"\040", " ")] = kind
    return kinds


def _on_macos(path: Path) -> dict[str, str]:
    if not any(map(os.path.ismount, path.parents[:-1])):
        return {}
    import psutil  # noqa: PLC0415 - too slow for every start

    return {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
