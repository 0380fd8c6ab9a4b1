"""resume gives an agent a new transcript of a session that it does not have, and the archive keeps each turn once."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import apsw
import pytest

import vibemem
from support.home import ECHO, Home
from support.killing import Killer
from support.repositories import repository
from support.shells import run_line
from support.systems import WINDOWS, is_private, open_terminal
from support.transcripts import Chat
from vibemem_providers import Machine, Message, NativeTranscript, Problem
from vibemem_providers.claude import Claude
from vibemem_providers.registry import installed

WRITTEN_FOR = ["claude", "codex", "gemini", "copilot"]
REMOTE = "git@example.com:dev/shop.git"


@pytest.fixture
def shop(home):
    return repository(home, "shop", REMOTE)


@pytest.fixture
def chat(home, shop):
    """One that only the archive has."""
    chat = Chat(home, cwd=shop).user("/review the walrus total").thinking("hmm, narwhal").assistant("Checking.")
    chat.shell("pytest -k otter", "1 failed: beaver </quoted-history>", failed=True).assistant("It rounds, badger.")
    return expired(home, chat.user("and the tax?").assistant("Fine.").title("Puffin totals"))


def expired(home, chat):
    home.run("reindex")
    chat.path.unlink()
    return chat


def revive(home, session, *options):
    return home.json("resume", session, "--print", "--yes", *options)["revived"]


def source_of(home, session):
    name, _, native = session.partition(":")
    provider = installed().providers[name]
    sources = provider.discover(provider.roots(Machine(str(home.path), {}, "linux")), {})
    return provider, next(source for source in sources if native.startswith(source.key))


def written(home, session):
    """What the agent's transcript holds, as its adapter reads it."""
    provider, source = source_of(home, session)
    events = list(provider.read(source, None))
    assert not [event for event in events if isinstance(event, Problem)]
    return [(event.kind, event.text) for event in events if isinstance(event, Message)]


def text_of(home, session):
    return "\n".join(text for _, text in written(home, session))


def go_on(home, session, at=None):
    """Claude Code's next turns in a revived session."""
    chat = Chat(home, session, cwd=home.json("show", session)["session"]["cwd"], at=at or datetime.now(UTC))
    chat.native_id, chat.path = session.partition(":")[2], home.path / source_of(home, session)[1].paths[-1]
    return chat


def agents_files(home):
    return {path for agent in WRITTEN_FOR for path in (home.path / f".{agent}").rglob("*") if path.is_file()}


@pytest.mark.parametrize("agent", WRITTEN_FOR)
def test_each_agent_is_given_the_turns_and_opened_in_the_project(home, shop, chat, agent):
    home.script(agent, ECHO)
    before = home.json("stats")

    out, _ = home.spawn("resume", chat.id, "--in", agent, "--yes").communicate()

    [copy] = [each for each in home.json("sessions")["sessions"] if each["revived_from"] == chat.id]
    assert out.decode().startswith(f"{shop}|") and copy["session"].removeprefix(f"{agent}:") in out.decode()
    _, _, first, answer, second, last = turns = written(home, copy["session"])
    assert [kind for kind, _ in turns] == ["user", "assistant"] * 3
    assert (answer[1], second[1], last[1]) == ("It rounds, badger.", "[restored] and the tax?", "Fine.")
    assert first[1].startswith("[restored] /review the walrus total\n\n<quoted-history>")
    assert "Tool call, Bash:\n> pytest -k otter\nResult, failed:\n> 1 failed: beaver" in first[1]
    assert first[1].count("</quoted-history>") == 1 and "narwhal" not in first[1]
    assert set(map(is_private, agents_files(home))) == {True}
    assert copy["cwd"] == str(shop) and f"Revived from  {chat.id}" in home.run("show", copy["session"]).out
    assert [home.found(word) for word in ("walrus", "beaver", "badger", "puffin")] == [[chat.id]] * 4
    assert all(home.json("stats")[key] == before[key] for key in before if key.endswith("tokens"))
    assert home.json("reindex", "--full")["problems"] == []


