"""sessions, context and stats."""

from datetime import UTC, datetime, timedelta

import pytest

import vibemem
from support.transcripts import START, Chat


@pytest.fixture
def chats(home):
    old = Chat(home, "old").user("Why does   the\nlogin loop?").tool("Edit", {"file_path": "/x/src/auth.py"})
    new = Chat(home, "new", cwd="/home/dev/code/infra", branch="feat/tls", at=START + timedelta(days=10))
    new.user("renew it").thinking("hm").title("Renew the certificate")
    today = Chat(home, "today", at=datetime.now(UTC) - timedelta(seconds=30)).user("fresh")
    home.run("reindex")
    return {"old": old, "new": new, "today": today}


def test_sessions_are_listed_newest_first_with_their_facts(home, chats):
    today, new, old = home.json("sessions")["sessions"]

    assert (today["session"], old["title"]) == (chats["today"].id, "Why does the login loop?")
    assert new.items() >= {
        "session": chats["new"].id,
        "provider": "claude",
        "parent": None,
        "title": "Renew the certificate",
        "project": "infra",
        "project_path": "/home/dev/code/infra",
        "branch": "feat/tls",
        "model": "claude-sonnet-4-5",
        "host": "laptop",
        "updated": "2026-03-11T09:00:05Z",
        "source_gone": False,
        "prompts_only": False,
    }.items()  # fmt: skip
    assert len(home.json("sessions", "--limit", 2)["sessions"]) == 2
    assert "Renew the certificate" in home.run("sessions").out


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--provider codex", []),
        ("--provider codex --provider claude", ["today", "new", "old"]),
        ("--project infra", ["new"]),
        ("--host LAPTOP --branch main", ["today", "old"]),
        ("--host desktop", []),
        ("--kind thinking", ["new"]),
        ("--file auth.py", ["old"]),
        ("--file uth.py", []),
        ("--file src", ["old"]),
        ("--file *.py", ["old"]),
        ("--since 2026-03-02", ["today", "new"]),
        ("--until 2026-03-11", ["new", "old"]),
        ("--until 2026-03-01T08:00", []),
        ("--since 2026-03 --until 2026-03", ["new", "old"]),
        ("--since 3d", ["today"]),
        ("--since yesterday", ["today"]),
    ],
)
def test_filters(home, chats, flags, expected):
    found = home.json("sessions", *flags.split())["sessions"]

    assert [session["session"] for session in found] == [chats[name].id for name in expected]


@pytest.mark.parametrize(
    ("flags", "advice"), [("--provider clod", "codex, "), ("--kind reply", "assistant"), ("--since soon", "3d")]
)
def test_a_wrong_filter_value_lists_the_right_ones(home, flags, advice):
    outcome = home.run("sessions", *flags.split())

    assert outcome.status == 2
    assert advice in outcome.err


def test_an_empty_memory_says_where_it_looked(home):
    (home.path / ".codex").mkdir()
    assert str(home.path / ".codex") in home.run("sessions").err
    assert str(home.path / ".codex") in home.run("reindex").err
    assert home.run("reindex", "--quiet") == (0, "", "")


@pytest.mark.parametrize(("index", "window", "indexes"), [(5, 0, [5]), (5, 2, [3, 4, 5, 6, 7]), (0, 1, [0, 1])])
def test_context_is_a_window_with_its_centre_marked(home, index, window, indexes):
    chat = Chat(home)
    for number in range(10):
        chat.user(f"prompt {number}")
    home.run("reindex")

    messages = home.json("context", chat.id, index, "--window", window)["messages"]

    assert [(m["index"], m["text"], m["is_center"]) for m in messages] == [
        (i, f"prompt {i}", i == index) for i in indexes
    ]
    assert f"▶ [{index}] you" in home.run("context", chat.id, index).out
    assert len(home.json("context", chat.id, 5)["messages"]) == 7


@pytest.mark.parametrize(
    ("args", "advice"), [(["3"], "0 to 2"), ([str(1 << 70)], "0 to 2"), (["0", "--window", "51"], "0 to 50")]
)
def test_context_out_of_range(home, chats, args, advice):
    outcome = home.run("context", chats["old"].id, *args)

    assert outcome.status == 2
    assert advice in outcome.err


def test_context_folds_long_tool_text_unless_asked(home):
    chat = Chat(home).shell("seq", "\n".join(f"line {number}" for number in range(100)))
    home.run("reindex")

    assert "92 more lines" in home.run("context", chat.id, 0).out
    assert "line 99" in home.run("context", chat.id, 0, "--full").out
    assert "line 99" in home.run("show", chat.id).out
    assert "line 99" not in home.run("show", chat.id, "--fold").out


def test_any_unique_prefix_names_a_session(home, chats):
    parent = chats["old"]
    child = Chat(home, "a1b2c3d4e5f6", parent=parent).user("task").assistant("report")

    with home.open() as memory:
        memory.reindex()
        for name in (parent.id, parent.native_id, parent.native_id[:4], memory.short_id(parent.id)):
            assert memory.session(name).session == parent.id
        assert memory.short_id(child.id) == f"claude:{parent.native_id[:8]}/a1b2c3d4"
        assert memory.session(memory.short_id(child.id)).parent == parent.id
        assert [session.session for session in memory.subagents(parent.id)] == [child.id]
        for name, advice in (("claude:", "Give more"), ("zzz", "No session"), ("", "No session"), ("*", "No session")):
            with pytest.raises(vibemem.NotFoundError, match=advice):
                memory.session(name)


def test_stats(home, chats):
    stats = home.json("stats")

    assert (stats["sessions"], stats["messages"], stats["path"]) == (3, 6, str(home.db))
    assert stats["bytes"] == home.db.stat().st_size
    assert [(tally["name"], tally["sessions"]) for tally in stats["projects"]] == [("shop-api", 2), ("infra", 1)]
    assert [tally["name"] for tally in stats["providers"] + stats["hosts"]] == ["claude", "laptop"]
    assert stats["days"]["2026-03-11"] == 1
    assert "3 sessions, 6 messages" in home.run("stats").out
    assert home.json("stats", "--project", "infra")["sessions"] == 1


@pytest.mark.parametrize(
    ("prompts", "title"),
    [(["/init", "hi!", "## Fix the\nlogin"], "Fix the login"), (["hello"], "hello"), (["ship it", "now"], "ship it")],
)
def test_the_first_prompt_that_says_something_is_the_title(home, prompts, title):
    chat = Chat(home)
    for prompt in prompts:
        chat.user(prompt)

    assert home.json("sessions")["sessions"][0]["title"] == title


def test_a_session_that_is_not_indexed_yet_can_be_read_by_its_id(home):
    chat = Chat(home).user("just now")

    assert home.turns(chat.id) == [("user", "just now")]


def test_every_command_with_filters_chooses_by_each_of_them(home, chats):
    counts = {"--provider codex": 0, "--project infra": 1, "--host desktop": 0, "--branch main": 2}
    counts |= {"--kind thinking": 1, "--file auth.py": 1, "--since 2026-03-02": 2, "--until 2026-03-11": 2}

    for flag, count in counts.items():
        assert home.json("stats", *flag.split())["sessions"] == count, flag
        assert len(home.json("search", *flag.split())["hits"]) == count, flag
        assert len(home.json("delete", "--dry-run", *flag.split())["sessions"]) == count, flag
        assert home.json("export", "out.vibemem", *flag.split())["sessions"] == count, flag
