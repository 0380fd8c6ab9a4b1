import json
import shutil

import pytest

from support.growing import assert_pieces_equal_whole
from support.shown import said, tokens
from support.transcripts import Chat
from vibemem_providers import Machine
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
    assert "/mnt/c/Users/dev/.claude" in Claude().roots(Machine("/home/dev", {}, "linux", "/mnt/c/Users/dev"))


def test_a_sub_agent_resumes_its_parent():
    assert Claude().resume("abc/a71", "").command == ("claude", "--resume", "abc")


@pytest.mark.parametrize(("settings", "days"), [("", 30), ('{"cleanupPeriodDays": 365}', 365), ("[1]", 30)])
def test_expiry_follows_the_settings(home, settings, days):
    assert Claude().expiry_days(str(home.write(".claude/settings.json", settings).parent)) == days


@pytest.mark.parametrize("layout", ["current", "v2.0", "v1.0"])
def test_reading_in_pieces_gives_what_reading_at_once_gives(machine, layout):
    # In 1.0 a file's first line may title another session, which is not read again for it.
    assert_pieces_equal_whole(machine, f"claude/{layout}", seed=1, from_line=int(layout == "v1.0"))
