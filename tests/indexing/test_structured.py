"""What is kept as data beside the text: arguments, outcomes, requests, and each message's branch, folder and model."""

import base64
import json

import pytest

from support.scripted import Scripted
from vibemem.text import limits
from vibemem_providers import Edit, Image, Message, Request, SessionInfo

NOON = 1_772_366_400_000
PNG = b"\x89PNG" + b"the pixels of a quince" * 10
PICTURE = Image("image/png", base64.b64encode(PNG).decode())
TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"


@pytest.fixture
def agent(home, monkeypatch):
    return Scripted(home, monkeypatch)


def said(id, text, session="one", time=NOON):
    return Message(session, id, "user", text, time)


def call(id, arguments, **more):
    return Message("one", id, "tool_call", "", NOON, "tool", more.pop("call", id), input=arguments, **more)


def result(of, text="done", id=None, **more):
    return Message("one", id or f"{of}-result", "tool_result", text, NOON, call=of, **more)


def tokens(home):
    return {
        each["session"]: (each["input_tokens"], each["output_tokens"], each["cached_tokens"])
        for each in home.json("sessions")["sessions"]
    }


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"command": "make the whole thing", "timeout": 30, "quiet": True, "ratio": 0.5, "shell": None},
        {"content": "première ligne\r\n\x1b[1m日本語\x0c\r\n", "empty": "", "list": [1, ["a", "b"], {}]},
        {"text": "@0:4", "also": "@@ -1 +1 @@ and a long way on", "@key": "@"},
    ],
)
def test_arguments_come_back_as_they_were_given(agent, arguments):
    agent.say(call("1", arguments))
    assert json.dumps(agent.messages()[0]["input"]) == json.dumps(arguments)


def test_arguments_make_the_text_and_are_not_stored_again(home, agent):
    agent.say(call("1", {"command": "grep -r wombatfeed src"}, command="grep -r wombatfeed src"))
    assert home.turns("scripted:one") == [("tool_call", "grep -r wombatfeed src")]
    assert home.stored_bytes().count(b"grep -r wombatfeed src") == 2  # the message, and the session's title


@pytest.mark.parametrize(
    ("arguments", "secret"),
    [
        ({"password": "hunter2-Xq9"}, "hunter2-Xq9"),
        ({"env": {"DB_PASSWORD": "hunter2-Xq9"}}, "hunter2-Xq9"),
        ({"env": [{"name": "DB_PASSWORD", "value": "hunter2-Xq9"}]}, "hunter2-Xq9"),
        ({"argv": ["mysql", "-u", "app", "--password", "hunter2-Xq9"]}, "hunter2-Xq9"),
        ({"password": 83920174655}, "83920174655"),
        ({TOKEN: "allowed"}, TOKEN),
        ({"content": f"a\r\n{TOKEN[:20]}\x1b[0m{TOKEN[20:]}\r\n"}, TOKEN[20:]),
    ],
)
def test_arguments_are_redacted_by_key_and_value(home, agent, arguments, secret):
    agent.say(Message("one", "1", "tool_call", "worded otherwise", NOON, "tool", input=arguments))
    stored = json.dumps(agent.messages()[0]["input"])
    assert "[redacted:" in stored
    assert secret not in stored
    assert secret.encode() not in home.stored_bytes()


def test_a_new_pattern_reaches_arguments_edits_and_branches(home, agent):
    edit = Edit("a.txt", original="was ACME-2")
    agent.say(
        SessionInfo("one", branch="fix-ACME-3"),
        Message("one", "1", "tool_call", "worded otherwise", NOON, "tool", "1", input={"note": "ACME-1"}),
        result("1", edits=(edit,)),
        SessionInfo("one", branch="main"),
    )
    assert b"ACME-2" in home.stored_bytes()

    home.configure("[redact]\npatterns = ['^ACME-1', 'ACME-[23]']")

    first = agent.messages()[0]
    assert (first["input"], first["branch"]) == ({"note": "[redacted:custom]"}, "fix-[redacted:custom]")
    assert b"ACME-" not in home.stored_bytes().replace(b"^ACME-1", b"").replace(b"ACME-[23]", b"")


