"""An agent's note without a citation rests on the work of its turn."""
# ruff: noqa: E501 - one case a line

import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from support.home import GIT
from support.mcp_client import connected
from support.systems import remove_tree
from support.transcripts import Chat
from vibemem.notes.models import Author

BEFORE = "def fetch():\n    return request(url)\n"
RETRY = "return with_retries(request, url, times=3)"
AFTER = BEFORE.replace("return request(url)", RETRY)
HELPER = "def with_retries(call, url, times):\n    return first_success(call, url, times)\n"


class Turn:
    """A turn that is under way in a real repository, whose calls really change the files."""

    def __init__(self, home, project):
        self.home, self.project = home, project
        home.allow_git()
        remove_tree(project / ".git")
        self.git("init", "-q", "-b", "main")
        self.git("remote", "add", "origin", "git@example.com:acme/shop-api.git")
        self.put("client.py", BEFORE)
        self.git("add", ".")
        self.git("commit", "-qm", "Start")
        self.chat = Chat(home, cwd=project, at=datetime.now(UTC) - timedelta(minutes=5))
        self.chat.user("look around").assistant("done").user("make fetch retry")

    def git(self, *arguments):
        identity = "-c", "user.name=Dev", "-c", "user.email=dev@example.com"
        return subprocess.check_output([GIT, "-C", self.project, *identity, *arguments], text=True)

    def put(self, name, text):
        (self.project / name).write_text(text)

    def edit(self, old="return request(url)", new=RETRY, name="client.py", chat=None):
        self.put(name, (self.project / name).read_text().replace(old, new))
        (chat or self.chat).tool("Edit", {"file_path": str(self.project / name), "old_string": old, "new_string": new})

    def write(self, name="retry.py", text=HELPER):
        self.put(name, text)
        self.chat.tool("Write", {"file_path": str(self.project / name), "content": text})

    def commit(self, *flags):
        self.git("add", ".")
        self.chat.shell(
            f"git commit {' '.join(flags)} -m 'Retry (twice)'", self.git("commit", *flags, "-m", "Retry (twice)")
        )

    def save(self, text="Fetching retries three times", **attributes):
        with self.home.open() as memory:
            memory.reindex()
            self.note = memory.notes.seen_by(Author("agent", "claude", self.chat.id)).add(text, **attributes).id

    def validity(self, home=None):
        note = (home or self.home).json("note show", self.note)
        validities = [each["validity"] for each in note["evidence"]]
        assert note["stale"] == (validities == ["stale"])
        return validities[0] if validities else None


@pytest.fixture
def turn(home, project):
    return Turn(home, project)


def test_it_goes_stale_only_when_all_of_the_work_is_gone(home, project, turn):
    turn.edit()
    with connected(home, cwd=project, name="claude-code", CLAUDE_CODE_SESSION_ID=turn.chat.native_id) as agent:
        agent.ask("remember", text="Fetching retries three times")
    turn.note = "fetching-retries-three-times"
    turn.write()
    turn.chat.clock += timedelta(hours=1)
    turn.chat.user("now the docs")
    turn.write("README.md", "The client retries by itself\n")
    home.run("reindex")
    assert f"{turn.chat.id}:2 (that turn's client.py, retry.py)  valid" in home.run("note", "show", turn.note).out

    turn.put("client.py", BEFORE)
    assert turn.validity() == "valid" and "retries three" in home.run("brief").out
    (project / "retry.py").unlink()
    assert turn.validity() == "stale" and "retries three" not in home.run("brief").out

    home.run("note", "edit", turn.note, "--tag", "checked")
    assert turn.validity() is None


@pytest.mark.parametrize(
    ("event", "validity"),
    [
        (lambda it: it.put("client.py", AFTER.replace("(request, url, times=3)", "(\n  request,\n  url, times=3,\n)")), "valid"),
        (lambda it: (it.project / "client.py").write_bytes(AFTER.encode("utf-16")), "unverifiable"),
        (lambda it: it.git("mv", "client.py", "http.py"), "moved"),
        (lambda it: [it.git("stash", "-q"), it.put("client.py", "x"), it.git("stash", "-q")], "moved"),
        (lambda it: [it.git("switch", "-qc", "b"), it.git("commit", "-qam", "B"), it.git("switch", "-q", "main")], "moved"),
        (lambda it: it.git("restore", "."), "stale"),
        (lambda it: it.put("client.py", AFTER.replace("times=3", "times=5")), "stale"),
        (lambda it: [it.git("restore", "."), it.home.clear_programs()], "unverifiable"),
        (lambda it: [it.git("restore", "."), it.home.run("delete", it.chat.id)], None),
    ],
    ids=["formatted", "unreadable", "renamed", "stashed", "on a branch", "undone", "rewritten", "no git", "no session"],
)  # fmt: skip
def test_what_becomes_of_an_edit(turn, event, validity):
    turn.edit()
    turn.chat.shell("ruff format . && pytest", "3 passed")
    turn.save()
    event(turn)
    assert turn.validity() == validity


