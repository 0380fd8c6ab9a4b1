"""Requests to go somewhere else. Any widget may post one to the app."""

import os
from dataclasses import dataclass

from textual.message import Message

from vibemem import Note, Session


@dataclass
class OpenMessage(Message):
    session: str
    index: int


@dataclass
class OpenNote(Message):
    id: str
    query: str = ""


@dataclass
class OpenFile(Message):
    project: str | None
    path: str


@dataclass
class StartSearch(Message):
    """Go back to the search box, to add text to it or to list the sessions that are like one."""

    typed: str = ""
    like: Session | None = None


def project_of(owner: Session | Note) -> str | None:
    """As the map takes it: its folder where this machine has that, and otherwise its name."""
    return owner.project_path if owner.project_path and os.path.isdir(owner.project_path) else owner.project