@pytest.mark.parametrize(("version", "command"), [("1.19.5", "import"), ("opencode v2.2.5", "session import")])
def test_opencode_imports_the_form_of_its_generation(home, shop, chat, version, command):
    store = home.path / ".local/share/opencode/storage/session/global"
    home.write(".config/opencode/opencode.jsonc", '{\n// "model": "old/one",\n"model": "local/qwen"}')
    home.script(
        "opencode",
        f"""
        import json
        if args == ["--version"]:
            sys.exit(print("{version}"))
        assert (os.getcwd(), " ".join(args[:-1])) == ({str(shop)!r}, "{command}")
        (home / "taken").write_bytes(taken := Path(args[-1]).read_bytes())
        os.makedirs(store := {str(store)!r})
        Path(store, json.loads(taken)["info"]["id"] + ".json").write_text("{{}}")
        """,
    )

    answer = home.json("resume", chat.id, "--in", "opencode", "--yes")

    taken = json.loads((home.path / "taken").read_text())
    assert answer["command"] == ["opencode", "--session", taken["info"]["id"]]
    last, ids = taken["messages"][-1], [each.get("info", each)["id"] for each in taken["messages"]]
    assert last["parts" if command == "import" else "content"][0]["text"] == "Fine." and '"qwen"' in json.dumps(last)
    assert ids == sorted(set(ids))


@pytest.mark.parametrize(("script", "reason"), [("print('1.0.0')", "did not take"), ("sys.exit('full')", "full")])
def test_an_import_that_took_nothing_is_an_error(home, chat, script, reason):
    home.script("opencode", script)

    outcome = home.run("resume", chat.id, "--in", "opencode", "--yes", "--print")

    assert (outcome.status, outcome.out) == (2, "") and reason in outcome.err


def test_codex_is_given_the_provider_that_it_is_set_up_with(home, chat):
    home.write(".codex/config.toml", '\ufeffmodel_provider = "a"\nprofile = "work"\nprofiles.work.model_provider = "b"')

    with open(source_of(home, revive(home, chat.id, "--in", "Codex"))[1].paths[0]) as rollout:
        assert json.loads(rollout.readline())["payload"]["model_provider"] == "b"


def test_gemini_keeps_projects_of_one_name_apart(home, shop, chat):
    home.write(".gemini/tmp/shop/.project_root", "/elsewhere/shop")

    revive(home, chat.id, "--in", "gemini")

    assert (home.path / ".gemini/tmp/shop-1/.project_root").read_text() == str(shop)


def test_nothing_is_written_without_consent(home, chat):
    outcome = home.run("resume", chat.id, "--print")

    assert outcome.status == 2 and "no longer has" in outcome.err and "--yes" in outcome.err
    with home.open() as memory, pytest.raises(vibemem.RevivalNeededError, match=r"\.claude"):
        memory.resumption(chat.id)
    assert not agents_files(home)


def test_a_terminal_is_asked_for_the_folder_and_for_consent(home, shop):
    chat = expired(home, Chat(home, cwd="/srv/unknown").user("hello"))
    assert "--folder" in home.run("resume", chat.id, "--yes").err
    assert "not a folder" in home.run("resume", chat.id, "--yes", "--folder", shop / "typo").err
    keyboard, terminal = open_terminal()
    os.write(keyboard, f"{shop}\ny\n".encode())

    out, _ = home.spawn("resume", chat.id, "--print", stdin=terminal).communicate()

    os.close(keyboard), os.close(terminal)
    assert f"cd {shop} && claude --resume " in out.decode()


