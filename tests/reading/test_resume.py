"""resume gives a quoted command in the original folder, or the reason and a way to read on."""

import subprocess

import pytest

from support.transcripts import Chat


@pytest.fixture
def chat(home):
    folder = home.path / "it's a $(folder)"
    folder.mkdir()
    chat = Chat(home, cwd=folder).user("hello")
    home.program("claude", 'echo "$PWD|$*"')
    home.run("reindex")
    return chat


def test_it_runs_the_agent_in_the_sessions_folder(home, chat):
    out, _ = home.spawn("resume", chat.native_id[:8]).communicate()

    assert out.decode() == f"{chat.cwd}|--resume {chat.native_id}\n"


def test_the_printed_command_does_the_same_in_a_shell(home, chat):
    line = home.run("resume", chat.id, "--print").out

    out = subprocess.run(["/bin/sh", "-c", line], env=home.env, capture_output=True, text=True).stdout

    assert out == f"{chat.cwd}|--resume {chat.native_id}\n"


def test_a_sub_agent_resumes_its_parent(home, chat):
    child = Chat(home, "helper", parent=chat).user("task").assistant("report")
    home.run("reindex")

    assert home.json("resume", child.id)["command"] == ["claude", "--resume", chat.native_id]


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (lambda home, chat: chat.path.unlink(), "no longer has"),
        (lambda home, chat: (home.path / chat.cwd).rmdir(), "is gone"),
    ],
)
def test_it_says_why_not_and_offers_the_transcript(home, chat, mishap, reason):
    mishap(home, chat)

    outcome = home.run("resume", chat.id, "--print")

    assert (outcome.status, outcome.out) == (2, "")
    assert reason in outcome.err
    assert f"vibemem show claude:{chat.native_id[:8]}" in outcome.err


def test_a_missing_agent_is_named(home, chat):
    (home.path / "bin/claude").unlink()

    assert "`claude` is not on the PATH" in home.run("resume", chat.id).err


def test_a_session_from_another_host_is_not_resumed(home):
    [session, *_] = home.json("--demo sessions", "--host", "workstation")["sessions"]

    assert "recorded on workstation" in home.run("--demo", "resume", session["session"]).err


def test_a_session_of_the_demo_is_said_to_be_made_up(home):
    [session, *_] = home.json("--demo sessions", "--host", "laptop")["sessions"]
    outcome = home.run("--demo", "resume", session["session"])
    assert outcome.status == 2 and "made up" in outcome.err
