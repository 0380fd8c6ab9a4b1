import subprocess

import pytest

from support.home import GIT


@pytest.fixture
def repository(home, monkeypatch):
    """Makes a git repository that tracks these files, and goes into it."""
    home.allow_git()

    def make(*files, folder="code/shop-api"):
        top = home.path / folder
        top.mkdir(parents=True)
        for file in files:
            home.write(f"{folder}/{file}", "first = 1\nsecond = 2\n")
        for command in (["init", "--quiet", "--template="], ["add", "."]):
            subprocess.run([GIT, *command], cwd=top, env=home.env, check=True)
        monkeypatch.chdir(top)
        return top

    return make
