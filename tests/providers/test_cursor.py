import json
import os
import random
import shutil
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from itertools import pairwise

import apsw
import psutil
import pytest

from support.adapters import messages_of
from support.databases import execute, install_with_databases
from support.home import GIT
from support.systems import WINDOWS, with_slashes
from support.traffic import traffic
from vibemem_providers import Edit, Machine, Task, WholeFile
from vibemem_providers.cursor import Cursor

CWD = "/home/dev/code/seed-bank"
CHAT = "e5f6a7b8-0000-4000-8000-000000000001"
EDITOR = f"cursor:{CHAT}"
OLD = "cursor:f6a7b8c9-0000-4000-8000-00000000000"
LINES, LINES_SUBAGENT, TEXT = (f"cursor:a7b8c9d0-0000-4000-8000-00000000000{number}" for number in (1, 2, 3))
CLI = "cursor:b8c9d0e1-0000-4000-8000-000000000001"
STATE = ".config/Cursor/User/globalStorage/state.vscdb"
PUT = "INSERT INTO cursorDiskKV VALUES (?, ?)"


@pytest.fixture
def state(home):
    install_with_databases(home, "cursor/editor")
    return home.path / STATE


@pytest.fixture
def store(home):
    install_with_databases(home, "cursor/cli")
    return next(home.path.rglob("store.db"))


def turns(transcript):
    return [(message.kind, message.text) for message in transcript.messages]


def add_chat(database, name, *bubbles, **fields):
    headers = [{"bubbleId": str(number)} for number in range(len(bubbles))]
    for number, bubble in enumerate(bubbles):
        database.execute(PUT, (f"bubbleId:{name}:{number}", json.dumps(bubble)))
    database.execute(PUT, (f"composerData:{name}", json.dumps({"fullConversationHeadersOnly": headers, **fields})))


def read_chat(home, state, *bubbles, **fields):
    with closing(apsw.Connection(str(state))) as database:
        add_chat(database, "extra", *bubbles, **fields)
    return home.everything()["cursor:extra"]


def lines_file(home):
    return next(home.path.rglob(f"{LINES.removeprefix('cursor:')}.jsonl"))


def test_an_editor_chat_follows_its_list_and_ignores_its_poorer_copy(home, state):
    transcript = home.everything()[EDITOR]
    assert turns(transcript) == [
        ("user", "Why are frost warnings late?"),
        ("thinking", "The threshold may be in Fahrenheit."),
        ("tool_call", "pytest -k frost"),
        ("tool_result", "1 failed"),
        ("tool_call", "frost.py"),
        ("tool_result", "LIMIT = 32"),
        ("tool_call", "frost.py"),
        ("tool_result", ""),
        ("user", "Make it zero degrees."),
        ("assistant", "Zero it is."),
        ("user", "Make it two degrees."),
        ("assistant", "Warnings now go out at two degrees."),
    ]
    assert [message.index for message in transcript.messages if message.rewound] == [8, 9]
    assert [m.failed for m in transcript.messages if m.kind == "tool_result"] == [True, False, False]
    assert transcript.messages[4].files_read and transcript.messages[6].files_written
    session = transcript.session
    assert (session.title, session.cwd, session.branch, session.model) == ("Frost warnings", CWD, "frost", "gpt-5")
    assert (session.input_tokens, session.output_tokens) == (900, 60)


def test_sub_agents_are_sessions_and_drafts_are_not(home, state):
    assert home.json("reindex")["problems"] == []
    everything = home.everything()
    del everything[EDITOR]
    (subagent,) = everything.values()
    session = subagent.session
    assert (session.parent, session.title, session.cwd) == (EDITOR, "Find every temperature constant.", CWD)
    assert [message.kind for message in subagent.messages] == ["tool_call", "assistant"]


def test_a_poorer_copy_never_replaces_a_richer_one(home, state):
    before = home.everything()[EDITOR].messages
    shutil.rmtree(state.parent)
    assert home.everything()[EDITOR].messages == before


def test_a_richer_copy_replaces_a_poorer_one(home, state):
    aside = state.parent.rename(home.path / "aside")
    assert [kind for kind, _ in turns(home.everything()[EDITOR])] == ["user", "tool_call", "assistant"]
    aside.rename(state.parent)
    assert len(home.everything()[EDITOR].messages) == 12


