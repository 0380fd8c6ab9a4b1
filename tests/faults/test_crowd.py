"""The scheduled run, the watcher, the search UI and many MCP servers share one database while transcripts grow."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress

from exchange.helpers import noise, shown
from support.systems import WINDOWS, open_terminal
from support.transcripts import Chat

WAL_BOUND = 32 << 20


@contextmanager
def running(home, *args, **options):
    with home.spawn(*args, **options) as process:
        try:
            yield process
            assert process.poll() is None
        finally:
            process.kill()


class Server:
    """Spoken to in plain JSON-RPC, so that all can start at the same time."""

    def __init__(self, process):
        self.process = process

    def greet(self):
        client = {"name": "crowd", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def work(self, round):
        return self.call("search_memory", query="wombat") + self.call("remember", text=noise(80, f"{id(self)} {round}"))

    def call(self, tool, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


class Terminal:
    def __init__(self):
        self.ours, self.theirs = open_terminal()
        self.shown = bytearray()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with suppress(OSError):
            while data := os.read(self.ours, 1 << 16):
                self.shown += data

    def wait_for(self, text):
        deadline = time.monotonic() + 120
        while text not in self.shown:
            assert time.monotonic() < deadline, self.shown[-2000:]
            time.sleep(0.05)

    def close(self):
        os.close(self.theirs)
        self._reader.join()
        os.close(self.ours)


@contextmanager
def search_ui(home):
    """Yields a way to search in it."""
    with (
        closing(Terminal()) as terminal,
        running(home, "tui", **dict.fromkeys(("stdin", "stdout", "stderr"), terminal.theirs)),
    ):
        terminal.wait_for(b"recent sessions")
        yield lambda: os.write(terminal.ours, b"\x7f" * 6 + b"wombat")
        terminal.wait_for(b"4 sessions")
    assert b"locked" not in terminal.shown


def test_nobody_is_locked_out_and_everything_is_stored_once(home, machine, tmp_path, effort):
    chats = [Chat(home, f"chat{number}").user("wombat") for number in range(4)]
    home.json("sync", shared := tmp_path / "shared")
    rounds, wal, complaints = 3 * effort, home.db.with_name(f"{home.db.name}-wal"), tmp_path / "complaints"
    with ExitStack() as stack:
        pool = stack.enter_context(ThreadPoolExecutor(10))
        stack.enter_context(
            running(home, "reindex", "--watch", "--quiet", stderr=stack.enter_context(complaints.open("wb")))
        )
        count = 10 if effort > 1 else 3  # each takes a second to start
        servers = [Server(stack.enter_context(running(home, "mcp", stdin=subprocess.PIPE))) for _ in range(count)]
        search = stack.enter_context(nullcontext(lambda: None) if WINDOWS else search_ui(home))  # it has no pty
        list(pool.map(Server.greet, servers))

        for round in range(rounds):
            with home.spawn("schedule", "run") as scheduled:
                answers = pool.map(Server.work, servers, [round] * count)
                search()
                for chat in chats:
                    chat.user(f"round {round}").shell("make", noise(100_000, round))
                assert not any("locked" in answer for answer in answers)
                assert (scheduled.communicate()[1], scheduled.returncode) == (b"", 0)
            assert wal.stat().st_size < WAL_BOUND

    assert not complaints.read_bytes()
    for transcript in home.everything().values():
        prompts = [message.text for message in transcript.messages if message.kind == "user"]
        assert prompts == ["wombat", *(f"round {round}" for round in range(rounds))]
    assert home.json("stats")["messages"] == len(chats) * (1 + 3 * rounds)
    home.assert_sound()
    for each in (home, desktop := machine("desktop")):
        assert each.json("sync", shared)["warnings"] == []
        with each.open() as memory:
            assert len(memory.notes.list(state="any", all_projects=True)) == count * rounds
    assert shown(desktop) == shown(home)
