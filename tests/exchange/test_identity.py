"""Renamed machines, clones, lost databases and backups that were put back."""

import os
import shutil

import pytest

from exchange.helpers import counts, export, host_id, packs, said, send, shown
from support.databases import execute
from support.home import Home
from support.packs import holds, query
from support.transcripts import Chat
from vibemem.store import hosts


def test_a_renamed_machine_keeps_its_id_and_its_latest_label_travels(home, desktop, skew):
    chat = Chat(home).user("hello")
    old, id = export(home, name="old.vibemem"), host_id(home)
    skew(-30)
    home.env["VIBEMEM_HOST"] = "dhcp-17"

    send(home, desktop)
    desktop.json("import", old)

    assert host_id(home) == id
    assert desktop.json("show", chat.id)["session"]["host"] == "dhcp-17"


def test_no_file_renames_this_machine(home):
    chat = Chat(home).user("hello")
    file = export(home)
    execute(file, "UPDATE host SET name = 'mallory', named = named + 1")
    home.json("import", file)
    assert home.json("show", chat.id)["session"]["host"] == "laptop"


def test_two_machines_with_one_name_stay_apart(home, tmp_path, folder):
    namesake = Home(tmp_path / "other", "laptop")
    Chat(home, "a").user("here")
    Chat(namesake, "b").user("there")
    for machine in (home, namesake, home):
        machine.json("sync", folder)

    assert shown(home) == shown(namesake)
    assert [host["name"] for host in home.json("stats")["hosts"]] == ["laptop", "laptop"]


def test_a_cloned_data_folder_takes_a_new_id_and_loses_nothing(home, desktop, folder):
    chat, expired = Chat(home).user("before the clone"), Chat(home, "expired").user("only in the database")
    home.json("sync", folder)
    expired.path.unlink()
    shutil.copytree(home.path, desktop.path, dirs_exist_ok=True)
    chat.user("then on the laptop")
    shutil.rmtree(desktop.path / ".claude")
    Chat(desktop).user("before the clone").user("then on the desktop")

    for machine in (home, desktop, home):
        machine.json("sync")

    assert host_id(home) != host_id(desktop)
    assert shown(home) == shown(desktop)
    assert sorted(said(home, chat.id)) == ["before the clone", "then on the desktop", "then on the laptop"]
    theirs = packs(folder, home)
    desktop.json("delete", "--purge", "--yes", expired.id)
    assert packs(folder, home) == theirs


def test_a_database_copied_to_the_same_path_under_another_name_takes_a_new_id(home):
    home.run("reindex")
    id = host_id(home)
    shutil.copy(home.db, "copy.db")
    os.replace("copy.db", home.db)
    home.env["VIBEMEM_HOST"] = "container-2"
    home.run("reindex")
    assert host_id(home) != id


def test_clones_that_cannot_be_told_apart_part_when_they_meet(home, desktop, folder):
    chat = Chat(home).user("before the clone")
    home.json("sync", folder)
    desktop.run("reindex")
    Chat(desktop).user("before the clone").user("then on the clone")
    execute(desktop.db, "UPDATE meta SET value = ? WHERE name = 'host'", host_id(home))
    execute(desktop.db, "UPDATE host SET id = ?", host_id(home))
    chat.user("then on the original")

    reports = [machine.json("sync", folder) for machine in (home, desktop, home, desktop)]

    assert "took a new id" in reports[1]["warnings"][0]
    assert host_id(home) != host_id(desktop)
    assert shown(home) == shown(desktop)
    assert sorted(said(home, chat.id)) == ["before the clone", "then on the clone", "then on the original"]
    assert [machine.json("sync")["sent"] for machine in (home, desktop)] == [0, 0]


@pytest.mark.parametrize("way", ["sync", "sync at one generation", "import"])
def test_a_home_that_was_put_back_and_went_on_loses_no_turn(home, desktop, folder, way):
    chat = Chat(home).user("base")
    home.json("sync", folder)
    shutil.copy(home.db, "backup.db")
    earlier = chat.path.read_bytes()
    chat.user("before the rollback")
    file = export(home)
    if way != "import":
        home.json("sync")
    [(generation,)] = execute(home.db, "SELECT generation FROM copy")
    shutil.move("backup.db", home.db)
    chat.path.write_bytes(earlier)
    chat.user("after the rollback")
    home.run("reindex")
    if way == "sync at one generation":
        execute(home.db, "UPDATE copy SET generation = ?", generation)

    home.json("sync")
    if way == "import":
        home.json("import", file)
        home.json("sync")

    desktop.json("sync", folder)
    for machine in (home, desktop):
        assert sorted(said(machine, chat.id)) == ["after the rollback", "base", "before the rollback"]
    again = home.json("import", file)
    assert (counts(again), again["warnings"]) == ({}, [])


@pytest.mark.parametrize("mishap", ["emptied", "missing", "put back"])
def test_a_database_that_forgot_its_deletes_does_not_send_their_text(home, folder, mishap):
    purged, deleted = Chat(home, "purged").user("xyzzyplugh"), Chat(home, "deleted").user("quuxgrault")
    Chat(home, "kept").user("harmless")
    home.run("reindex")
    backup = home.db.read_bytes()
    home.json("delete", purged.id, "--purge", "--yes")
    home.json("delete", deleted.id)
    home.db.unlink()
    if mishap != "missing":
        home.db.write_bytes(backup if mishap == "put back" else b"")

    assert home.json("sync", folder)["sent"] == 1

    assert [holds(folder, text) for text in ("xyzzyplugh", "quuxgrault", "harmless")] == [False, False, True]
    assert not holds(home.db.parent, "xyzzyplugh")
    assert home.json("restore", deleted.id)["restored"] == [deleted.id]