def test_odd_arguments_cost_nothing_else(agent):
    deep = {"end": 1}
    for _ in range(500):
        deep = {"next": deep}
    agent.say(call("1", {"deep": deep, "huge": 1 << 70, "half": "\ud83d"}), said("2", "and on"))
    first, second = agent.messages()
    assert (first["input"]["huge"], second["text"]) == (str(1 << 70), "and on")
    assert "nested too deeply" in json.dumps(first["input"])


def test_a_call_has_the_outcome_of_its_last_result(agent):
    filler = [said(f"f{number}", "meanwhile") for number in range(100)]
    agent.say(
        *(call("slow", {"command": "make"}), result("slow", "started", outcome="unknown")),
        *(call("quick", {"command": "true"}), result("quick", "", outcome="ok", exit_status=0)),
        *(call("refused", {}), result("refused", outcome="denied"), call("unanswered", {})),
        *filler,
        *(call("poll", {}, call="slow", polls=True), result("slow", id="end", outcome="failed", exit_status=2)),
    )
    calls = [each for each in agent.messages() if each["kind"] == "tool_call"]
    assert [(each["outcome"], each["exit_status"], each["failed"]) for each in calls] == [
        *[("failed", 2, True), ("ok", 0, False), ("denied", None, False), ("unknown", None, False)],
        ("failed", 2, True),
    ]
    assert agent.home.json("context", "scripted:one", "0")["messages"][0]["outcome"] == "failed"


def test_a_message_keeps_its_branch_folder_and_model_across_reads(home, agent):
    agent.say(SessionInfo("one", cwd="/shop", branch="main", model="small"), said("1", "quince"))
    agent.say(SessionInfo("one", branch="fix"), said("2", "b"), call("3", {}, folder="/shop/web"))
    agent.say(SessionInfo("one", branch="", folder="/shop/api", model="large"))
    agent.say(said("4", "c"))

    read_in_steps = agent.messages()
    home.run("reindex", "--full")

    assert agent.messages() == read_in_steps
    assert [(each["branch"], each["folder"], each["model"]) for each in read_in_steps] == [
        *[("main", "/shop", "small"), ("fix", "/shop", "small"), ("fix", "/shop/web", "small")],
        (None, "/shop/api", "large"),
    ]
    assert [home.found("quince", "--branch", name) for name in ("main", "fix", "other")] == [
        *(["scripted:one"], ["scripted:one"], [])
    ]


def test_a_request_is_counted_once_across_its_lines_and_forks(home, agent):
    def history(session):
        return (
            said("1", "plant the quince", session),
            Request(session, "r1", NOON, input=5, output=1),
            Request(session, "r1", NOON, input=5, output=100, cache_read=1000, cache_write=20),
        )

    agent.say(*history("one"))
    agent.say(*history("two"), SessionInfo("two", copied_from="one"), said("2", "and water it", "two", NOON + 1))
    assert tokens(home) == {"scripted:one": (25, 100, 1000), "scripted:two": (0, 0, 0)}

    agent.say(Request("two", "r2", NOON, output=7))
    assert tokens(home)["scripted:two"] == (0, 7, 0)

    home.run("delete", "--yes", "scripted:one")
    assert tokens(home) == {"scripted:two": (25, 107, 1000)}


def test_an_image_leaves_a_line(home, agent):
    agent.say(Message("one", "1", "user", "why is it red?", images=(Image("image/png", "A" * 16_000),)))
    assert home.turns("scripted:one") == [("user", "why is it red?\n[image: png, 12 kB]")]


def with_picture(session, image=PICTURE):
    return Message(session, "1", "user", f"look, {session}", images=(image,))