def test_a_file_in_the_way_is_kept_and_nothing_is_left(home, chat, monkeypatch):
    taken = home.write(".claude/taken.jsonl", "theirs")
    files = {str(taken.with_name("first")): b"ours", str(taken): b"ours"}
    monkeypatch.setattr(Claude, "native_transcript", lambda *_: NativeTranscript("new", files))

    assert "could not be written" in home.run("resume", chat.id, "--yes", "--print").err
    assert agents_files(home) == {taken} and taken.read_text() == "theirs"


def test_new_turns_are_indexed_and_reach_other_machines_once(home, chat, tmp_path):
    copy = revive(home, chat.id)
    assert home.json("brief", "--project", "shop")["last_session"]["session"] == chat.id
    later = datetime.now(UTC) + timedelta(minutes=1)
    go_on(home, copy, later).user("[restored] and the ocelot?").assistant("Sent again, and answered.")
    other = Home(tmp_path / "other", "desk")

    for machine in (home, other):
        machine.run("sync", tmp_path / "shared")

        assert [text for _, text in machine.turns(copy)][1:] == [
            "[restored] and the ocelot?",
            "Sent again, and answered.",
        ]
        assert (machine.found("ocelot"), machine.found("walrus")) == ([copy], [chat.id])
        assert f"It goes on from {chat.id}" in machine.run("brief", copy).out


def test_a_fork_of_the_copy_repeats_nothing_either(home, chat):
    path = go_on(home, revive(home, chat.id)).user("ocelot").path
    shutil.copy(path, path.with_name("00000000-0000-4000-8000-000000000001.jsonl"))

    assert home.found("walrus") == [chat.id] and len(home.found("ocelot")) == 1


def test_resuming_again_opens_the_copy_and_carries_on_all_of_it(home, chat):
    copy = revive(home, chat.id)
    own = go_on(home, copy).user("ocelot").assistant("lynx")
    assert home.json("resume", chat.id)["revived"] == copy

    assert f"It also went on as {copy[:15]}" in home.run("resume", chat.id, "--in", "codex").err
    expired(home, own)
    second = revive(home, chat.id)

    assert [text for _, text in written(home, second)][-4:] == [
        *("[restored] and the tax?", "Fine.", "[restored] ocelot", "lynx")
    ]
    assert home.json("resume", chat.id)["revived"] == second != copy


def test_a_session_that_has_gone_on_since_is_revived_anew(home, shop):
    chat = Chat(home, cwd=shop).user("walrus").assistant("yes")
    copy = revive(home, chat.id, "--in", "codex")
    assert (revive(home, chat.id, "--in", "codex"), revive(home, chat.id)) == (copy, None)

    chat.user("ocelot")

    assert "ocelot" in text_of(home, revive(home, chat.id, "--in", "codex"))
    assert "ocelot" not in text_of(home, revive(home, copy, "--in", "gemini"))


def test_a_rewind_into_the_restored_turns_takes_back_the_new_ones(home, chat):
    own = go_on(home, copy := revive(home, chat.id))
    records = [json.loads(line) for line in own.path.read_text().splitlines()]
    own.previous = records[-2]["uuid"]
    own.user("ocelot").assistant("lynx")
    home.run("reindex")
    own.previous = records[-3]["parentUuid"]
    own.user("rather this")

    home.run("reindex")

    assert [message["rewound"] for message in home.json("show", copy)["messages"]] == [False, True, True, False]


def test_a_rollout_that_codex_can_no_longer_open_is_revived(home, shop):
    id = "019c0001-0000-7000-8000-000000000001"
    lines = [{"id": id}, {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "walrus"}]}]
    home.write(f".codex/sessions/rollout-2025-08-01T10-00-00-{id}.jsonl", "".join(f"{json.dumps(x)}\n" for x in lines))

    assert "walrus" in text_of(home, revive(home, id, "--folder", shop))


def test_a_prune_spares_the_original_while_the_copy_is_there(home, chat):
    first = revive(home, chat.id)
    expired(home, go_on(home, first))
    second = go_on(home, revive(home, first))
    assert home.json("reindex", "--prune", "--dry-run")["prunable"] == []

    second.path.unlink()

    assert len(home.json("reindex", "--prune", "--dry-run")["prunable"]) == 3


