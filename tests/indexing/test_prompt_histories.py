"""Sessions of which only the prompts are left, in an agent's history.jsonl."""

import json
from datetime import timedelta
from itertools import permutations

import pytest

from support.mcp_client import connected
from support.transcripts import START, Chat

FOLDER = "/home/dev/code/shop-api"
CODEX = "codex:0199aaaa-0000-7000-8000-000000000001"


def add_line(home, agent, record):
    (path := home.path / agent / "history.jsonl").parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write(json.dumps(record) + "\n")
    return path


def typed(home, chat, text, second=0, pastes=None, folder=FOLDER):
    time = int(START.timestamp() + second) * 1000
    line = {"display": text, "pastedContents": pastes or {}, "timestamp": time, "project": folder}
    return add_line(home, ".claude", line | {"sessionId": chat.native_id})


def typed_in_codex(home, text):
    return add_line(home, ".codex", {"session_id": CODEX.partition(":")[2], "ts": 1_772_355_600, "text": text})


def expired(home):
    """Its history words the first prompt otherwise than its transcript would."""
    chat = Chat(home)
    typed(home, chat, "Fix the quince count [Pasted text #1 +9 lines]", pastes={"1": {"contentHash": "ab12"}})
    typed(home, chat, "Now the medlars.", second=10)
    return chat


def with_transcript(chat):
    return chat.user("Fix the quince count in this log").assistant("Fixed.").user("Now the medlars.").assistant("Done.")


WHOLE = ["Fix the quince count in this log", "Fixed.", "Now the medlars.", "Done."]


def texts(home, session):
    return [message.text for message in home.everything()[session].messages]


def marks(home, session):
    found = home.everything()[session].session
    return found.prompts_only, found.source_gone, found.host


def export(home):
    home.run("export", path := home.path / "all.vibemem")
    return path


def test_what_was_typed_is_recovered(home):
    chat = Chat(home)
    home.write(".claude/paste-cache/ab12.txt", "a long paste")
    pastes = {"1": {"content": "a short paste"}, "2": {"contentHash": "ab12"}}
    typed(home, chat, "Compare [Pasted text #1] with [Pasted text #2 +40 lines]", pastes=pastes)
    for text in ("/model opus", "/clear", "!make test", "/review 12", "/etc/hosts is wrong", "/rename Pastes"):
        typed(home, chat, text, second=5)
    add_line(home, ".claude", {"display": "From before lines named their session."})
    typed_in_codex(home, "Again.")
    assert home.json("reindex")["problems"] == []
    typed_in_codex(home, "Again.")

    everything = home.everything()
    assert everything.keys() == {chat.id, CODEX}
    assert home.turns(chat.id) == [
        ("user", "Compare a short paste with a long paste"),
        ("tool_call", "make test"),
        ("user", "/review 12"),
        ("user", "/etc/hosts is wrong"),
    ]
    assert texts(home, CODEX) == ["Again.", "Again."]
    session = everything[chat.id].session
    assert (session.title, session.project, session.started) == ("Pastes", "shop-api", START)
    assert marks(home, chat.id) == (True, True, "laptop")

    (home.path / ".claude/paste-cache/ab12.txt").unlink()
    home.write(".codex/history.jsonl", "")
    home.run("reindex", "--full")
    assert home.everything() == everything


def test_every_face_says_so_and_none_takes_it_for_a_transcript(home):
    chat = expired(home)
    for command in (["sessions"], ["search", "quince"], ["show", chat.id], ["brief", "--project", "shop-api"]):
        assert "prompts only" in home.run(*command).out
    assert "cut off" not in home.run("brief", "--project", "shop-api").out
    resumed = home.run("resume", chat.id, "--print", "--folder", home.path)
    assert resumed.status == 2 and "prompts" in resumed.err


def test_a_new_line_is_all_that_is_read(home):
    chat = expired(home)
    typed(home, Chat(home, "other"), "Another session.")
    home.run("reindex")
    typed(home, chat, "And the figs.", second=20, folder="/srv/elsewhere")
    assert home.json("reindex")["indexed"] == 1
    assert home.json("show", chat.id)["session"]["cwd"] == FOLDER


@pytest.mark.parametrize("history_first", [True, False])
def test_the_transcript_takes_its_place_for_good(home, history_first):
    chat = expired(home)
    if history_first:
        chat.append({"type": "file-history-snapshot"})
        chat.path.rename(aside := home.path / "aside")
        home.run("reindex")
        aside.rename(chat.path)
        assert marks(home, chat.id) == (True, True, "laptop")
    with_transcript(chat)
    assert (texts(home, chat.id), marks(home, chat.id)) == (WHOLE, (False, False, "laptop"))
    chat.path.unlink()
    home.run("reindex", "--full")
    assert (texts(home, chat.id), marks(home, chat.id)) == (WHOLE, (False, True, "laptop"))
    home.assert_sound()


def test_a_transcript_that_ends_early_costs_no_prompt(home):
    chat = expired(home)
    home.run("reindex")
    chat.user(WHOLE[0]).assistant(WHOLE[1])
    assert texts(home, chat.id) == WHOLE[:3]
    chat.user(WHOLE[2]).assistant(WHOLE[3])
    assert texts(home, chat.id) == WHOLE
    home.assert_sound()


