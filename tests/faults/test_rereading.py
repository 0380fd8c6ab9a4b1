"""A source that is read again from its start takes nothing away that was really said."""

import json

from support.databases import execute, install_with_databases
from support.systems import any_bytes_in_names
from support.transcripts import Chat
from vibemem_providers.codex import Codex


def rollout(home, number, *prompts):
    """Whatever the number in its name, the header names the same thread."""
    records = [{"type": "session_meta", "payload": {"id": "thread"}}]
    records += [{"type": "event_msg", "payload": {"type": "user_message", "message": text}} for text in prompts]
    path = f".codex/sessions/rollout-2026-03-01T09-00-00-{number}.jsonl"
    return home.write(path, "".join(f"{json.dumps(record)}\n" for record in records))


def texts(home, session):
    return [message.text for message in home.everything()[session].messages]


def test_words_that_are_said_again_do_not_erase_the_first_time(home):
    chat = Chat(home).user("yes").assistant("dropped the table").user("next")
    home.run("reindex")

    chat.path.write_bytes(chat.path.read_bytes().splitlines(keepends=True)[-1])
    chat.user("yes")

    assert texts(home, chat.id) == ["yes", "dropped the table", "next", "yes"]


def test_two_files_that_claim_one_session_both_keep_their_turns(home, monkeypatch):
    rollout(home, 1, "one")
    home.run("reindex")
    second = rollout(home, 2, "two")
    home.run("reindex")
    home.run("reindex", "--full")
    assert sorted(texts(home, "codex:thread")) == ["one", "two"]

    second.unlink()
    rollout(home, 1, "one", "three")
    home.run("reindex")
    monkeypatch.setattr(Codex, "version", Codex.version + 1)

    assert sorted(texts(home, "codex:thread")) == ["one", "three", "two"]


def test_a_full_reindex_keeps_a_part_whose_own_file_is_gone(home):
    home.install("opencode/files")
    before = texts(home, "opencode:ses_files")

    next(home.path.rglob("prt_1.json")).unlink()
    home.run("reindex", "--full")

    assert texts(home, "opencode:ses_files") == before


def test_a_session_moves_to_another_root_and_goes_on(home):
    chat = Chat(home).user("one")
    home.run("reindex")
    moved = (home.path / ".claude").rename(home.path / "moved")
    home.configure(f"[roots]\nclaude = ['{moved}']")
    chat.path = moved / chat.path.relative_to(home.path / ".claude")
    chat.assistant("two")

    assert texts(home, chat.id) == ["one", "two"]
    assert not home.json("show", chat.id)["session"]["source_gone"]


def test_a_richer_copy_does_not_erase_turns_that_only_the_poorer_had(home):
    install_with_databases(home, "cursor/editor")
    [transcript], editor = home.path.rglob("*.jsonl"), home.path / ".config/Cursor"
    later = [{"role": "user", "content": "and hail?"}, {"role": "assistant", "content": "Hail too."}]
    transcript.write_text("\n".join([transcript.read_text().rstrip(), *map(json.dumps, later)]))
    aside = editor.rename(home.path / "aside")
    home.run("reindex")

    aside.rename(editor)

    shown = texts(home, f"cursor:{transcript.stem}")
    assert (len(shown), shown[-2:]) == (14, ["and hail?", "Hail too."])


@any_bytes_in_names
def test_a_lone_surrogate_in_a_stamp_stops_nothing(home):
    install_with_databases(home, "cursor/editor")
    [transcript], state = home.path.rglob("*.jsonl"), next(home.path.rglob("state.vscdb"))
    odd = transcript.parent.parent / "caf\udce9" / "subagents" / "child.jsonl"
    home.write(odd, '{"role": "assistant", "content": "a wombat"}')
    execute(state, "INSERT INTO cursorDiskKV VALUES (CAST(? AS TEXT), '{}')", b"composerData:\xff")

    assert [problem["kind"] for problem in home.json("reindex")["problems"]] == ["damaged"]
    assert home.found("wombat") == ["cursor:child"]
    assert home.json("reindex")["indexed"] == 0
