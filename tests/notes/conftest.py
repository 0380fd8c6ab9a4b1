import pytest

from vibemem.base import times
from vibemem.notes.models import Author


@pytest.fixture
def checkout():
    """Makes a git repository, as far as vibemem looks into one."""

    def make(home, folder="code/shop-api", remote=None):
        config = f'[core]\n\tbare = false\n[remote "origin"]\n\turl = {remote}\n' if remote else "[core]\n"
        return home.write(f"{folder}/.git/config", config).parents[1]

    return make


@pytest.fixture(autouse=True)
def project(home, checkout, monkeypatch):
    """The current folder."""
    folder = checkout(home)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def notes(home, project):
    with home.open() as memory:
        yield memory.notes


@pytest.fixture
def codex(notes):
    return notes.seen_by(Author("agent", "codex", "codex:one"))


@pytest.fixture
def claude(notes):
    return notes.seen_by(Author("agent", "claude", "claude:two"))


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock by some days."""

    def move(days):
        before = times.now
        monkeypatch.setattr(times, "now", lambda: before() + days * times.DAY_MS)

    return move
