"""The passphrase: who can read the sync folder, and whose word in it counts."""

import os
import shutil
from unittest import mock

import pytest
import zstandard

import vibemem
from exchange.helpers import assert_one_error, contents, export, host_id, packs, said, shown
from support.databases import execute
from support.home import PASSPHRASE
from support.packs import holds, key_of, unsealed
from support.systems import is_private, open_terminal
from support.transcripts import Chat
from vibemem.sync import cipher, keyfiles, layout
from vibemem.sync.sql import exchange_file

VARIABLE = "VIBEMEM_SYNC_PASSPHRASE"


def unattended(*homes):
    for home in homes:
        del home.env[VARIABLE]


def refused(home, *args, saying, folder):
    before = contents(folder)
    status, _, errors = home.run("sync", *args)
    assert_one_error(status, errors, saying)
    assert contents(folder) == before


def in_the_clear(folder, text):
    return any(text.encode() in data for data in contents(folder).values())


def typing(home, args, *exchanges):
    """Run a command on a terminal, and answer each prompt. Returns its status and all that it showed."""
    ours, theirs = open_terminal()
    process, screen = home.spawn(*args, stdin=theirs, stderr=theirs, start_new_session=True), b""
    for prompt, answer in exchanges:
        seen = len(screen)
        while prompt.encode() not in screen[seen:]:
            screen += os.read(ours, 4096)
        os.write(ours, f"{answer}\n".encode())
    process.communicate()
    for end in (ours, theirs):
        os.close(end)
    return process.returncode, screen.decode()


def change_passphrase(home, new):
    home.env["VIBEMEM_SYNC_NEW_PASSPHRASE"] = new
    outcome = home.run("sync", "--change-passphrase")
    home.env[VARIABLE] = new
    return outcome


def as_released(home):
    """As an earlier version leaves a machine: it has used a plain folder, and never been asked."""
    home.db.with_name("vibemem.db-sync-keys.json").unlink()


def sync_finding(home):
    return next(finding for finding in home.json("doctor")["findings"] if finding["check"] == "sync folder")


def test_nothing_in_the_folder_is_readable_even_for_a_moment(home, folder, monkeypatch):
    chat = Chat(home).user("xyzzyplugh")
    home.json("note add", "The gateway is quuxgrault", "--global")
    publish, seen = layout.publish, []
    monkeypatch.setattr(layout, "publish", lambda draft: seen.extend(contents(folder).values()) or publish(draft))

    home.json("sync", folder)

    everything = b"".join([*seen, *contents(folder).values(), *map(bytes, folder.rglob("*"))])
    for text in ("xyzzyplugh", "quuxgrault", "shop-api", "laptop", chat.native_id, "SQLite"):
        assert text.encode() not in everything
    assert seen and holds(folder, "xyzzyplugh")


def test_the_key_is_kept_for_its_owner_and_the_passphrase_is_not(home, desktop, folder):
    for machine in (home, desktop):
        machine.json("sync", folder)
    unattended(home, desktop)
    chat = Chat(home).user("by cron")

    for machine in (home, desktop):
        assert machine.run("schedule", "run").status == 0

    assert said(desktop, chat.id) == ["by cron"]
    assert is_private(home.db.with_name("vibemem.db-sync-keys.json"))
    assert PASSPHRASE.encode() not in home.stored_bytes()
    assert not home.db.with_name("vibemem.db-sync-drafts").exists()
    assert sync_finding(home)["status"] == "ok"


def test_a_terminal_is_asked_twice_for_a_new_folder_and_once_after(home, desktop, folder):
    chat = Chat(home).user("hello")
    unattended(home, desktop)

    prompts = "New passphrase:", "confirmation:"
    answers = [(prompt, typed) for typed in ("sésame", "sésame, ouvre-toi") for prompt in prompts]
    status, screen = typing(home, ["sync", folder], *answers)
    assert (status, "sésame" in screen, screen.count("at least 12 characters")) == (0, False, 1)
    decomposed = "se\N{COMBINING ACUTE ACCENT}same, ouvre-toi"
    status, screen = typing(desktop, ["sync", folder], ("Passphrase:", "a typo"), ("Passphrase:", decomposed))

    assert (status, "That is not the passphrase" in screen) == (0, True)
    assert said(desktop, chat.id) == ["hello"]
    assert desktop.run("sync").status == 0