def test_a_forged_later_copy_does_not_alter_what_was_read_here(home):
    chat = Chat(home).user("what I really said")
    file = export(home)
    execute(file, "UPDATE copy SET generation = generation + 99999999; UPDATE message SET body = 'forged'")

    home.json("import", file)

    assert "what I really said" in said(home, chat.id)
    assert counts(home.json("import", file)) == {}


def test_ones_own_export_refills_a_lost_database(home):
    alive, expired = Chat(home, "alive").user("still on disk"), Chat(home, "expired").user("long gone")
    file, before = export(home), shown(home)
    expired.path.unlink()
    shutil.rmtree(home.db.parent)
    home.run("reindex")

    assert home.json("import", file)["added"] == 1
    assert shown(home) == before
    assert home.found("later") == []
    alive.user("later")
    assert home.found("later") == [alive.id]


@pytest.mark.parametrize("days_off", [0, -5])
def test_ones_own_export_completes_a_backup_that_was_put_back(home, desktop, skew, days_off):
    alive, expired = Chat(home, "alive").user("one"), Chat(home, "expired").user("one")
    home.run("reindex")
    id = host_id(home)
    shutil.copy(home.db, "backup.db")
    for text in ("two", "three"):
        for chat in (alive, expired):
            chat.user(text)
        home.run("reindex")
    born_later = Chat(home, "born later").user("one")
    file = export(home)
    desktop.json("import", file)
    expired.path.unlink()
    born_later.path.unlink()
    shutil.move("backup.db", home.db)
    skew(days_off)

    assert home.json("import", file)["warnings"] == []
    assert host_id(home) == id
    assert shown(home) == shown(desktop)

    alive.user("four")
    send(home, desktop)
    assert said(desktop, alive.id) == ["one", "two", "three", "four"]


def test_a_purge_reaches_the_files_of_a_lost_database_and_spares_the_rest_of_them(home, desktop, folder):
    secret, expired = Chat(home, "secret").user("xyzzyplugh"), Chat(home, "expired").user("only in the folder")
    home.json("sync", folder)
    expired.path.unlink()
    shutil.rmtree(home.db.parent)
    home.run("reindex")

    home.json("delete", "--purge", "--yes", secret.id)

    assert not holds(folder, "xyzzyplugh")
    desktop.json("sync", folder)
    assert list(shown(desktop)) == [expired.id]


def start_a_container(home, monkeypatch, number):
    monkeypatch.setattr(hosts, "_machine_id", lambda: b"%d" % number)
    home.env["VIBEMEM_HOST"] = f"container-{number}"


def restore_a_volume(home, monkeypatch, number):
    monkeypatch.setattr(hosts, "_machine_id", lambda: b"%d" % number)
    shutil.move(shutil.copy(home.db, "copy.db"), home.db)


def copy_to_another_machine(home, monkeypatch, number):
    start_a_container(home, monkeypatch, number)
    restore_a_volume(home, monkeypatch, number)


def lose_the_database(home, monkeypatch, number):
    shutil.rmtree(home.db.parent)


@pytest.mark.parametrize("upheaval", [start_a_container, restore_a_volume, copy_to_another_machine, lose_the_database])
def test_history_is_stored_and_sent_once_whatever_becomes_of_the_id(home, desktop, folder, monkeypatch, upheaval):
    chat = Chat(home).user("one").user("two")
    home.json("sync", folder)

    for number in range(3):
        upheaval(home, monkeypatch, number)
        home.json("sync")
        assert execute(home.db, "SELECT count(*) FROM message") == [(2,)]
        assert [row for file in packs(folder) for row in query(file, "SELECT body FROM message")] == [
            ("one",),
            ("two",),
        ]

    chat.user("three")
    home.json("sync")
    desktop.json("sync", folder)
    assert shown(desktop) == shown(home)
    assert (said(desktop, chat.id), execute(home.db, "SELECT count(*) FROM message")) == (
        ["one", "two", "three"],
        [(3,)],
    )


def test_a_machine_sends_its_own_copy_once_the_equal_one_leaves_the_folder(home, desktop, folder):
    chat = Chat(home).user("hello")
    home.json("sync", folder)
    [retired] = packs(folder)
    shutil.rmtree(home.db.parent)
    assert home.json("sync")["sent"] == 0

    shutil.rmtree(retired.parent)
    home.json("sync")

    desktop.json("sync", folder)
    assert said(desktop, chat.id) == ["hello"]


def test_a_clone_under_another_name_parts_though_they_share_no_session(home, desktop, folder):
    home.json("sync", folder)
    desktop.run("reindex")
    execute(desktop.db, "UPDATE meta SET value = ? WHERE name = 'host'", host_id(home))
    execute(desktop.db, "UPDATE host SET id = ?", host_id(home))
    chat = Chat(desktop).user("on the clone")

    for machine in (desktop, home):
        machine.json("sync", folder)

    assert host_id(home) != host_id(desktop)
    assert home.json("show", chat.id)["session"]["host"] == "desktop"
