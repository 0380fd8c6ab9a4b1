"""Reading part of a session, reading it at ease, and sharing it."""

import os

import pytest

from support.scripted import Scripted
from support.systems import open_terminal
from support.transcripts import Chat
from vibemem_providers.model import Message


def indexes(home, *args):
    return [message["index"] for message in home.json("show", *args)["messages"]]


@pytest.fixture
def chat(home):
    chat = Chat(home).user("why does it flake?").thinking("a hunch").assistant("Let me look.").shell("pytest", "1 red")
    return chat.assistant("The clock.").user("fix it").assistant("On it.").shell("make", "no rule", failed=True)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--outline", [0, 5, 6, 7, 8]),
        ("--outline --range :4", [0]),
        ("--kind user --kind tool_call", [0, 3, 6, 8]),
        ("--range 2:4", [2, 3]),
        ("--range -2:", [8, 9]),
        ("--range 5:99 --kind assistant", [5, 7]),
    ],
)
def test_a_part(home, chat, options, expected):
    assert indexes(home, chat.id, *options.split()) == expected


@pytest.mark.parametrize(("options", "status"), [("--range 3-5", 2), ("--kind prompt", 2), ("--range 50:", 1)])
def test_a_part_that_is_not_there(home, chat, options, status):
    outcome = home.run("show", chat.id, *options.split())
    assert (outcome.status, bool(outcome.err)) == (status, True)


@pytest.mark.parametrize("form", ["text", "md", "html"])
def test_paths_are_relative_but_json_keeps_them(home, form):
    top = "/home/dev/code/shop-api"
    chat = Chat(home).user("look").shell(f"diff {top}/src/a.py {top}-old/a.py /backup{top}/a.py")
    assert f"diff src/a.py {top}-old/a.py /backup{top}/a.py" in home.run("show", chat.id, "--format", form).out
    assert f"{top}/src/a.py" in home.json("show", chat.id)["messages"][1]["text"]


def test_polls_fold_into_their_command_unless_they_type(home, monkeypatch):
    def step(id, arguments, output, outcome="unknown", call="run", polls=True):
        yield Message("one", id, "tool_call", "", tool="sh", call=call, input=arguments, polls=polls)
        yield Message("one", f"{id}r", "tool_result", output, call=call, outcome=outcome)

    Scripted(home, monkeypatch).say(
        *step("1", {"command": "deploy"}, "building", polls=False),
        *step("2", {"wait": "p1"}, ""),
        *step("3", {"wait": "p1"}, "sure?"),
        *step("4", {"wait": "p1", "keys": "nope\n"}, "stopped", "cancelled"),
        *step("5", {"command": "true"}, "", "ok", call="other", polls=False),
    )
    out = home.run("show", "scripted:one").out
    assert [line.strip() for line in out.split("\n\n", 1)[1].splitlines() if line] == [
        *("[0] sh (cancelled)", "deploy", "[1] result", "building", "sure?"),
        *("[6] sh (cancelled)", "wait: p1", "keys: nope", "[7] result (cancelled)", "stopped"),
        *("[8] sh", "true", "[9] result", "(no output)"),
    ]
    assert [each["call"] for each in home.json("show", "scripted:one")["messages"]] == [None, *[0] * 7, None, 8]
    assert "▶ [4]" in home.run("context", "scripted:one:4").out


def test_a_terminal_gets_a_pager(home, chat):
    home.program("pager", f"cat > {home.path}/paged")
    ours, theirs = open_terminal()
    home.spawn("show", chat.id, stdin=theirs, stdout=theirs, env=home.env | {"PAGER": "pager"}).communicate()
    os.close(ours), os.close(theirs)
    assert "The clock." in (home.path / "paged").read_text()


