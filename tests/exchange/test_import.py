import shutil
from collections import namedtuple
from itertools import permutations

import pytest

from exchange.helpers import assert_one_error, contents, counts, export, noise, on_full_disk, said, send, shown
from support.databases import execute
from support.systems import WINDOWS
from support.transcripts import Chat
from vibemem.sync import merging, preparing


def test_importing_twice_adds_nothing_and_leaves_stats_unchanged(home, desktop):
    chat = Chat(desktop).user("why does the wombat cache miss").assistant("the key has a typo")
    file = export(desktop)

    assert counts(home.json("import", file)) == {"added": 1}
    stats = home.json("stats")
    assert home.run("import", file).out == "Sessions: 0 added.\n"
    assert home.json("stats") == stats
    assert home.found("wombat") == [chat.id]


def test_importing_ones_own_export_changes_nothing(home):
    Chat(home).user("hello")
    file, before = export(home), home.everything()

    assert counts(home.json("import", file)) == {}
    assert home.everything() == before


def test_a_session_keeps_its_first_host_over_any_hops_and_survives_a_prune(home, desktop, server):
    chat = Chat(home).user("born on the laptop")
    Chat(server, "local").user("so that the root is there")
    for sender, receiver in ((home, desktop), (desktop, server), (server, home)):
        send(sender, receiver)

    server.json("reindex", "--prune", "--yes")

    for machine in (home, desktop, server):
        session = machine.json("show", chat.id)["session"]
        assert (session["host"], session["source_gone"]) == ("laptop", machine is not home)


def test_of_two_stamps_the_earlier_wins(home, desktop, skew):
    chat = Chat(home).user("on both")
    Chat(desktop).user("on both").assistant("and longer here")
    home.run("reindex")
    skew(1)
    send(desktop, home)
    send(home, desktop)

    assert shown(home) == shown(desktop)
    assert desktop.json("show", chat.id)["session"]["host"] == "laptop"
    assert said(home, chat.id) == ["on both", "and longer here"]


def test_any_order_of_old_and_new_files_gives_the_same_memory(home, desktop, machine):
    ours = Chat(home).user("shared start")
    old = export(home, name="old.vibemem")
    ours.user("only the laptop said aardvark")
    Chat(desktop).user("shared start").user("only the desktop said buffalo").assistant("yes")
    files = [old, export(home), export(desktop)]

    results = []
    for number, order in enumerate(permutations(files)):
        reader = machine(f"reader{number}")
        for file in order:
            reader.json("import", file)
        results.append(shown(reader))
        reader.assert_sound()

    assert all(result == results[0] for result in results)
    assert said(reader, ours.id) == [
        "shared start",
        "only the desktop said buffalo",
        "yes",
        "only the laptop said aardvark",
    ]
    assert reader.found("aardvark") == reader.found("buffalo") == [ours.id]


def test_a_writers_later_copy_replaces_its_earlier_one_even_if_shorter(home, desktop):
    chat = Chat(desktop).user("first").assistant("a parser mistook this zebra").user("last")
    file = export(desktop)
    home.json("import", file)
    execute(file, "DELETE FROM message WHERE seq = 1; UPDATE copy SET messages = 2, generation = generation + 1")

    assert counts(home.json("import", file)) == {"updated": 1}
    assert said(home, chat.id) == ["first", "last"]
    assert home.found("zebra") == []
    home.assert_sound()


def test_indexing_goes_on_beside_an_imported_copy(home, desktop):
    ours = Chat(home).user("again").user("again")
    Chat(desktop).user("again").user("again").user("again").shell("make")
    home.run("reindex")
    send(desktop, home)

    ours.user("again").shell("make").assistant("the laptop is ahead now")

    assert home.found("ahead") == [ours.id]
    assert said(home, ours.id) == ["again", "again", "again", "make", "ok", "the laptop is ahead now"]
    home.assert_sound()


def test_a_preview_gives_way_to_the_whole_text_from_another_machine(home, desktop):
    chat = Chat(desktop).shell("cat log", "the whole log with a narwhal")
    Chat(home).shell("cat log", "the whole…").user("later")
    home.run("reindex")
    execute(home.db, "UPDATE message SET flags = 4 WHERE kind = 'tool_result'")

    send(desktop, home)

    assert said(home, chat.id) == ["cat log", "the whole log with a narwhal", "later"]
    home.assert_sound()


def test_a_whole_text_that_occurs_twice_stands_in_for_its_preview_once(home, desktop):
    chat = Chat(desktop).user("one").shell("cat", "the whole log")
    chat.shell("cat again", "the whole log")
    ours = Chat(home).user("one").shell("cat", "something else").shell("cat again", "the whole…").user("later")
    home.run("reindex")
    execute(home.db, "UPDATE message SET flags = 4 WHERE body = 'the whole…'")

    send(desktop, home)

    assert said(home, ours.id) == [
        "one",
        "cat",
        "something else",
        "cat again",
        "the whole log",
        "later",
        "the whole log",
    ]
    home.assert_sound()


