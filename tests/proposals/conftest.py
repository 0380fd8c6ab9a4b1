from datetime import timedelta
from itertools import count
from unittest import mock

import pytest

from support.transcripts import START, Chat
from vibemem.base import times


class Desk:
    """A person's machine, with a project to keep notes in and to talk to agents about."""

    def __init__(self, home):
        self.home, self.project = home, home.path / "shop-api"
        self.project.mkdir()
        self._numbers = count()

    def chat(self, name=None, **options):
        number = next(self._numbers)
        options = {"cwd": self.project, "at": START + timedelta(days=number)} | options
        return Chat(self.home, name or f"chat {number}", **options)

    def correct(self, text, **options):
        return self.chat(**options).user("Tidy up the order page").assistant("Done.").user(text)

    def note(self, text, *args, project="shop-api"):
        (folder := self.home.path / project).mkdir(exist_ok=True)
        scope = () if "--global" in args else ("--project", folder)
        return self.home.json("note add", text, *scope, *args)

    def show(self, note):
        return self.home.json("note show", note["id"])

    def notes(self):
        return self.home.json("note list", "--all")["notes"]

    def dream(self, *args):
        return self.home.json("dream", *args)["proposals"]

    def kinds(self, *args):
        return [proposal["kind"] for proposal in self.dream(*args)]

    def queue(self):
        return self.home.json("review")["proposals"]

    def decide(self, verb, proposal, *args):
        return self.home.json(f"review {verb}", proposal["id"], *args)["done"]

    def as_agent(self, session=None):
        variables = {"CLAUDECODE": "1"} | ({"CLAUDE_CODE_SESSION_ID": session.native_id} if session else {})
        return mock.patch.dict(self.home.env, variables)

    @staticmethod
    def at(moment):
        return mock.patch.object(times, "now", return_value=times.to_millis(moment))


@pytest.fixture
def desk(home):
    return Desk(home)