def test_a_missing_or_wrong_passphrase_changes_nothing(home, desktop, server, folder):
    Chat(home).user("hello")
    unattended(desktop)
    refused(desktop, folder, saying=VARIABLE, folder=folder)
    assert not folder.exists()
    home.json("sync", folder)

    refused(desktop, folder, saying="does not have its passphrase", folder=folder)
    server.env[VARIABLE] = home.env[VARIABLE] = "a wrong one"
    for machine in (server, home):
        refused(machine, folder, saying="not the passphrase", folder=folder)
    assert shown(server) == shown(desktop) == {}
    assert "No sync folder" in server.run("sync").err


def test_a_short_new_passphrase_is_refused_in_a_script_too(home, folder):
    home.env[VARIABLE] = "x" + " " * 20
    refused(home, folder, saying="at least 12 characters", folder=folder)
    home.env[VARIABLE] = PASSPHRASE
    home.json("sync", folder)

    home.env["VIBEMEM_SYNC_NEW_PASSPHRASE"] = "x"
    refused(home, "--change-passphrase", saying="at least 12 characters", folder=folder)


def test_python_passes_the_passphrase_and_the_choice(home, desktop, folder):
    chat = Chat(desktop).user("hello")
    desktop.json("sync", folder, "--no-encrypt")
    unattended(home)

    with home.open() as memory:
        with pytest.raises(vibemem.PlainFolderError):
            memory.sync(folder)
        with pytest.raises(vibemem.PassphraseError) as raised:
            memory.sync(folder, encrypt=True)
        assert raised.value.is_new
        assert memory.sync(folder, encrypt=True, passphrase="open sesame, please").added == 1
        assert memory.sync().complete

    assert holds(folder, chat.native_id, "open sesame, please")
    assert not in_the_clear(folder, "hello")


def test_whoever_can_write_to_the_folder_can_neither_forge_nor_downgrade(home, desktop, machine, folder, tmp_path):
    chat, mallory = Chat(home).user("xyzzyplugh"), machine("mallory")
    home.json("sync", folder)
    Chat(mallory, "forged").user("forged")
    Chat(mallory).user("xyzzyplugh")
    mallory.run("reindex")
    mallory.json("delete", "--purge", "--yes", chat.id)
    mallory.json("sync", tmp_path / "plain", "--no-encrypt")
    mallory.env[VARIABLE] = "a guess of some length"
    mallory.json("sync", tmp_path / "sealed")
    [genuine] = packs(folder)
    for forged in (*packs(tmp_path / "plain"), *packs(tmp_path / "sealed")):
        shutil.copy(forged, genuine.parent)
    shutil.copytree(tmp_path / "plain", folder, dirs_exist_ok=True)

    for each in (home, desktop):
        assert "The machine mallory has 1 pack in the clear" in each.run("sync", folder, "--yes", "--apply-purges").err
        assert list(shown(each)) == [chat.id]
    refused(desktop, "--no-encrypt", saying="is sealed", folder=folder)

    for path in (*folder.glob("*.key"), *packs(folder)):
        if not path.read_bytes().startswith(b"SQLite"):
            path.unlink()
    chat.user("said since")
    refused(home, saying="key file is missing", folder=folder)
    home.run("sync", folder)
    assert holds(folder, "said since") and not in_the_clear(folder, "said since")
    assert list(shown(home)) == [chat.id]


def test_a_key_file_that_has_not_arrived_is_waited_for(home, desktop, folder):
    home.json("sync", folder)
    [key] = folder.glob("*.key")
    key.write_bytes(b"")
    refused(desktop, folder, saying="has not been downloaded", folder=folder)
    key.unlink()
    refused(desktop, folder, saying="key file is missing", folder=folder)


def seal_apart(first, second, folder, elsewhere):
    """Each makes the folder's key before the cloud has brought it the other's."""
    for each in (first, second):
        Chat(each, each.path.name).user("hello")
    first.json("sync", folder)
    folder.rename(elsewhere)
    second.json("sync", folder)
    shutil.copytree(elsewhere, folder, dirs_exist_ok=True)


