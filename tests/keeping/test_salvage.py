"""A bad page costs what was on it and no more, with no snapshot and no transcript to fall back on."""

import json
import os
import random
import re
import shutil
import tarfile

import pytest

from support.databases import execute
from support.home import Home
from support.mishaps import PAGE, SECRET, ids, leaves_of, overwrite, secret_chat, traces
from support.release import RELEASED
from support.transcripts import Chat
from vibemem.base import paths

SESSIONS, TURNS = 12, 8
PROMPT = r"session\d+ turn\d+ (?=(?:lorem ipsum ){50})"  # whole, and so not a title
TEXTS = "SELECT session.id, seq, body FROM message JOIN session ON session.key = session ORDER BY 1, 2"
FACTS = "SELECT id, cwd, branch, host, title, started FROM any_session ORDER BY id"
OTHERS = ("SELECT path FROM touch ORDER BY 1", "SELECT * FROM note_revision ORDER BY id")


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Long values give the tables several pages each."""
    home = Home(tmp_path_factory.mktemp("sound"))
    for number in range(SESSIONS):
        chat = Chat(home, f"chat {number}", branch=f"topic{number}")
        chat.cwd += "/deep" * 150
        for turn in range(TURNS):
            chat.user(f"session{number} turn{turn} " + "lorem ipsum " * 60)
            chat.tool("Read", {"file_path": f"/work/{number}/{turn}/" + "deep/" * 90})
        home.run("note", "add", f"Fact number {number}: " + " ".join(f"word{number}x{n}" for n in range(200)))
    home.run("reindex")
    return home.db


@pytest.fixture
def db(home, sound):
    home.db.parent.mkdir(parents=True)
    return shutil.copy(sound, home.db)


def contents(path):
    return [execute(path, query) for query in (TEXTS, FACTS, *OTHERS)]


def root_of(path, name):
    return (execute(path, "SELECT rootpage FROM sqlite_schema WHERE name = ?", name)[0][0] - 1) * PAGE


def repair(home):
    outcome = home.run("doctor", "--repair", "--json")
    home.assert_sound()
    assert home.json("doctor")["healthy"]
    return outcome.status, "\n".join(json.loads(outcome.out)["repairs"])


@pytest.mark.parametrize("name", ["message", "copy", "note_revision", "session", "message_by_index", "pointer map"])
def test_a_page_with_no_text_on_it_costs_nothing(home, sound, db, name):
    offset = PAGE if name == "pointer map" else root_of(db, name)
    overwrite(db, offset, random.Random(1).randbytes(PAGE))
    assert repair(home)[0] == 0
    assert contents(db) == contents(sound)


@pytest.mark.parametrize("compacted", [False, True])
@pytest.mark.parametrize("lost", [[0], [-1], [0, -1]])
def test_a_page_of_the_schema_costs_nothing(home, sound, db, lost, compacted):
    if compacted:
        execute(db, "VACUUM")
    leaves = leaves_of(db, "sqlite_schema")
    for leaf in lost:
        overwrite(db, leaves[leaf], bytes(PAGE))
    assert repair(home)[0] == 0
    assert contents(db) == contents(sound)


def test_lost_messages_are_named_by_their_index(home, sound, db):
    overwrite(db, leaves_of(db, "message")[2], bytes(PAGE))
    status, said = repair(home)

    kept = {(id, body) for id, _, body in execute(db, TEXTS)}
    named = {
        (id, seq)
        for id, first, last in re.findall(r"of (\S+) could not be read \(index (\d+)(?: to (\d+))?\)", said)
        for seq in range(int(first), int(last or first) + 1)
    }
    [(on_the_page,)] = execute(
        sound, "SELECT ncell FROM dbstat WHERE pageno = ?", leaves_of(sound, "message")[2] // PAGE + 1
    )
    assert (status, len(named), len(execute(db, TEXTS))) == (2, on_the_page, SESSIONS * TURNS * 3 - on_the_page)
    assert {(id, body) for id, seq, body in execute(sound, TEXTS) if (id, seq) not in named} == kept


def test_the_loss_is_told_even_if_the_repair_then_fails(home, db):
    overwrite(db, leaves_of(db, "message")[2], bytes(PAGE))
    paths.snapshot_folder(db).write_text("in the way")
    outcome = home.run("doctor", "--repair")
    assert (outcome.status, "could not be read (index" in outcome.out) == (2, True)


def test_a_lost_page_of_a_long_message_costs_that_message(home):
    chat = Chat(home).user("before").user(" ".join(map(str, range(12_000)))).user("after")
    home.run("reindex")
    chat.path.unlink()
    [(page,), *_] = execute(home.db, "SELECT pageno FROM dbstat WHERE name = 'message' AND pagetype = 'overflow'")
    overwrite(home.db, (page - 1) * PAGE, bytes(PAGE))
    assert f"1 of the 3 messages of {chat.id} could not be read (index 1)" in repair(home)[1]
    assert home.turns(chat.id) == [("user", "before"), ("user", "after")]


def test_sessions_whose_facts_are_lost_keep_their_text_and_are_named(home, sound, db):
    overwrite(db, leaves_of(db, "copy")[0], bytes(PAGE))
    _, said = repair(home)
    assert execute(db, TEXTS) == execute(sound, TEXTS)
    unplaced = [id for id, cwd, *_ in execute(db, FACTS) if cwd is None]
    assert 0 < len(unplaced) < SESSIONS
    assert sorted(re.findall(r"model of (\S+) could not be read", said)) == unplaced


@pytest.mark.parametrize("page", ["interior", "leaf"])
def test_a_loss_among_the_files_that_were_touched_is_told(home, db, page):
    overwrite(db, root_of(db, "touch") if page == "interior" else leaves_of(db, "touch")[1], bytes(PAGE))
    assert "which files the agents read" in repair(home)[1]
    assert len(execute(db, "SELECT * FROM touch")) > SESSIONS * TURNS / 2


def test_an_excluded_session_stays_hidden_when_its_folder_is_lost(home):
    chat = Chat(home, cwd="/work/client").user("walrus")
    home.run("reindex")
    chat.path.unlink()
    home.configure('exclude = ["/work/client"]')
    home.run("reindex")
    overwrite(home.db, leaves_of(home.db, "copy")[0], bytes(PAGE))
    repair(home)
    assert home.found("walrus") == []
    assert home.json("restore", chat.id)["restored"] == [chat.id]


def test_text_whose_session_has_lost_its_id_is_kept(home, sound, db):
    for name in ("session", "sqlite_autoindex_session_1"):
        overwrite(db, root_of(db, name), bytes(PAGE))
    repair(home)
    assert (len(ids(home)), len(execute(db, TEXTS))) == (SESSIONS, SESSIONS * TURNS * 3)


def test_lost_revisions_are_named(home, sound, db):
    overwrite(db, leaves_of(db, "note_revision")[0], bytes(PAGE))
    status, said = repair(home)
    before, after = (set(execute(path, "SELECT note FROM note_revision")) for path in (sound, db))
    assert after and status == 2
    assert set(zip(re.findall(r"of the note (\S+) could not be read", said))) == before - after


@pytest.mark.parametrize("leaves_left", [2, 5])
def test_a_cut_file_keeps_all_that_lies_before_the_cut(home, sound, db, leaves_left):
    os.truncate(db, sorted(leaves_of(db, "message"))[leaves_left])
    intact = set(re.findall(PROMPT, db.read_text("latin-1")))
    status, said = repair(home)
    assert (status, "could not be read" in said) == (2, True)
    assert set(re.findall(PROMPT, str(execute(db, TEXTS)))) == intact


@pytest.mark.parametrize("page", ["header", "session", "schema"])
def test_a_damaged_database_of_the_last_release_is_salvaged_and_upgraded(home, page):
    with tarfile.open(RELEASED / "0.1.tar.xz") as archive:
        archive.extractall(home.path, filter="data")
    expected = execute(home.db, TEXTS)
    offsets = {"header": 0, "session": root_of(home.db, "session"), "schema": leaves_of(home.db, "sqlite_schema")[0]}
    overwrite(home.db, offsets[page], bytes(PAGE))
    assert repair(home)[0] == 0
    assert [row[:2] for row in execute(home.db, TEXTS)] == [row[:2] for row in expected]


@pytest.fixture
def only_copy(home):
    """A damaged database that was set aside, with a message that could not be salvaged, and a secret."""
    secret, other = secret_chat(home), Chat(home, "other").user("the numbat turn").user("another")
    home.run("reindex")
    other.path.unlink()
    home.db.write_bytes(home.db.read_bytes().replace(b"the numbat turn", b"the numbat tur?"))
    repair(home)
    [aside] = paths.set_aside(home.db)
    return secret, aside


def test_a_new_pattern_does_not_destroy_a_database_that_was_set_aside(home, only_copy):
    _, aside = only_copy
    home.configure(f"[redact]\npatterns = ['{SECRET}']")
    for command in ("search password", "schedule run", "doctor --repair"):
        home.run(*command.split())
    assert traces(home) == [aside.name]
    assert f"{aside} may hold text that was purged or redacted" in home.run("doctor").out


def test_a_purge_removes_it_and_says_so(home, only_copy):
    secret, aside = only_copy
    outcome = home.run("delete", "--purge", "--yes", secret.id)
    assert (outcome.status, f"{aside} will be removed" in outcome.err, traces(home)) == (0, True, [])
