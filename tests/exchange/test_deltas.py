"""A sync sends what is new."""

import json
import random
import shutil

import pytest

from exchange.helpers import contents, noise, packs, said, shown
from support.packs import holds, query
from support.transcripts import Chat
from vibemem.sync import publishing


def sent_by(home, folder):
    """The new files of a sync."""
    before = set(packs(folder))
    home.json("sync")
    return sorted(set(packs(folder)) - before)


def bodies(files):
    return [body for file in files for (body,) in query(file, "SELECT body FROM message")]


def test_appends_cost_little_even_as_their_packs_are_joined(home, desktop, folder, either_way, monkeypatch):
    monkeypatch.setattr(publishing, "_MOST_SMALL_PACKS", 3)
    chat = Chat(home)
    for number in range(20):
        chat.user(noise(40_000, number))
    home.json("sync", folder, *either_way)
    [first], sent = packs(folder), 0

    for number in range(8):
        chat.user(f"line {number}")
        sent += sum(file.stat().st_size for file in sent_by(home, folder))
        if number % 3 == 1:
            desktop.json("sync", folder, *either_way)
            assert shown(desktop) == shown(home)

    assert sent < first.stat().st_size / 4
    assert first.exists()
    assert len(packs(folder)) <= 4
    desktop.assert_sound()


def test_a_new_title_sends_no_message(home, desktop, folder):
    chat = Chat(home).user("hello")
    for machine in (home, desktop):
        machine.json("sync", folder)
    chat.title("Greetings")

    assert bodies(sent_by(home, folder)) == []
    desktop.json("sync")
    assert desktop.json("show", chat.id)["session"]["title"] == "Greetings"


def test_a_transcript_that_is_rewritten_sends_only_the_messages_that_differ(home, desktop, server, folder):
    chat, dice = Chat(home), random.Random(3)
    for number in range(12):
        chat.user(f"turn {number}")
    for machine in (home, desktop):
        machine.json("sync", folder)

    for round in range(4):
        lines = chat.path.read_text().splitlines()
        lines.insert(dice.randrange(len(lines)), json.dumps(chat.record("user", f"inserted {round}")))
        del lines[dice.randrange(len(lines))]
        chat.path.write_text("\n".join(lines) + "\n")
        assert len(bodies(sent_by(home, folder))) < len(lines) / 2
        desktop.json("sync")
        assert shown(desktop) == shown(home)

    server.json("sync", folder)
    assert shown(server) == shown(home)


def test_a_delta_waits_for_the_pack_that_it_adds_to(home, desktop, folder, tmp_path):
    chat = Chat(home).user("one")
    home.json("sync", folder)
    [first] = packs(folder)
    chat.user("two")
    [delta] = sent_by(home, folder)
    shutil.move(first, tmp_path / "in transit")

    status, _, errors = desktop.run("sync", folder)
    assert (status, f"{delta} adds to a pack that has not arrived" in errors, shown(desktop)) == (2, True, {})

    shutil.move(tmp_path / "in transit", first)
    desktop.json("sync")
    assert said(desktop, chat.id) == ["one", "two"]


def test_a_chain_that_is_the_only_copy_outlasts_a_missing_link(home, folder, tmp_path, monkeypatch):
    chat = Chat(home).user("one")
    home.json("sync", folder)
    backup = home.db.read_bytes()
    chat.user("two")
    [link] = sent_by(home, folder)
    chat.user("three")
    home.json("sync")
    chat.path.unlink()
    home.db.write_bytes(backup)
    shutil.move(link, tmp_path / "in transit")
    before = contents(folder)
    monkeypatch.setattr(publishing, "_MOST_SMALL_PACKS", 0)

    assert home.run("sync").status == 2
    assert before.items() <= contents(folder).items()

    shutil.move(tmp_path / "in transit", link)
    home.json("sync")
    assert said(home, chat.id) == ["one", "two", "three"]


@pytest.mark.parametrize("place", range(3))
def test_a_redaction_reaches_every_link(home, desktop, folder, place):
    chat = Chat(home)
    for number in range(3):
        chat.user("xyzzyplugh" if number == place else f"turn {number}")
        home.json("sync", folder)
    home.configure(f"sync.folder = '{folder}'\nredact.patterns = ['xyzzy[a-z]+']")

    home.json("redact", "--yes")

    assert not holds(folder, "xyzzyplugh")
    desktop.json("sync", folder)
    assert shown(desktop) == shown(home)


def test_a_delta_can_be_imported_where_it_lies(home, desktop, folder, tmp_path):
    chat = Chat(home).user("one")
    home.json("sync", folder, "--no-encrypt")
    chat.user("two")
    [delta] = sent_by(home, folder)

    assert "not beside it" in desktop.run("import", shutil.copy(delta, tmp_path)).err
    desktop.json("import", delta)
    assert said(desktop, chat.id) == ["one", "two"]
