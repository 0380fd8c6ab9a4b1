import shutil
from datetime import timedelta

import pytest

from support.databases import execute
from support.mishaps import ids
from support.transcripts import Chat


@pytest.fixture
def chat(home):
    chat = Chat(home).user("the wombat burrows").assistant("deeply").title("Burrows")
    home.run("reindex")
    return chat


def test_a_deleted_session_is_gone_at_once_and_comes_back_whole(home, chat):
    before = home.turns(chat.id)
    assert home.json("delete", chat.native_id[:8])["sessions"] == [chat.id]
    assert home.found("wombat") == []
    assert "restore" in home.run("context", chat.id, 0).err
    assert "already deleted" in home.run("delete", chat.id).out
    assert home.json("stats")["sessions"] == 0

    assert home.json("restore", chat.native_id[:8]) == {"restored": [chat.id], "without_text": [], "not_deleted": []}
    assert home.turns(chat.id) == before
    assert home.found("wombat") == [chat.id]
    assert home.json("excluded") == {"sessions": []}


def test_it_stays_deleted_by_every_route_and_is_kept_up_to_date(home, chat):
    home.run("delete", chat.id)
    chat.user("a later turn")
    assert ids(home) == set()
    shutil.move(chat.path.parent, chat.path.parent.with_name("-moved"))
    for command in (["reindex"], ["reindex", "--full"], ["doctor", "--repair"]):
        assert home.run(*command).status == 0
        assert ids(home) == set()
    shutil.rmtree(home.path / ".claude")
    home.run("restore", chat.id)
    assert home.turns(chat.id)[-1] == ("user", "a later turn")


def test_sub_agents_follow_their_parent_even_those_that_start_later(home, chat):
    early = Chat(home, "early", parent=chat).user("look").assistant("found")
    home.run("reindex")
    assert home.json("delete", chat.id)["sessions"] == [chat.id, early.id]
    late = Chat(home, "late", parent=chat).user("look again").assistant("found")
    assert ids(home) == set()
    assert [entry["session"] for entry in home.json("excluded")["sessions"]] == [chat.id]
    assert set(home.json("restore", chat.id)["restored"]) == ids(home) == {chat.id, early.id, late.id}


def test_a_sub_agent_can_be_deleted_and_restored_alone(home, chat):
    child = Chat(home, "child", parent=chat).user("look").assistant("found")
    home.run("reindex")
    home.run("delete", child.id)
    home.run("delete", chat.id)
    assert home.json("restore", chat.id)["restored"] == [chat.id]
    home.run("delete", chat.id)
    assert home.json("restore", child.id)["restored"] == [child.id]
    assert ids(home) == {child.id}


def test_excluded_describes_each_delete(home, chat):
    home.run("delete", chat.id)
    [entry] = home.json("excluded")["sessions"]
    assert entry.pop("deleted").endswith("Z")
    assert entry == {
        "session": chat.id,
        "title": "Burrows",
        "provider": "claude",
        "project": "shop-api",
        "host": "laptop",
        "deleted_by": "laptop",
        "purged": False,
        "restorable": True,
    }
    assert "Burrows" in home.run("excluded").out


def test_a_delete_from_elsewhere_can_be_restored_whatever_its_clock(home, chat):
    execute(home.db, "INSERT INTO tombstone VALUES ('codex:0199abcd', ?, 'other', 1, 0)", 1 << 60)
    execute(home.db, "INSERT INTO tombstone VALUES ('note:0199', 1, 'other', 1, 0)")
    [entry] = home.json("excluded")["sessions"]
    assert (entry["session"], entry["title"], entry["restorable"]) == ("codex:0199abcd", "", False)
    assert "does not have its text" in home.run("restore", "0199").err
    assert home.json("excluded") == {"sessions": []}


def test_one_wrong_id_deletes_nothing(home, chat):
    outcome = home.run("delete", chat.id, "nonesuch")
    assert (outcome.status, "nonesuch" in outcome.err) == (2, True)
    assert ids(home) == {chat.id}


def test_repeating_a_delete_or_a_restore_changes_nothing(home, chat):
    other = Chat(home, "other").user("hello")
    assert "Burrows" in home.run("delete", chat.id).out
    assert home.json("delete", chat.id)["already_deleted"] == [chat.id]
    assert "2 sessions start with" in home.run("delete", "claude:").err
    assert ids(home) == {other.id}
    assert [home.json("restore", chat.id)["not_deleted"] for _ in range(2)] == [[], [chat.id]]


@pytest.mark.parametrize("options", [[], ["--purge", "--yes"]])
def test_a_transcript_that_is_not_indexed_yet_can_be_deleted(home, options):
    chat = Chat(home).user("just pasted")
    assert home.json("delete", chat.native_id[:8], *options)["sessions"] == [chat.id]


def test_an_ambiguous_prefix_is_refused(home, chat):
    Chat(home, "other").user("hello")
    home.run("reindex")
    assert "2 sessions start with" in home.run("delete", "claude:").err


def test_filters_show_a_preview_and_need_consent(home, chat):
    scratch = Chat(home, "scratch", cwd="/tmp/scratch").user("throwaway idea")
    refused = home.run("delete", "--project", "scratch")
    assert (refused.status, "throwaway idea" in refused.err, "--yes" in refused.err) == (2, True, True)
    assert home.json("delete", "--project", "scratch", "--dry-run")["ids"] == [scratch.id]
    assert "Would delete 1 session" in home.run("delete", "--project", "scratch", "--dry-run", "--yes").out
    assert ids(home) == {chat.id, scratch.id}
    assert home.json("delete", "--project", "scratch", "--yes")["sessions"] == [scratch.id]
    assert ids(home) == {chat.id}
    assert "none was deleted" in home.run("delete", "--project", "scratch").out


@pytest.mark.parametrize("flags", [[], ["--purge"]])
def test_until_spares_a_session_that_went_on_and_its_sub_agents(home, chat, flags):
    resumed = Chat(home, "resumed").user("begun in March")
    early = Chat(home, "early", parent=resumed).user("done in March")
    resumed.clock += timedelta(days=60)
    resumed.user("went on in April")

    assert home.json("delete", "--until", "2026-03", "--yes", *flags)["sessions"] == [chat.id]
    assert home.found("april") == [resumed.id]
    assert home.turns(early.id)


@pytest.mark.parametrize("args", [[], ["--project", ""], ["--since", ""], [""], ["claude:", "--host", "laptop"]])
def test_an_unclear_choice_never_means_everything(home, chat, args):
    assert home.run("delete", "--yes", *args).status == 2
    assert ids(home) == {chat.id}
