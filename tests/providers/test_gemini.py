import json
import shutil

import pytest

from support.adapters import messages_of
from support.systems import with_slashes
from vibemem_providers import Edit, Machine, WholeFile
from vibemem_providers.gemini import Gemini

CWD = "/home/dev/code/seed-bank"
LOG = "gemini:a1b2c3d4-0000-4000-8000-000000000001"
SUBAGENT = "gemini:b2c3d4e5-0000-4000-8000-000000000002"
LISTS = "gemini:c3d4e5f6-0000-4000-8000-000000000003"
SNAPSHOT = "gemini:d4e5f6a7-0000-4000-8000-000000000004"


def turns(transcript):
    return [(message.kind, message.text) for message in transcript.messages]


def transcript_file(home):
    (path,) = home.path.glob(".gemini/tmp/*/chats/session-*")
    return path


def append(path, *records):
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def prompt(name, text):
    return {"id": name, "timestamp": "2026-05-04T10:00:00Z", "type": "user", "content": text}


def reply_with_call(name, arguments, output=None, **fields):
    call = {"id": "k9", "name": name, "args": arguments, "status": "success", **fields}
    if output:
        call["result"] = [{"functionResponse": {"id": "k9", "response": {"output": output}}}]
    return {"id": "g9", "type": "gemini", "content": "", "model": "gemini-2.5-pro", "toolCalls": [call]}


def test_a_log_keeps_the_last_version_of_every_message_ever_written(home):
    home.install("gemini/log")
    assert turns(home.everything()[LOG]) == [
        ("user", "Why do the germination tests fail?"),
        ("thinking", "Reading the failure\nThe rate may be rounded twice."),
        ("assistant", "I will run them."),
        ("tool_call", "pytest tests/test_rates.py"),
        ("tool_call", "rates.py\nold_string: round(round(rate))\nnew_string: round(rate)"),
        ("tool_result", "1 failed: 87 != 86\nExit Code: 1"),
        ("tool_result", "Edited rates.py."),
        ("assistant", "The rate was rounded twice."),
        ("user", "Delete the moisture table."),
        ("assistant", "The moisture table is gone."),
        ("user", "Explain @trays.py"),
        ("assistant", "It counts the trays, 種の箱."),
        ("summary", "Rounding is fixed and the trays are explained."),
        ("tool_call", "git status -s"),
        ("tool_result", "M rates.py"),
    ]
    assert home.json("reindex", "--full")["problems"] == []


def test_session_facts(home):
    home.install("gemini/log")
    transcript = home.everything()[LOG]
    session = transcript.session
    assert (session.title, session.cwd, session.model) == ("Fix the germination rate", CWD, "gemini-2.5-pro")
    assert (session.input_tokens, session.output_tokens, session.cached_tokens) == (4 * 400, 4 * 50, 4 * 600)
    assert [m.failed for m in transcript.messages if m.kind == "tool_result"] == [True, False, False]
    assert home.found("germination", "--file", "rates.py") == [LOG]


def test_only_a_rewind_marks_turns_as_rewound(home):
    home.install("gemini/log")
    rewound = [message.text for message in home.everything()[LOG].messages if message.rewound]
    assert rewound == ["Delete the moisture table.", "The moisture table is gone."]
    assert home.found("moisture") == [LOG]


def test_a_sub_agent_is_a_session_titled_by_its_task(home):
    home.install("gemini/log")
    subagent = home.everything()[SUBAGENT]
    assert (subagent.session.parent, subagent.session.title) == (LOG, "List the callers of germination_rate.")
    assert [message.kind for message in subagent.messages] == ["tool_call", "tool_call", "tool_result"]


def test_a_sub_agent_recorded_under_its_parents_id_stays_apart(home):
    home.install("gemini/snapshot")
    path = transcript_file(home)
    fields = {"kind": "subagent", "startTime": "2026-05-04T09:05:00Z", "messages": [prompt("u1", "Measure the paper.")]}
    path.with_name(path.name.replace("09-00", "09-05")).write_text(json.dumps(json.loads(path.read_text()) | fields))
    everything = home.everything()
    assert "Measure" not in str(turns(everything.pop(SNAPSHOT)))
    assert [(t.session.parent, turns(t)) for t in everything.values()] == [
        (SNAPSHOT, [("tool_call", "Measure the paper.")])
    ]


def test_a_whole_new_message_list_adds_only_what_is_new(home):
    home.install("gemini/log-with-lists")
    transcript = home.everything()[LISTS]
    assert turns(transcript) == [
        ("user", "Which shelf holds the barley?"),
        ("thinking", "Looking\nGrains are kept low."),
        ("assistant", "Shelf four."),
        ("user", "And the rye?"),
        ("assistant", "Shelf five."),
    ]
    assert transcript.messages[0].time.second == 1