def test_images_are_kept_when_asked_once_shown_and_purged(home, agent):
    agent.say(with_picture("one"))
    assert PNG not in home.stored_bytes()

    home.configure("images = true")
    home.run("reindex", "--full")
    agent.say(with_picture("two"))

    assert home.stored_bytes().count(PNG) == 1
    assert f'src="data:image/png;base64,{PICTURE.base64}"' in home.run("show", "scripted:one", "--format", "html").out
    assert "<img" not in home.run("show", "scripted:one", "--format", "html", "--anonymize").out
    home.run("delete", "--purge", "--yes", "scripted:one")
    assert "<img" in home.run("show", "scripted:two", "--format", "html").out
    home.run("delete", "--purge", "--yes", "scripted:two")
    assert PNG not in home.stored_bytes()


@pytest.mark.parametrize("data", [base64.b64encode(b"<svg onload='x()'>").decode(), "not base64 at all ü", "A"])
def test_what_is_no_picture_is_not_kept(home, agent, data):
    home.configure("images = true")
    agent.say(with_picture("one", Image('image/png"><script>', data)))
    page = home.run("show", "scripted:one", "--format", "html").out
    assert "look, one" in page
    assert "<img" not in page
    assert "<script" not in page


def work(number):
    time = NOON + number * 1000
    return (
        SessionInfo("one", cwd="/shop", branch=f"b{number}", model="small"),
        Message(
            "one", f"c{number}", "tool_call", "", time, "sh", f"c{number}", input={"command": "make the quince jam"}
        ),
        Message("one", f"r{number}", "tool_result", "no", time, call=f"c{number}", outcome="failed", exit_status=2),
        Request("one", f"q{number}", time + 1, input=1, output=10, cache_read=100),
    )


@pytest.mark.parametrize("way", ["export", "database", "sync"])
def test_all_of_it_travels(home, agent, machine, tmp_path, way):
    desk, folder = machine("desk"), tmp_path / "shared"
    folder.mkdir()
    home.configure("images = true")

    def carry():
        if way == "sync":
            assert [each.run("sync", folder).status for each in (home, desk)] == [0, 0]
        else:
            home.run("export", folder / "file")
            assert desk.run("import", home.db if way == "database" else folder / "file").status == 0
        assert agent.messages(home=desk) == agent.messages()
        return tokens(desk)["scripted:one"]

    agent.say(with_picture("one"), *work(1))
    assert carry() == (1, 10, 100)
    agent.say(*work(2))
    assert carry() == (2, 20, 200)
    agent.say(Request("one", "q2", NOON + 2001, output=15), Request("one", "late", NOON + 9000, output=3))
    assert carry() == (1, 28, 100)
    assert agent.messages(home=desk)[1]["input"] == {"command": "make the quince jam"}
    assert PICTURE.base64 in desk.run("show", "scripted:one", "--format", "html").out


def test_a_request_that_two_machines_read_is_counted_once(home, agent, machine, tmp_path):
    agent.say(*work(1))
    home.run("export", tmp_path / "file")
    desk = agent.home = machine("desk")
    agent.say(*work(2))
    desk.run("import", tmp_path / "file")
    assert tokens(desk) == {"scripted:one": (2, 20, 200)}


def test_a_repair_keeps_the_structure(home, agent):
    home.configure("images = true")
    agent.say(with_picture("one"), *work(1))
    before = agent.messages()
    agent.logs.clear()
    with open(home.db, "r+b") as file:
        file.write(bytes(100))

    home.run("doctor", "--repair")

    assert (agent.messages(), tokens(home)) == (before, {"scripted:one": (1, 10, 100)})
    assert PICTURE.base64 in home.run("show", "scripted:one", "--format", "html").out