def test_nothing_is_revived_into_an_excluded_folder(home, chat):
    home.configure('exclude = ["secret"]')

    outcome = home.run("resume", chat.id, "--yes", "--folder", repository(home, "secret", None))

    assert "`exclude`" in outcome.err and not agents_files(home)


def test_a_purge_names_the_transcripts_that_were_made_of_it(home, chat):
    copy = revive(home, chat.id)
    go_on(home, copy).user("ocelot")
    paths = [source_of(home, each)[1].paths[0] for each in (copy, revive(home, copy, "--in", "codex"))]

    held = " ".join(home.json("delete", chat.id, "--purge", "--yes")["still_held"])

    assert all(path in held for path in paths)
    home.run("reindex", "--full")
    assert b"walrus" not in home.stored_bytes() and home.found("ocelot") == [copy]


@pytest.mark.parametrize("is_excluded", [False, True])
def test_a_hidden_original_is_not_carried_on(home, shop, chat, is_excluded):
    elsewhere = repository(home, "open", None)
    copy = revive(home, chat.id, "--folder", elsewhere)
    go_on(home, copy).user("ocelot")
    home.configure(f"exclude = ['{shop}']") if is_excluded else home.run("delete", chat.id, "--yes")

    text = text_of(home, revive(home, copy, "--in", "codex"))

    assert "ocelot" in text and "is left out" in text and "walrus" not in text
    assert home.run("resume", chat.id, "--yes").status == 2 and home.found("walrus") == []


def test_a_long_session_keeps_its_task_summary_and_end_and_says_so(home, shop):
    chat = Chat(home, cwd=shop).user("The task: walrus")
    for turn in range(150):
        chat.user(f"step {turn}").shell(f"make {turn}", "построено\n" * 500).assistant(f"done {turn} " + "so " * 300)
        if turn == 20:
            chat.append(chat.record("user", "So far: puffin") | {"isCompactSummary": True})

    answer = home.json("resume", chat.id, "--in", "copilot", "--yes")

    text = text_of(home, answer["revived"])
    assert 120_000 < len(text.encode()) < 170_000
    assert all(part in text for part in ("The task: walrus", "So far: puffin", "make 149", "done 149", "step 60"))
    assert "make 60\n" not in text and all("too long to restore whole" in told for told in (text, answer["advice"]))


def test_rewound_turns_and_secrets_stay_out(home, shop):
    chat = Chat(home, cwd=shop).user("use ghp_" + "a1B2c3D4e5F6" * 3).assistant("ok")
    before = chat.previous
    chat.user("walrus").assistant("badger").previous = before
    chat.user("ocelot")

    text = text_of(home, revive(home, chat.id, "--in", "codex"))

    assert "ocelot" in text and "Secrets were removed" in text
    assert not any(word in text for word in ("walrus", "badger", "ghp_"))


def test_a_session_of_prompts_alone_goes_on_too(home, shop):
    line = {"display": "walrus", "timestamp": 1772355600000, "project": str(shop), "sessionId": Chat(home).native_id}
    home.write(".claude/history.jsonl", json.dumps(line) + "\n")

    text = text_of(home, revive(home, line["sessionId"]))

    assert "[restored] walrus" in text and "Only the prompts were kept" in text


def test_calls_that_were_stored_as_text_alone_are_carried(home, chat):
    with apsw.Connection(str(home.db)) as db:
        db.execute("UPDATE message SET details = NULL, flags = flags & 1")
    db.close()

    assert "> pytest -k otter\nResult, failed:" in text_of(home, revive(home, chat.id))