def test_a_fork_from_another_machine_gives_one_hit(home, desktop):
    original = Chat(home, "original").user("the quokka plan").assistant("agreed")
    fork = Chat(desktop, "fork")
    fork.append(original.path.read_bytes().replace(original.native_id.encode(), fork.native_id.encode()))
    fork.clock = original.clock
    fork.user("and now something else")
    home.run("reindex")

    send(desktop, home)

    assert home.found("quokka") == [original.id]


def test_deleted_it_stays_gone_by_every_route_and_a_restore_brings_it_back_whole(home):
    chat = Chat(home).user("regrettable")
    child = Chat(home, "helper", parent=chat).user("regrettable errand")
    old = export(home)
    home.json("delete", chat.id, "--yes")
    chat.user("said after the delete")
    home.json("reindex", "--full")

    assert counts(home.json("import", old)) == {}
    assert home.found("regrettable") == []

    home.json("restore", chat.id)
    assert said(home, chat.id) == ["regrettable", "said after the delete"]
    assert said(home, child.id) == ["regrettable errand"]


def test_a_deleted_session_is_kept_up_to_date_unseen(home, desktop):
    chat = Chat(desktop).user("one")
    send(desktop, home)
    home.json("delete", chat.id, "--yes")
    chat.user("two")
    child = Chat(desktop, "helper", parent=chat).user("a new sub-agent")

    assert counts(send(desktop, home)) == {}
    assert shown(home) == {}
    home.json("restore", chat.id)
    assert (said(home, chat.id), said(home, child.id)) == (["one", "two"], ["a new sub-agent"])


def test_the_latest_action_wins_however_wrong_the_clocks(home, desktop, skew):
    chat = Chat(home).user("contested")
    Chat(home, "helper", parent=chat).user("follows")
    send(home, desktop)
    skew(400)
    home.json("delete", chat.id, "--yes")
    stale = export(home, name="stale.vibemem")
    skew(-400)

    assert counts(desktop.json("import", stale)) == {"deleted": 2}
    desktop.json("restore", chat.id)
    assert counts(desktop.json("import", stale)) == {}
    assert counts(send(desktop, home)) == {"restored": 2}


def test_an_imported_delete_outlives_the_loss_of_the_database(home, desktop):
    chat = Chat(home).user("regrettable")
    send(home, desktop)
    desktop.json("delete", chat.id, "--yes")
    send(desktop, home)
    home.db.write_bytes(b"ruined" * 10_000)

    home.run("doctor", "--repair")

    assert shown(home) == {}
    assert [entry["session"] for entry in home.json("excluded")["sessions"]] == [chat.id]


def test_a_restore_admits_it_where_the_text_never_was(home, desktop, server):
    chat = Chat(home).user("only on the laptop")
    home.run("reindex")
    home.json("delete", chat.id, "--yes")
    send(home, desktop)
    desktop.json("restore", chat.id)

    outcome = server.run("import", export(desktop))
    assert f"does not have the text: {chat.id}" in outcome.err
    assert counts(send(desktop, home)) == {"restored": 1}
    assert counts(send(home, server)) == {"added": 1}


def test_a_purge_arrives_as_a_delete_and_erases_only_when_asked(home, desktop):
    chat = Chat(desktop).user("the password is xyzzyplugh")
    old = export(desktop, name="old.vibemem")
    home.json("import", old)
    desktop.json("delete", "--purge", "--yes", chat.id)

    report = send(desktop, home)
    assert (counts(report), report["purges"]) == ({"deleted": 1}, [chat.id])
    assert "--apply-purges" in home.run("import", export(desktop)).err
    assert home.json("import", old, "--apply-purges")["purged"] == []
    assert send(desktop, home, "--apply-purges", "--dry-run")["purged"] == [chat.id]
    assert b"xyzzyplugh" in home.stored_bytes()

    assert send(desktop, home, "--apply-purges")["purged"] == [chat.id]
    home.json("import", old)
    assert b"xyzzyplugh" not in home.stored_bytes()


def test_only_a_restore_here_lifts_a_purge_here(home, desktop):
    chat = Chat(desktop).user("xyzzyplugh")
    send(desktop, home)
    home.json("delete", "--purge", "--yes", chat.id)
    send(home, desktop)
    desktop.json("restore", chat.id)
    Chat(desktop, "helper", parent=chat).user("xyzzyplugh too")

    report = send(desktop, home)
    assert (counts(report), report["without_text"]) == ({}, [chat.id])
    assert b"xyzzyplugh" not in home.stored_bytes()

    home.run("restore", chat.id)
    assert counts(send(desktop, home)) == {"added": 2}


def test_an_import_does_not_undo_a_prune(home, desktop):
    kept, pruned = Chat(home, "kept").user("stays"), Chat(home, "pruned").user("goes")
    send(home, desktop)
    pruned.path.unlink()
    home.json("reindex", "--prune", "--yes")

    assert counts(send(desktop, home)) == counts(send(home, desktop)) == {}
    assert (set(shown(home)), set(shown(desktop))) == ({kept.id}, {kept.id, pruned.id})


