"""A copy that a sync program or a person makes of a transcript is the same session."""

import json
import os
import shutil
from unittest import mock

import pytest

from support.databases import execute, install_with_databases
from support.home import FIXTURES
from support.transcripts import Chat
from vibemem_providers import claude

NAMES = {
    "Dropbox": "{} (Ann's MacBook.local's conflicted copy 2026-10-01)",
    "Dropbox in German": "{} (In Konflikt stehende Kopie von laptop 2026-10-01 (1))",
    "iCloud": "{} 2",
    "Syncthing": "{}.sync-conflict-20261001-101500-ABCDEFG",
    "OneDrive": "{}-DESKTOP-4F7K2Q1",
    "Nextcloud": "{} (conflicted copy 2026-10-01 101500)",
    "ownCloud": "{}_conflict-20261001-101500",
    "Finder": "{} copy 2",
    "Explorer": "{} - Copy (2)",
    "browser": "{}(1)",
    "Google Drive": "Copy of {}",
}
LAYOUTS = [
    f"{home.parent.name}/{home.name}"
    for agent in ("claude", "codex", "copilot", "cursor", "gemini", "opencode")
    for home in sorted((FIXTURES / agent).iterdir())
]
SETTINGS = (".config", ".local", "share", "opencode", "Cursor", "User")


def copy_of(path, name="{} 2"):
    if path.is_dir():
        return shutil.copytree(path, path.with_name(name.format(path.name)))
    return shutil.copy2(path, path.with_name(name.format(path.stem) + path.suffix))


def texts(home, chat):
    return [text for _, text in home.turns(chat.id)]


def sessions(home):
    return sorted(session["session"] for session in home.json("sessions")["sessions"])


def assert_settled(home):
    before = home.everything()
    assert home.json("reindex")["indexed"] == 0
    home.run("reindex", "--full")
    assert home.everything() == before
    home.assert_sound()


def diverged(home, name="{} 2", chat=None):
    """A chat that went on in both files, in the copy first. Gives the chat and the copy's path."""
    chat = (chat or Chat(home)).user("quince").assistant("roots")
    own, parted = chat.path, chat.previous
    chat.path = copy = copy_of(own, name)
    chat.user("medlar").assistant("next week")
    chat.path, chat.previous = own, parted
    return chat.user("damson").assistant("today"), copy


@pytest.mark.parametrize("layout", LAYOUTS)
def test_copies_that_only_a_hosts_name_marks_change_nothing(home, layout):
    install_with_databases(home, layout)
    files = [path for path in home.path.rglob("*") if path.is_file()]
    before = home.everything()

    for path in files:
        copy_of(path, NAMES["OneDrive"])

    assert home.everything() == before
    assert home.json("reindex", "--full")["problems"] == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_copies_of_every_folder_change_nothing(home, layout):
    install_with_databases(home, layout)
    folders = [path for path in home.path.glob("*/**/*") if path.is_dir() and path.name not in SETTINGS]
    before = home.everything()

    for number, folder in enumerate(sorted(folders, reverse=True)):
        copy_of(folder, [NAMES["Dropbox"], NAMES["iCloud"], NAMES["Syncthing"]][number % 3])

    assert home.everything() == before


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_turns_that_only_one_file_holds_are_kept_once_and_purged(home, name):
    chat, copy = diverged(home, name)

    assert sessions(home) == [chat.id]
    assert texts(home, chat) == ["quince", "roots", "medlar", "next week", "damson", "today"]
    assert not any(message["rewound"] for message in home.json("show", chat.id)["messages"])
    assert_settled(home)

    held = " ".join(home.json("delete", chat.id, "--purge", "--yes")["still_held"])

    assert str(copy) in held and str(chat.path) in held
    home.run("reindex", "--full")
    assert (sessions(home), home.found("medlar")) == ([], [])
    assert b"medlar" not in home.stored_bytes()


