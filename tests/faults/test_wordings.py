"""A record with a known id never destroys the text that is stored under it."""

import json
from dataclasses import replace

import pytest

from support.mishaps import SECRET, traces
from support.transcripts import Chat
from vibemem_providers.claude import Claude


def say(home, how, *wordings):
    """One message in several wordings, between two others."""
    chat = Chat(home).user("first")
    head, record = chat.path.read_bytes(), chat.record("user", "")
    for wording in wordings:
        record["message"]["content"] = wording
        if how == "rewritten":
            chat.path.write_bytes(head)
        chat.append(record)
        if how != "repeated at once":
            home.run("reindex")
    return chat.user("last")


def shown(home, chat):
    messages = home.everything()[chat.id].messages
    return [(message.text, message.rewound) for message in messages[1:-1]]


HOW = pytest.mark.parametrize("how", ["rewritten", "repeated", "repeated at once"])


@HOW
def test_every_wording_is_kept_once_however_often_it_is_read(home, how):
    chat = say(home, how, "the wombat failed", "[trimmed]", "the wombat failed", "a numbat")
    before = shown(home, chat)
    assert before[0] == ("a numbat", False)
    assert sorted(before[1:]) == [("[trimmed]", True), ("the wombat failed", True)]
    assert home.found("wombat") == [chat.id]
    home.run("reindex", "--full")
    assert shown(home, chat) == before
    home.assert_sound()


@HOW
@pytest.mark.parametrize(
    "wordings",
    [
        ("The", "The wom", "The wombat digs."),
        ('{"a": 1}', '{"a": 1, "b": 2}'),
        ("two  words", "Heading\n\ntwo words"),
    ],
)
def test_a_message_that_grows_is_replaced(home, how, wordings):
    chat = say(home, how, *wordings)
    home.run("reindex", "--full")
    assert shown(home, chat) == [(wordings[-1], False)]


@HOW
def test_a_message_that_is_cut_short_stays_whole(home, how):
    assert shown(home, say(home, how, "The wombat digs.", "The wom")) == [("The wombat digs.", False)]


@HOW
def test_a_secret_survives_in_no_wording(home, how):
    chat = say(home, how, f"use {SECRET} here", f"no, {SECRET} there")
    home.run("reindex")
    home.configure(f"[redact]\npatterns = ['{SECRET}']")
    home.run("reindex", "--full")
    assert [text.split()[0] for text, _ in shown(home, chat)] == ["no,", "use"]
    assert traces(home) == []


def test_half_a_token_is_not_kept_once_the_whole_is_recognised(home):
    home.configure(f"[redact]\npatterns = ['{SECRET}']")
    chat = say(home, "rewritten", f"use {SECRET[:-2]}", f"use {SECRET} here")
    assert len(shown(home, chat)) == 1
    assert home.found(SECRET[:-2]) == []


def test_a_parser_fix_replaces_text_and_keeps_earlier_wordings(home, monkeypatch):
    chat = say(home, "rewritten", "a wombat", "a numbat")
    home.run("reindex")
    read = Claude.read

    def fixed(*args):
        return (
            replace(each, text="fixed") if getattr(each, "text", "") == "a numbat" else each for each in read(*args)
        )

    monkeypatch.setattr(Claude, "read", fixed)
    monkeypatch.setattr(Claude, "version", Claude.version + 1)
    assert shown(home, chat) == [("fixed", False), ("a wombat", True)]


def test_earlier_wordings_travel(home, machine, tmp_path):
    chat, desktop = say(home, "rewritten", "a wombat", "a numbat"), machine("desktop")
    home.run("export", tmp_path / "all.vibemem")
    desktop.run("import", tmp_path / "all.vibemem")
    assert shown(desktop, chat) == shown(home, chat) == [("a numbat", False), ("a wombat", True)]


def test_a_file_that_gives_every_record_one_id_keeps_them_all(home):
    chat = Chat(home)
    record = chat.record("user", "TEXT")
    chat.append(b"".join(json.dumps(record).replace("TEXT", f"turn {n} ends").encode() + b"\n" for n in range(500)))
    home.run("reindex")
    home.run("reindex", "--full")
    assert len(home.turns(chat.id)) == 500
