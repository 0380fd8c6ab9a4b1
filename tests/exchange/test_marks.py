"""Titles, stars and tags: they are found, they last, they travel, and they are as private as their session."""

import shutil
from itertools import permutations

import pytest

from exchange.helpers import export, send
from support.databases import execute
from support.mishaps import overwrite, snapshot
from support.packs import holds
from support.transcripts import Chat

MARKED = ("Quokka postmortem", True, ["Numbat"])


def marks(home, chat):
    session = home.json("show", chat.id)["session"]
    return session["title"], session["starred"], session["tags"]


@pytest.fixture
def chat(home):
    chat = Chat(home).user("the login test flakes").assistant("fixed").title("Flaky login")
    home.json("rename", chat.id, "Quokka", "postmortem")
    home.json("star", chat.id)
    home.json("tag", chat.id, "#Numbat")
    return chat


def test_marks_are_shown_and_can_be_taken_back(home, chat):
    assert marks(home, chat) == MARKED
    assert home.found("quokka") == [chat.id]
    for command in (["sessions"], ["search", "login"], ["show", chat.id]):
        assert "★ #Numbat" in home.run(*command).out
    home.json("rename", chat.id, "--remove")
    home.json("star", chat.id, "--remove")
    home.json("tag", chat.id, "numbat", "--remove")
    assert marks(home, chat) == ("Flaky login", False, [])
    assert home.found("quokka") == []


def test_marks_narrow_a_search_with_the_sub_agents_and_a_listing_without(home, chat):
    helper, other = Chat(home, "helper", parent=chat).assistant("login logs"), Chat(home, "other").user("login page")
    for query in (["--starred"], ["--tag", "numbat"], ["tag:NUMBAT"], ["is:starred"], ["starred:yes"]):
        assert set(home.found("login", *query)) == {chat.id, helper.id}
    for query in ("-tag:numbat", "starred:no", "-is:starred"):
        assert home.found("login", query) == [other.id]
    assert [each["session"] for each in home.json("sessions", "--starred")["sessions"]] == [chat.id]


def test_a_tag_selects_notes_and_sessions_alike(home, chat):
    home.run("note", "add", "The login needs a fixed clock", "--tag", "numbat", "--tag", "bilby")
    for tag, sessions in (("numbat", 1), ("bilby", 0)):
        results = home.json("search", f"login tag:{tag}")
        assert (len(results["notes"]), len(results["hits"])) == (1, sessions)
    assert not home.json("search", "login", "--starred")["notes"]


@pytest.mark.parametrize("words", [["rename", " "], ["rename", "x" * 201], ["rename"], ["tag", "#"], ["star", "nil"]])
def test_bad_input_changes_nothing(home, chat, words):
    assert home.run(words[0], chat.id, *words[1:]).status == 2
    assert marks(home, chat) == MARKED


def test_an_agent_changes_none(home, chat):
    home.env["CLAUDECODE"] = "1"
    for command, *rest in (["rename", "mine"], ["star", "--remove"], ["tag", "numbat", "--remove"]):
        assert "Only a person" in home.run(command, chat.id, *rest).err
    assert marks(home, chat) == MARKED


def test_they_survive_a_reindex_a_delete_and_a_repair(home, chat):
    chat.title("A newer title of the agent's")
    for command in (["reindex", "--full"], ["delete", chat.id], ["restore", chat.id], ["doctor", "--repair"]):
        home.run(*command)
    assert marks(home, chat) == MARKED
    overwrite(home.db, 0, b"\0" * 100)
    home.run("doctor", "--repair")
    assert marks(home, chat) == MARKED
    assert home.found("quokka") == [chat.id]


def test_a_snapshot_gives_back_those_that_an_older_backup_lacks(home, chat, tmp_path):
    shutil.copy(home.db, tmp_path / "backup")
    home.json("tag", chat.id, "later")
    snapshot(home)
    shutil.copy(tmp_path / "backup", home.db)
    home.run("doctor", "--repair")
    assert marks(home, chat)[2] == ["later", "Numbat"]


def test_the_latest_action_on_each_wins_in_any_order(home, desktop, machine, chat, skew):
    files = [export(home, name="first")]
    assert send(home, desktop)["marked"] == 1
    skew(-1)  # a slow clock does not lose to what it has seen
    desktop.json("star", chat.id, "--remove")
    desktop.json("tag", chat.id, "both", "kept")
    skew(1)
    home.json("tag", chat.id, "Both", "--remove")
    home.json("rename", chat.id, "Final")
    files += [export(desktop), export(home, "--session", chat.id)]
    for number, order in enumerate(permutations(files)):
        fresh = machine(f"fresh{number}")
        for file in order:
            fresh.json("import", file, "--own")
        assert marks(fresh, chat) == ("Final", False, ["kept", "Numbat"])
        assert not any(fresh.json("import", file)["marked"] for file in files)


