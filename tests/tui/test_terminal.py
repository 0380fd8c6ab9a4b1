"""The real command, on a pseudo-terminal."""

import os
import select
import time
from contextlib import contextmanager

from support.systems import open_terminal, status_on_terminal


def read_until(terminal, wanted):
    seen, deadline = b"", time.monotonic() + 60
    while wanted not in seen:
        assert time.monotonic() < deadline, seen[-2000:]
        if select.select([terminal], [], [], 1)[0]:
            seen += os.read(terminal, 1 << 16)
    return seen


@contextmanager
def on_a_terminal(home, *args):
    ours, theirs = open_terminal()
    env = home.env | {"COLUMNS": "80", "LINES": "24"}
    with home.spawn(*args, stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        try:
            yield process, ours
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_bare_vibemem_searches_and_hands_the_terminal_to_the_agent(home, chats):
    home.program("claude", 'echo "agent got $* in $PWD."; exit 7')
    with on_a_terminal(home) as (process, terminal):
        read_until(terminal, b"recent sessions")
        os.write(terminal, b"loops")
        read_until(terminal, b"1 session")
        os.write(terminal, b"\x12")
        seen = read_until(terminal, f"agent got --resume {chats.login.native_id} in {chats.login.cwd}.".encode())
        assert seen.index(b"\x1b[?1049l") < seen.index(b"agent got"), "the screen is given back first"
        assert status_on_terminal(process, terminal) == 7


def test_the_words_after_tui_are_the_first_query(home, chats):
    with on_a_terminal(home, "tui", "loops") as (_, terminal):
        read_until(terminal, b"1 session")


def test_it_shows_the_database_that_is_named(home):
    home.run("note", "add", "The quokka is shy", "--db", "other.db")
    with on_a_terminal(home, "tui", "quokka", "--db", "other.db") as (_, terminal):
        read_until(terminal, b"is shy")
    assert not home.db.exists()


def test_with_no_terminal(home):
    outcome = home.run("tui", "login")
    assert outcome.status == 2 and "needs a terminal" in outcome.err
    assert "Usage:" in home.run().out