def test_the_transcript_serves_when_the_database_has_no_messages(home, state):
    execute(state, "DELETE FROM cursorDiskKV WHERE key GLOB 'bubbleId:*'")
    assert {problem["kind"] for problem in home.json("reindex")["problems"]} == {"empty"}
    assert turns(home.everything()[EDITOR])[-1] == ("assistant", "Warnings now go out at two degrees.")


def test_a_store_that_cannot_be_read_is_named_and_the_rest_is_indexed(home, state):
    state.write_bytes(b"not a database" * 100)
    problems = json.loads(home.run("reindex", "--json").out)["problems"]
    assert [(problem["kind"], state.samefile(problem["path"])) for problem in problems] == [("unreadable", True)]
    assert home.found("frost") == [EDITOR]


def test_a_damaged_bubble_costs_only_itself(home, state):
    execute(state, PUT, f"bubbleId:{CHAT}:think", '{"type": 2, "thin')
    execute(state, PUT, f"bubbleId:{CHAT}:missing", b'{"type": 2, "text": "caf\xe9 weather"}')
    execute(state, PUT, f"bubbleId:{CHAT}:null", '{"type": 7}')
    assert sorted(problem["kind"] for problem in home.json("reindex")["problems"]) == ["damaged", "unknown"]
    assert home.found("weather degrees") == [EDITOR]


def test_one_changed_chat_among_many_is_the_only_one_read(home, state):
    with closing(apsw.Connection(str(state))) as database, database:
        for number in range(40):
            add_chat(database, f"many-{number}", {"type": 1, "text": "Sow peas."}, createdAt=1_700_000_000 + number)
    home.json("reindex")
    execute(state, "INSERT INTO ItemTable VALUES ('window', 'moved')")
    assert home.json("reindex")["indexed"] == 0
    with closing(apsw.Connection(str(state))) as database:
        add_chat(database, "many-0", {"type": 1, "text": "Sow peas."}, {"type": 2, "text": "Sown in rows."})
    assert home.json("reindex")["indexed"] == 1
    assert home.found("rows") == ["cursor:many-0"]


def test_a_reply_that_grows_in_place_stays_one_message(home, state):
    before = home.everything()[EDITOR].messages
    execute(
        state,
        "UPDATE cursorDiskKV SET value = replace(value, 'two degrees.', 'two degrees, hourly.') WHERE key = ?",
        f"bubbleId:{CHAT}:reply",
    )
    after = home.everything()[EDITOR].messages
    assert [message.id for message in after] == [message.id for message in before]
    assert after[-1].text.endswith("hourly.")


def test_an_unchanged_database_is_not_opened(home, state, monkeypatch):
    home.json("reindex")
    opened = []
    monkeypatch.setattr(apsw, "connection_hooks", [lambda connection: opened.append(connection.filename)])
    home.json("reindex")
    assert opened and not [path for path in opened if path.endswith(".vscdb")]


def test_a_large_database_is_read_by_key_and_no_handle_stays_open(home, state):
    with closing(apsw.Connection(str(state))) as editor, editor:
        editor.executemany(PUT, [(f"checkpointId:{number}", os.urandom(100_000)) for number in range(200)])
        editor.executemany(PUT, [(f"agentKv:blob:{number}", os.urandom(1000)) for number in range(10_000)])
    home.run("reindex")
    with closing(apsw.Connection(str(state))) as editor:
        add_chat(editor, "new", {"type": 1, "text": "A walrus."})

    with traffic() as moved:
        assert home.found("walrus") == ["cursor:new"]

    assert moved.read < state.stat().st_size / 10
    assert not [file for file in psutil.Process().open_files() if "state.vscdb" in file.path]


def test_a_live_database_is_read_in_place_and_left_alone(home, state):
    odd = (home.path / ".config/Cursor").rename(home.path / ("Cursor 100% #1" if WINDOWS else "Cursor 100% #1?"))
    home.configure(f"[roots]\ncursor = [{json.dumps(str(odd))}]")
    path = odd / "User/globalStorage/state.vscdb"
    with closing(apsw.Connection(str(path))) as editor:
        add_chat(editor, "live", {"type": 1, "text": "Only in the log so far."})
        editor.execute("BEGIN IMMEDIATE")
        add_chat(editor, "uncommitted", {"type": 1, "text": "Not said yet."})
        written = path.stat().st_mtime_ns
        everything = home.everything()
        assert "cursor:live" in everything and "cursor:uncommitted" not in everything
        assert path.stat().st_mtime_ns == written
        editor.execute("COMMIT")
        assert editor.execute("PRAGMA wal_checkpoint(TRUNCATE)").get == (0, 0, 0)  # no reader was left behind


