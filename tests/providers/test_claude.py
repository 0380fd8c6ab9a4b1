import json
import shutil

import pytest

from support.growing import read_by_line
from support.shown import said, tokens
from support.systems import with_slashes
from support.transcripts import Chat
from vibemem_providers import Edit, Machine, Request, Task, WholeFile
from vibemem_providers.claude import Claude

CWD = "/home/dev/code/tide-table"
PROJECT = ".claude/projects/-home-dev-code-tide-table"
ORIGINAL, FORK, WITH_AGENTS, EARLY, RESUMED = (f"claude:{c * 8}-{c * 4}-4{c * 3}-8{c * 3}-{c * 12}" for c in "abcef")
CI_EVENT = "<ci-monitor-event>The build is red.</ci-monitor-event>"
TEAMMATE = 'Another Claude session sent a message:\n<teammate-message teammate_id="a">Done.</teammate-message>'


def problems(home):
    with home.open() as memory:
        return [(problem.kind, problem.detail) for problem in memory.reindex().problems]


@pytest.fixture
def current(home):
    home.install("claude/current")
    return home.everything()


def test_a_session_reads_as_it_was_said(current):
    assert said(current[ORIGINAL]) == [
        ("user", "High tide is an hour off in summer. Why?"),
        ("thinking", "This smells of daylight saving."),
        ("tool_call", f"{CWD}/tides.py"),
        ("tool_result", "1\toffset = 0"),
        ("tool_call", "pytest -q"),
        ("tool_result", "collected 40 items\nFAILED test_solstice\n"),
        ("user", "Check the Azores too."),
        ("tool_call", "List the ports that keep summer time.\ndescription: Survey ports"),
        ("tool_result", "Horta and Brest."),
        ("tool_call", f"{CWD}/tides.py\nold_string: offset = 0\nnew_string: offset = zone.dst(day)"),
        ("tool_result", "Edited."),
        ("assistant", "The offset ignored daylight saving."),
        ("user", "Drop the almanac."),
        ("assistant", "The almanac is gone."),
        ("user", "Keep the almanac, café and all."),
        ("assistant", "It stays."),
        ("summary", "We corrected the summer offset."),
        ("user", "Ship it."),
    ]


def test_session_facts(current):
    session = current[ORIGINAL].session
    assert (session.title, session.cwd, session.branch) == ("Summer tide offset", CWD, "fix/dst")
    assert (session.model, session.headless) == ("claude-sonnet-4-5", False)


def test_each_response_is_counted_once_and_a_fork_counts_only_its_own(current):
    assert tokens(current[ORIGINAL]) == (700, 140, 7000)
    assert tokens(current[FORK]) == (100, 20, 1000)


def test_failures_files_and_rewinds_are_marked(current):
    messages = current[ORIGINAL].messages
    assert [message.index for message in messages if message.failed] == [4, 5]
    assert [message.index for message in messages if message.files_read] == [2]
    assert [message.index for message in messages if message.files_written] == [9]
    assert [message.text for message in messages if message.rewound] == ["Drop the almanac.", "The almanac is gone."]


def test_a_sub_agent_is_a_session_of_its_own(current):
    agent = current[f"{ORIGINAL}/a71"]
    assert (agent.session.parent, agent.session.title) == (ORIGINAL, "Survey ports")
    assert said(agent) == [("tool_call", "List the ports that keep summer time."), ("assistant", "Horta and Brest.")]


def test_a_fork_is_whole_but_its_copied_text_gives_one_hit(home, current):
    assert said(current[FORK])[:12] == said(current[ORIGINAL])[:12]
    assert home.found("solstice") == [ORIGINAL]
    assert home.found("lookup") == [FORK]


def test_a_fork_without_its_original_is_found(home):
    home.install("claude/current")
    (home.path / PROJECT / f"{ORIGINAL.removeprefix('claude:')}.jsonl").unlink()
    assert home.found("solstice") == [FORK]


def test_a_preview_stands_in_for_a_lost_side_file_but_never_replaces_it(home, machine, current):
    other = machine("desk")
    other.install("claude/current")
    for place in (home, other):
        next(place.path.rglob("b1.txt")).unlink()
    home.run("reindex", "--full")
    assert home.found("solstice") == [ORIGINAL]
    assert other.found("solstice") == []
    assert other.found("collected 40 items") == [ORIGINAL]


def test_a_side_file_is_only_looked_for_in_the_project(home):
    outside = home.write("elsewhere/tool-results/x.txt", "walrus")
    chat = Chat(home).shell("make", f"<persisted-output>\nSaved to: {outside}\n\nbuilding\n</persisted-output>")
    assert home.found("building") == [chat.id]
    assert home.found("walrus") == []


