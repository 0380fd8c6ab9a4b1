import json
import re
import socket
from contextlib import contextmanager
from urllib.parse import quote

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from support.home import Home
from support.mcp_client import Agent, connected
from support.systems import is_private, posix_only
from support.transcripts import Chat

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}


class Server:
    def __init__(self, home, address="0", cwd=None, **variables):
        self.home = home
        self.process = home.spawn("mcp", "--http", address, cwd=cwd or home.path, env=home.env | variables, text=True)
        self.said = "".join(self.process.stderr.readline() for _ in range(3))
        self.url = re.search(r"http://\S+/mcp", self.said)[0]
        self.token = token_file(home).read_text().strip()
        self.socket = address if "/" in address else None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.said += "".join(self.process.communicate())

    @contextmanager
    def client(self, query="", mode="auto", name="test-client"):
        web = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {self.token}"},
            transport=httpx2.AsyncHTTPTransport(uds=self.socket),
            timeout=60,
        )
        wire = streamable_http_client(self.url + query, http_client=web)
        client = Client(wire, mode=mode, client_info=Implementation(name=name, version="1"))
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(web),
            portal.wrap_async_context_manager(client),
        ):
            yield Agent(portal, client)

    def status(self, method="POST", params=HELLO, **headers):
        usual = {"Authorization": f"Bearer {self.token}", "Accept": "application/json, text/event-stream"}
        sent = {name.replace("_", "-"): value for name, value in (usual | headers).items() if value is not None}
        body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
        with httpx2.Client(transport=httpx2.HTTPTransport(uds=self.socket), timeout=60) as web:
            return web.request(method, self.url, headers=sent, json=body).status_code


def token_file(home):
    return home.db.with_name("vibemem.db-mcp-token")


def two_projects(home):
    shop, blog = (home.write(f"code/{name}/app.py", "").parent for name in ("shop", "my blog & café"))
    Chat(home, "shop", cwd=shop).user("wombat prices").assistant("Done.")
    Chat(home, "blog", cwd=blog).user("wombat posts").assistant("Done.")
    home.run("reindex")
    return shop, blog


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Started in a project, and from the shell of the agent that wrote its one session."""
    home = Home(tmp_path_factory.mktemp("home"))
    shop, _ = two_projects(home)
    with Server(home, cwd=shop, CLAUDE_CODE_SESSION_ID=Chat(home, "shop", cwd=shop).native_id) as server:
        yield server
    assert server.token not in server.said
    assert "Traceback" not in server.said
    assert server.token not in json.dumps(home.json("log"))


def test_the_tools_are_those_of_stdio(server):
    with server.client() as over_http, connected(server.home) as over_stdio:
        assert over_http.tools() == over_stdio.tools()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_caller_sees_the_project_that_the_server_was_started_in(server, mode):
    with server.client(mode=mode) as agent:
        answer = agent.ask("search_memory", query="wombat")
        assert "prices" in answer
        assert "posts" not in answer
        assert "posts" in agent.ask("search_memory", query="wombat", project="*")
    assert server.home.json("log")["entries"][-1]["actor"] == "test-client"


def test_a_caller_may_name_its_own_folder(server):
    with server.client(f"?folder={quote(str(server.home.path / 'code/my blog & café'))}", name="codex") as agent:
        answer = agent.ask("search_memory", query="wombat")
        agent.ask("remember", text="Drafts live in the attic")
    assert "posts" in answer
    assert "prices" not in answer
    [note] = server.home.json("note list", "--project", "*")["notes"]
    assert (note["project"], note["author"]["kind"], note["author"]["name"]) == ("my blog & café", "agent", "codex")


@pytest.mark.parametrize("folder", ["", "shop", "/" + "x" * 5000], ids=["empty", "relative", "long"])
def test_a_folder_that_is_no_path_is_refused(server, folder):
    with server.client(f"?folder={folder}") as agent:
        assert "?folder=" in agent.refusal("search_memory", query="wombat")


@pytest.mark.parametrize("protocol", [None, "2026-07-28"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"Authorization": "Bearer " + "x" * 43}, 401),
        ({"Authorization": "Bearer café".encode()}, 401),
        ({"Host": "example.com"}, 421),
        ({"Host": "localhost.example.com:80"}, 421),
        ({"Origin": "http://example.com"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_request_needs_the_token_and_a_local_host_and_origin(server, headers, status, protocol):
    assert server.status(MCP_Protocol_Version=protocol, **headers) == status


def test_what_else_a_request_may_and_may_not_be(server):
    assert server.status(Origin="http://localhost:3000") == 200
    assert [server.status(method, Authorization=None) for method in ("GET", "DELETE")] == [401, 401]
    assert server.status(params=HELLO | {"padding": "x" * (1 << 20)}) == 413
    assert server.status(params=HELLO | {"padding": json.loads("[" * 300 + "]" * 300)}) == 400


def test_a_port_that_is_taken(server):
    outcome = server.home.spawn("mcp", "--http", re.search(r":(\d+)/", server.url)[1], text=True)
    assert "another port" in outcome.communicate()[1]
    assert outcome.returncode == 2


@posix_only
def test_on_a_unix_socket_and_outside_any_project(home, monkeypatch):
    shop, _ = two_projects(home)
    monkeypatch.chdir(home.path)
    path = home.path / "s"
    with socket.socket(socket.AF_UNIX) as killed:
        killed.bind("s")
    with Server(home, str(path)) as server:
        assert is_private(path) and is_private(token_file(home))
        assert home.run("mcp", "--http", path).status == 2
        assert server.status(Authorization=None) == 401
        with server.client() as agent:
            assert "?folder=" in agent.refusal("search_memory", query="wombat")
        with server.client(f"?folder={shop}") as agent:
            assert "posts" not in agent.ask("search_memory", query="wombat")
        with server.client("?folder=~") as agent:
            assert "posts" in agent.ask("search_memory", query="wombat")
    assert not path.exists()


@pytest.mark.parametrize(
    "address",
    ["0.0.0.0:8423", "[::]:8423", ":8423", "192.0.2.1:8423", "example.com:8423", "http://0.0.0.0:1/", "65536", ""],
)
def test_any_other_address_is_refused(home, address, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *args, **options: pytest.fail("it tried to listen"))
    outcome = home.run("mcp", "--http", address)
    assert outcome.status == 2
    assert "this machine alone" in outcome.err


@posix_only
def test_a_file_is_not_replaced_by_the_socket(home):
    file = home.write("notes.txt", "mine")
    assert home.run("mcp", "--http", file).status == 2
    assert file.read_text() == "mine"


@posix_only
@pytest.mark.parametrize(("content", "mode"), [("x" * 40, 0o644), ("", 0o600), ("secret", 0o600), ("é" * 40, 0o600)])
def test_a_token_that_is_exposed_or_weak_is_not_used(home, content, mode):
    home.write(token_file(home), content).chmod(mode)
    outcome = home.run("mcp", "--http", "0")
    assert outcome.status == 2
    assert "Delete it" in outcome.err


def test_the_token_lasts_and_may_be_the_users_own(home):
    home.write(token_file(home), f"\ufeff{'t' * 40}\r\n").chmod(0o600)
    with Server(home) as server:
        assert server.status(Authorization=f"Bearer {'t' * 40}") == 200
