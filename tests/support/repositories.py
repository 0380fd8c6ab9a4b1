"""As much of a git repository as tells which project it is."""

from support.databases import execute
from vibemem.projects import remote_name

REMOTE = "git@example.com:acme/shop-api.git"


def repository(home, folder, remote=None):
    return home.write(f"{folder}/.git/config", f'[remote "origin"]\n\turl = {remote}\n' if remote else "").parents[1]


def cloned_from(home, remote):
    """For sessions whose folders cannot exist on this system: store the remote that they would have had."""
    execute(home.db, f"UPDATE copy SET remote = '{remote_name(remote)}'")
