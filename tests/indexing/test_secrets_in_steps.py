"""A secret that one message names and another has bare is removed wherever the reading stopped between them."""

from itertools import pairwise

import pytest

from support.packs import holds
from support.scripted import Scripted
from support.transcripts import Chat
from vibemem_providers import Checkpoint, Edit, Message

OLD, NEW, PHRASE = "Xq9vTz4mKp7wRb2n", "Lm3sYh8cDf6gJa5u", "c0rrect h0rse b4ttery"
FILE = f"DB_PASSWORD={OLD}\nPORT=1\n"


def call(id, arguments, *edits):
    return Message("one", id, "tool_call", "", None, "tool", id, input=arguments, edits=edits)


def result(of, text, *edits, id=""):
    return Message("one", id or f"{of}-result", "tool_result", text, call=of, edits=edits)


EDIT = call("edit", {"old": OLD, "new": NEW}, Edit(".env", old=OLD, new=NEW))
LOGS = {
    "the original names it": [EDIT, result("edit", "Done.", Edit(".env", original=FILE))],
    "the output names it": [call("1", {"pattern": OLD}), result("1", FILE)],
    "it has spaces": [call("1", {"pattern": PHRASE, "in": "."}), result("1", f'DB_PASSWORD="{PHRASE}"')],
    "the call names it": [call("1", {"command": f"DB_PASSWORD={OLD} make"}), result("1", f"no entry with {OLD}")],
    "a later output has it": [
        call("1", {"command": f"DB_PASSWORD={OLD} serve"}),
        result("1", "starting"),
        result("1", f"no entry with {OLD}", id="later"),
    ],
    "a later output names it": [call("1", {"command": "serve"}), result("1", OLD), result("1", FILE, id="later")],
    "an earlier write names it": [
        call("1", {"content": FILE}, Edit(".env", content=FILE)),
        result("1", "Written."),
        EDIT,
        result("edit", "Done."),
    ],
}


@pytest.fixture
def agent(home, monkeypatch):
    return Scripted(home, monkeypatch)


@pytest.mark.parametrize("log", LOGS.values(), ids=LOGS)
@pytest.mark.parametrize("way", ["a run for each", "a batch for each", "both"])
def test_it_ends_as_one_read_does(home, agent, log, way):
    agent.say(*log)
    at_once = agent.messages()
    for file in home.db.parent.iterdir():
        file.unlink()
    agent.logs.clear()

    events = [event for at, each in enumerate(log, 1) for event in (each, Checkpoint({"read": 2 * at}, 0))]
    starts = {"a run for each": range(0, len(events), 2), "a batch for each": [0], "both": [0, 2]}[way]
    for start, end in pairwise([*starts, None]):
        agent.say(*events[start:end])

    assert agent.messages() == at_once
    stored = home.stored_bytes().lower()
    assert not [secret for secret in (OLD, NEW, PHRASE) if secret.lower().encode() in stored]
    home.assert_sound()


def test_it_also_leaves_the_sync_folder_and_the_other_machine(home, machine, tmp_path):
    desk, folder = machine("desk"), tmp_path / "folder"
    chat = Chat(home).user("Where is it used?").tool("Grep", {"pattern": OLD}, FILE)
    whole = chat.path.read_bytes()
    chat.path.write_bytes(b"".join(whole.splitlines(keepends=True)[:-1]))
    for each in (home, desk):
        each.run("sync", folder)
    assert desk.found(OLD) == [chat.id]

    chat.append(whole.splitlines(keepends=True)[-1])
    for each in (home, desk):
        each.run("sync")

    assert [text for _, text in desk.turns(chat.id)] == [text for _, text in home.turns(chat.id)]
    assert not holds(folder, OLD)
    assert OLD.lower().encode() not in (home.stored_bytes() + desk.stored_bytes()).lower()


def test_a_result_with_no_secret_has_nothing_read_again(agent):
    agent.say(call("1", {"command": f"DB_PASSWORD={OLD} make"}), result("1", "Made."), call("2", {"command": "ls"}))
    agent.logs["one"][0] = call("1", {"command": "changed behind the checkpoint"})

    agent.say(result("2", "a.py"))

    assert agent.messages()[0]["text"] == "DB_PASSWORD=[redacted:password] make"
