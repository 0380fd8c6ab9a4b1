import shutil
import subprocess

import pytest

GIT = shutil.which("git")


@pytest.fixture
def repository(home, monkeypatch):
    """Makes a git repository that tracks these files, and goes into it."""
    if not GIT:
        pytest.skip("needs git")
    home.program("git", f'exec {GIT} "$@"')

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