def test_two_machines_that_make_a_key_at_once_meet_without_being_asked_again(home, desktop, server, folder, tmp_path):
    seal_apart(home, desktop, folder, tmp_path / "in transit")
    unattended(home, desktop)

    for each in (home, desktop, server):
        assert each.json("sync", folder)["warnings"] == []

    assert len(shown(home)) == 2
    assert shown(home) == shown(desktop) == shown(server)


def test_of_two_passphrases_set_at_once_the_one_that_is_given_wins(home, desktop, folder, tmp_path):
    desktop.env[VARIABLE] = "another long one"
    seal_apart(home, desktop, folder, tmp_path / "in transit")
    refused(home, saying="changed on another machine", folder=folder)

    home.env[VARIABLE] = "another long one"
    for each in (home, desktop):
        assert each.json("sync")["warnings"] == []

    assert len(shown(home)) == 2
    assert shown(home) == shown(desktop)


def test_a_new_passphrase_shuts_out_a_lost_machine_and_loses_nothing(home, desktop, server, machine, folder, tmp_path):
    lost, own = machine("lost"), Chat(desktop, "own").user("on the desktop")
    home.configure('exclude = ["client"]')
    for each in (home, desktop):
        each.json("sync", folder)
    last, client = Chat(lost, "last").user("one"), Chat(lost, "client", cwd="/work/client").user("excluded at home")
    lost.json("sync", folder)
    last.user("two")
    lost.json("sync")
    stolen = shutil.copytree(folder, tmp_path / "stolen")

    assert change_passphrase(home, "brand new and long").status == 0

    unattended(lost, desktop)
    for each in (lost, desktop):
        refused(each, saying="changed on another machine", folder=folder)
    assert sync_finding(desktop)["status"] == "warning"
    assert all("does not have" in lost.run("import", file).err for file in packs(folder))

    lost.env[VARIABLE] = PASSPHRASE
    Chat(lost, "forged").user("by the thief")
    lost.json("sync", stolen)
    shutil.copytree(stolen, folder, dirs_exist_ok=True)
    desktop.env[VARIABLE] = server.env[VARIABLE] = "brand new and long"
    for each in (desktop, server):
        assert "The machine lost has" in each.run("sync", folder).err
        assert set(shown(each)) == {own.id, last.id, client.id}
    assert said(server, last.id) == ["one", "two"]


def test_a_pack_under_an_earlier_passphrase_can_be_taken_in_by_hand(home, desktop, folder, tmp_path):
    chat = Chat(desktop).user("was still on its way")
    for each in (home, desktop):
        each.json("sync", folder)
    [late] = packs(folder, desktop)
    shutil.move(late, tmp_path / "in transit")
    change_passphrase(home, "brand new and long")
    shutil.move(tmp_path / "in transit", late)

    assert "vibemem import" in home.json("sync")["warnings"][0]
    assert shown(home) == {}
    home.json("import", late)
    assert said(home, chat.id) == ["was still on its way"]


def test_a_change_of_passphrase_that_is_cut_short_is_finished_next_time(home, desktop, server, folder, monkeypatch):
    chat = Chat(desktop).user("hello")
    for each in (home, desktop):
        each.json("sync", folder)
    with monkeypatch.context() as patch:
        patch.setattr(keyfiles, "publish", lambda *_: os.stat(folder / "unplugged"))
        assert change_passphrase(home, "brand new and long").status == 2

    home.json("sync")

    server.env[VARIABLE] = "brand new and long"
    assert server.json("sync", folder)["warnings"] == []
    assert said(server, chat.id) == ["hello"]


def test_a_released_folder_gets_nothing_new_until_the_user_chooses(home, desktop, folder):
    chat, secret = Chat(home).user("sent long ago"), Chat(home, "secret").user("xyzzyplugh")
    home.json("sync", folder, "--no-encrypt")
    theirs = Chat(desktop, "theirs").user("hello")
    desktop.json("sync", folder, "--no-encrypt")
    as_released(home)
    chat.user("said since")

    refused(home, saying="--yes", folder=folder)
    before = contents(folder)
    assert home.run("schedule", "run").status == 2
    assert contents(folder) == before
    assert said(home, theirs.id) == ["hello"]
    assert "--no-encrypt" in sync_finding(home)["remedy"]

    home.json("delete", "--purge", "--yes", secret.id)
    assert [holds(folder, text) for text in ("xyzzyplugh", "said since", "sent long ago")] == [False, False, True]

    home.json("sync", "--no-encrypt")
    assert in_the_clear(folder, "said since")
    assert sync_finding(home)["status"] == "ok"