def test_a_prompt_outlasts_an_old_transcript_that_is_resumed(home):
    chat = expired(home)
    home.run("reindex")
    chat.user(WHOLE[0]).assistant(WHOLE[1])
    home.run("reindex")
    chat.clock += timedelta(days=40)
    chat.user("Something else.")
    assert texts(home, chat.id) == [*WHOLE[:3], "Something else."]


def test_a_prompt_that_a_fork_repeats_is_found_once_with_its_answer(home):
    chat, fork = expired(home), Chat(home, "fork")
    fork.marks["forkedFrom"] = {"sessionId": chat.native_id}
    with_transcript(fork)
    assert home.found("medlars") == [fork.id]


def test_another_machines_transcript_wins_in_any_order(home, machine):
    chat, desktop = expired(home), machine("desktop")
    home.run("reindex")
    with_transcript(Chat(desktop))
    for number, files in enumerate(permutations([export(home), export(desktop)])):
        server = machine(f"server{number}")
        for file in files:
            server.run("import", file)
        assert (texts(server, chat.id), marks(server, chat.id)) == (WHOLE, (False, True, "desktop"))
    desktop.run("import", export(home))
    home.run("import", export(desktop))
    assert (texts(desktop, chat.id), marks(desktop, chat.id)) == (WHOLE, (False, False, "desktop"))
    assert (texts(home, chat.id), marks(home, chat.id)) == (WHOLE, (False, True, "desktop"))


def test_prompts_travel_as_such_until_the_transcript_follows(home, machine):
    chat, desktop = expired(home), machine("desktop")
    desktop.run("import", export(home))
    assert marks(desktop, chat.id) == (True, True, "laptop")
    with_transcript(chat)
    desktop.run("import", export(home))
    assert (texts(desktop, chat.id), marks(desktop, chat.id)) == (WHOLE, (False, True, "laptop"))


@pytest.mark.parametrize("command", [["delete"], ["delete", "--purge"], ["reindex", "--prune"]])
@pytest.mark.parametrize("had_transcript", [True, False])
def test_what_was_removed_does_not_come_back_from_the_history(home, command, had_transcript):
    chat = expired(home)
    if had_transcript:
        with_transcript(chat)
    home.run("reindex")
    chat.path.unlink(missing_ok=True)
    assert home.run(*command, *[chat.id] * ("delete" in command), "--yes").status == 0
    typed(home, chat, "More quince.", second=99)
    assert home.found("quince") == []
    home.run("reindex", "--full")
    assert home.found("quince") == []
    assert home.json("restore", chat.id)["restored"] == [chat.id]
    assert home.found("quince") == [chat.id]


def test_a_purge_names_the_history_and_its_pastes(home):
    chat, unlisted = with_transcript(expired(home)), Chat(home, "headless").user("Not typed.")
    paste = home.write(".claude/paste-cache/ab12.txt", "in this log")
    home.run("reindex")
    told = "".join(home.run("delete", "--purge", chat.id, "--yes")[1:])
    assert "history.jsonl" in told and str(paste) in told
    assert "history.jsonl" not in "".join(home.run("delete", "--purge", unlisted.id, "--yes")[1:])


def test_exclude_covers_its_folder_and_all_that_have_none(home, machine):
    chat, allowed = expired(home), Chat(home, "allowed")
    typed(home, allowed, "Allowed.", folder="/srv/blog")
    typed(home, allowed, "Resumed among the quinces.", second=5)
    typed_in_codex(home, "A quince from anywhere.")
    home.configure('exclude = ["shop-api"]')
    assert home.everything().keys() == {allowed.id}
    assert b"quince" not in home.stored_bytes()

    home.configure("")
    assert home.everything().keys() == {chat.id, allowed.id, CODEX}
    (strict := machine("desktop")).configure('exclude = ["another"]')
    strict.run("import", export(home))
    assert strict.everything().keys() == {chat.id, allowed.id} and b"anywhere" not in strict.stored_bytes()
    home.configure('exclude = ["another"]')
    assert home.everything().keys() == {chat.id, allowed.id}


def test_prompts_with_no_folder_do_not_bar_a_transcript_that_has_one(home, machine):
    chat, desktop = Chat(home), machine("desktop")
    typed(home, chat, WHOLE[0], folder=None)
    home.run("reindex")
    home.configure('exclude = ["another"]')
    assert home.found("quince") == []
    with_transcript(Chat(desktop))
    home.run("import", export(desktop))
    assert texts(home, chat.id) == WHOLE


def test_an_agent_is_told_that_only_the_prompts_are_left(home):
    chat, _ = expired(home), Chat(home, "whole").user("A wombat").assistant("Noted.")
    with connected(home) as agent:
        assert "prompts only" in agent.ask("search_memory", query="quince")
        assert "prompts only" in agent.ask("get_session_context", session_id=chat.id, center=0)
        assert agent.ask("recent_sessions").count("prompts only") == 1
        assert "prompts only" not in agent.ask("search_memory", query="wombat")