@pytest.mark.parametrize("flags", [[], ["-q"]], ids=["announced", "quiet"])
@pytest.mark.parametrize(
    ("commands", "validity"),
    [
        (["commit -q --amend -m Reworded"], "valid"),
        (["switch -q main"], "moved"),
        (["switch -q main", "merge -q --squash b", "commit -qm Squashed", "branch -qD b"], "valid"),
        (["revert --no-edit HEAD"], "stale"),
        (["reset -q --hard main"], "stale"),
        (["reset -q --hard main", "reflog expire --expire=now --all", "gc -q --prune=now"], "unverifiable"),
    ],
)
def test_what_becomes_of_a_commit(turn, flags, commands, validity):
    turn.git("switch", "-qc", "b")
    turn.put("client.py", AFTER)
    turn.commit(*flags)
    turn.save()
    assert turn.validity() == "valid"
    for command in commands:
        turn.git(*command.split())
    assert turn.validity() == validity


def test_a_commit_holds_more_than_the_turns_own_edits(turn):
    turn.put("retry.py", HELPER)
    turn.edit()
    turn.commit()
    turn.save()
    turn.put("client.py", BEFORE)
    assert turn.validity() == "valid"


def test_a_removal_is_work_until_it_is_undone(turn):
    turn.edit("    return request(url)\n", "")
    turn.save()
    assert turn.validity() == "valid"
    turn.git("stash", "-q")
    assert turn.validity() == "moved"
    turn.git("stash", "drop", "-q")
    assert turn.validity() == "stale"


def test_work_in_a_worktree_outlives_it_on_its_branch(turn):
    turn.git("worktree", "add", "-q", tree := ".claude/worktrees/retry")
    turn.edit(name=f"{tree}/client.py")
    turn.save()
    assert turn.validity() == "valid"
    turn.git("-C", tree, "commit", "-qam", "Retry")
    turn.git("worktree", "remove", tree)
    assert turn.validity() == "moved"


def test_an_edit_of_a_part_of_its_own_line_is_followed(turn):
    turn.edit()
    turn.edit("=3", "=4")
    turn.edit(", times", "")
    turn.save()
    assert turn.validity() == "valid"


def test_a_sub_agents_work_counts(home, project, turn):
    helper = Chat(home, "helper", cwd=project, at=turn.chat.clock, parent=turn.chat).user("do it")
    turn.edit(chat=helper)
    turn.save()
    assert turn.validity() == "valid"
    turn.git("restore", ".")
    assert turn.validity() == "stale"


@pytest.mark.parametrize("undo", ["edit", "rm", "git restore .", "git stash", "sed -i s/with_/no_/ client.py"])
def test_what_the_turn_itself_undid_does_not_make_it_stale(turn, undo):
    if undo == "rm":
        turn.write()
        (turn.project / "retry.py").unlink()
        turn.chat.shell("rm retry.py", "")
    else:
        turn.edit()
        turn.edit(RETRY, "return request(url)") if undo == "edit" else turn.chat.shell(undo, "")
        turn.put("client.py", BEFORE)
    turn.save()
    assert turn.validity() == (None if undo in ("edit", "rm") else "unverifiable")


def test_a_log_that_was_cleared_away_is_no_lost_work(turn):
    turn.chat.shell("./run > out.log", "")
    turn.save()
    assert turn.validity() != "stale"


@pytest.mark.parametrize("attributes", [{"kind": "failure"}, {"kind": "preference"}, {"is_global": True}])
def test_some_notes_are_not_about_the_work(turn, attributes):
    turn.edit()
    turn.save(**attributes)
    turn.git("restore", ".")
    assert turn.validity() is None


def test_a_turn_that_had_long_ended_is_not_the_notes(turn, wait):
    turn.edit()
    wait(1)
    turn.save()
    assert turn.validity() is None


@pytest.mark.parametrize("committed", [False, True])
def test_another_machine_knows_only_of_what_was_committed(home, machine, turn, monkeypatch, committed):
    turn.edit()
    if committed:
        turn.commit()
        turn.git("revert", "--no-edit", "HEAD")
    turn.save()
    desktop = machine("desktop")
    desktop.allow_git()
    home.run("export", file := home.path / "all.vibemem")
    desktop.run("import", file, "--own")
    shutil.copytree(turn.project / ".git", desktop.path / "api/.git")
    desktop.write("api/client.py", BEFORE)
    monkeypatch.chdir(desktop.path / "api")

    assert turn.validity(desktop) == ("stale" if committed else "unverifiable")
