import shutil

import pytest

from exchange.helpers import (
    assert_one_error,
    contents,
    counts,
    noise,
    on_full_disk,
    packs,
    said,
    send,
    shown,
)
from support.databases import execute
from support.packs import holds, query
from support.systems import is_private
from support.transcripts import Chat
from vibemem.sync import delivering, publishing


def sessions_in(files):
    return sorted(session for file in files for (session,) in query(file, "SELECT session FROM copy"))


def test_the_folder_is_named_once_and_each_machine_writes_only_its_own_files(home, desktop, folder):
    config = home.configure("# mine\n")
    Chat(home, "a").user("from the laptop")
    Chat(desktop, "b").user("from the desktop")

    assert home.run("sync", folder).out == "Sessions: 0 added, 1 sent.\n"
    laptops = contents(folder)
    assert desktop.run("sync", folder).out == "Sessions: 1 added, 1 sent.\n"
    assert counts(home.json("sync")) == {"added": 1}

    assert shown(home) == shown(desktop)
    assert contents(folder).keys() - laptops.keys() == set(packs(folder, desktop))
    assert laptops.items() <= contents(folder).items()
    assert all(map(is_private, folder.rglob("*")))
    assert config.read_text().startswith("# mine\n")
    assert execute(home.db, "SELECT value > 1e12 FROM meta WHERE name = 'last_sync'") == [(1,)]


def test_a_run_with_nothing_new_writes_nothing_and_then_opens_nothing(home, desktop, folder, monkeypatch):
    chat = Chat(desktop).user("hello")
    for machine in (desktop, home):
        machine.json("sync", folder)
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}

    home.json("sync")
    with monkeypatch.context() as patch:
        patch.delattr("vibemem.sync.sql.untrusted.open_untrusted")
        assert counts(home.json("sync")) == {}
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before

    chat.user("news")
    desktop.json("sync")
    assert counts(home.json("sync")) == {"updated": 1}


def test_a_small_change_adds_a_small_file(home, folder):
    chats = [Chat(home, str(number)).user(noise(20_000, number)) for number in range(10)]
    home.json("sync", folder)
    before = contents(folder)

    chats[3].user("one more line")
    assert home.json("sync")["sent"] == 1

    assert before.items() <= contents(folder).items()
    assert sessions_in(contents(folder).keys() - before.keys()) == [chats[3].id]


def test_files_do_not_pile_up(home, desktop, folder, monkeypatch):
    monkeypatch.setattr(publishing, "_MOST_SMALL_PACKS", 3)
    growing = Chat(home, "growing")
    for number in range(12):
        growing.user(f"turn {number}")
        Chat(home, str(number)).user("short")
        home.json("sync", folder)
        assert len(packs(folder)) <= 4

    assert len(sessions_in(packs(folder))) < 17
    desktop.json("sync", folder)
    assert shown(desktop) == shown(home)


def test_a_delete_rewrites_only_the_file_that_held_the_text_and_a_restore_sends_it_again(
    home, desktop, folder, monkeypatch
):
    monkeypatch.setattr(delivering, "_PACK_BYTES", 1)
    chat, other = Chat(home).user("xyzzyplugh"), Chat(home, "other").user("unrelated")
    home.json("sync", folder)
    untouched = [file for file in packs(folder) if sessions_in([file]) == [other.id]]
    home.json("delete", chat.id, "--yes")

    home.json("sync")
    assert not holds(folder, "xyzzyplugh")
    assert untouched[0].exists()

    desktop.json("sync", folder)
    desktop.json("restore", chat.id)
    desktop.json("sync")
    assert counts(home.json("sync")) == {"restored": 1}
    assert counts(desktop.json("sync")) == {"added": 1}


def test_a_copy_is_relayed_by_one_machine_and_only_while_the_folder_lacks_it(home, desktop, server, machine, folder):
    chat = Chat(server).user("the server cannot see the folder")
    send(server, home)
    send(server, desktop)

    for relay in (home, desktop):
        relay.json("sync", folder)
    assert sessions_in(packs(folder)) == sessions_in(packs(folder, home)) == [chat.id]

    shutil.rmtree(packs(folder, home)[0].parent)
    desktop.json("sync")
    newcomer = machine("newcomer")
    newcomer.json("sync", folder)
    assert newcomer.json("show", chat.id)["session"]["host"] == "server"

    for each in (server, desktop, home):
        each.json("sync", folder)
    assert sessions_in(packs(folder)) == sessions_in(packs(folder, server)) == [chat.id]


