import json
from datetime import timedelta

import pytest

from support.repositories import REMOTE, cloned_from, repository
from support.transcripts import START, Chat
from vibemem import Memory
from vibemem.demo import build

PROJECT = "/home/dev/code/shop-api"
LATER = START + timedelta(days=1)


def last_session(home, project=PROJECT):
    return home.json("brief", "--project", project)["last_session"]


def test_it_hands_off_the_last_session(home):
    older = Chat(home, "older").user("Set up the project").assistant("Set up.")
    chat = Chat(home, at=LATER, branch="fix/login").user("hi").user("Stop the login loop")
    todos = [{"content": "Find the cause", "status": "completed"}, {"content": "Add a test", "status": "pending"}]
    chat.tool("TodoWrite", {"todos": todos})
    chat.tool("Edit", {"file_path": f"{PROJECT}/src/auth.py"}).tool("Read", {"file_path": f"{PROJECT}/read.py"})
    chat.tool("Edit", {"file_path": f"{PROJECT}/refused.py"}, "No match", failed=True)
    for attempt in range(3):
        chat.tool(
            "Bash", {"command": "pytest -q", "description": f"Try {attempt}"}, "Exit code 1\n1 failed, 2 passed", True
        )
    chat.shell("ruff check", "E501", failed=True).shell("ruff check").shell("grep -r absent .", "", failed=True)
    chat.shell("git log --oneline", "0000aaa Someone else's work")
    chat.shell('git commit -m "Refresh once"', "[fix/login 3f2a9c1] Refresh once\n 1 file changed")
    chat.user("Is it done?").assistant("The loop is gone.\n\nOne test still fails.")

    assert home.run("brief", "--project", PROJECT).out.splitlines()[2:-2] == [
        f"Last session: {chat.id} · Stop the login loop",
        "shop-api (fix/login) · laptop · 2026-03-02 09:02 · 28 messages",
        "Goal [1]:",
        "> Stop the login loop",
        "Last prompt [26]:",
        "> Is it done?",
        "Last answer [27]:",
        "> The loop is gone.",
        "> One test still fails.",
        "Open plan items:",
        "- [pending] Add a test",
        "Files written:",
        "- src/auth.py",
        "Failed commands:",
        "- [14] pytest -q ×3 → 1 failed, 2 passed",
        "- [16] ruff check (passed later)",
        "Commits:",
        "- 3f2a9c1 Refresh once",
        "Other recent sessions:",
        f"- {older.id} · 2026-03-01 09:00 · Set up the project",
    ]


def test_an_empty_memory_is_told_in_words(home):
    assert "no earlier session or note in any project." in home.run("brief", "--project", "*").err


def test_with_nothing_to_say_it_prints_nothing(home, monkeypatch):
    monkeypatch.chdir(home.write("code/notes.txt", "").parent)
    Chat(home, cwd=home.path / "code/below").user("Another project, below this folder")
    outcome = home.run("brief")
    assert (outcome.status, outcome.out) == (0, "")
    assert home.json("brief")["text"] == ""


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (lambda chat: chat, None),
        (lambda chat: chat.user("<task-notification><summary>Server stopped</summary></task-notification>"), None),
        (lambda chat: chat.user("exit"), None),
        (lambda chat: chat.user("And the docs?"), "the last prompt got no answer"),
        (lambda chat: chat.shell("make"), "it stopped in the middle of its work"),
        (lambda chat: chat.user("Go on").assistant("API Error: 529"), "it ended on an error or a usage limit"),
    ],
)
def test_it_says_whether_the_session_was_cut_off(home, ending, reason):
    ending(Chat(home).user("Build it").assistant("Built."))
    last = last_session(home)
    assert (last["cut_off"], last["last_answer"]["text"]) == (reason, "Built.")


def test_a_short_prompt_that_set_the_agent_to_work_is_the_goal(home):
    Chat(home).user("hi").assistant("Hello.").user("/changelog").shell("git log").user("Make it a little shorter")
    assert last_session(home)["goal"]["text"] == "/changelog"


def test_a_persons_own_session_comes_before_later_runs(home):
    script = Chat(home, "script", at=LATER)
    script.marks["entrypoint"] = "sdk-cli"
    script.user("Summarise the logs").assistant("Quiet.")
    assert last_session(home)["session"] == script.id
    own = Chat(home, "own").user("Split the billing module")
    Chat(home, "helper", at=LATER, parent=own).user("Move the tax code").tool("Write", {"file_path": "tax.py"})
    last = last_session(home)
    assert (last["session"], last["files_written"]) == (own.id, ["tax.py"])


def test_worktrees_and_subfolders_share_a_briefing_and_namesakes_do_not(home):
    main = home.write("work/api/.git/HEAD", "").parents[1]
    tree = home.write("work/feature/.git", f"gitdir: {main}/.git/worktrees/feature").parent
    inner = home.write("work/api/src/a.py", "").parent
    chat = Chat(home, cwd=tree).user("Work in the worktree")
    namesake = Chat(home, "namesake", cwd=home.path / "hobby/api", at=LATER).user("Another api")
    assert [last_session(home, folder)["session"] for folder in (main, tree, inner)] == [chat.id] * 3
    assert last_session(home, "api")["session"] == namesake.id