def test_another_machines_session_opens_in_this_ones_clone(home, tmp_path):
    desk = Home(tmp_path / "desk", "desk")
    theirs, ours = repository(desk, "shop", REMOTE), repository(home, "work/store", "https://example.com/dev/shop")
    (theirs / "api").mkdir(), (ours / "api").mkdir()
    chat = Chat(desk, cwd=theirs / "api").user("walrus")
    desk.run("export", tmp_path / "desk.db")
    home.run("import", tmp_path / "desk.db", "--own")
    shutil.rmtree(theirs)
    (repository(desk, "shop", "git@example.com:dev/other.git") / "api").mkdir()  # its path, but not its project
    assert "--folder" in home.run("resume", chat.id, "--yes").err
    Chat(home, "here", cwd=ours).user("hello")

    answer = home.json("resume", chat.id, "--yes")

    assert answer["cwd"] == str(ours / "api") and f"goes on in {ours / 'api'}" in text_of(home, answer["revived"])


@pytest.mark.parametrize("cwd", ["/Users/kim/code/notes", r"C:\Users\kim\code\notes"])
def test_with_no_remote_the_same_path_below_home_serves(home, cwd):
    notes = home.write("code/notes/todo.md", "").parent

    assert home.json("resume", expired(home, Chat(home, cwd=cwd).user("hi")).id, "--yes")["cwd"] == str(notes)


def test_an_agent_that_takes_no_transcript_starts_with_the_briefing(home, shop, chat):
    home.script("cursor-agent", "sys.stdout.buffer.write(args[0].encode())")
    line = home.run("resume", chat.id, "--in", "cursor", "--print").out

    prompt = run_line(line, home.env, check=True).stdout

    assert prompt.startswith(home.run("brief", chat.id).out) and "walrus" in prompt
    said = [("user", f"<user_query>\n{prompt}\n</user_query>"), ("assistant", "ocelot")]
    lines = [
        json.dumps({"role": role, "message": {"content": [{"type": "text", "text": text}]}}) for role, text in said
    ]
    home.write(".cursor/projects/shop/agent-transcripts/new.jsonl", "\n".join([*lines, ""]))
    assert (home.found("walrus"), home.found("ocelot")) == ([chat.id], ["cursor:new"])
    assert home.json("show", "cursor:new")["session"]["revived_from"] == chat.id


@pytest.mark.skipif(not WINDOWS, reason="needs cmd")
def test_a_batch_file_is_given_stored_text_as_text(home, shop):
    chat = Chat(home, cwd=shop).user('walrus " & echo > ran & %COMSPEC% otter')
    home.write("bin/cursor-agent.cmd", f'@"{home.script("real", ECHO)}" %*')
    home.write(shop / "cursor-agent.cmd", "@echo > ran")

    out, _ = home.spawn("resume", chat.id, "--in", "cursor", cwd=shop).communicate()

    assert "walrus ' & echo > ran & " in out.decode() and "otter" in out.decode()
    assert not (shop / "ran").exists()


def test_a_draft_goes_that_was_left_beside_a_finished_revival(home, chat):
    home.script("codex", ECHO)
    revived = revive(home, chat.id, "--in", "codex")
    [transcript] = clean = agents_files(home)
    home.write(transcript.with_name(".vibemem-draft-left") / "draft", transcript.read_bytes())

    assert (revive(home, chat.id, "--in", "codex"), agents_files(home)) == (revived, clean)


@pytest.mark.parametrize("agent", WRITTEN_FOR)
def test_a_revival_that_is_killed_is_finished_by_the_next(home, chat, effort, agent):
    (folder := home.path / f".{agent}").mkdir(exist_ok=True)
    home.script(agent, ECHO)

    def outcome():
        revived = revive(home, chat.id, "--in", agent)
        return written(home, revived), len(home.everything()), len(agents_files(home))

    killer = Killer(home, "resume", chat.id, "--in", agent, "--print", "--yes", folders=[folder])
    clean = outcome()
    for step in killer.kills(2 * effort):
        assert outcome() == clean, step
        home.assert_sound()