def test_sealing_removes_the_plain_packs_and_names_a_machine_that_writes_more(home, desktop, server, folder, tmp_path):
    chat = Chat(desktop).user("xyzzyplugh")
    client = Chat(desktop, "client", cwd="/work/client").user("quuxgrault")
    home.configure('exclude = ["client"]')
    for each in (desktop, home):
        each.json("sync", folder, "--no-encrypt")
    shutil.copytree(folder, tmp_path / "as it was")
    unattended(home)

    answers = ("[y/N]", "y"), ("New passphrase:", PASSPHRASE), ("confirmation:", PASSPHRASE)
    as_released(home)
    assert typing(home, ["sync"], *answers)[0] == 0

    assert not in_the_clear(folder, "SQLite")
    server.json("sync", folder)
    assert set(shown(server)) == {chat.id, client.id}

    shutil.copytree(tmp_path / "as it was" / host_id(desktop), folder / host_id(desktop), dirs_exist_ok=True)
    [warning] = home.json("sync")["warnings"]
    assert "The machine desktop" in warning and "Upgrade" in warning
    assert sync_finding(home)["details"] == [warning]

    assert desktop.json("sync")["warnings"] == home.json("sync")["warnings"] == []
    assert not in_the_clear(folder, "SQLite")


def test_a_plain_pack_that_was_still_in_the_cloud_is_sealed_when_it_arrives(home, desktop, folder):
    chat = Chat(desktop).user("one")
    desktop.json("sync", folder, "--no-encrypt")
    [first] = packs(folder)
    chat.user("two")
    desktop.json("sync")
    [delta] = set(packs(folder)) - {first}
    whole = delta.read_bytes()
    delta.write_bytes(b"")

    assert home.run("sync", folder, "--yes").status == 2
    delta.write_bytes(whole.replace(b"two", b"owt"))
    assert home.run("sync").status == 2
    delta.write_bytes(whole)
    home.json("sync")

    assert said(home, chat.id) == ["one", "two"]
    assert not in_the_clear(folder, "SQLite")


def test_purges_apply_by_themselves_on_every_machine_with_the_key(home, desktop, server, folder):
    chat = Chat(home).user("xyzzyplugh")
    note = home.json("note add", "The gateway is quuxgrault", "--global")["id"]
    for each in (home, desktop, server):
        each.json("sync", folder)
    desktop.json("delete", "--purge", "--yes", chat.id)
    desktop.json("note delete", "--purge", "--yes", note)
    desktop.json("sync")

    assert home.json("sync", "--dry-run")["purged"] == [chat.id]
    for each in (home, server):
        report = each.json("sync")
        assert (report["purged"], report["notes"]["purged"], report["purges"]) == ([chat.id], [note], [])
    for text in ("xyzzyplugh", "quuxgrault"):
        assert not any(text.encode() in each.stored_bytes() for each in (home, desktop, server))
        assert not holds(folder, text)


def test_a_purge_from_a_file_gains_no_force_by_passing_through_the_folder(home, desktop, folder):
    chat = Chat(home).user("xyzzyplugh")
    for each in (home, desktop):
        each.json("sync", folder)
    file = export(home)
    execute(file, "INSERT INTO tombstone VALUES (?, 5, 'abc', 1, 1)", chat.id)
    execute(file, "CREATE TABLE confirmed_purge AS SELECT subject, clock FROM tombstone")
    home.json("import", file)

    for each in (home, desktop, home):
        report = each.json("sync")
        assert (report["purged"], report["purges"]) == ([], [chat.id])


def purged_everywhere(folder, chat, first, *others):
    for each in (first, *others, first):
        each.json("sync", folder)
    first.json("delete", "--purge", "--yes", chat.id)
    for each in (first, *others):
        each.json("sync")
        assert b"xyzzyplugh" not in each.stored_bytes()