def test_what_is_remembered_between_runs_holds_no_text(home, state):
    memo = {}
    stamps = [source.stamp for source in Cursor().discover([str(state.parents[1])], memo)]
    assert CHAT in json.dumps(memo)
    assert "frost" not in json.dumps([memo, stamps]).lower()


def test_a_duplicated_chat_gives_one_hit_and_counts_only_its_own_tokens(home, state):
    asked = {"type": 1, "text": "Why are frost warnings late?", "createdAt": "2026-05-04T09:00:00.000Z"}
    copied = {"type": 2, "createdAt": "2026-05-04T09:00:01Z", "tokenCount": {"inputTokens": 900}}
    own = {"type": 2, "text": "A second look.", "createdAt": "2026-05-05T09:00:01Z", "tokenCount": {"inputTokens": 7}}
    duplicate = read_chat(home, state, asked, copied, own, createdAt=1_777_971_600_000)
    assert duplicate.session.input_tokens == 7
    assert home.found('"warnings late"') == [EDITOR]


def test_mcp_calls_and_plans(home, state):
    remote = {"tools": [{"serverName": "sky", "name": "forecast", "parameters": '{"query": "rain"}'}]}
    answer = {"result": json.dumps({"content": [{"type": "text", "text": "Dry all week."}]})}
    plan = {"todos": [{"content": "Cover the beds", "status": "pending"}, {"id": "sow", "status": "completed"}]}
    calls = [
        {"name": "mcp", "params": json.dumps(remote), "result": json.dumps(answer)},
        {"name": "todo_write", "rawArgs": json.dumps(plan)},
    ]
    transcript = read_chat(home, state, *({"type": 2, "toolFormerData": call} for call in calls))
    assert [(message.tool, message.text) for message in transcript.messages if message.kind == "tool_call"] == [
        ("mcp_sky_forecast", "rain"),
        ("todo_write", "[pending] Cover the beds\n[completed] sow"),
    ]
    assert turns(transcript)[1] == ("tool_result", "Dry all week.")


@pytest.mark.parametrize("clue", ["key", "table", "bubble"])
def test_the_folder_is_found_wherever_a_version_keeps_it(home, state, clue):
    header = {"composerId": "extra", "workspaceIdentifier": {"uri": {"external": "file:///srv/hot%20house"}}}
    bubble = {"type": 1, "text": "Vent it."}
    if clue == "key":
        execute(
            state,
            "INSERT INTO ItemTable VALUES ('composer.composerHeaders', ?)",
            json.dumps({"allComposers": [header]}),
        )
    elif clue == "table":
        execute(state, "CREATE TABLE composerHeaders AS SELECT 'extra' AS composerId, ? AS value", json.dumps(header))
    else:
        bubble["workspaceUris"] = ["file:///srv/hot%20house"]
    assert read_chat(home, state, bubble).session.cwd == "/srv/hot house"


def test_chats_from_2024(home):
    install_with_databases(home, "cursor/editor-2024")
    found = {name: (t.session.title, t.session.cwd, turns(t)[1]) for name, t in home.everything().items()}
    orchard = "c:\\Users\\dev\\code\\orchard"
    assert found == {
        f"{OLD}1": (
            "Sowing calendar",
            "/home/dev/code/seed bank",
            ("assistant", "Leeks go in March.\n\n```\nLEEK = 3\n```"),
        ),
        f"{OLD}2": ("Pruning dates", orchard, ("assistant", "In February.")),
        f"{OLD}3": ("Sort the trees by age.", orchard, ("assistant", "The oldest come first now.")),
    }
    assert home.json("reindex", "--full")["problems"] == []


def test_a_transcript_of_json_lines(home):
    home.install("cursor/transcripts")
    everything = home.everything()
    transcript = everything[LINES]
    assert [(kind, text.splitlines()[0]) for kind, text in turns(transcript)] == [
        ("user", "Wrap each packet name in <b>bold</b>."),
        ("tool_call", f"{CWD}/packets.html"),
        ("tool_call", "*** Begin Patch"),
        ("assistant", "The names are bold."),
    ]
    assert transcript.messages[0].time == datetime(2026, 5, 4, 9, 0, tzinfo=UTC)
    assert transcript.messages[2].files_written[0].endswith("packets.html")
    assert everything[LINES_SUBAGENT].session.parent == LINES


