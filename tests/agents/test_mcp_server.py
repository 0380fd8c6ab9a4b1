"""How the server starts, survives and stops."""

import json
import shutil
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import apsw
import pytest

import vibemem
from support.mcp_client import connected
from support.mishaps import posix_only
from support.transcripts import Chat

INITIALIZE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}


def test_every_line_is_protocol_from_the_first_run_until_stdin_closes(home):
    home.configure("unheard_of = 1")
    Chat(home).user("A lone \ud83d half of a capybara").append(b"{damaged\n")
    requests = [
        {"id": 1, "method": "initialize", "params": INITIALIZE},
        {"id": 2, "method": "tools/call", "params": {"name": "search_memory", "arguments": {"query": "capybara\0"}}},
    ]
    with home.spawn("mcp", stdin=subprocess.PIPE) as server:
        answers = []
        for request in requests:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **request}).encode() + b"\n")
            server.stdin.flush()
            answers.append(json.loads(server.stdout.readline()))
        rest, errors = server.communicate(timeout=20)
    assert answers[0]["result"]["protocolVersion"] == "2025-06-18"
    assert "half of a capybara" in answers[1]["result"]["content"][0]["text"]
    assert (server.returncode, rest, errors) == (0, b"", b"")


def test_it_serves_through_a_damaged_a_locked_and_a_newer_database(home):
    home.write(home.db, b"not a database" * 1000)
    with connected(home, mode="legacy") as agent:
        assert agent.client.protocol_version < "2026"
        assert agent.tools()
        assert "doctor --repair" in agent.refusal("search_memory", query="tapir")
        home.db.unlink()
        assert "No session matches" in agent.ask("search_memory", query="tapir")

        Chat(home, "before").user("The tapir was indexed")
        assert "was indexed" in agent.ask("search_memory", query="tapir")
        with closing(apsw.Connection(str(home.db))) as writer:
            writer.set_busy_timeout(10_000)
            writer.execute("BEGIN IMMEDIATE")
            Chat(home, "during").user("The tapir had to wait")
            text = agent.result("search_memory", query="tapir").content[0].text
            assert "was indexed" in text
            assert "recent sessions may be missing" in text
            writer.execute("ROLLBACK")
        assert "had to wait" in agent.ask("search_memory", query="tapir")

        with closing(apsw.Connection(str(home.db))) as holder:
            holder.set_busy_timeout(10_000)
            holder.execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").fetchall()
            assert "locked by another process. Try again" in agent.refusal("brief")
            holder.execute("PRAGMA user_version = 999; COMMIT")
        assert "restart" in agent.refusal("search_memory", query="tapir")


def test_it_asks_for_a_restart_after_an_upgrade(home):
    package = home.path / "site/vibemem"
    shutil.copytree(Path(vibemem.__file__).parent, package)
    with connected(home, PYTHONPATH=str(package.parent)) as agent:
        assert agent.client.protocol_version >= "2026"
        assert "No session" in agent.ask("recent_sessions")
        with (package / "base/version.py").open("a") as module:
            module.write('__version__ = "99"\n')
        assert "restart the agent" in agent.refusal("recent_sessions")


def test_it_serves_the_database_that_is_named(home):
    home.run("note", "add", "The quokka is shy", "--db", "other.db")
    with connected(home, "--db", "other.db") as agent:
        assert "is shy" in agent.ask("search_memory", query="quokka")
    assert not home.db.exists()


def test_the_demo_is_served_and_leaves_nothing_behind(home):
    with connected(home, "--demo") as agent:
        assert "session_id=" in agent.ask("search_memory", query="jwt refresh")
        assert "Last session" in agent.ask("brief")
    assert not home.db.parent.exists()


@posix_only
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_demo_leaves_nothing_behind_when_it_is_stopped(home, tmp_path_factory, ending):
    temporary = tmp_path_factory.mktemp("temporary")
    requests = [
        {"id": 1, "method": "initialize", "params": INITIALIZE},
        {"id": 2, "method": "tools/call", "params": {"name": "search_memory", "arguments": {"query": "jwt"}}},
    ]
    with home.spawn("--demo", "mcp", stdin=subprocess.PIPE, env=home.env | {"TMPDIR": str(temporary)}) as server:
        for request in requests:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **request}).encode() + b"\n")
            server.stdin.flush()
            server.stdout.readline()
        assert list(temporary.iterdir())
        server.send_signal(ending)
        assert server.wait(20) == 128 + ending
    assert not list(temporary.iterdir())


def test_a_call_is_answered_though_stdin_closes_right_after_it(home):
    call = {"name": "get_session_context", "arguments": {"session_id": "nonesuch", "center": 0}}
    requests = [
        {"id": 1, "method": "initialize", "params": INITIALIZE},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    with home.spawn("mcp", stdin=subprocess.PIPE) as server:
        lines = "".join(json.dumps({"jsonrpc": "2.0", **request}) + "\n" for request in requests)
        answers, _ = server.communicate(lines.encode(), timeout=30)
    text = json.loads(answers.splitlines()[-1])["result"]["content"][0]["text"]
    assert text == "No session starts with 'nonesuch'. recent_sessions and search_memory show ids."


def answers_to(home, *lines):
    """By id. A line is a request, or the text of one."""
    text = (line if isinstance(line, str) else json.dumps({"jsonrpc": "2.0", **line}) for line in lines)
    with home.spawn("mcp", stdin=subprocess.PIPE) as server:
        out, errors = server.communicate("".join(f"{line}\n" for line in text).encode(), timeout=60)
    assert (server.returncode, errors) == (0, b"")
    return {answer["id"]: answer for answer in map(json.loads, out.splitlines())}


def test_a_client_may_give_up_on_discover_and_initialize(home):
    fields = {"protocolVersion": "2026-07-28", "clientInfo": INITIALIZE["clientInfo"], "clientCapabilities": {}}
    meta = {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in fields.items()}}
    answers = answers_to(
        home,
        {"id": "a", "method": "server/discover", "params": meta},
        {"method": "notifications/cancelled", "params": {"requestId": "a"}},
        {"id": "b", "method": "server/discover", "params": meta},
        {"id": 1, "method": "initialize", "params": INITIALIZE},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "recent_sessions"}},
    )
    assert next(iter(answers)) == 1  # Codex takes whatever comes first for the answer to `initialize`
    assert "result" in answers["b"] and answers[1]["result"]["protocolVersion"] == "2025-06-18"
    assert "No session" in answers[2]["result"]["content"][0]["text"]


def test_a_request_past_a_limit_is_refused_by_its_id_and_the_next_is_served(home):
    def call(query):
        return f'"jsonrpc": "2.0", "method": "tools/call", "params": {{"name": "search_memory", "arguments": {query}}}'

    huge = call(json.dumps({"id": 99, "query": "a" * 5_000_000}))
    answers = answers_to(
        home,
        {"id": 1, "method": "initialize", "params": INITIALIZE},
        f'{{"id": 2, {huge}}}',
        f'{{{huge}, "id": "last"}}',
        f'{{"id": 3, {call("[" * 100_000 + "]" * 100_000)}}}',
        "[" * 3_000_000,
        {"id": 4, "method": "tools/call", "params": {"name": "search_memory", "arguments": {"query": "[" * 300}}},
    )
    assert all("1 MiB" in answers[id]["error"]["message"] for id in (2, "last", None))
    assert "nested" in answers[3]["error"]["message"] and "result" in answers[4]