def test_an_excluded_project_is_not_stored_nor_are_its_sub_agents(home, desktop):
    secret = Chat(desktop, "secret", cwd="/work/client/app").user("xyzzyplugh")
    Chat(desktop, "helper", cwd="/tmp", parent=secret).user("xyzzyplugh errand")
    Chat(desktop, "open").user("harmless")
    home.configure('exclude = ["/work/client"]')

    report = send(desktop, home)
    assert (report["added"], report["excluded"]) == (1, 2)
    assert b"xyzzyplugh" not in home.stored_bytes()

    home.configure("")
    assert counts(send(desktop, home)) == {"added": 2}


def test_a_dry_run_counts_as_the_real_one_does_and_changes_nothing(home, desktop):
    grows, goes, returns = (Chat(desktop, name).user(name) for name in ("grows", "goes", "returns"))
    send(desktop, home)
    desktop.json("delete", returns.id, "--yes")
    send(desktop, home)
    grows.user("more")
    Chat(desktop, "new").user("new")
    Chat(desktop, "helper", parent=goes).user("arrives with its parent's delete")
    desktop.json("restore", returns.id)
    desktop.json("delete", goes.id, "--yes")
    before = contents(home.db.parent)

    rehearsal = send(desktop, home, "--dry-run")

    assert contents(home.db.parent) == before
    assert counts(rehearsal) == {"added": 1, "updated": 1, "deleted": 1, "restored": 1}
    assert send(desktop, home) == rehearsal | {"dry_run": False}


def test_another_machines_database_is_read_with_what_it_has_hidden(home, desktop):
    chat, hidden = Chat(desktop).user("plain").tool("Read", {"file_path": "/a.py"}), Chat(desktop, "b").user("hidden")
    desktop.run("reindex")
    desktop.json("delete", hidden.id, "--yes")
    before = contents(desktop.db.parent)

    assert counts(home.json("import", desktop.db)) == {"added": 1}
    assert contents(desktop.db.parent) == before
    assert shown(home)[chat.id] == shown(desktop)[chat.id]
    home.json("restore", hidden.id)
    assert said(home, hidden.id) == ["hidden"]


@pytest.mark.parametrize("companions", [["-wal"], ["-wal", "-shm"]])
def test_rows_that_are_only_in_a_copied_wal_are_read(home, desktop, tmp_path, companions):
    Chat(desktop).user("not yet checkpointed")
    (stick := tmp_path / ("stick #1%" if WINDOWS else "stick #1?")).mkdir()
    with desktop.open() as memory:
        memory.reindex()
        for suffix in ("", *companions):
            shutil.copy(f"{desktop.db}{suffix}", stick / f"their.db{suffix}")
    before = contents(stick)

    assert counts(home.json("import", stick / "their.db")) == {"added": 1}
    assert contents(stick) == before


def test_a_database_is_read_while_its_machine_uses_it(home, desktop):
    Chat(desktop).user("not yet checkpointed")
    with desktop.open() as memory:
        memory.reindex()
        assert counts(home.json("import", desktop.db)) == {"added": 1}


def test_a_large_import_goes_through_the_workers_in_many_transactions(home, desktop, monkeypatch):
    for number in range(5):
        chat = Chat(desktop, f"chat{number}").user(f"the code name is zz{number}")
        for turn in range(number * 6):
            chat.shell("make", noise(3000, turn))
    monkeypatch.setattr(preparing, "_WORTH_A_POOL_BYTES", 0)
    monkeypatch.setattr(preparing, "_LOAD_BYTES", 10_000)
    monkeypatch.setattr(merging, "_TRANSACTION_BYTES", 30_000)
    file, steps = export(desktop), []

    with home.open() as memory:
        memory.import_file(file, progress=steps.append)
    assert shown(home) == shown(desktop)
    assert steps[-1].done > 0.99 * steps[-1].total

    chat.user("zz9 as well")
    home.configure("redact.patterns = ['zz\\d']")
    assert counts(send(desktop, home)) == {"updated": 1}
    assert said(home, chat.id)[-1] == "[redacted:custom] as well"
    home.assert_sound()


def test_a_full_disk_is_one_error_and_changes_nothing(home, desktop):
    doomed = Chat(desktop, "doomed").user("hello")
    send(desktop, home)
    desktop.json("delete", doomed.id, "--yes")
    Chat(desktop).user(noise(600_000))
    file, before = export(desktop), shown(home)

    assert_one_error(*on_full_disk(home, "import", file, room=500_000), "free space")
    assert shown(home) == before
    assert counts(home.json("import", file)) == {"added": 1, "deleted": 1}


def test_an_import_of_many_transactions_does_not_begin_without_room(home, desktop, monkeypatch):
    Chat(desktop).user(noise(50_000))
    monkeypatch.setattr(merging, "_TRANSACTION_BYTES", 10_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(20_000))

    status, _, errors = home.run("import", export(desktop))

    assert_one_error(status, errors, "50 kB", "20 kB is free")
    assert shown(home) == {}