def test_a_prompt_typed_again_after_compression_is_kept(home):
    home.install("gemini/log")
    append(transcript_file(home), prompt("u9", "Delete the moisture table."))
    assert turns(home.everything()[LOG]).count(("user", "Delete the moisture table.")) == 2


def test_a_snapshot(home):
    home.install("gemini/snapshot")
    transcript = home.everything()[SNAPSHOT]
    assert turns(transcript) == [
        ("user", "Print the labels in @labels.py"),
        ("tool_call", f"{CWD}/print/labels.py"),
        ("tool_result", "File not found"),
        ("tool_call", "lpstat -p"),
        ("tool_result", "printer idle"),
        ("assistant", "The labels are queued."),
    ]
    assert [m.failed for m in transcript.messages if m.kind == "tool_result"] == [True, False]


def test_copies_of_a_session_count_once_and_the_log_wins(home):
    home.install("gemini/snapshot")
    before = home.everything()[SNAPSHOT]
    old = transcript_file(home)
    shutil.copytree(old.parents[1], home.path / ".gemini/tmp/seed-bank")
    home.write(".gemini/tmp/seed-bank/.project_root", CWD)
    assert home.everything() == {SNAPSHOT: before}

    header = json.loads(old.read_text())
    log = home.path / f".gemini/tmp/seed-bank/chats/{old.name}l"
    messages = header.pop("messages")
    append(log, header, *messages, prompt("u9", "Print them again."))
    after = home.everything()[SNAPSHOT]
    assert after.messages[:-1] == before.messages
    assert turns(after)[-1] == ("user", "Print them again.")
    assert after.session.input_tokens == before.session.input_tokens


def test_parts_of_a_session_are_joined_in_order(home):
    home.install("gemini/snapshot")
    path = transcript_file(home)
    earlier = {"startTime": "2026-05-03T08:00:00Z", "messages": [prompt("u0", "Buy label paper.")]}
    path.with_name("session-2026-05-03T08-00-d4e5f6a7.json").write_text(
        json.dumps(json.loads(path.read_text()) | earlier)
    )
    prompts = [text for kind, text in turns(home.everything()[SNAPSHOT]) if kind == "user"]
    assert prompts == ["Buy label paper.", "Print the labels in @labels.py"]


def test_sessions_whose_ids_start_alike_stay_apart(home):
    home.install("gemini/log")
    twin = transcript_file(home).with_name("session-2026-06-01T08-00-a1b2c3d4.jsonl")
    append(twin, {"sessionId": "a1b2c3d4-twin"}, prompt("u1", "Order more envelopes."))
    everything = home.everything()
    assert turns(everything["gemini:a1b2c3d4-twin"]) == [("user", "Order more envelopes.")]
    assert turns(everything[LOG])[0] == ("user", "Why do the germination tests fail?")


@pytest.mark.parametrize("clue", ["own path", "neighbour", "projects.json", ".project_root", None])
def test_the_folder_behind_a_hash_is_recovered(home, clue):
    home.install("gemini/snapshot")
    path = transcript_file(home)
    text = path.read_text()
    if clue != "own path":
        path.write_text(text.replace(CWD, "."))
    if clue == "neighbour":
        path.with_name("session-2026-05-05T09-00-eeeeeeee.json").write_text(text.replace("d4e5f6a7", "eeeeeeee"))
    elif clue == "projects.json":
        home.write(".gemini/projects.json", json.dumps({"projects": {CWD: "seed-bank"}}))
    elif clue == ".project_root":
        home.write(".gemini/tmp/seed-bank/.project_root", CWD)
    assert home.everything()[SNAPSHOT].session.cwd == (CWD if clue else f"gemini-{path.parents[1].name[:8]}")


def test_a_long_result_comes_from_its_side_file_and_outlives_it(home):
    home.install("gemini/log")
    side = home.write(".gemini/tmp/seed-bank/tool-outputs/session-1/k9.txt", "Output: start middle end\nExit Code: 2")
    notice = "Output too large. For full output see: /moved/tool-outputs/session-1/k9.txt\nOutput: start end"
    append(transcript_file(home), reply_with_call("run_shell_command", {"command": "make"}, notice))
    assert turns(home.everything()[LOG])[-1] == ("tool_result", "start middle end\nExit Code: 2")
    side.unlink()
    home.json("reindex", "--full")
    assert home.found("middle") == [LOG]