@pytest.mark.parametrize(
    ("content", "marks", "expected"),
    [
        ("A caveat.", {"isMeta": True}, None),
        ("<system-reminder>Be brief.</system-reminder>", {}, None),
        ("<session_context>\nA shell.\n</session_context>\nFix it.", {}, ("user", "Fix it.")),
        ("<ide_opened_file>a.py is open.</ide_opened_file>\nFix it.", {}, ("user", "Fix it.")),
        ("What is a <system-reminder> for?", {}, ("user", "What is a <system-reminder> for?")),
        ("<div>Why is this red?</div>", {}, ("user", "<div>Why is this red?</div>")),
        ("[Request interrupted by user]", {}, None),
        ("<local-command-stdout>Bye.</local-command-stdout>", {}, None),
        ("<command-name>/cost</command-name><command-args></command-args>", {}, None),
        ("<command-name>/model</command-name><command-args>opus</command-args>", {}, None),
        ("<command-name>/plan</command-name><command-args>the move</command-args>", {}, ("user", "/plan the move")),
        ("<command-message>init</command-message><command-name>/init</command-name>", {}, ("user", "/init")),
        ("<user-memory-input>Use tabs.</user-memory-input>", {}, ("user", "# Use tabs.")),
        ("<bash-input>ls</bash-input>", {}, ("tool_call", "ls")),
        ("<bash-stdout>a</bash-stdout><bash-stderr>b</bash-stderr>", {}, ("tool_result", "a\nb")),
        ("<task-notification><result>Nine.</result></task-notification>", {}, ("tool_result", "Nine.")),
        ("The build is green.", {"origin": {"kind": "channel"}}, ("tool_result", "The build is green.")),
        ('<system-reminder id="1">Be brief.</system-reminder>\nFix it.', {}, ("user", "Fix it.")),
        ("Operation stopped by hook: not now", {}, None),
        (CI_EVENT, {"origin": {"kind": "human"}}, ("tool_result", CI_EVENT)),
        (TEAMMATE, {}, ("tool_result", TEAMMATE)),
    ],
)
def test_what_is_written_under_the_user_role(home, content, marks, expected):
    chat = Chat(home)
    chat.append(chat.record("user", content) | marks).user("Hello.")
    transcript = home.everything()[chat.id]
    assert said(transcript)[:-1] == ([expected] if expected else [])
    is_telling = expected and expected[0] == "user"
    assert transcript.session.title == (expected[1].lstrip("# ") if is_telling else "Hello.")


def test_a_background_launch_keeps_its_news_and_loses_its_instructions(home):
    chat = Chat(home).tool("Agent", {"prompt": "Count."}, "Async agent launched. (An aside.)\nAdvice for the model.")
    assert said(home.everything()[chat.id])[1] == ("tool_result", "Async agent launched.")


def test_an_api_error_is_no_reply_and_a_recap_is_a_summary(home):
    chat = Chat(home).user("Hello.").assistant("Hi.")
    error = chat.record("assistant", [{"type": "text", "text": "API Error: 500"}])
    error["message"]["model"] = "<synthetic>"
    chat.append(error).append({"type": "system", "subtype": "away_summary", "content": "We said hello.", "uuid": "r"})
    transcript = home.everything()[chat.id]
    assert said(transcript) == [("user", "Hello."), ("assistant", "Hi."), ("summary", "We said hello.")]
    assert transcript.session.model == "claude-sonnet-4-5"


@pytest.mark.parametrize(("origin", "title"), [("user", "Mine"), ("auto", "Generated"), ("carried", "Generated")])
def test_a_custom_title_wins_only_if_the_person_chose_it(home, origin, title):
    chat = Chat(home).title("Mine").user("Hello.").append({"type": "ai-title", "aiTitle": "Generated"})
    home.write(chat.path.with_suffix("") / "custom-title.json", json.dumps({"customTitle": "Mine", "by": origin}))
    assert home.everything()[chat.id].session.title == title


def test_a_summary_record_titles_only_the_session_that_it_points_into(home):
    chat = Chat(home).user("Hello.").assistant("Hi.")
    chat.append({"type": "summary", "summary": "Greetings", "leafUuid": chat.previous})
    chat.append({"type": "summary", "summary": "Another matter", "leafUuid": "elsewhere"})
    assert home.everything()[chat.id].session.title == "Greetings"


def test_a_session_is_headless_until_someone_joins_it(home):
    chat = Chat(home)
    chat.marks["entrypoint"] = "sdk-cli"
    chat.user("Hello.")
    assert home.everything()[chat.id].session.headless
    chat.marks["entrypoint"] = "cli"
    chat.user("Again.")
    assert not home.everything()[chat.id].session.headless