def test_a_sync_carries_them_and_a_purge_takes_them_everywhere(home, desktop, chat, folder):
    home.json("sync", folder)
    desktop.json("sync", folder)
    assert marks(desktop, chat) == MARKED
    desktop.json("tag", chat.id, "dunnart")
    for each in (desktop, home):
        each.json("sync")
        snapshot(each)
    assert marks(home, chat)[2] == ["dunnart", "Numbat"]
    home.json("delete", chat.id, "--purge", "--yes")
    for each in (home, desktop):
        each.json("sync")
    for word in ("Quokka", "quokka", "Numbat", "dunnart"):
        assert not holds(folder, word)
        assert word.encode() not in home.stored_bytes() + desktop.stored_bytes()


def test_secrets_and_new_patterns_are_redacted(home, desktop, chat, folder, either_way):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    assert token not in str(home.json("tag", chat.id, token))
    home.json("sync", folder, *either_way)
    snapshot(home)
    earlier = export(home).rename(desktop.path / "earlier")
    for each in (home, desktop):
        each.configure('[redact]\npatterns = ["Qu.kka|N.mbat"]')
    home.json("sync", folder, *either_way)
    desktop.json("import", earlier)
    assert marks(home, chat) == marks(desktop, chat)
    for word in ("Quokka", "quokka", "Numbat", token):
        assert not holds(folder, word)
        assert word.encode() not in home.stored_bytes()
        assert word not in str(execute(desktop.db, "SELECT * FROM mark"))


def test_those_of_an_excluded_session_are_neither_sent_nor_stored(home, desktop, chat):
    desktop.configure('exclude = ["shop-api"]')
    send(home, desktop)
    assert b"Quokka" not in desktop.stored_bytes()
    home.configure('exclude = ["shop-api"]')
    assert b"Quokka" not in export(home).read_bytes()
    with home.open() as memory:
        assert memory.filter_values("tag") == []
    for each in (home, desktop):
        each.configure("")
    send(home, desktop)
    assert marks(desktop, chat) == MARKED


def test_someone_elses_file_does_not_mark_the_users_sessions(home, desktop, machine, chat):
    plain, stranger = Chat(home, "plain").user("never marked"), machine("stranger")
    theirs = Chat(stranger, "theirs").user("of the stranger")
    for each in (desktop, stranger):
        send(home, each)
    for session in (chat, plain, theirs):
        stranger.json("rename", session.id, "Defaced")
        stranger.json("tag", session.id, "spam")
    stranger.json("star", chat.id, "--remove")
    file = export(stranger)

    for each in (home, desktop):
        for options in (["--dry-run"], [], []):
            assert "2 sessions" in each.json("import", file, *options)["warnings"][0]
        assert (marks(each, chat), marks(each, plain)) == (MARKED, ("never marked", False, []))
        assert marks(each, theirs) == ("Defaced", False, ["spam"])

    assert home.json("import", file, "--own")["warnings"] == []
    assert marks(home, chat) == ("Defaced", False, ["Numbat", "spam"])


def test_a_file_that_claims_to_be_this_machines_marks_nothing(home, chat):
    file = export(home)
    execute(file, "UPDATE mark SET clock = clock + 1, value = 'Defaced' WHERE kind = 'title'")
    home.json("import", file)
    assert marks(home, chat) == MARKED


def test_a_sessions_own_machine_goes_on_marking_it_but_not_over_the_user(home, desktop, chat):
    send(home, desktop)
    desktop.json("rename", chat.id, "Mine")
    home.json("rename", chat.id, "Later")
    home.json("tag", chat.id, "later")
    send(home, desktop)
    assert marks(desktop, chat) == ("Mine", True, ["later", "Numbat"])


def test_the_users_export_carries_them_to_a_new_machine_that_has_the_transcripts_too(home, desktop, chat):
    shutil.copytree(home.path / ".claude", desktop.path / ".claude")
    desktop.run("reindex")
    assert send(home, desktop)["warnings"] == []
    assert marks(desktop, chat) == MARKED


def test_a_strangers_marks_are_left_out_whichever_file_comes_first(home, machine, chat):
    send(home, stranger := machine("stranger"))
    stranger.json("rename", chat.id, "Defaced")
    for number, order in enumerate(permutations([(export(home), "--own"), (export(stranger),)])):
        fresh = machine(f"fresh{number}")
        for arguments in order:
            fresh.json("import", *arguments)
        assert marks(fresh, chat) == MARKED


def test_a_machine_that_is_known_as_the_users_need_not_say_so_again(home, desktop, chat):
    send(home, desktop, "--own")
    send(desktop, home, "--own")
    desktop.json("rename", chat.id, "From the desktop")
    assert send(desktop, home)["warnings"] == []
    assert marks(home, chat)[0] == "From the desktop"
