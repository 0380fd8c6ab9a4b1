"""A FIFO, a socket or a device where an agent's file should be. Each test would hang if one were read."""

import json
import socket
from contextlib import chdir
from pathlib import Path

import pytest

from support.databases import install_with_databases
from support.home import FIXTURES
from support.systems import make_fifo, posix_only
from support.transcripts import Chat

pytestmark = posix_only

FILES = [
    (f"{layout.parent.name}/{layout.name}", str(path.relative_to(layout)).removesuffix(".sql"))
    for agent in ("claude", "codex", "copilot", "cursor", "gemini", "opencode")
    for layout in sorted((FIXTURES / agent).iterdir())
    for path in sorted(layout.rglob("*"))
    if path.is_file()
]
NEVER_NEEDED = ("logs.json", "projects.json", "w1/workspace.json")  # in these layouts, another file says the same


def problems(home):
    return json.loads(home.run("reindex", "--json").out)["problems"]


@pytest.mark.parametrize(("layout", "file"), FILES)
def test_a_fifo_in_place_of_any_file_is_reported(home, layout, file):
    install_with_databases(home, layout)
    (path := home.path / file).unlink()
    make_fifo(path)
    chat = Chat(home).user("wombat")

    reported = [(Path(problem["path"]).resolve(), problem["detail"]) for problem in problems(home)]

    assert (path, "not a regular file") in reported or file.endswith(NEVER_NEEDED)
    assert home.found("wombat") == [chat.id]


def bind_socket(path):
    with socket.socket(socket.AF_UNIX) as listener, chdir(path.parent):  # its whole path would be too long
        listener.bind(path.name)


@pytest.mark.parametrize("make", [make_fifo, bind_socket, lambda path: Path(path).symlink_to("/dev/zero")])
def test_a_side_file_costs_only_what_it_would_have_said(home, make):
    agent = Chat(home, "a1", parent=Chat(home).user("delegate")).user("a task")
    make(side_file := agent.path.with_suffix(".meta.json"))

    assert [problem["path"] for problem in problems(home)] == [str(side_file)]
    assert home.json("show", agent.id)["session"]["title"] == "a task"


@pytest.mark.parametrize("suffix", ["-wal", "-shm", "-journal"])
def test_a_fifo_beside_a_database(home, suffix):
    install_with_databases(home, "opencode/database")
    make_fifo(f"{next(home.path.rglob('opencode.db'))}{suffix}")

    assert [problem["detail"] for problem in problems(home)] == [f"opencode.db{suffix} is not a regular file"]


def test_one_that_stands_in_for_nothing_is_left_alone(home):
    home.install("gemini/snapshot")
    make_fifo(next(home.path.rglob("chats")) / "pipe")

    assert (problems(home), len(home.everything())) == ([], 1)


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_a_fifo_for_an_agents_settings(home, agent):
    (folder := home.path / f".{agent}").mkdir()
    make_fifo(folder / "settings.json")

    assert str(folder / "settings.json") in home.run("doctor").out
