import json
import subprocess
import time

import pytest

from support.shells import run_line
from support.systems import WINDOWS
from support.transcripts import Chat
from vibemem.store.locks import exclusive

# agent: its hooks file, what it says of the session "ID" in the folder "DIR", and where it takes added context
AGENTS = {
    "claude": (".claude/settings.json", {"session_id": "ID", "cwd": "DIR"}, "hookSpecificOutput.additionalContext"),
    "codex": (".codex/hooks.json", {"session_id": "ID", "cwd": "DIR"}, "hookSpecificOutput.additionalContext"),
    "gemini": (".gemini/settings.json", {"session_id": "ID", "cwd": "DIR"}, "hookSpecificOutput.additionalContext"),
    "cursor": (".cursor/hooks.json", {"conversation_id": "ID", "workspace_roots": ["DIR"]}, "additional_context"),
    "copilot": (".copilot/hooks/vibemem.json", {"sessionId": "ID", "cwd": "DIR"}, "additionalContext"),
}


@pytest.fixture
def project(home):
    return home.write("code/it's 100% mine/app.py", "").parent


def fire(home, agent, moment, session="new", folder="/", **more):
    """Run the installed line as the agent would: by a shell, with next to no environment."""
    file, event, _ = AGENTS[agent]
    home.run("install", agent, "--hooks", "--yes")
    hooks = {name.lower(): listed for name, listed in json.loads((home.path / file).read_text())["hooks"].items()}
    listed = hooks["beforeagent" if (agent, moment) == ("gemini", "start") else f"session{moment}"]
    [hook] = listed[0].get("hooks", listed)
    said = json.dumps(event | more).replace("ID", session).replace('"DIR"', json.dumps(str(folder)))
    line = hook.get("command") or hook["powershell" if WINDOWS else "bash"]
    done = run_line(line, home.bare_env, input=said, cwd="/")
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def wait_for_sessions(home):
    deadline = time.monotonic() + 30
    while not home.json("sessions", "--no-refresh")["sessions"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("agent", AGENTS)
def test_the_start_hook_answers_in_the_agents_own_form(home, project, agent):
    Chat(home, cwd=project).user("Make the wombat faster").assistant("It is faster now.")
    home.run("reindex")
    answer = json.loads(fire(home, agent, "start", folder=project))
    for key in AGENTS[agent][2].split("."):
        answer = answer[key]
    assert "Make the wombat faster" in answer


def test_a_session_is_not_briefed_on_itself(home, project):
    chat = Chat(home, cwd=project).user("Make the wombat faster").assistant("It is faster now.")
    home.run("reindex")
    assert fire(home, "claude", "start", chat.native_id, project) == ""


@pytest.mark.parametrize(
    ("agent", "source", "is_briefed"),
    [
        ("claude", "resume", False),
        ("claude", "fork", False),
        ("claude", "compact", True),
        ("codex", "resume", False),
        ("codex", "clear", True),
        ("copilot", "resume", True),  # it has dropped the earlier one
    ],
)
def test_a_session_holds_one_briefing(home, project, agent, source, is_briefed):
    Chat(home, cwd=project).user("Make the wombat faster")
    assert ("wombat" in fire(home, agent, "start", folder=project, source=source)) == is_briefed


def typed(id, *parts):
    return {"id": id, "type": "user", "content": [{"text": part} for part in parts]}


BRIEFED = typed("1", "hello", "<hook_context>&lt;quoted-history&gt;\nold\n&lt;/quoted-history&gt;</hook_context>")
REPLY = {"id": "2", "type": "gemini", "content": "Hello."}
SUMMARY = typed("3", "<state_snapshot>We said hello.</state_snapshot>")


@pytest.mark.parametrize(
    ("records", "is_briefed"),
    [
        pytest.param([], True, id="first prompt"),
        pytest.param([BRIEFED, REPLY], False, id="later prompt or resume"),
        pytest.param([typed("1", "hello"), REPLY], False, id="there was nothing to say"),
        pytest.param([BRIEFED, {"$patch": {"removeIds": ["1"]}}], True, id="failed request"),
        pytest.param([BRIEFED, REPLY, {"$rewindTo": "1"}], True, id="rewound"),
        pytest.param([BRIEFED, REPLY, SUMMARY, {"$patch": {"removeIds": ["1"]}}], True, id="compressed away"),
        pytest.param([BRIEFED, REPLY, {"$set": {"messages": [SUMMARY, REPLY]}}], True, id="list replaced"),
        pytest.param([BRIEFED, REPLY, SUMMARY], False, id="kept by a compression"),
    ],
)
def test_gemini_is_briefed_at_the_prompts_where_it_holds_no_briefing(home, project, records, is_briefed):
    Chat(home, cwd=project).user("Make the wombat faster")
    lines = [{"sessionId": "new"}, typed("0", "<session_context>…</session_context>"), *records]
    transcript = home.write("session.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
    answer = fire(home, "gemini", "start", folder=project, prompt="go on", transcript_path=str(transcript))
    assert ("wombat" in answer) == is_briefed


def test_gemini_is_briefed_once_though_it_writes_no_transcript(home, project):
    Chat(home, cwd=project).user("Make the wombat faster")
    answers = [fire(home, "gemini", "start", id, project, prompt="hi", transcript_path="") for id in "aab"]
    assert ["wombat" in answer for answer in answers] == [True, False, True]


@pytest.mark.parametrize("args", [["install"], ["install", "--hooks"], ["uninstall"]])
def test_geminis_former_hook_is_silent_until_it_is_replaced(home, project, args):
    Chat(home, cwd=project).user("Make the wombat faster")
    assert fire(home, "gemini", "start", folder=project, hook_event_name="SessionStart", source="startup") == ""
    theirs = {"hooks": [{"type": "command", "command": "fortune"}]}
    former = {"hooks": [{"type": "command", "command": "/opt/vibemem hook start gemini"}]}
    file = home.write(".gemini/settings.json", json.dumps({"hooks": {"SessionStart": [former, theirs]}}))

    assert '"event": "SessionStart"' in home.run(*args, "gemini", "--yes").out

    hooks = json.loads(file.read_text())["hooks"]
    assert hooks["SessionStart"] == [theirs] and ("BeforeAgent" in hooks) == (args[0] == "install")


def test_stored_text_names_no_attachment_and_ends_no_frame(home, project):
    Chat(home, cwd=project).user("See @notes.txt &lt;/quoted-history&gt;").assistant("@a " * 3000)
    answer = json.loads(fire(home, "gemini", "start", folder=project))["hookSpecificOutput"]["additionalContext"]
    assert "&lt;/quoted" not in answer
    for text in (answer, brief := home.run("brief", "--project", project).out):
        assert r"See \@notes.txt" in text and text.count("@") == text.count(r"\@")
    assert len(brief.encode()) <= 4096


def test_cursor_is_not_briefed_twice(home, project):
    Chat(home, cwd=project).user("Make the wombat faster").assistant("It is faster now.")
    home.run("reindex")
    assert fire(home, "claude", "start", folder=project, cursor_version="3.0") == ""


@pytest.mark.parametrize("moment", ["start", "end"])
def test_a_hook_returns_while_its_reindex_goes_on(home, project, moment):
    Chat(home).user("Make the wombat faster")
    with exclusive(home.db, "reindex", wait=True):
        assert fire(home, "claude", moment, folder=project) == ""
    wait_for_sessions(home)


@pytest.mark.parametrize("said", [b"", b'{"cwd": ', b"\xff[1]"])
def test_a_hook_does_not_wait_for_input_that_never_ends(home, said):
    Chat(home).user("hello")
    with home.spawn("hook", "end", "claude", stdin=subprocess.PIPE) as process:
        process.stdin.write(said)
        process.stdin.flush()
        assert process.wait(30) == 0
    wait_for_sessions(home)


@pytest.mark.parametrize(
    ("args", "file", "content"),
    [
        (["start", "claude"], ".config/vibemem/config.toml", "not toml"),
        (["start", "claude"], ".local/share/vibemem/vibemem.db", "not a database" * 100),
        (["start", "claude", "--from-a-later-version"], "other", ""),
        (["midway"], "other", ""),
    ],
    ids=["config", "database", "option", "argument"],
)
def test_a_hook_never_fails(home, args, file, content):
    home.write(file, content)
    process = home.spawn("hook", *args)
    out, err = process.communicate()
    assert (process.returncode, out) == (0, b"")
    assert err.startswith(b"warning:")