def test_either_file_may_go_on_or_go(home):
    chat, copy = diverged(home)
    home.run("reindex")
    chat.user("sloe")
    assert home.found("sloe") == [chat.id]
    own, chat.path = chat.path, copy
    chat.assistant("rowan")

    assert home.found("rowan") == [chat.id]
    assert_settled(home)
    own.unlink()
    home.run("reindex")
    assert sorted(texts(home, chat)) == ["damson", "medlar", "next week", "quince", "roots", "rowan", "sloe", "today"]
    assert sessions(home) == [chat.id]


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_a_sub_agent_and_its_folder(home, name):
    parent = Chat(home).user("delegate")
    agent, _ = diverged(home, name, Chat(home, "a1b2c3d", parent=parent))
    folder = copy_of(parent.path.with_suffix(""), name)
    agent.path = folder / "subagents" / agent.path.name
    agent.assistant("rowan")

    assert sessions(home) == [parent.id, agent.id]
    assert sorted(texts(home, agent)) == ["damson", "medlar", "next week", "quince", "roots", "rowan", "today"]


def test_agents_with_like_names_stay_apart(home):
    parent = Chat(home).user("delegate")
    names = ("a1", "a1-b", "added", "added-Tests-0123456789abcdef", "afacade-0123456789abcdef", "acompile-2")
    agents = [Chat(home, name, parent=parent).user(name) for name in names]

    assert sessions(home) == sorted([parent.id, *(agent.id for agent in agents)])


def test_a_project_may_be_called_a_copy(home):
    write(home, f".cursor/projects/srv-shop-copy/agent-transcripts/{ID}.jsonl", cursor("quince", "roots"))

    assert [session["project"] for session in home.json("sessions")["sessions"]] == ["srv-shop-copy"]


def codex(*prompts):
    return [{"type": "event_msg", "payload": {"type": "user_message", "message": text}} for text in prompts]


def copilot(*prompts):
    return [{"type": "user.message", "id": text, "data": {"content": text}} for text in prompts]


def gemini_log(*prompts):
    return [{"sessionId": ID}, *({"id": text, "type": "user", "content": text} for text in prompts)]


def gemini_snapshot(*prompts):
    return [{"sessionId": ID, "messages": gemini_log(*prompts)[1:]}]


def cursor(prompt, reply):
    return [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]


ID = "0199aaaa-0000-7000-8000-000000000001"
FORMATS = {
    f".codex/sessions/rollout-2026-03-01T09-00-00-{ID}.jsonl": codex,
    f".copilot/session-state/{ID}/events.jsonl": copilot,
    f".copilot/session-state/{ID}.jsonl": copilot,
    ".gemini/tmp/app/chats/session-2026-03-01T09-00-0199aaaa.jsonl": gemini_log,
    ".gemini/tmp/app/chats/session-2026-03-01T09-00-0199aaaa.json": gemini_snapshot,
    f".cursor/projects/app/agent-transcripts/{ID}.jsonl": cursor,
}


def write(home, path, records):
    return home.write(path, "".join(f"{json.dumps(record)}\n" for record in records))


@pytest.mark.parametrize("service", ["Dropbox", "Syncthing", "OneDrive"])
@pytest.mark.parametrize("path", FORMATS)
def test_every_agents_files_may_diverge(home, path, service):
    copy = copy_of(write(home, path, FORMATS[path]("quince", "medlar")), NAMES[service])
    write(home, path, FORMATS[path]("quince", "damson"))

    [session] = sessions(home)

    assert sorted(text for _, text in home.turns(session)) == ["damson", "medlar", "quince"]
    assert_settled(home)
    assert str(copy) in " ".join(home.json("delete", session, "--purge", "--yes")["still_held"])


@pytest.mark.parametrize("replies", [("Start with", "Start with the roots"), ("Start with the roots", "Start with")])
def test_a_reply_that_was_copied_half_way_is_kept_whole(home, replies):
    path = f".cursor/projects/app/agent-transcripts/{ID}.jsonl"
    copy_of(write(home, path, cursor("quince", replies[0])))
    write(home, path, cursor("quince", replies[1]))

    assert home.turns(sessions(home)[0]) == [("user", "quince"), ("assistant", "Start with the roots")]


