"""What holds for the program as a whole."""

import json
import os
import re
import subprocess

import pytest
from click.testing import CliRunner

import vibemem
from support.mishaps import posix_only
from support.systems import WINDOWS
from support.transcripts import Chat
from vibemem.cli import COMMANDS, main


def test_version_and_help(home):
    assert home.run("--version").out == f"vibemem {vibemem.__version__}\n"
    assert "search" in home.run().out


def test_a_commands_own_help_begins_with_its_line_in_the_list(home):
    for name, (_, summary) in (each for commands in COMMANDS.values() for each in commands.items()):
        description = home.run(name, "--help").out.split("\n\n")[1]
        assert " ".join(description.split()).startswith(summary.removesuffix("."))


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        (["search", "--force"], "after `--`"),
        (["serach"], "vibemem search"),
        (["search", "x", "--demo"], "vibemem --demo search"),
        (["--json", "stats"], "after its name"),
        (["stats", "--force"], "vibemem stats --help"),
        (["show"], "vibemem show --help"),
    ],
)
def test_a_usage_error_says_what_to_do(home, args, advice):
    outcome = home.run(*args)

    assert outcome.status == 2
    assert advice in outcome.err


def test_the_demo_needs_and_leaves_nothing(home):
    home.env |= dict.fromkeys(("TMPDIR", "TEMP"), str(home.path))
    before = set(home.path.rglob("*"))

    out, err = home.spawn("--demo", "stats", "--json").communicate()

    stats = json.loads(out)
    assert stats["sessions"] >= 12
    assert [len(stats[group]) for group in ("providers", "projects", "hosts")] == [4, 3, 2]
    assert (err, set(home.path.rglob("*"))) == (b"", before)


def test_a_closed_pipe_ends_quietly(home):
    chat = Chat(home)
    for _ in range(20):
        chat.user("many words " * 5000)
    home.run("reindex")

    with home.spawn("show", chat.id) as process:
        process.stdout.readline()
        process.stdout.close()

        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_pipes_carry_utf8_whatever_the_code_page(home):
    text = "修复 ✓ café"
    chat = Chat(home).user(text)
    home.run("reindex")
    home.env["PYTHONIOENCODING"] = "cp1252"

    for args in (["context", chat.id, 0], ["show", chat.id], ["search", "café"], ["show", chat.id, "--json"]):
        out, _ = home.spawn(*args).communicate()
        assert text in out.decode() and b"\r" not in out
    assert "修复" in home.spawn("show", "修复").communicate()[1].decode()
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        process = home.spawn("note", "add", "-", "--json", "--db", f"{encoding}.db", stdin=subprocess.PIPE)
        assert json.loads(process.communicate(text.encode(encoding))[0])["text"] == text


def test_arguments_arrive_as_they_were_typed(home):
    home.write("notes.txt", "")
    for text in ("*.txt", "~ is $HOME or %HOME%"):
        assert json.loads(home.spawn("note", "add", text, "--json").communicate()[0])["text"] == text


@pytest.mark.parametrize("args", [["--help"], ["reindex"], ["search", "hello"], ["sessions"], ["brief"]])
def test_everyday_commands_import_nothing_heavy(home, args):
    Chat(home).user("hello")
    home.run("reindex")
    home.env["PYTHONPROFILEIMPORTTIME"] = "1"

    _, err = home.spawn(*args).communicate()

    imported = {line.split("|")[-1].strip() for line in err.decode().splitlines()}
    assert "click" in imported
    assert not imported & {"textual", "mcp", "numpy", "onnxruntime", "watchfiles", "yaml", "re2", "sqlite3", "rich"}