def test_version_2_0_keeps_real_sub_agents_and_drops_warm_ups(home):
    home.install("claude/v2.0")
    assert problems(home) == []
    sessions = home.everything()
    assert set(sessions) == {WITH_AGENTS, f"{WITH_AGENTS}/a03"}
    assert sessions[f"{WITH_AGENTS}/a03"].session.title == "I will count the gauges."
    plan = "[completed] Fetch the gauges\n    Fetching the gauges\n[pending] Draw the chart"
    assert said(sessions[WITH_AGENTS])[1] == ("tool_call", plan)


def test_version_1_0_untangles_inline_sub_agents(home):
    home.install("claude/v1.0")
    agents = {shown.session.title: said(shown) for shown in home.everything().values() if shown.session.parent == EARLY}
    assert agents == {
        "Measure Brest.": [("tool_call", "Measure Brest."), ("assistant", "Brest rises six metres.")],
        "Measure Horta.": [("tool_call", "Measure Horta."), ("assistant", "Horta rises one metre.")],
    }


def test_version_1_0_resumes_by_copying_and_titles_the_earlier_session(home):
    home.install("claude/v1.0")
    sessions = home.everything()
    assert sessions[EARLY].session.title == "Harbour ranges compared"
    assert sessions[RESUMED].session.title == "Compare the two harbours."
    assert home.found("larger range") == [EARLY]
    assert home.found("Cadiz") == [RESUMED]


def test_bookkeeping_and_internal_helpers_are_neither_sessions_nor_problems(home):
    idle = Chat(home).title("Idle").append({"type": "file-history-snapshot"})
    Chat(home, "aprompt_suggestion-1", parent=idle).user("Guess the next prompt.").assistant("Run the tests.")
    home.write(idle.path.with_suffix("") / "subagents/workflows/run/journal.jsonl", '{"type":"started"}\n')
    assert problems(home) == []
    assert home.everything() == {}


def test_new_and_misshapen_records_are_reported_and_cost_nothing_else(home):
    chat = Chat(home).user("Before.").append({"type": "hologram"})
    chat.append(chat.record("assistant", [{"type": "melody"}])).append(chat.record("user", 7)).user("After.")
    assert [detail for kind, detail in problems(home) if kind == "unknown"] == ["hologram", "assistant/melody"]
    assert said(home.everything()[chat.id]) == [("user", "Before."), ("user", "After.")]


def test_copies_of_a_session_in_two_roots_are_one_session(home, current):
    expected = current[ORIGINAL]
    shutil.copytree(home.path / ".claude", home.path / ".config/claude")
    merged = home.everything()
    assert set(merged) == set(current)
    assert (merged[ORIGINAL].messages, tokens(merged[ORIGINAL])) == (expected.messages, tokens(expected))


def test_the_root_follows_its_variable(home):
    home.install("claude/v2.0")
    home.env["CLAUDE_CONFIG_DIR"] = str((home.path / ".claude").rename(home.path / "moved"))
    assert home.found("neap") == [WITH_AGENTS]


def test_wsl_adds_the_windows_root():
    assert "/mnt/c/Users/dev/.claude" in with_slashes(
        Claude().roots(Machine("/home/dev", {}, "linux", "/mnt/c/Users/dev"))
    )


def test_a_sub_agent_resumes_its_parent():
    assert Claude().resume("abc/a71", "").command == ("claude", "--resume", "abc")


@pytest.mark.parametrize(("settings", "days"), [("", 30), ('{"cleanupPeriodDays": 365}', 365), ("[1]", 30)])
def test_expiry_follows_the_settings(home, settings, days):
    assert Claude().expiry_days(str(home.write(".claude/settings.json", settings).parent)) == days


REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:"
IN_BACKGROUND = "Command running in background with ID: b1. Output is being written to: /tmp/b1"