def test_a_terminal_gets_prose_wrapped_between_words_and_code_as_it_is(home):
    prose, code = " ".join(["wrapping"] * 12), "run " + "--flag " * 15 + "now"
    chat = Chat(home).user(prose).assistant(f"```\n{code}\n```").shell(code, "done")
    home.program("pager", f"cat > {home.path}/paged")
    ours, theirs = open_terminal()
    small = {"PAGER": "pager", "COLUMNS": "60", "LINES": "5", "NO_COLOR": "1"}
    home.spawn("show", chat.id, stdin=theirs, stdout=theirs, env=home.env | small).communicate()
    os.close(ours), os.close(theirs)

    lines = (home.path / "paged").read_text().splitlines()
    assert (lines.count("  " + " ".join(["wrapping"] * 6)), lines.count(f"  {code}")) == (2, 2)
    assert f"  {prose}\n" in home.run("show", chat.id).out


@pytest.mark.parametrize("command", [["search", "flake"], ["sessions"]])
def test_the_first_field_of_a_line_goes_to_other_commands(home, chat, command):
    chat.title("tabs\tand\nlines")
    [line] = home.run(*command, "--format", "tsv").out.splitlines()
    first, _, *facts = line.split("\t")
    assert facts[:3] == ["claude", "shop-api", "tabs and lines"]
    assert home.json("show", first)["session"]["session"] == chat.id
    assert home.json("context", first)["session"]["session"] == chat.id


@pytest.mark.parametrize("form", ["text", "md", "html"])
def test_sharing_leaves_out_tool_output_and_thinking(home, chat, form):
    out = home.run("show", chat.id, "--share", "--format", form).out
    assert [word for word in ("hunch", "1 red", "laptop", "/home/dev", "pytest") if word in out] == ["pytest"]


@pytest.mark.parametrize(
    ("recorded", "shared"),
    [
        ("/home/jane.doe/.ssh/config", "~/.ssh/config"),
        ("file:///home/jane.doe/x", "file://~/x"),
        ("projects/-home-jane-doe-code-shop/", "projects/-home-[user]-code-shop/"),
        ("%2Fhome%2Fjane.doe%2Fx", "~%2Fx"),
        ("Jane Doe at JaneDoes-laptop, /srv/jane_doe", "[user] at [user]-laptop, /srv/[user]"),
        (r"C:\Users\Ravi Rao\x and C--Users-Ravi-Rao-x", r"~\x and C--Users-[user]-x"),
        (r'"c:\\users\\ravi\\x\nravi"', r'"~\\x\n[user]"'),
        ("/mnt/c/Users/ravi/x /Users/zoë/x owner zoë", "~/x ~/x owner [user]"),
        ("é <jane.doe@example.com>, ravi+x@example.org", "é <[redacted:email]>, [redacted:email]"),
        ("git@example.com:acme/api logo@2x.png react@18.2", "git@example.com:acme/api logo@2x.png react@18.2"),
        ("/home/dev/x: npm run dev", "~/x: npm run dev"),
        ("src/home/banner.tsx, GET /users/me, a banner", "src/home/banner.tsx, GET /users/me, a banner"),
    ],
)
def test_no_spelling_of_a_home_or_a_user_is_shared(home, recorded, shared):
    chat = Chat(home, cwd="/home/jane.doe/code/shop", branch="jane.doe/fix").user(recorded).title("Jane Doe's fix")
    out = home.run("show", chat.id, "--anonymize").out
    assert out.splitlines()[-1].strip() == shared
    assert "jane" not in out.lower()


@pytest.mark.parametrize(("host", "shared"), [("Marys-MBP", "ssh [host].local from a server"), ("server", None)])
def test_the_machines_name_is_not_shared_unless_it_is_a_common_word(home, host, shared):
    home.env["VIBEMEM_HOST"], recorded = host, "ssh marys-mbp.local from a server"
    chat = Chat(home).user(recorded)
    home.run("reindex")

    assert home.run("show", chat.id, "--share").out.splitlines()[-1].strip() == (shared or recorded)