def test_of_two_machines_that_began_to_relay_at_once_one_stops(home, desktop, server, folder, tmp_path):
    chat = Chat(server).user("relayed twice")
    for relay, place in ((home, folder), (desktop, tmp_path / "not yet arrived")):
        send(server, relay)
        relay.json("sync", place)
    shutil.copytree(tmp_path / "not yet arrived", folder, dirs_exist_ok=True)

    for relay in (home, desktop, home):
        relay.json("sync", folder)

    assert sessions_in(packs(folder)) == [chat.id]


def cut_off(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2 | 1])


def leave_a_hole(file):
    data = file.read_bytes()
    place = data.index(b"lalala") + 10 if b"lalala" in data else len(data) - 100
    file.write_bytes(data[:place] + bytes(50) + data[place + 50 :])


def make_newer(file):
    if (data := file.read_bytes()).startswith(b"vibeseal"):
        file.write_bytes(b"vibeseal\x09" + data[9:])
    else:
        execute(file, "PRAGMA user_version = 9")


def leave_empty(file):
    file.write_bytes(b"")


def leave_zeros(file):
    file.write_bytes(bytes(file.stat().st_size))


def leave_an_icloud_stub(file):
    file.rename(file.with_name(f".{file.name}.icloud")).write_bytes(b"bplist00")


SPOILERS = [cut_off, leave_a_hole, make_newer, leave_empty, leave_zeros, leave_an_icloud_stub]


@pytest.mark.parametrize("spoil", SPOILERS)
def test_a_bad_file_is_left_for_next_time(home, desktop, server, folder, spoil, either_way):
    late, other = Chat(desktop, "late").user("la" * 500), Chat(server, "other").user("sound")
    for machine in (server, desktop):
        machine.json("sync", folder, *either_way)
    [file] = packs(folder, desktop)
    whole = file.read_bytes()
    spoil(file)
    spoiled = contents(file.parent)

    for _ in range(2):
        status, _, errors = home.run("sync", folder, *either_way)
        assert (status, errors.count("warning:")) == (2, 1)
        assert str(file) in errors
    assert (list(shown(home)), contents(file.parent)) == ([other.id], spoiled)

    file.write_bytes(whole)
    assert home.json("sync")["warnings"] == []
    assert said(home, late.id) == ["la" * 500]


@pytest.mark.parametrize("spoil", [cut_off, leave_a_hole, lambda file: file.unlink()])
def test_a_machine_sends_anew_what_its_own_bad_file_held(home, desktop, folder, spoil, either_way):
    Chat(home).user("la" * 500)
    for _ in range(3):
        home.json("sync", folder, *either_way)
    spoil(*packs(folder))

    home.run("sync")

    desktop.run("sync", folder, *either_way)
    assert shown(desktop) == shown(home)


@pytest.mark.parametrize("spoil", SPOILERS)
def test_an_own_file_that_cannot_be_read_outlasts_syncs_and_purges(home, folder, spoil):
    old = Chat(home, "old").user("in the backup")
    home.json("sync", folder)
    backup, before = home.db.read_bytes(), set(packs(folder))
    expired = Chat(home, "expired").user("only in the folder")
    home.json("sync")
    [file] = set(packs(folder)) - before
    whole = file.read_bytes()
    expired.path.unlink()
    home.db.write_bytes(backup)
    spoil(file)
    spoiled = {path: data for path, data in contents(file.parent).items() if path not in before}

    assert home.run("sync").status == 2
    assert "may still hold the text" in "".join(home.run("delete", "--purge", "--yes", old.id)[1:])
    assert spoiled.items() <= contents(folder).items()

    file.write_bytes(whole)
    home.json("sync")
    assert list(shown(home)) == [expired.id]


def test_a_conflict_copy_of_a_pack_is_read(home, desktop, folder, either_way):
    chat = Chat(desktop).user("hello")
    desktop.json("sync", folder, *either_way)
    [file] = packs(folder)
    file.rename(file.with_stem(f"{file.stem} (conflicted copy 2026-03-01)"))

    assert home.json("sync", folder, *either_way)["warnings"] == []
    assert said(home, chat.id) == ["hello"]


def test_what_only_an_own_pack_holds_outlasts_a_rule_that_keeps_it_out_of_the_database(home, folder):
    Chat(home, "old").user("in the backup")
    home.json("sync", folder)
    backup = home.db.read_bytes()
    client, secret = Chat(home, "client", cwd="/work/client").user("quuxgrault"), Chat(home).user("xyzzyplugh")
    home.json("sync")
    client.path.unlink()
    home.db.write_bytes(backup)
    home.configure('exclude = ["client"]')

    home.json("sync", folder)
    home.json("delete", "--purge", "--yes", secret.id)
    home.json("sync")

    assert not holds(folder, "xyzzyplugh")
    home.configure("")
    home.json("sync", folder)
    assert said(home, client.id) == ["quuxgrault"]