def test_a_transcript_of_plain_text_is_dated_by_its_file(home):
    home.install("cursor/transcripts")
    os.utime(next(home.path.rglob("*.txt")), (1_770_000_000, 1_770_000_000))
    transcript = home.everything()[TEXT]
    assert turns(transcript) == [
        ("user", "Translate this:\nassistant:\nwater daily"),
        ("thinking", "The glossary may have it.\nNext:\nlook it up."),
        ("tool_call", "grep water glossary.txt\ndescription: Search the glossary"),
        ("assistant", "Arroser chaque jour."),
    ]
    assert transcript.session.updated.timestamp() == 1_770_000_000


def test_an_earlier_line_of_a_transcript_may_change(home):
    home.install("cursor/transcripts")
    before = home.everything()[LINES].messages
    lines_file(home).write_text(lines_file(home).read_text().replace("are bold.", "are bold and larger."))
    after = home.everything()[LINES].messages
    assert [message.id for message in after] == [message.id for message in before]
    assert after[-1].text == "The names are bold and larger."


def test_a_slug_is_matched_to_a_folder_and_never_inverted(home):
    home.install("cursor/transcripts")
    next(home.path.rglob(".workspace-trusted")).unlink()
    on_disk = home.write("my.app v2/README", "").parent
    slug = "-".join(filter(None, "".join(c if c.isalnum() else " " for c in str(on_disk)).split()))
    home.write(f".cursor/projects/{slug}/agent-transcripts/near.txt", "user:\nHello.")
    home.write(".cursor/projects/gone-my-app/agent-transcripts/far.txt", "user:\nHello.")
    folders = {name: transcript.session.cwd for name, transcript in home.everything().items()}
    assert (folders[LINES], folders["cursor:near"], folders["cursor:far"]) == (CWD, str(on_disk), "gone-my-app")


def test_a_cli_chat_follows_its_root(home, store):
    transcript = home.everything()[CLI]
    assert turns(transcript) == [
        ("user", "Export the seed list."),
        ("thinking", "There is a script for that."),
        ("tool_call", "./export.sh"),
        ("tool_result", "Exit code: 2\n\nno such folder: out"),
        ("assistant", "The out folder is missing."),
    ]
    assert transcript.messages[3].failed
    session = transcript.session
    assert (session.title, session.cwd, session.model) == ("Export the seed list.", CWD, "composer-1")


def test_a_cli_chat_keeps_the_turns_that_a_summary_replaced(home, store):
    summary = json.dumps({"role": "user", "content": "[Previous conversation summary]: The export failed."})
    execute(store, "UPDATE blobs SET id = ? WHERE id = ?", "e" * 64, "f" * 64)
    execute(store, "INSERT INTO blobs VALUES (?, ?)", "8" * 64, summary.encode())
    execute(store, "INSERT INTO blobs VALUES (?, ?)", "f" * 64, bytes.fromhex(f"0a20{'8' * 64}6a20{'e' * 64}"))
    found = turns(home.everything()[CLI])
    assert (found[0], found[-1]) == (("user", "Export the seed list."), ("summary", "The export failed."))


def test_a_cli_chat_without_its_root_is_still_found(home, store):
    execute(store, "UPDATE blobs SET data = x'ffffff' WHERE id = ?", "f" * 64)
    home.json("reindex")
    assert home.found("export seed list") == [CLI]


def test_only_a_cli_chat_resumes_by_id(home, store, state):
    store.with_name("meta.json").write_text(json.dumps({"cwd": str(home.path), "title": "Seed export"}))
    read_chat(home, state, {"type": 1, "text": "Hello.", "workspaceUris": [home.path.as_uri()]})
    with home.open() as memory:
        assert memory.session(CLI).title == "Seed export"
        assert memory.resumption(CLI).command == ("cursor-agent", "--resume", CLI.removeprefix("cursor:"))
        editor = memory.resumption("cursor:extra")
    assert (editor.command, editor.cwd) == (("cursor", "."), str(home.path))
    assert "history" in editor.advice