@pytest.mark.parametrize("reader", ["home", "desktop", "server"])
def test_a_later_restore_undoes_a_purge_on_every_machine_with_the_key(home, desktop, server, folder, reader, request):
    chat = Chat(request.getfixturevalue(reader)).user("xyzzyplugh")
    purged_everywhere(folder, chat, home, desktop, server)
    desktop.json("restore", chat.id)

    for each in (desktop, home, server, home, desktop):
        assert each.json("sync")["warnings"] == []

    for each in (home, desktop, server):
        assert each.found("xyzzyplugh") == [chat.id]
        assert each.json("doctor")["healthy"]
    assert shown(home) == shown(desktop) == shown(server)


def test_a_restored_note_comes_back_from_a_machine_that_missed_the_purge(home, desktop, server, folder):
    note = home.json("note add", "The gateway is quuxgrault", "--global")["id"]
    for each in (home, desktop, server):
        each.json("sync", folder)
    home.json("note delete", "--purge", "--yes", note)
    for each in (home, desktop):
        each.json("sync")
    home.run("note", "restore", note)

    for each in (home, server, desktop, home):
        each.json("sync")

    assert all("quuxgrault" in each.run("note", "show", note).out for each in (home, desktop, server))


def test_a_restore_reports_itself_and_spares_a_sub_agent_that_was_purged_by_its_own_id(home, desktop, folder):
    chat = Chat(desktop).user("xyzzyplugh")
    follower, apart = (Chat(desktop, name, parent=chat).user("helping") for name in ("follower", "apart"))
    desktop.json("reindex")
    desktop.json("delete", "--purge", "--yes", apart.id)
    purged_everywhere(folder, chat, desktop, home)
    desktop.json("restore", chat.id)
    desktop.json("sync")

    assert home.json("sync", "--dry-run")["restored"] == home.json("sync")["restored"] == 2
    assert set(shown(home)) == {chat.id, follower.id}
    assert [(each["session"], each["purged"]) for each in home.json("excluded")["sessions"]] == [(apart.id, True)]


def test_a_restore_from_a_file_gains_no_force_by_passing_through_the_folder(home, desktop, folder):
    chat = Chat(home).user("xyzzyplugh")
    purged_everywhere(folder, chat, home, desktop)
    file = export(desktop)
    for table in ("tombstone", "purge_or_restore"):
        execute(file, f"UPDATE {table} SET clock = clock + 1, writer = ?, deleted = 0, purge = 0", host_id(desktop))
    execute(file, "CREATE TABLE confirmed_restore AS SELECT subject, clock FROM tombstone")
    desktop.json("import", file)

    for each in (desktop, home, desktop):
        each.json("sync")
        assert b"xyzzyplugh" not in each.stored_bytes()


def test_a_pattern_holds_on_every_machine_with_the_key_until_it_is_withdrawn(home, desktop, folder):
    chat = Chat(desktop).user("the badge is ACME-123456")
    desktop.json("note add", "The spare is ACME-654321", "--global")
    for each in (desktop, home):
        each.json("sync", folder)

    home.configure('redact.patterns = ["ACME-[0-9]{6}"]')
    for each in (home, desktop):
        each.json("sync", folder)

    for secret in ("ACME-123456", "ACME-654321"):
        assert secret.encode() not in home.stored_bytes() + desktop.stored_bytes()
        assert not holds(folder, secret)
    assert b"ACME-[" not in export(desktop).read_bytes() + home.stored_bytes()

    home.configure("")
    for each in (home, desktop):
        each.json("sync", folder)
    chat.user("ACME-777777 is no secret")
    desktop.run("reindex")
    assert said(desktop, chat.id)[-1] == "ACME-777777 is no secret"


def test_no_pattern_goes_into_a_plain_folder(home, folder):
    home.configure('redact.patterns = ["hunter2xyz"]')
    Chat(home).user("hello")
    home.json("sync", folder, "--no-encrypt")
    assert not holds(folder, "hunter2xyz")


@pytest.mark.parametrize(("sound", "damaged"), [(b"{", b"["), (b'"keys"', b'"kays"'), (b"file:", b"\xff")])
def test_a_damaged_keyring_is_never_taken_for_a_plain_folder(home, folder, sound, damaged):
    home.json("sync", folder)
    keyring = home.db.with_name("vibemem.db-sync-keys.json")
    keyring.write_bytes(keyring.read_bytes().replace(sound, damaged))
    refused(home, saying="is damaged", folder=folder)


def put_back(earlier, folder):
    shutil.rmtree(folder)
    shutil.copytree(earlier, folder)