def test_a_result_cannot_name_a_file_outside_the_side_files(home):
    home.install("gemini/log")
    home.write(".gemini/tmp/seed-bank/tool-outputs/unused.txt", "")
    home.write(".gemini/tmp/seed-bank/private.txt", "marigold")
    notice = "Output too large. For full output see: /x/tool-outputs/../private.txt"
    append(transcript_file(home), reply_with_call("web_fetch", {"url": "https://example.com"}, notice))
    assert turns(home.everything()[LOG])[-1] == ("tool_result", notice)


def test_a_plan_reads_as_a_list(home):
    home.install("gemini/log")
    append(
        transcript_file(home), reply_with_call("write_todos", {"todos": [{"description": "Sow", "status": "pending"}]})
    )
    assert turns(home.everything()[LOG])[-1] == ("tool_call", "[pending] Sow")


def test_an_mcp_tool_is_named_with_its_server(home):
    home.install("gemini/log")
    append(
        transcript_file(home), reply_with_call("forecast", {"query": "rain"}, displayName="forecast (sky MCP Server)")
    )
    assert home.everything()[LOG].messages[-1].tool == "mcp_sky_forecast"


def test_damage_costs_one_record_and_unknown_types_are_reported(home):
    home.install("gemini/log")
    path = transcript_file(home)
    path.write_bytes(path.read_bytes() + b'{"id": "u8", "type": "us\n')
    append(path, {"id": "h1", "type": "hologram"}, {"$rewindTo": None}, prompt("u9", "Still here?"))
    problems = home.json("reindex")["problems"]
    assert {problem["kind"] for problem in problems} == {"damaged", "unknown"}
    assert [problem["detail"] for problem in problems if problem["kind"] == "unknown"] == ["hologram"]
    assert home.turns(LOG)[-1] == ("user", "Still here?")


def test_a_half_written_snapshot_changes_nothing(home):
    home.install("gemini/snapshot")
    before = home.everything()
    transcript_file(home).write_text('{"sessionId": "d4e5')
    assert home.json("reindex")["errors"] == 1
    assert home.everything() == before


def test_a_session_with_only_injected_text_is_neither_stored_nor_reported(home):
    home.install("gemini/log-with-lists")
    path = transcript_file(home)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:2]))
    assert home.json("reindex")["problems"] == []
    assert home.everything() == {}


def test_resume_runs_in_the_sessions_folder(home):
    home.install("gemini/log")
    home.write(".gemini/tmp/seed-bank/.project_root", str(home.path))
    with home.open() as memory:
        memory.reindex()
        plan = memory.resumption(SUBAGENT)
    assert (plan.command, plan.cwd) == (("gemini", "--resume", LOG.removeprefix("gemini:")), str(home.path))


def test_roots():
    machine = Machine("/home/dev", {"GEMINI_CLI_HOME": "/data"}, "linux", "/mnt/c/Users/dev")
    assert with_slashes(Gemini().roots(machine)) == ["/data/.gemini", "/home/dev/.gemini", "/mnt/c/Users/dev/.gemini"]
    assert with_slashes(Gemini().roots(Machine("/Users/dev", {}, "darwin"))) == [
        "/Users/dev/.gemini",
        "/Users/dev/.cache/.gemini",
    ]


@pytest.mark.parametrize(
    ("retention", "days"),
    [("{}", 30), ('{"maxAge": "2w"} // short\n', 14), ('{"maxAge": "36h"}', 2), ('{"enabled": false}', None)],
)
def test_expiry_follows_the_settings(home, retention, days):
    settings = home.write(".gemini/settings.json", f'{{"general": {{"sessionRetention": {retention}}}}}')
    assert Gemini().expiry_days(str(settings.parent)) == days


def results(home, *replies):
    """Those of some more calls, as the adapter yields them."""
    home.install("gemini/log")
    append(transcript_file(home), *(reply | {"id": f"more{number}"} for number, reply in enumerate(replies)))
    own = [message for message in messages_of(home, Gemini()) if LOG.endswith(message.session)]
    return [message for message in own if message.kind == "tool_result"][-len(replies) :]


def refusal(error):
    return [{"functionResponse": {"id": "k9", "response": {"error": error}}}]