def test_a_session_from_another_machine_is_handed_off(home, machine, tmp_path):
    desktop = machine("desktop")
    chat = (
        Chat(desktop, cwd="C:\\code\\shop-api")
        .user("Port it")
        .tool("Write", {"file_path": "C:\\code\\shop-api\\src\\Win.py"})
    )
    desktop.run("reindex")
    cloned_from(desktop, REMOTE)
    desktop.run("export", tmp_path / "sessions")
    home.run("import", tmp_path / "sessions", "--own")
    last = home.json("brief", "--project", repository(home, "api", REMOTE))["last_session"]
    assert (last["session"], last["host"], last["files_written"]) == (chat.id, "desktop", ["src/Win.py"])


def test_tasks_that_change_one_at_a_time_are_replayed(home):
    chat = Chat(home).user("Ship it")
    for number, subject in enumerate(["Build", "Test", "Tag", "Announce"], 1):
        chat.tool("TaskCreate", {"subject": subject}, f"Task #{number} created successfully: {subject}")
    for number, status in [("1", "completed"), ("2", "in_progress"), ("4", "deleted")]:
        chat.tool("TaskUpdate", {"taskId": number, "status": status})
    assert last_session(home)["open_items"] == [
        {"status": "in_progress", "text": "Test"},
        {"status": "pending", "text": "Tag"},
    ]


def test_quiet_and_amended_commits(home):
    chat = Chat(home).user("Commit as you go")
    chat.shell("git commit -m Draft", "[main (root-commit) aaaaaa1] Draft")
    chat.shell("git commit --amend -m First", "[main bbbbbb2] First")
    chat.shell("git commit -qm \"$(cat <<'EOF'\nSecond\n\nBody\nEOF\n)\"", "")
    chat.shell("git commit -qm 'Third' && git push", "To host:x\n   bbbbbb2..cccccc3  main -> main")
    chat.shell("git commit -m Refused", "hook failed", failed=True).shell('echo "git commit -m Quoted"')
    commits = [(commit["hash"], commit["subject"]) for commit in last_session(home)["commits"]]
    assert commits == [("cccccc3", "Third"), (None, "Second"), ("bbbbbb2", "First")]


def test_slow_codex_commands_are_judged_by_their_later_output(home):
    def call(name, arguments, output, state):
        id = f"call_{len(items)}"
        envelope = f"Chunk ID: 1\nWall time: 1 seconds\nProcess {state}\nOutput:\n{output}"
        items.append({"type": "function_call", "name": name, "arguments": json.dumps(arguments), "call_id": id})
        items.append({"type": "function_call_output", "call_id": id, "output": envelope})

    items = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Test, then commit"}]}]
    call("exec_command", {"cmd": "make test"}, "", "running with session ID 7")
    call("exec_command", {"cmd": "git commit -m Slow"}, "", "running with session ID 8")
    call("write_stdin", {"session_id": 7}, "2 tests have failed", "exited with code 1")
    call("write_stdin", {"session_id": 8}, "[main abc1234] Slow\n 1 file changed", "exited with code 0")
    thread = "01a1f01c-1658-7476-980b-3373a7f0c99e"
    records = [("session_meta", {"id": thread, "cwd": PROJECT}), *(("response_item", item) for item in items)]
    lines = [json.dumps({"timestamp": START.isoformat(), "type": type, "payload": body}) for type, body in records]
    home.write(f".codex/sessions/2026/03/01/rollout-2026-03-01T09-00-00-{thread}.jsonl", "\n".join(lines) + "\n")
    last = last_session(home)
    assert [(run["command"], run["error"]) for run in last["failed_commands"]] == [("make test", "2 tests have failed")]
    assert last["commits"] == [{"hash": "abc1234", "subject": "Slow"}]


def test_a_very_long_session_fits_any_budget_and_keeps_every_part(home):
    chat = Chat(home).user("目标 " * 5000)
    for number in range(400):
        chat.tool("Write", {"file_path": f"目录/{number}.py"}).shell(f"make 目标{number}", "错误 " * 100, failed=True)
    chat.tool("TodoWrite", {"todos": [{"content": f"任务 {number} " * 30} for number in range(50)]})
    chat.shell("git commit -m Done", "[main abc1234] Done").assistant("回答\n" * 5000)
    text = home.run("brief", "--project", PROJECT).out
    assert 3000 < len(text.encode()) <= 4096
    for part in (
        "> 目标",
        "> 回答",
        "任务 0",
        "目录/399.py",
        "make 目标399",
        "abc1234",
        "(from message 106 on)",
        " more\n",
    ):
        assert part in text
    with home.open() as memory:
        for budget in (0, 211, 422, 844, 1688, 3376):
            text = memory.brief(PROJECT, budget=budget).text
            assert len(text.encode()) <= budget
            assert not text or "\n</quoted-history>\n" in text


def test_it_catches_up_on_its_project_unless_told_not_to(home):
    chat = Chat(home).user("The first session")
    assert home.run("brief", "--project", PROJECT, "--no-refresh").out == ""
    assert last_session(home)["session"] == chat.id
    vast = Chat(home, "vast", at=LATER).user("A vast session").append(b" " * (9 << 20) + b"\n")
    assert last_session(home)["session"] == vast.id


def test_every_demo_session_can_be_handed_off(home, tmp_path):
    agents, seen = set(), []
    with Memory(build(tmp_path)) as memory:
        for session in memory.top_sessions():
            last = memory.brief(session.project, without=seen).last_session
            assert last.goal.text
            assert last.last_answer.text
            agents.add(last.provider)
            seen.append(last.session)
    assert agents == {"claude", "codex", "gemini", "cursor"}