def use(chat, name, arguments, output="ok", failed=False, **beside):
    call = f"toolu_{chat.count}"
    chat.append(chat.record("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}]))
    result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
    return chat.append(chat.record("user", [result]) | beside)


def yielded(home, chat):
    return read_by_line(Claude(), home.path / ".claude", chat.path)


@pytest.mark.parametrize(
    ("output", "failed", "beside", "ending"),
    [
        ("Exit code 3", False, {"toolUseResult": {"stdout": "Exit code 3"}}, ("ok", 0)),
        ("", False, {"toolUseResult": {"stdout": "", "returnCodeInterpretation": "No matches found"}}, ("ok", None)),
        ("Exit code 2\nThis step requires approval", True, {}, ("failed", 2)),
        ("Exit code 1\nPermission to push denied", True, {}, ("failed", 1)),
        ("Exit code 137\n[Request interrupted by user for tool use]", True, {}, ("cancelled", 137)),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", True, {}, ("cancelled", None)),
        ("This command requires approval", True, {}, ("denied", None)),
        (REFUSAL, True, {"toolDenialKind": "user-rejected"}, ("denied", None)),
        (REFUSAL, True, {"toolDenialKind": "user-rejected", "toolCallEnded": "stopped"}, ("cancelled", None)),
        (IN_BACKGROUND, False, {}, ("unknown", None)),
    ],
)
def test_how_a_command_ended(home, output, failed, beside, ending):
    chat = use(Chat(home), "Bash", {"command": "make"}, output, failed, **beside)
    call = home.everything()[chat.id].messages[0]
    assert (call.input, call.outcome, call.exit_status) == ({"command": "make"}, *ending)


@pytest.mark.parametrize(
    ("news", "ending"),
    [
        (("TaskOutput", "<status>running</status>"), ("unknown", None)),
        (("TaskOutput", "<status>completed</status>\n\n<exit_code>0</exit_code>"), ("ok", 0)),
        (("TaskStop", '{"message":"Successfully stopped task: b1 (make)"}'), ("cancelled", None)),
        ("<status>failed</status><summary>Background command failed with exit code 2</summary>", ("failed", 2)),
    ],
)
def test_a_background_command_ends_as_later_news_says(home, news, ending):
    chat = Chat(home).shell("make", IN_BACKGROUND)
    if isinstance(news, str):
        chat.user(f"<task-notification><task-id>b1</task-id>{news}</task-notification>")
    else:
        chat.tool(news[0], {"task_id": "b1"}, news[1])
    chat.tool("TaskOutput", {"task_id": "b1"}, "No task found", failed=True)
    assert yielded(home, chat)[0].command == "make"
    call = home.everything()[chat.id].messages[0]
    assert (call.outcome, call.exit_status) == ending


def test_what_is_typed_in_answer_to_a_call_is_the_persons_but_a_picked_option_is_not(home):
    chat = Chat(home).shell("rm -r tides", f"{REFUSAL}\nKeep them.", failed=True)
    chat.shell("ls", f"{REFUSAL}\nThe user wants to clarify these questions.", failed=True)
    questions = [{"question": text, "options": [{"label": "Brest, then Horta"}]} for text in ("Which?", "And?")]
    answers = 'User has answered your questions: "Which?"="Brest, then Horta", "And?"="Cadiz, too". You can now go on.'
    chat.tool("AskUserQuestion", {"questions": questions}, answers)
    assert [each.text for each in yielded(home, chat) if each.kind == "user"] == ["Keep them.", "Cadiz, too"]


def test_edits_keep_the_original_once_or_else_the_diff(home):
    def edit(old, new, original, **more):
        details = {"filePath": "/a", "oldString": old, "newString": new, "originalFile": original, **more}
        use(chat, "Edit", {"file_path": "/a", "old_string": old, "new_string": new}, toolUseResult=details)

    chat, hunk = Chat(home), {"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-c", "+d"]}
    edit("a", "c", "a\nb\n")
    edit("b", "", "c\nb\n")
    edit("c", "d", None, structuredPatch=[hunk])
    use(chat, "Write", {"file_path": "/b", "content": "e"}, "File created successfully at: /b")
    use(chat, "MultiEdit", {"file_path": "/b", "edits": [{"old_string": "x", "new_string": "y"}]}, "No.", failed=True)
    assert [each.edits for each in yielded(home, chat)] == [
        (Edit("/a", old="a", new="c"),),
        (Edit("/a", original="a\nb\n"),),
        (Edit("/a", old="b", new=""),),
        (Edit("/a", content="c\n", as_left=True),),
        (Edit("/a", old="c", new="d"),),
        (Edit("/a", diff="@@ -1,1 +1,1 @@\n-c\n+d\n", tabs_as_spaces=True),),
        (Edit("/b", content="e"),),
        (Edit("/b", created=True),),
        (Edit("/b", old="x", new="y"),),
        (),
    ]


@pytest.mark.parametrize(
    ("arguments", "output", "file", "expected"),
    [
        ({}, "1\ta\n2\t", {"content": "a\n", "numLines": 2, "totalLines": 2}, WholeFile("/a", 0, 1, "\t", True)),
        ({}, "  1→a", {"content": "a", "numLines": 1, "totalLines": 1}, WholeFile("/a", 0, 0, "→", False)),
        ({}, "1\ta\n2\t\n<system-reminder>Mind.</system-reminder>", None, WholeFile("", 0, 1, "\t", True)),
        ({}, "1\ta", {"content": "a", "numLines": 1, "totalLines": 9}, None),
        ({"limit": 1}, "1\ta", None, None),
        ({}, "1\ta\n<system-reminder>[Truncated: PARTIAL view]</system-reminder>", None, None),
        ({}, "1\t" + "a" * 2000, None, None),
    ],
)
def test_a_read_is_marked_only_if_it_shows_the_whole_file(home, arguments, output, file, expected):
    details = {"file": {"filePath": "/a", **file}} if file else None
    chat = use(Chat(home), "Read", {"file_path": "/a", **arguments}, output, toolUseResult=details)
    assert yielded(home, chat)[1].whole_file == expected


def test_a_notebook_is_rebuilt_from_what_its_edit_left(home):
    path, before, after = "/home/dev/code/shop-api/a.ipynb", '{"cells": ["one"]}\n', '{"cells": ["two"]}\n'
    details = {"notebook_path": path, "new_source": "two", "original_file": before, "updated_file": after}
    chat = Chat(home).user("Change the cell")
    use(chat, "NotebookEdit", {"notebook_path": path, "cell_id": "c1", "new_source": "two"}, toolUseResult=details)

    assert home.json("cat", path)["text"] == after
    [file] = home.json("diff", chat.id)["files"]
    assert (file["path"], f"-{before}+{after}" in file["patch"]) == ("a.ipynb", True)


def test_to_do_lists(home):
    chat = Chat(home).tool("TodoWrite", {"todos": [{"content": "Dig", "status": "completed"}]})
    chat.tool("TaskCreate", {"subject": "Sow"}, "Task #4 created successfully: Sow")
    chat.tool("TaskUpdate", {"taskId": "4", "status": "deleted"})
    assert [each.plan or each.task for each in yielded(home, chat) if each.plan or each.task] == [
        (Task("Dig", "completed"),),
        Task("Sow", "pending"),
        Task(id="4"),
        Task(None, "cancelled", "4"),
    ]


def test_requests_have_their_last_count_and_a_forked_agent_does_not_repeat_one(home):
    chat = Chat(home).user("Hello.")
    reply = chat.record("assistant", "Hi.")
    cache = {"cache_creation_input_tokens": 9, "cache_creation": {"ephemeral_1h_input_tokens": 4}}
    advice = [{"type": "message", "output_tokens": 5}, {"type": "advisor_message", "model": "big", "input_tokens": 70}]
    for number, usage in enumerate([{"output_tokens": 1}, {"output_tokens": 5, "iterations": advice}]):
        chat.append(last := reply | {"uuid": f"u{number}", "message": reply["message"] | {"usage": usage | cache}})
    [source] = Claude().discover([str(home.path / ".claude")], {})
    requests = {each.id: each[3:] for each in Claude().read(source, None) if isinstance(each, Request)}
    assert list(requests.values()) == [("claude-sonnet-4-5", 0, 5, 0, 9, 4), ("big", 70, 0, 0, 0, 0)]
    Chat(home, "a1", parent=chat).append(last).user("Go on.")
    assert sorted(tokens(each) for each in home.everything().values()) == [(0, 0, 0), (79, 5, 0)]


def test_a_message_has_its_own_branch_and_folder_and_its_pictures(home):
    chat = Chat(home, cwd=CWD).user("Hello.")
    chat.cwd, chat.branch = f"{CWD}/docs", "HEAD"
    chat.user([{"type": "image", "source": {"media_type": "image/png", "data": "aW1n"}}])
    assert [(each.text, each.branch, each.folder) for each in home.everything()[chat.id].messages] == [
        ("Hello.", "main", CWD),
        ("[image: png, 3 B]", None, f"{CWD}/docs"),
    ]


def test_a_session_that_starts_from_a_plan_is_titled_by_it(home):
    chat = Chat(home).user("Implement the following plan:\n\n# Move the gauges\n\nCarefully.")
    chat.user("Implement the following plan:\n\n# Paint them")
    assert home.everything()[chat.id].session.title == "Move the gauges"


def test_a_cowork_task_belongs_to_the_folder_that_it_was_given(home):
    home.install("claude/cowork")
    [task] = home.everything().values()

    assert said(task) == [("user", "Sort the clay invoices"), ("assistant", "They are sorted.")]
    assert (task.session.title, task.session.cwd) == ("Kiln invoices", "/home/dev/invoices")
    assert not task.session.headless