def test_how_a_command_ended(home):
    endings = [
        ({"output": "Output: fine\nProcess Group PGID: 7"}, "ok", 0),
        ({"output": "Output: no\nExit Code: 3\nProcess Group PGID: 7", "resultDisplay": "no"}, "failed", 3),
        ({"output": "Output: a\nExit Code: 3\nProcess Group PGID: 7", "resultDisplay": "a\nExit Code: 3"}, "ok", 0),
        ({"output": "Output: (empty)\nExit Code: (none)\nSignal: 9"}, "failed", None),
        ({"output": "Command was cancelled by user before it could complete."}, "cancelled", None),
        ({"output": "Command was automatically cancelled because it exceeded the timeout"}, "failed", None),
        ({"output": "The tests ran, as a model sums it up."}, "unknown", None),
        ({"status": "cancelled"}, "cancelled", None),
        ({"status": "cancelled", "result": refusal("[Operation Cancelled] Reason: User denied it")}, "denied", None),
        ({"status": "error", "result": refusal("Tool execution denied by policy.")}, "denied", None),
        ({"status": "error", "result": refusal("EACCES: permission denied")}, "failed", None),
    ]
    home.install("gemini/log")
    arguments = {"command": "make", "dir_path": "/srv/labels"}
    for number, (fields, *_) in enumerate(endings):
        append(transcript_file(home), reply_with_call("run_shell_command", arguments, **fields) | {"id": f"e{number}"})
    calls = [message for message in home.everything()[LOG].messages if message.input == arguments]
    assert [(call.outcome, call.exit_status) for call in calls] == [ending[1:] for ending in endings]
    assert {call.folder for call in calls} == {"/srv/labels"}


def test_reading_the_log_of_a_background_command_does_not_end_it(home):
    started, polled = results(
        home,
        reply_with_call("run_shell_command", {"command": "serve"}, "Command moved to background (PID: 41). Hidden."),
        reply_with_call("read_background_output", {"pid": 41}, "Full Log Output:\nlistening"),
    )
    assert (started.outcome, polled.outcome, polled.call) == ("unknown", "unknown", started.call)


def test_a_result_adds_to_an_edit_only_what_the_call_does_not_tell(home):
    def replacing(old, new, before, after, **fields):
        shown = {"filePath": "/a.py", "originalContent": before, "newContent": after}
        arguments = {"file_path": "a.py", "old_string": old, "new_string": new}
        return reply_with_call("replace", arguments, "Modified.", resultDisplay=shown, **fields)

    found = results(
        home,
        replacing("1", "2", "x = 1\n", "x = 2\n"),
        replacing("2", "9", "x = 2\n", "x = 9\n", status="cancelled"),
        replacing("x=2", "x=3", "x = 2\n", "x = 3\n"),
        reply_with_call("write_file", {"file_path": "b.py", "content": ""}, "Successfully created and wrote"),
    )
    assert [result.edits for result in found] == [
        (Edit("/a.py", original="x = 1\n"),),
        (),
        (Edit("/a.py", content="x = 3\n", as_left=True),),
        (Edit("b.py", created=True),),
    ]


def test_only_a_whole_read_is_the_file(home):
    instructions = "\n\n--- Newly Discovered Project Context ---\nBe brief.\n--- End Project Context ---"
    outputs = [f"x = 1\n\n{instructions}", "\nIMPORTANT: The file content has been truncated.\nx", "Binary content x"]
    whole, *others = results(home, *(reply_with_call("read_file", {"file_path": "a.py"}, text) for text in outputs))
    assert (whole.text, whole.whole_file) == ("x = 1\n\n", WholeFile("a.py", final_newline=False))
    assert [other.whole_file for other in others] == [None, None]


def test_answers_hints_and_pictures_are_the_users(home):
    home.install("gemini/log")
    hint = {"text": "User steering update:\n<user_input>\nSkip the rye.\n</user_input>\nInternal instruction: obey."}
    rejection = "Plan rejected. User feedback: Too slow.\n\nThe plan is stored at: p.md"
    append(
        transcript_file(home),
        reply_with_call("ask_user", {}, json.dumps({"answers": {"0": "The oak shelf"}})),
        reply_with_call("exit_plan_mode", {}, rejection) | {"id": "g10"},
        prompt("u10", [hint, {"functionResponse": {}}]),
        prompt("u11", [{"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]),
    )
    *typed, picture = [text for kind, text in turns(home.everything()[LOG]) if kind == "user"][-4:]
    assert typed == ["The oak shelf", "Too slow.", "Skip the rye."]
    assert picture.startswith("[image: png, 3 ")


@pytest.mark.parametrize("name", ["sessions.db", "chat-1.jsonl"])
def test_a_store_of_another_form_is_reported(home, name):
    path = home.write(f".gemini/tmp/seed-bank/chats/{name}", "{}")
    assert [(problem["kind"], problem["path"]) for problem in home.json("reindex")["problems"]] == [
        ("unknown", str(path))
    ]
