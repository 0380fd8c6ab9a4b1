import asyncio
import inspect
from contextlib import asynccontextmanager
from datetime import timedelta
from types import SimpleNamespace

import pyperclip
import pytest

from support.transcripts import START, Chat
from tui.person import Person
from vibemem import config
from vibemem.notes.models import Author
from vibemem.tui.app import VibememApp


def pytest_pyfunc_call(pyfuncitem):
    test = pyfuncitem.obj
    if inspect.iscoroutinefunction(test):
        asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}))
        return True
    return None


@pytest.fixture
def start(home, monkeypatch):
    """Opens the app on this home, and waits until it has caught up with the transcripts."""
    monkeypatch.setattr(pyperclip, "copy", pyperclip.lazy_load_stub_copy)  # it remembers the first desktop it finds

    @asynccontextmanager
    async def start(query="", size=(80, 24), settings=None, demo=False, caught_up=True):
        app = VibememApp(settings or config.load(), query, ["--demo"] * demo)
        async with app.run_test(size=size, notifications=True) as pilot:
            person = Person(app, pilot)
            await person.until(lambda: app.indexer.caught_up or not caught_up)
            yield person

    return start


@pytest.fixture
def chats(home):
    """Three indexed sessions. From the newest: login, deploy, docs."""
    shop = home.path / "code/shop-api"
    shop.mkdir(parents=True)
    docs = Chat(home, "docs", cwd="/srv/handbook").title("Tidy the handbook").user("Rename the token chapter")
    deploy = Chat(home, "deploy", cwd="/srv/infra", at=START + timedelta(days=40)).title("Stop the 502s")
    deploy.user("Deploys drop requests").shell("kubectl rollout status", "waiting\nthe token has expired")
    login = Chat(home, "login", cwd=shop, at=START + timedelta(days=80)).title("Fix the login loop")
    login.user("The token refresh loops").thinking("Two tabs race.\n\nA grace period would do.")
    login.shell("pytest -q", "collected 7 items\n" + "." * 90 + "\nall seven passed")
    login.assistant("Each **token** now has a grace period:\n\n```python\nGRACE = 10\n```").user("Thanks")
    with home.open() as memory:
        memory.reindex()
    return SimpleNamespace(login=login, deploy=deploy, docs=docs)


@pytest.fixture
def long_chat(home):
    """300 messages, `step 0.` to `step 299.`, of which 100, 150 and 200 hold `needle`."""
    chat = Chat(home, "long").title("A long one")
    for number in range(300):
        (chat.assistant if number % 2 else chat.user)(f"step {number}." + " needle" * (number in (100, 150, 200)))
    return chat


@pytest.fixture
def shop(home, chats, monkeypatch):
    """The login session's project, as the current folder."""
    folder = home.write("code/shop-api/src/auth.py", "GRACE = 10\nLIFETIME = 900\n").parents[1]
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def notes(home, shop):
    """The notes, through a connection that is not the app's."""
    with home.open() as memory:
        yield memory.notes


@pytest.fixture
def codex(notes):
    return notes.seen_by(Author("agent", "codex"))
