"""`last`, SESSION:INDEX, and the filters that name a session or a model."""

from datetime import timedelta

import pytest

from support.scripted import Scripted
from support.transcripts import START, Chat
from vibemem_providers.model import Message, SessionInfo


def listed(home, *filters):
    return {each["session"] for each in home.json("sessions", *filters)["sessions"]}


@pytest.fixture
def chats(home, monkeypatch):
    """Two of the current project, the later with a sub-agent, and the latest of all elsewhere."""
    (shop := home.path / "shop").mkdir()
    monkeypatch.chdir(shop)
    earlier = Chat(home, "earlier", str(shop)).user("the wombat flakes").assistant("fixed")
    home.run("reindex")
    later = Chat(home, "later", str(shop), START + timedelta(1)).user("feed the wombat").assistant("fed")
    helper = Chat(home, "helper", str(shop), START + timedelta(2), parent=later).assistant("wombat food")
    return earlier, later, helper, Chat(home, "other", at=START + timedelta(3)).user("another wombat")


def test_last_is_this_projects_latest_even_before_it_is_indexed(home, chats, monkeypatch):
    _, later, helper, other = chats
    assert home.json("show", "last")["session"]["session"] == later.id
    assert listed(home, "--session", "last") == {later.id, helper.id}
    assert home.json("context", "last:0", "-w", "0")["messages"][0]["text"] == "feed the wombat"
    monkeypatch.chdir(home.path)
    assert home.json("show", "last")["session"]["session"] == other.id
    (home.path / "empty").mkdir()
    monkeypatch.chdir(home.path / "empty")
    assert "no last session" in home.run("delete", "last").err


def test_to_an_agent_last_is_not_its_own_session(home, chats):
    earlier, later, *_ = chats
    home.env["CLAUDE_CODE_SESSION_ID"] = later.id.partition(":")[2]
    assert home.json("show", "last")["session"]["session"] == earlier.id


def test_restore_last_undoes_the_last_delete(home, chats):
    earlier, later, helper, _ = chats
    assert home.json("delete", "last")["sessions"] == [later.id, helper.id]
    home.json("delete", "last")
    assert home.json("restore", "last")["restored"] == [earlier.id]


def test_a_session_filter_takes_in_the_sub_agents(home, chats):
    _, later, helper, _ = chats
    assert set(home.found("wombat", "--session", later.id[:15])) == {later.id, helper.id}
    assert set(home.found(f"wombat session:{later.id}")) == {later.id, helper.id}
    assert len(home.found(f"wombat -session:{later.id}")) == 2
    assert home.json("export", home.path / "one.vibemem", "--session", later.id)["sessions"] == 2
    assert home.run("sessions", "--session", "nothing-like-it").status == 2


@pytest.mark.parametrize(
    ("typed", "session", "index"),
    [("a:1", "a", 1), ("a:12", "a:12", 2), ("scripted:a:12:0", "a:12", 0), ("scripted:7", "77", 2), ("77:1", "77", 1)],
)
def test_an_id_may_itself_end_in_a_colon_and_digits(home, monkeypatch, typed, session, index):
    said = [Message(id, str(n), "user", f"{id} {n}") for id in ("a", "a:12", "77") for n in range(3)]
    Scripted(home, monkeypatch).say(*said)
    assert home.json("context", typed, "-w", "0")["messages"][0]["text"] == f"{session} {index}"
    assert home.json("show", typed)["session"]["session"] == f"scripted:{session}"


@pytest.mark.parametrize("command", [["delete"], ["export", "one.vibemem", "--session"]])
def test_one_message_does_not_delete_or_export_its_session(home, chats, command):
    refusal = home.run(*command, f"{chats[0].id}:1")
    assert refusal.status == 2
    assert "is one message" in refusal.err


def test_a_model_is_any_that_a_session_used(home, monkeypatch):
    used = {"switched": ["claude-opus-4", "gpt-5"], "small": ["gpt-5-mini"]}
    Scripted(home, monkeypatch).say(
        *(
            event
            for id, models in used.items()
            for model in models
            for event in (SessionInfo(id, model=model), Message(id, model, "assistant", "a wombat"))
        )
    )
    assert listed(home, "--model", "Opus") == listed(home, "--model", "gpt-5") == {"scripted:switched"}
    assert len(listed(home, "--model", "gpt")) == 2
    assert home.found("wombat model:mini") == ["scripted:small"]
    assert "Known: claude-opus-4, gpt-5, gpt-5-mini." in home.run("search", "wombat", "--model", "llama").err