def test_a_new_exclusion_takes_text_out_of_the_folder_until_it_is_lifted(home, desktop, folder):
    Chat(home, "own", cwd="/work/client").user("xyzzyplugh")
    Chat(desktop, "relayed", cwd="/work/client").user("quuxgrault")
    Chat(home, "other").user("harmless")
    send(desktop, home)
    home.json("sync", folder)

    for rules, is_sent in (('exclude = ["client"]', False), ("", True)):
        home.configure(rules)
        home.json("sync", folder)
        assert [holds(folder, text) for text in ("xyzzyplugh", "quuxgrault", "harmless")] == [is_sent, is_sent, True]


def test_other_files_in_the_folder_are_left_alone(home, folder):
    home.json("sync", folder)
    strangers = [folder / "notes.txt", packs(folder)[0].with_name(".syncthing.x.vibemem.tmp")]
    for path in strangers:
        path.write_text("not ours")

    assert home.json("sync")["warnings"] == []
    assert all(path.exists() for path in strangers)


def test_a_sync_does_not_undo_a_prune_and_the_prune_does_not_travel(home, desktop, folder):
    kept, pruned = Chat(home, "kept").user("stays"), Chat(home, "pruned").user("goes")
    for machine in (home, desktop):
        machine.json("sync", folder)
    pruned.path.unlink()
    home.json("reindex", "--prune", "--yes")

    for machine in (home, desktop, home):
        machine.json("sync")

    assert (set(shown(home)), set(shown(desktop))) == ({kept.id}, {kept.id, pruned.id})


def test_lifting_an_exclusion_takes_effect_on_an_idle_folder(home, desktop, folder):
    Chat(desktop, cwd="/work/client").user("hello")
    desktop.json("sync", folder)
    home.configure('exclude = ["client"]')
    assert home.json("sync", folder)["excluded"] == 1
    home.json("sync")

    home.configure("")
    assert counts(home.json("sync", folder)) == {"added": 1}


def test_a_purge_in_a_plain_folder_is_reported_until_it_is_applied(home, desktop, folder):
    chat = Chat(home).user("xyzzyplugh").title("xyzzyplugh")
    Chat(home, "other").user("stays")
    for machine in (home, desktop):
        machine.json("sync", folder, "--no-encrypt")
    desktop.json("delete", "--purge", "--yes", chat.id)
    desktop.json("sync")

    assert [home.json("sync")["purges"] for _ in range(3)] == [[chat.id]] * 3
    assert b"xyzzyplugh" in home.stored_bytes()
    assert home.json("sync", "--apply-purges")["purged"] == [chat.id]

    assert home.json("sync")["purges"] == []
    assert b"xyzzyplugh" not in home.stored_bytes()
    assert not holds(folder, "xyzzyplugh")


def test_a_purge_erases_at_once_in_every_folder_that_was_used(home, desktop, server, folder, tmp_path):
    chat, other = Chat(home).user("xyzzyplugh"), Chat(home, "other").user("stays")
    earlier = tmp_path / "earlier"
    for machine, place in ((home, earlier), (home, folder), (desktop, folder)):
        machine.json("sync", place)

    assert home.json("delete", "--purge", "--yes", chat.id)["unfinished"] == []

    assert counts(desktop.json("sync")) == {"deleted": 1}
    assert not holds(folder, "xyzzyplugh")
    assert not holds(earlier, "xyzzyplugh")
    server.json("sync", earlier)
    assert list(shown(server)) == [other.id]


def test_a_redaction_reaches_old_generations_and_relayed_copies(home, desktop, folder, monkeypatch):
    monkeypatch.setattr(delivering, "_PACK_BYTES", 1)
    Chat(desktop, "relayed").user("xyzzyplugh")
    send(desktop, home)
    Chat(home, "own").user("nothing here").title("xyzzyplugh")
    clean = Chat(home, "clean").user("nothing here")
    home.json("sync", folder)
    untouched = [file for file in packs(folder) if sessions_in([file]) == [clean.id]]
    home.configure(f"sync.folder = '{folder}'\nredact.patterns = ['xyzzy[a-z]+']")

    home.json("redact", "--yes")

    assert not holds(folder, "xyzzyplugh")
    assert len(sessions_in(packs(folder))) == 3
    assert untouched[0].exists()