@pytest.mark.parametrize(
    ("platform", "environ", "windows_home", "expected"),
    [
        ("linux", {"XDG_CONFIG_HOME": "/xdg"}, None, {"/xdg/Cursor/User", "/xdg/cursor", "/h/.cursor"}),
        ("linux", {"CURSOR_CONFIG_DIR": "/a", "CURSOR_DATA_DIR": "/b"}, None, {"/a", "/b", "/h/.config/Cursor/User"}),
        ("darwin", {}, None, {"/h/Library/Application Support/Cursor/User", "/h/.cursor"}),
        ("win32", {"APPDATA": "/roaming"}, None, {"/roaming/Cursor/User", "/h/.cursor"}),
        ("linux", {}, "/w", {"/w/AppData/Roaming/Cursor/User", "/w/.cursor", "/h/.cursor"}),
    ],
)
def test_roots(platform, environ, windows_home, expected):
    assert expected <= set(with_slashes(Cursor().roots(Machine("/h", environ, platform, windows_home))))


def uses(name, arguments, result=None, status="completed", **more):
    tool = {"name": name, "status": status, "params": json.dumps(arguments), **more}
    return {"type": 2, "toolFormerData": tool | ({} if result is None else {"result": json.dumps(result)})}


def yielded(home, state, *bubbles, rows=(), **fields):
    with closing(apsw.Connection(str(state))) as database:
        database.executemany(PUT, rows)
        add_chat(database, "extra", *bubbles, **fields)
    return [message for message in messages_of(home, Cursor()) if message.session == "extra"]


def test_how_the_editors_commands_ended(home, state):
    endings = [
        ({"result": {"exitCodeV2": 0}}, "ok", 0),
        ({"result": {"exitCode": 2}}, "failed", 2),
        ({"result": {"notInterrupted": True}}, "ok", None),
        ({"result": {"output": "up", "notInterrupted": True, "isRunningInBackground": True}}, "unknown", None),
        ({"result": {"rejected": True}}, "denied", None),
        ({"status": "cancelled"}, "cancelled", None),
        ({"status": "loading"}, "unknown", None),
    ]
    bubbles = (uses("run_terminal_cmd", {"command": "make", "cwd": "/srv"}, **fields) for fields, *_ in endings)
    calls = [message for message in read_chat(home, state, *bubbles).messages if message.kind == "tool_call"]
    assert [(call.outcome, call.exit_status) for call in calls] == [ending[1:] for ending in endings]
    assert (calls[0].input, calls[0].folder) == ({"command": "make", "cwd": "/srv"}, "/srv")


@pytest.mark.skipif(not GIT, reason="git is not installed")
def test_edits_worked_out_from_a_files_versions_apply_with_git(home, state):
    choose, versions = random.Random(3), ["".join(f"tray {number % 7}\n" for number in range(40))]
    for number in range(12):
        lines = versions[-1].splitlines(keepends=True)
        for at in choose.choices([0, len(lines) - 1, *range(0, len(lines), 5)], k=2):
            lines[at : at + choose.randrange(2)] = [f"quince {number}\n"] * choose.randint(1, 2)
        versions.append("".join(lines).removesuffix(choose.choice(["", "\n"])))
    keys = [f"composer.content.version{number}" for number in range(len(versions))]
    bubbles = [
        uses("edit_file_v2", {"relativeWorkspacePath": "a"}, {"beforeContentId": before, "afterContentId": after})
        for before, after in pairwise(keys)
    ]
    messages = yielded(home, state, *bubbles, rows=zip(keys, versions, strict=True))
    first, *later = (result.edits for result in messages[1::2])
    assert (first, set(later)) == ((Edit("a", original=versions[0]),), {(Edit("a", as_left=True),)})
    file = home.write("work/a", "")
    file.write_bytes(versions[0].encode())
    for call, after in zip(messages[::2], versions[1:], strict=True):
        patch = f"--- a/a\n+++ b/a\n{call.edits[0].diff}".encode()
        subprocess.run([GIT, "-c", "core.autocrlf=false", "apply"], input=patch, cwd=file.parent, check=True)
        assert file.read_bytes() == after.encode()
    assert home.found("quince") == ["cursor:extra"]


def test_the_editors_diffs_originals_and_whole_reads(home, state):
    shown = {"precomputedDiff": {"lines": [{"type": "added", "content": "c = 3", "modifiedLineNumber": 1}]}}
    chunks = {"diff": {"chunks": [{"diffString": "  a\n- b\n+ c", "oldStart": 1, "newStart": 1}]}}
    replacing = uses("search_replace", {"file_path": "b.py", "old_string": "b", "new_string": "c"}, chunks)
    messages = yielded(
        home,
        state,
        uses("edit_file_v2", {"relativeWorkspacePath": "c.py"}, {}, additionalData=shown),
        replacing,
        replacing,
        uses("read_file", {"target_file": "b.py"}, {"contents": "a\nc\n", "totalLinesInFile": 3}),
        uses("read_file", {"target_file": "b.py"}, {"contents": "a", "totalLinesInFile": 3}),
        originalFileStates={"file:///srv/b.py": {"content": "a\nb\n", "firstEditBubbleId": "1"}},
    )
    assert messages[0].edits == (Edit("c.py", diff="@@\n+c = 3\n"),)
    assert messages[3].edits == (Edit("b.py", original="a\nb\n"),)
    assert messages[5].edits == (Edit("b.py", diff="@@ -1,2 +1,2 @@\n a\n-b\n+c\n"),)
    assert [each.whole_file for each in messages[7::2]] == [WholeFile("b.py", final_newline=False), None]


