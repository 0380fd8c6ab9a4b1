"""What kind of file system a path is on."""

import os
import re
from contextlib import suppress
from pathlib import Path

MOUNT_TABLE = Path("/proc/self/mounts")

NETWORK = re.compile(r"a Windows share|nfs4?|cifs|smb.*|afs|ceph|lustre|davfs|fuse\.(sshfs|rclone|glusterfs|s3fs)")
FROM_A_HOST = re.compile(r"9p|drvfs|vboxsf|virtiofs")
"""Folders that a virtual machine is lent, which may be all the disk that it has."""


def file_system(path: Path) -> str:
    """Empty if it is not known."""
    path = Path(os.path.realpath(path))
    if path.drive.startswith("\\\\"):
        return "a Windows share"
    kinds = {}
    with suppress(OSError):  # only Linux has the table
        for line in MOUNT_TABLE.read_text("utf-8", errors="replace").splitlines():
            _, mount_point, kind, *_ = line.split()
            kinds[mount_point.replace(r"\040", " ")] = kind
    return next((kinds[folder] for folder in map(str, path.parents) if folder in kinds), "")