def test_a_newer_parsers_reading_stands_in_for_an_older_machines(home, agent, machine, tmp_path):
    agent.say(
        said("1", "cut […] short"),
        Message("one", "2", "tool_call", "make", NOON, "sh"),
        said("3", "later", time=NOON + 1),
    )
    home.run("export", tmp_path / "file")
    desk = agent.home = machine("desk")
    agent.logs.clear()
    agent.version += 1
    agent.say(said("1", "cut no longer short"), Message("one", "2", "tool_call", "make", NOON, "sh", input={"a": 1}))

    desk.run("import", tmp_path / "file")

    shown = [(each["text"], each["input"]) for each in agent.messages()]
    assert shown == [("cut no longer short", None), ("make", {"a": 1}), ("later", None)]
    desk.assert_sound()


def test_messages_can_still_be_put_in_a_set(home, agent):
    agent.say(call("1", {"command": "make"}))
    with home.open() as memory:
        assert len({*memory.show("scripted:one").messages, *memory.show("scripted:one").messages}) == 1


OLD, NEW = "Xq9vTz4mKp7wRb2n", "Lm3sYh8cDf6gJa5u"


@pytest.mark.parametrize(
    ("written", "made"),
    [
        ("", Edit(".env", original=f"DB_PASSWORD={OLD}\nPORT=1\n")),
        ("", Edit(".env", original=f"- name: DB_PASSWORD\n  value: {OLD}\n")),
        ("", Edit(".env", diff=f"@@ -1 +1 @@\n-DB_PASSWORD={OLD}\n+DB_PASSWORD={NEW}\n")),
        (f"DB_PASSWORD={OLD}\n", Edit(".env", as_left=True)),
    ],
)
def test_a_bare_value_that_an_edit_replaces_is_judged_by_its_place_in_the_file(home, agent, written, made):
    agent.say(
        call("1", {"content": written}, edits=(Edit(".env", content=written),)),
        call("2", {"old": OLD, "new": NEW}, edits=(Edit(".env", old=OLD, new=NEW),)),
        result("2", edits=(made,)),
    )
    assert agent.messages()[1]["input"] == {"old": "[redacted:password]", "new": "[redacted:password]"}
    assert not any(secret.encode() in home.stored_bytes() for secret in (OLD, NEW))


def test_a_secret_leaves_all_of_its_call_but_a_word_stays(home, agent):
    agent.say(
        call("1", {"argv": ["mysql", "--password", OLD]}),
        result("1", f"no entry with {OLD}"),
        call("2", {"command": "DB_PASSWORD=storefront make"}),
        result("2", "built storefront"),
    )
    assert [text for _, text in home.turns("scripted:one")] == [
        "argv: mysql\nargv: --password\nargv: [redacted:password]",
        "no entry with [redacted:password]",
        "DB_PASSWORD=[redacted:password] make",
        "built storefront",
    ]


def test_json_holds_no_control_character_that_a_terminal_would_obey(home, agent):
    arguments = {"text": "a\x1b[2J\x9b2J\x7f\u202e\u2066é"}
    agent.say(call("1", arguments))
    printed = home.run("show", "scripted:one", "--json").out
    assert printed.rstrip("\n").isprintable()
    assert json.loads(printed)["messages"][0]["input"] == arguments


def test_a_message_that_is_cut_is_reported(agent, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE", limits.Limit(1000))
    [problem] = agent.say(said("1", "e " * 1000), said("2", "é " * 1000))["problems"]
    assert (problem["kind"], problem["count"]) == ("oversize", 1)


def test_a_session_without_a_folder_is_excluded_by_its_files(home, agent):
    home.configure("exclude = ['/srv/acme']")
    for session, file in (("one", "/srv/acme/a.py"), ("two", "/srv/shop/a.py")):
        agent.say(
            said("1", f"quince {session}", session),
            Message(session, "2", "tool_call", "see", tool="view", reads=(file,)),
        )
    assert home.found("quince") == ["scripted:two"]
