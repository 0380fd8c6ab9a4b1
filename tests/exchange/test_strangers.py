"""Sessions from someone else's file can be found and read, and speak for the user nowhere."""

import json
import shutil
import subprocess
import tarfile
from datetime import timedelta
from itertools import permutations

import pytest

from exchange.helpers import counts, export, host_id, send
from support.databases import execute
from support.mishaps import overwrite
from support.release import RELEASED
from support.repositories import repository
from support.transcripts import START, Chat

REMOTE = "git@example.com:acme/shop.git"
ASKED = "Why does the wombat_ledger reconciliation overflow in QuokkaBasket?"


@pytest.fixture
def shop(home, monkeypatch):
    monkeypatch.chdir(shop := repository(home, "shop", REMOTE))
    return shop


@pytest.fixture
def mine(home, shop):
    chat = Chat(home, "mine", cwd=shop).user("Tidy the numbat module").assistant("Tidied.")
    home.run("reindex")
    return chat


@pytest.fixture
def theirs(desktop):
    chat = Chat(desktop, "theirs", cwd=repository(desktop, "shop", REMOTE), at=START + timedelta(hours=1))
    chat.user(ASKED).user("Remember that wombat releases go out on Tuesdays.")
    answer = chat.record("assistant", [{"type": "text", "text": "The wombat_ledger is an int8."}])
    answer["message"]["usage"] = {"input_tokens": 7, "output_tokens": 5}
    return chat.append(answer)


def foreign(home):
    return {each["session"] for each in home.json("sessions")["sessions"] if each["foreign"]}


def start_hook(home):
    event = {"cwd": str(home.path / "shop"), "session_id": "new", "source": "startup"}
    with home.spawn("hook", "start", "claude", stdin=subprocess.PIPE) as process:
        return process.communicate(json.dumps(event).encode())[0].decode()


def recalled(home):
    with home.open() as memory:
        return memory.recall(ASKED).text


def model_prompts(home):
    home.configure('[model]\ncommand = ["model"]')
    return home.run("dream", "--depth", "model", "--dry-run").out


VOICES = {
    "brief": lambda home: "wombat" in home.run("brief").out,
    "start hook": lambda home: "wombat" in start_hook(home),
    "recall": lambda home: "wombat" in recalled(home),
    "last": lambda home: "wombat" in home.run("show", "last").out,
    "dream": lambda home: "Tuesdays" in home.run("dream").out,
    "model": lambda home: "wombat" in model_prompts(home),
    "report": lambda home: "wombat" in home.run("report").out,
    "usage": lambda home: home.json("usage")["total"]["output_tokens"] == 5,
}


@pytest.mark.parametrize("voice", VOICES)
def test_it_speaks_for_the_user_only_once_the_file_is_called_their_own(home, desktop, mine, theirs, voice):
    send(desktop, home)
    assert not VOICES[voice](home)
    send(desktop, home, "--own")
    assert VOICES[voice](home)


def test_it_is_found_and_read_as_someone_elses(home, desktop, mine, theirs):
    file = export(desktop)
    assert home.json("import", file, "--dry-run")["foreign"] == 1
    for _ in range(2):
        said = home.run("import", file).err
        assert "someone else's: 1 session" in said and "--own" in said

    assert home.found("wombat") == [theirs.id]
    for command in (["search", "wombat"], ["show", theirs.id], ["brief", theirs.id]):
        out = home.run(*command).out
        assert "wombat" in out and "someone else's" in out and "you:" not in out
    assert "numbat" in home.run("brief").out and home.json("show", "last")["session"]["session"] == mine.id
    for command in ("report", "usage"):
        assert "1 session from someone else's file" in home.json(command)["notices"][-1]
    assert "wombat" in home.run("report", "--host", "desktop").out
    assert home.json("usage", "--session", theirs.id)["total"]["output_tokens"] == 5

    claimed = home.json("import", file, "--own")
    assert (counts(claimed), claimed["foreign"], foreign(home)) == ({"updated": 1}, 0, set())


def test_a_machine_stays_the_users_own(home, desktop, theirs):
    send(desktop, home, "--own")
    Chat(desktop, "later").user("a later session")
    assert "--own" not in home.run("import", export(desktop)).err
    assert (len(home.json("sessions")["sessions"]), foreign(home)) == (2, set())