def test_completion_offers_commands_ids_and_filter_values(home):
    chat = Chat(home).user("hello")
    home.run("reindex")

    def offered(line):
        words = {"_VIBEMEM_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return home.spawn(env=home.env | words).communicate()[0].decode().split()

    assert "_VIBEMEM_COMPLETE" in home.run("completion", "zsh").out
    assert offered("vibemem sea") == ["plain,search"]
    assert offered(f"vibemem show {chat.native_id[:2]}") == [f"plain,{chat.native_id}"]
    assert offered("vibemem search --project sh") == ["plain,shop-api"]


def test_every_public_name_exists():
    assert [name for name in vibemem.__all__ if not hasattr(vibemem, name)] == []


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("--demo stats --db other.db", "either --demo or --db"),
        ("show x --json --format md", "either --json or --format md"),
        ("show x --fold --format html", "text format only"),
        ("review --json dismiss x", "after its name"),
        ("note export --agents-md --force", "no --force"),
        ("note add x --expect-revision abcdef", "which note it supersedes"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(home, line, advice):
    outcome = home.run(*line.split())

    assert (outcome.status, advice in outcome.err) == (2, True)


def test_the_demo_says_that_a_change_will_not_last(home):
    assert "do not last" in home.run("--demo", "note", "add", "A fact").err
    assert "do not last" not in home.run("--demo", "search", "jwt").err


def test_a_delete_lists_each_session_once(home):
    first, _ = Chat(home).user("About a walrus"), Chat(home, "other", cwd="/home/dev/zoo").user("About a quokka")

    by_id, by_filter = home.run("delete", first.id), home.run("delete", "--project", "zoo", "--yes")

    assert (by_id.out + by_id.err).count("walrus") == (by_filter.out + by_filter.err).count("quokka") == 1


@pytest.mark.parametrize("line", ["export absent/all.vibemem", "sync absent/shared", "sync absent/shared --dry-run"])
def test_a_missing_parent_folder_is_named(home, line):
    status, _, err = home.run(*line.split())
    assert status == 2 and re.search(r"absent is not a folder\. Create or mount it", err)


def test_a_hint_in_the_demo_can_be_pasted(home):
    session = home.json("--demo sessions", "--host", "workstation")["sessions"][0]

    hint = home.run("--demo", "resume", session["session"]).err.split("`")[1]

    assert session["title"] in home.run(*hint.split()[1:]).out
    assert "`vibemem schedule install`" in home.run("--demo", "doctor").out, "the demo refuses that command"


@pytest.mark.parametrize(
    "line",
    ["show nothing", "resume ID", "note show nothing", "sessions --host x", "brief --project shop-api", "doctor"],
)
def test_every_hint_names_the_same_database(home, line):
    chat = Chat(home).user("hello")
    home.run("--db", "my own.db", "reindex")

    _, out, err = home.run("--db", "my own.db", *line.replace("ID", chat.id).split())

    assert set(re.findall(r"`vibemem (--db 'my own.db'|\S+)", out + err)) == {"--db 'my own.db'"}


def test_a_command_in_stored_text_is_shown_as_it_was_written(home):
    Chat(home).user("Try `vibemem stats` first")

    assert "Try `vibemem stats`" in home.run("--db", "own.db", "brief", "--project", "shop-api").out
    assert "Try `vibemem stats`" in home.run("--db", "own.db", "delete", "--project", "shop-api").err


@pytest.mark.parametrize(
    "line", ["search x", "sessions", "brief", "why x.py", "map", "dream", "export out.vibemem", "embed"]
)
def test_no_refresh_leaves_what_is_new_unread(home, line):
    Chat(home).user("hello")
    home.configure(f"semantic.model = '{home.path}'")  # so that `embed` fetches none

    home.run(*line.split(), "--no-refresh")
    assert home.json("stats")["sessions"] == 0
    home.run(*line.split())
    assert home.json("stats")["sessions"] == 1


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_no_color_takes_the_colour_off_a_terminal(home, monkeypatch, no_color, coloured):
    monkeypatch.setenv("NO_COLOR", no_color)

    with CliRunner().isolation(color=True) as (out, err, _):
        main(["stats"])
        main(["show", "nothing"])

        assert [b"\x1b[" in stream.getvalue() for stream in (out, err)] == [coloured] * 2


def test_the_folder_is_cursors_workspace(home):
    (folder := home.path / "shop-api").mkdir()
    home.env["WORKSPACE_FOLDER_PATHS"] = f"{folder},/elsewhere"
    assert home.json("brief")["project"] == "shop-api"


@pytest.mark.skipif(WINDOWS, reason="Windows does not remove the current folder")
def test_the_folder_is_the_one_that_was_removed(home, monkeypatch):
    (folder := home.path / "shop-api").mkdir()
    monkeypatch.chdir(folder)
    folder.rmdir()
    home.env["PWD"] = str(folder)
    assert home.json("brief")["project"] == "shop-api"


@posix_only
@pytest.mark.parametrize("closed", [0, 1, 2])
def test_a_stream_may_be_closed_from_the_start(home, closed):
    chat = Chat(home).user("a walrus")
    with home.spawn("reindex", preexec_fn=lambda: os.close(closed)) as process:
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert [hit["session"] for hit in home.json("search", "walrus", "--no-refresh")["hits"]] == [chat.id]


def test_a_file_of_one_byte_is_not_taken_for_an_empty_database(home):
    path = home.write("counter", b"7")
    assert "not a vibemem database" in home.run("--db", path, "reindex").err
    assert path.read_bytes() == b"7"
