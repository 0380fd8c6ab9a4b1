"""resume gives a quoted command in the original folder, or the reason why not."""

import json
import os

import pytest

from support.home import ECHO
from support.repositories import repository
from support.shells import run_line, to_paste
from support.transcripts import Chat


@pytest.fixture
def chat(home):
    folder = home.path / "it's a $(folder)"
    folder.mkdir()
    chat = Chat(home, cwd=folder).user("hello")
    home.script("claude", ECHO)
    home.run("reindex")
    return chat


def test_it_runs_the_agent_in_the_sessions_folder(home, chat):
    out, _ = home.spawn("resume", chat.native_id[:8]).communicate()

    assert out.decode() == f"{chat.cwd}|--resume {chat.native_id}\n"


def test_the_printed_command_does_the_same_in_a_shell(home, chat):
    line = home.run("resume", chat.id, "--print").out

    out = run_line(line, home.env).stdout

    assert out == f"{chat.cwd}|--resume {chat.native_id}\n"


def test_a_sub_agent_resumes_its_parent(home, chat):
    child = Chat(home, "helper", parent=chat).user("task").assistant("report")
    home.run("reindex")

    assert home.json("resume", child.id)["command"] == ["claude", "--resume", chat.native_id]


def test_a_folder_that_is_gone_has_to_be_named(home, chat):
    (home.path / chat.cwd).rmdir()

    outcome = home.run("resume", chat.id, "--print")

    assert (outcome.status, outcome.out) == (2, "") and "is gone" in outcome.err and "--folder" in outcome.err
    assert home.json("resume", chat.id, "--folder", home.path)["line"] == to_paste(
        home.path, f"claude --resume {chat.native_id}"
    )


@pytest.mark.parametrize("place", [".claude/worktrees/fix", ".worktrees/fix/src", "packages/old"])
def test_a_removed_worktree_or_subfolder_gives_way_to_the_checkout(home, place):
    shop = repository(home, "shop", None)
    chat = Chat(home, cwd=shop / place).user("hello")
    home.script("claude", ECHO)

    out, err = home.spawn("resume", chat.id).communicate()

    assert out.decode() == f"{shop}|--resume {chat.native_id}\n" and b"is gone" in err


def test_codex_is_told_to_leave_a_removed_worktree_beside_the_checkout(home):
    shop, link = repository(home, "shop", None), home.write("fix/.git", "gitdir: ../shop/.git/worktrees/fix")
    id = "019c0001-0000-7000-8000-000000000001"
    records = {
        "session_meta": {"id": id, "cwd": str(link.parent)},
        "event_msg": {"type": "user_message", "message": "hi"},
    }
    lines = (json.dumps({"type": kind, "payload": payload}) + "\n" for kind, payload in records.items())
    home.write(f".codex/sessions/rollout-2026-03-01T10-00-00-{id}.jsonl", "".join(lines))
    home.run("reindex")
    link.unlink()
    link.parent.rmdir()

    assert home.run("resume", id, "--print").out == to_paste(shop, f"codex resume {id} --cd .\n")


@pytest.mark.parametrize("is_pasted", [False, True])
def test_the_folder_is_made_again_for_an_agent_that_looks_nowhere_else(home, is_pasted):
    folder = repository(home, "shop", None) / ".gemini/worktrees/it's gone"
    home.write(".gemini/tmp/fix/.project_root", str(folder))
    lines = [{"sessionId": "abcd1234", "kind": "main"}, {"id": "1", "type": "user", "content": "hello"}]
    home.write(
        ".gemini/tmp/fix/chats/session-2026-03-01T10-00-abcd1234.jsonl",
        "".join(f"{json.dumps(line)}\n" for line in lines),
    )
    home.script("gemini", ECHO)
    line = home.run("resume", "abcd1234", "--print").out
    assert not folder.exists()

    if is_pasted:
        out = run_line(line, home.env | {"PATH": os.pathsep.join([home.env["PATH"], "/bin"])}).stdout.encode()
    else:
        out, _ = home.spawn("resume", "abcd1234").communicate()

    assert out.decode() == f"{folder}|--resume abcd1234\n"


def test_a_missing_agent_is_named(home, chat):
    home.clear_programs()

    assert "`claude` is not on the PATH" in home.run("resume", chat.id).err


def test_a_session_of_the_demo_is_said_to_be_made_up(home):
    [session, *_] = home.json("--demo sessions", "--host", "laptop")["sessions"]
    outcome = home.run("--demo", "resume", session["session"])
    assert outcome.status == 2 and "made up" in outcome.err