def test_a_change_of_passphrase_that_was_seen_cannot_be_hidden_again(home, desktop, folder, tmp_path):
    for each in (home, desktop):
        each.json("sync", folder)
    unattended(desktop)
    earlier = shutil.copytree(folder, tmp_path / "earlier")
    change_passphrase(home, "brand new and long")
    refused(desktop, saying="changed on another machine", folder=folder)

    put_back(earlier, folder)

    chat = Chat(desktop).user("not for the thief")
    refused(desktop, saying="has gone again", folder=folder)
    assert sync_finding(desktop)["status"] == "warning"
    home.env[VARIABLE] = desktop.env[VARIABLE] = "brand new and long"
    refused(home, saying="put back", folder=folder)
    for each in (home, desktop, home):
        each.json("sync", folder)
    assert said(home, chat.id) == ["not for the thief"]


def test_a_key_file_that_the_user_did_not_make_is_forgotten_once_the_folder_is_named(home, folder):
    home.json("sync", folder)
    (planted := folder / f"{'0' * 32}.key").write_bytes(b"anything")
    refused(home, saying="changed on another machine", folder=folder)
    planted.unlink()
    refused(home, saying="vibemem sync DIR", folder=folder)

    assert home.json("sync", folder)["complete"]
    assert home.json("sync")["complete"]


RUNS = b"\x02\x00\x10x" * 16_383 + b"\x03\x00\x10x"  # zstd's blocks for 2 GiB of one letter


@pytest.mark.parametrize(
    "frame",
    [b"", b"\x80\x38\0\0\0\x80" + RUNS, b"\0\x38" + RUNS, b"\x80\x38\x10\0\0\0" + RUNS],
    ids=["cut off", "huge", "of no stated size", "larger than it says"],
)
def test_a_chunk_that_has_the_key_but_cannot_be_unpacked_costs_only_its_pack(home, desktop, server, folder, frame):
    chat = Chat(server).user("hello")
    server.json("sync", folder)
    Chat(desktop, "theirs").user("hello")
    desktop.json("sync", folder)
    [pack] = packs(folder, desktop)
    with mock.patch.object(cipher, "zstandard", mock.Mock(compress=lambda _: zstandard.FRAME_HEADER + frame)):
        cipher.seal(key_of(pack), b"index", desktop.db, pack)

    status, _, errors = home.run("sync", folder)

    assert (status, f"{pack} is cut off or damaged" in errors, list(shown(home))) == (2, True, [chat.id])


def test_a_pack_unpacks_to_a_hundred_times_its_size_at_most(home, desktop, server, folder):
    monotone = "la " * 1_000_000
    chat = Chat(server).user(monotone)
    server.json("sync", folder)
    [honest] = packs(folder)
    Chat(desktop, "theirs").user(monotone)
    with mock.patch.object(cipher, "_MOST_GROWTH", 1_000_000):
        desktop.json("sync", folder)
    [bomb] = set(packs(folder)) - {honest}

    status, _, errors = home.run("sync", folder)

    assert 100 * bomb.stat().st_size < len(unsealed(honest)) <= 100 * honest.stat().st_size
    assert (status, f"{bomb} is cut off or damaged" in errors, list(shown(home))) == (2, True, [chat.id])


@pytest.mark.parametrize(
    "damage",
    ["UPDATE pattern SET id = 'not its hash'", "UPDATE copy SET messages = -1", "UPDATE copy SET host = x'00'"],
)
def test_a_delta_that_was_sealed_with_a_fault_is_named_and_the_rest_is_done(home, desktop, folder, tmp_path, damage):
    theirs = Chat(desktop, "theirs").user("one")
    desktop.json("sync", folder)
    [first] = packs(folder)
    desktop.configure("redact.patterns = ['badge-[0-9]+']")
    theirs.user("two")
    desktop.json("sync", folder)
    [delta] = set(packs(folder)) - {first}
    first.unlink()
    (body := tmp_path / "body").write_bytes(unsealed(delta))
    execute(body, damage)
    cipher.seal(key_of(delta), exchange_file.index_of(body), body, delta)
    Chat(home).user("xyzzyplugh")

    status, _, errors = home.run("sync", folder)

    assert (status, str(delta) in errors, holds(folder, "xyzzyplugh")) == (2, True, True)