def test_a_purge_names_a_folder_that_is_out_of_reach_and_the_next_sync_finishes(home, folder, tmp_path):
    chat = Chat(home).user("xyzzyplugh")
    home.json("sync", folder)
    folder.rename(tmp_path / "unmounted")

    outcome = home.run("delete", "--purge", "--yes", chat.id)
    assert f"{folder} is out of reach" in outcome.out + outcome.err

    (tmp_path / "unmounted").rename(folder)
    assert home.json("sync")["warnings"] == []
    assert not holds(folder, "xyzzyplugh")


def test_a_dry_run_touches_neither_the_folder_nor_the_config_nor_the_memory(home, desktop, folder):
    Chat(home, "a").user("ours")
    Chat(desktop, "b").user("theirs")
    home.run("reindex")
    assert home.json("sync", folder, "--dry-run")["sent"] == 1
    assert not folder.exists()
    desktop.json("sync", folder)
    before = contents(folder), shown(home)

    rehearsal = home.json("sync", folder, "--dry-run")

    assert (contents(folder), shown(home)) == before
    assert home.run("sync").status == 2
    assert home.json("sync", folder) == rehearsal | {"dry_run": False}


def test_without_a_usable_folder_there_is_one_error(home, folder):
    def fails(*args, saying):
        status, _, errors = home.run(*args)
        assert_one_error(status, errors, saying)

    fails("sync", home.write("file", "not a folder"), saying="Cannot write to")
    passphrase = home.env.pop("VIBEMEM_SYNC_PASSPHRASE")
    fails("sync", folder / "no" / "parent", saying="Create or mount it")
    home.env["VIBEMEM_SYNC_PASSPHRASE"] = passphrase
    fails("sync", saying="vibemem sync DIR")
    fails("--demo", "sync", folder, saying="demo")

    home.json("sync", folder)
    shutil.rmtree(folder)
    fails("sync", saying="missing")
    folder.mkdir()  # as a mount point looks with nothing mounted
    fails("sync", saying="emptied")
    assert list(folder.iterdir()) == []


def test_a_full_disk_leaves_the_folder_as_it_was(home, desktop, folder):
    chat = Chat(home).user("small")
    home.json("sync", folder)
    chat.user(noise(400_000))
    home.run("reindex")
    before = contents(folder)

    assert_one_error(*on_full_disk(home, "sync", room=200_000), str(home.db.parent), "free space")
    assert contents(folder) == before


def test_syncs_that_overlap_take_turns(home, desktop, folder):
    Chat(desktop, "theirs").user("hello")
    desktop.json("sync", folder)
    ours = Chat(home, "ours").user("hello")
    home.run("reindex")

    runs = [home.spawn("sync", folder) for _ in range(3)]

    outputs, errors = zip(*sorted(run.communicate() for run in runs), strict=True)
    assert outputs == (*[b"Sessions: 0 added.\n"] * 2, b"Sessions: 1 added, 1 sent.\n")
    assert all(line.startswith(b"Waiting for") for line in b"".join(errors).splitlines())  # on a busy machine
    assert sessions_in(packs(folder, home)) == [ours.id]


@pytest.mark.parametrize("restored_between", [False, True])
def test_a_purge_stands_until_a_restore_whatever_deletes_follow(home, desktop, server, folder, restored_between):
    chat = Chat(home).user("xyzzyplugh")
    for machine in (home, desktop, server):
        machine.json("sync", folder)
    desktop.json("delete", chat.id)
    home.json("delete", chat.id, "--purge", "--yes")
    desktop.json("restore", chat.id) if restored_between else server.json("delete", chat.id)
    desktop.json("delete", chat.id)

    erased = [machine.json("sync", "--apply-purges")["purged"] for machine in (desktop, server)]

    assert erased == [[] if restored_between else [chat.id]] * 2


def test_the_summary_tells_of_deletes_sent_and_of_what_a_dry_run_would_do(home, desktop, folder):
    chat = Chat(home).user("hello")
    home.json("sync", folder)
    assert desktop.run("sync", folder, "--dry-run").out.startswith("Sessions: would add 1.")
    home.json("delete", chat.id)
    assert home.run("sync").out == "Sessions: 0 added. Sent 1 delete.\n"


def test_a_restore_from_a_plain_folder_names_the_command_that_lifts_a_purge_here(home, desktop, folder):
    chat = Chat(desktop).user("walrus")
    for each in (desktop, home):
        each.json("sync", folder, "--no-encrypt")
    desktop.json("delete", "--purge", "--yes", chat.id)
    desktop.json("sync")
    home.json("sync", "--apply-purges")
    desktop.json("restore", chat.id)
    desktop.json("sync")

    advice = home.run("sync").err.splitlines()[-1]
    home.run(*advice.partition(": vibemem ")[2].split())
    home.json("sync")

    assert home.found("walrus") == [chat.id]