def test_a_copy_of_a_database_adds_its_turns(home):
    install_with_databases(home, "opencode/database")
    before = home.everything()
    copy = copy_of(next(home.path.rglob("opencode.db")), NAMES["Dropbox"])
    [(session,)] = execute(
        copy,
        """INSERT INTO part (id, message_id, session_id, time_created, time_updated, data)
           SELECT 'prt_new', message_id, session_id, time_created, time_updated, '{"type": "text", "text": "medlar"}'
           FROM part LIMIT 1 RETURNING session_id""",
    )

    id = f"opencode:{session}"
    assert home.found("medlar") == [id]
    assert len(home.turns(id)) == len(before[id].messages) + 1


def test_a_copy_that_cannot_be_read_costs_only_itself(home):
    path = write(home, next(iter(FORMATS)), codex("quince"))
    home.write(broken := f"{path} 2.zst", b"not an archive")

    assert broken in home.run("reindex").err
    assert home.found("quince") == [f"codex:{ID}"]


def test_a_side_file_is_taken_from_its_copy_and_named_by_a_purge(home):
    chat = Chat(home)
    saved = chat.path.with_suffix("") / "tool-results" / "b1.txt"
    chat.shell("make", f"<persisted-output>\nFull output saved to: {saved}\n</persisted-output>")
    home.write(saved.with_name("b1 2.txt"), "medlar")

    assert home.found("medlar") == [chat.id]
    assert str(saved.parent) in " ".join(home.json("delete", chat.id, "--purge", "--yes")["still_held"])


@pytest.fixture
def duplicated(home):
    """A chat, its copy's path, and the second session that the first release made of that copy."""
    chat, copy = diverged(home)
    duplicate = f"{chat.id} 2"
    as_it_is = {"original": lambda name, shape="": name}
    with mock.patch.multiple(claude, **as_it_is), mock.patch.multiple(claude.names, **as_it_is):
        assert sessions(home) == [chat.id, duplicate]
    execute(home.db, "DELETE FROM meta WHERE name = 'duplicates'")
    return chat, copy, duplicate


@pytest.mark.parametrize("gone", ["neither", "copy", "both"])
def test_a_stored_duplicate_is_folded_in(home, duplicated, gone):
    chat, copy, _ = duplicated
    for path in {"neither": [], "copy": [copy], "both": [copy, chat.path]}[gone]:
        os.remove(path)

    assert sessions(home) == [chat.id]
    assert sorted(texts(home, chat)) == ["damson", "medlar", "next week", "quince", "roots", "today"]
    home.assert_sound()


def test_a_purge_reaches_a_duplicate_that_is_not_folded_in_yet(home, duplicated):
    chat, copy, duplicate = duplicated

    with home.open() as memory:
        report = memory.delete(chat.id, purge=True)

    assert report.sessions == [chat.id, duplicate]
    assert str(copy) in " ".join(report.still_held)
    assert sessions(home) == []
    assert b"medlar" not in home.stored_bytes()


@pytest.mark.parametrize("purge", [False, True])
def test_a_duplicate_that_was_deleted_does_not_come_back_in_its_original(home, duplicated, purge):
    chat, _, duplicate = duplicated
    with home.open() as memory:
        memory.delete(duplicate, purge=purge)

    assert (home.found("medlar"), home.found("damson")) == ([], [chat.id])


def test_another_machine_drops_the_duplicate_once_it_has_the_turns(home, machine, duplicated, tmp_path):
    chat, _, duplicate = duplicated
    other = machine("desktop")
    with home.open() as memory:
        memory.export(tmp_path / "before")
        memory.reindex()
        memory.export(tmp_path / "after")

    other.run("import", tmp_path / "before")
    assert (sessions(other), other.found("medlar")) == ([chat.id, duplicate], [duplicate])
    other.run("import", tmp_path / "after")
    assert (sessions(other), other.found("medlar")) == ([chat.id], [chat.id])


def test_turns_that_were_stored_twice_from_a_copy_are_kept_once(home):
    install_with_databases(home, "opencode/files")
    part = next(home.path.rglob("prt_1.json"))
    shutil.copy(part, doubled := part.with_name("prt_1b.json"))  # as its conflict copy was once read
    [session] = sessions(home)
    doubled.rename(part.with_name("prt_1 2.json"))

    home.run("reindex", "--full")

    assert [kind for kind, _ in home.turns(session)] == ["user", "assistant"]