@pytest.mark.parametrize(("first_edit", "original"), [("0", "b\n"), ("1", "a\n")], ids=["earlier turn", "other text"])
def test_an_original_that_is_not_from_just_before_an_edit_gives_way_to_the_diff(home, state, first_edit, original):
    prompt, chunks = {"type": 1, "text": "Go."}, {"diff": {"chunks": [{"diffString": "- b\n+ c"}]}}
    replacing = uses("search_replace", {"file_path": "b.py", "old_string": "b", "new_string": "c"}, chunks)
    states = {"file:///srv/b.py": {"content": original, "firstEditBubbleId": first_edit}}
    (edit,) = yielded(home, state, prompt, prompt, replacing, originalFileStates=states)[-1].edits
    assert edit.original is None and edit.diff.endswith("-b\n+c\n")


def test_plans_merge_and_answers_are_the_users(home, state):
    todos = [{"id": "1", "content": "Sow", "status": "pending"}, {"id": "2", "content": "Water", "status": "pending"}]
    question = {"id": "q", "options": [{"id": "o", "label": "Oats"}]}
    *_, update, _, _, _, answer = yielded(
        home,
        state,
        uses("todo_write", {"todos": todos}),
        uses("todo_write", {"merge": True, "todos": [{"id": "1", "status": "completed"}]}),
        uses("ask_question", {"questions": [question]}, {"answers": [{"questionId": "q", "selectedOptionIds": ["o"]}]}),
    )
    assert update.plan == (Task("Sow", "completed", "1"), Task("Water", "pending", "2"))
    assert (answer.kind, answer.text) == ("user", "Oats")


def test_each_prompt_has_its_own_model_and_branch(home, state):
    prompts = [
        {"type": 1, "text": "Sow.", "modelInfo": {"modelName": model}, "gitStatusRaw": f"On branch {branch}\n"}
        for model, branch in (("gpt-5", "oats"), ("default", "rye"))
    ]
    messages = read_chat(home, state, *prompts, activeBranch={"branchName": "main"}).messages
    assert [(each.model, each.branch) for each in messages] == [("gpt-5", "oats"), (None, "rye")]


def test_chats_in_folders_of_their_own_stay_apart_and_thoughts_are_no_reply(home):
    for chat in ("oats", "rye"):
        text = f"user:\nSow {chat}.\nassistant:\n<think>\nToo early?\n</think>\nSown.\n"
        home.write(f".cursor/projects/p/agent-transcripts/{chat}/transcript.txt", text)
    assert {session: turns(transcript) for session, transcript in home.everything().items()} == {
        f"cursor:{chat}": [("user", f"Sow {chat}."), ("thinking", "Too early?"), ("assistant", "Sown.")]
        for chat in ("oats", "rye")
    }


@pytest.mark.parametrize(
    ("path", "script"),
    [
        (".cursor/chats/hash/one/store.db", "CREATE TABLE turns (text)"),
        (".cursor/chats/hash/one/store.db", "CREATE TABLE blobs AS SELECT 'a' id, zeroblob(4000) data"),
        (".cursor/chats/hash/one/chat.sqlite", "CREATE TABLE turns (text)"),
        (".cursor/projects/p/agent-transcripts/one.db", "CREATE TABLE turns (text)"),
        (STATE, "CREATE TABLE composerHeaders AS SELECT 'one' composerId"),
        (
            STATE,
            """CREATE TABLE cursorDiskKV AS SELECT 'composerData:one' key,
               json_object('name', 'Oats', 'conversationState', hex(zeroblob(99))) value""",
        ),
    ],
)
def test_a_chat_in_another_form_is_reported(home, path, script):
    execute(home.write(path, ""), script)
    assert {problem["kind"] for problem in home.json("reindex")["problems"]} - {"empty"} == {"unknown"}