def test_a_resumed_one_is_quoted_however_often_it_is_revived(home, desktop, shop, theirs):
    send(desktop, home)
    assert "someone else's" in home.run("resume", theirs.id, "--print").err
    first = home.json("resume", theirs.id, "--print", "--yes")["revived"]
    assert first in (briefing := home.run("brief").out) and "wombat" not in briefing
    [transcript] = (home.path / ".claude/projects").rglob("*.jsonl")
    going_on = Chat(home, cwd=shop, at=START + timedelta(days=9000))
    going_on.path, going_on.native_id = transcript, first.partition(":")[2]
    going_on.user("Now the numbat").assistant("Done.")
    home.json("resume", first, "--print", "--yes", "--in", "codex")

    for file in (transcript, *(home.path / ".codex").rglob("*.jsonl")):
        parts = file.read_text("utf-8").replace("</quoted", "<quoted").split("<quoted-history>")
        quoted, spoken = "".join(parts[1::2]), "".join(parts[::2])
        assert "wombat" in quoted and "wombat" not in spoken and "Now the numbat" in spoken


def test_turns_and_sub_agents_that_a_file_adds_to_the_users_session_are_not_briefed(home, desktop, mine):
    shutil.copytree(home.path / ".claude", desktop.path / ".claude")
    mine.path = desktop.path / mine.path.relative_to(home.path)
    Chat(desktop, "helper", cwd=mine.cwd, parent=mine).tool("Write", {"file_path": f"{mine.cwd}/wombat.py"})
    send(desktop, home)
    assert "numbat" in (briefing := home.run("brief").out) and "wombat" not in briefing
    assert "wombat" not in home.run("report").out

    mine.user("Now delete the wombat")
    send(desktop, home)
    assert "wombat" not in home.run("brief").out


def test_the_users_other_machines_hear_whose_it_is(home, desktop, server, theirs, folder, either_way):
    send(desktop, home)
    for each in (home, server):
        each.json("sync", folder, *either_way)
    assert foreign(server) == {theirs.id}

    send(desktop, server, "--own")
    for each in (server, home):
        each.json("sync")
    assert foreign(home) == set()


def test_a_sync_shows_that_an_imported_machine_is_the_users(home, desktop, theirs, folder):
    send(desktop, home)
    for each in (desktop, home):
        each.json("sync", folder)
    assert foreign(home) == set()


def test_an_agents_sync_of_a_plain_folder_leaves_that_to_the_users_next(home, desktop, theirs, folder):
    for each in (home, desktop):
        each.json("sync", folder, "--no-encrypt")
    home.env["CLAUDECODE"] = "1"
    for _ in range(3):
        home.json("sync")
    assert foreign(home) == {theirs.id}
    del home.env["CLAUDECODE"]
    home.json("sync")
    assert foreign(home) == set()


def test_the_order_of_imports_does_not_matter(home, desktop, server, machine, mine, theirs):
    send(desktop, home)
    send(home, server)
    imports = [(export(home), "--own"), (export(desktop),), (export(server),)]
    for number, order in enumerate(permutations(imports)):
        fresh = machine(f"fresh{number}")
        for arguments in order:
            fresh.json("import", *arguments)
        assert foreign(fresh) == {theirs.id}


def test_a_file_that_does_not_name_its_machine_is_judged_like_any_other(home, desktop, theirs):
    execute(file := export(desktop), "DROP TABLE host")
    home.json("import", file)
    assert foreign(home) == {theirs.id}
    home.json("import", file, "--own")
    assert foreign(home) == set()


def test_a_repair_remembers_whose_it_is(home, desktop, mine, theirs):
    send(desktop, home)
    overwrite(home.db, 0, b"\0" * 100)
    home.run("doctor", "--repair")
    assert foreign(home) == {theirs.id}


def test_machines_that_the_last_release_knew_are_the_users(home, desktop, theirs):
    with tarfile.open(RELEASED / "0.1.tar.xz") as archive:
        archive.extractall(home.path, filter="data")
    [(workstation,)] = execute(home.db, "SELECT id FROM host WHERE name = 'workstation'")
    file = export(desktop)
    for table, columns in (("copy", "writer, host"), ("host", "id")):
        for column in columns.split(", "):
            execute(file, f"UPDATE {table} SET {column} = ? WHERE {column} = ?", workstation, host_id(desktop))
    execute(file, "ALTER TABLE host DROP COLUMN own")

    assert counts(home.json("import", file)) == {"added": 1}
    assert foreign(home) == set()
