"""Search by meaning with a model that a server runs. The server is a mock on loopback."""

import json
import socket
import sys
import threading
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32

import pytest

from support.cron import fake_crontab
from support.databases import execute
from support.transcripts import Chat

pytest.importorskip("numpy")

KEY = "let-me-in-7731"
SYNONYMS = {"car": "automobile", "login": "password", "sluggish": "slow"}


class Server(ThreadingHTTPServer):
    """Its model counts words. As with many real ones, all its vectors lean one way."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.dimensions, self.seed = [], 256, 0
        self.intercept = lambda handler, texts: None
        self.url, self.ended = f"http://127.0.0.1:{self.server_port}/v1", threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def sent(self):
        return " ".join(text for _, _, body in self.requests for text in body["input"])

    def vector(self, text):
        vector, words = [0.0] * self.dimensions, text.lower().split()
        for word in words:
            vector[(crc32(SYNONYMS.get(word, word).encode()) + self.seed) % self.dimensions] += 1
        vector[0] += 3 * len(words) ** 0.5
        return vector

    def handle_error(self, request, client_address):
        """A client that has stopped waiting is no fault."""

    def stop(self):
        self.ended.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        data = [{"index": at, "embedding": self.server.vector(text)} for at, text in enumerate(body["input"])]
        status, answer, *headers = self.server.intercept(self, body["input"]) or (200, {"data": data[::-1]})
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def serve():
    servers = []
    yield lambda: servers.append(Server()) or servers[-1]
    for server in servers:
        server.stop()


@pytest.fixture
def server(home, serve):
    server = serve()
    home.configure(f"semantic.model = 'toy:latest@{server.url}'")
    return server


@pytest.fixture
def car(say):
    say("chocolate cake recipe")
    return say("automobile broke")


def reconfigure(home, server, more):
    home.configure(f"semantic.model = 'toy:latest@{server.url}'\n{more}")


def test_nothing_is_sent_until_embed_and_then_only_related_things_are_found(home, server, car, ranked, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    note = home.json("note add", "automobile insurance")["id"]
    home.json("note add", "bake longer")
    with home.open() as memory:
        assert (ranked("car"), memory.embed_new(), server.requests) == ([], 0, [])
    assert home.json("embed")["embedded"] == 4
    assert {(path, key, body["model"]) for path, key, body in server.requests} == {
        ("/v1/embeddings", None, "toy:latest")
    }
    server.requests.clear()
    found = home.json("search", "car")
    assert [(hit["session"], hit["match"]) for hit in found["hits"]] == [(car, "meaning")]
    assert ([each["id"] for each in found["notes"]], len(server.requests)) == ([note], 1)
    home.run("embed", "--off")
    assert (ranked("sluggish"), len(server.requests)) == ([], 1)


def test_upkeep_embeds_new_sessions_and_documents(home, server, say, ranked):
    home.run("embed")
    reconfigure(home, server, "documents = '~/vault'")
    home.write("vault/a.md", "# Cake\nflour\n# Mine\nautomobile")
    slow = say("slow page")
    with home.open() as memory:
        memory.reindex()
        assert memory.embed_new(seconds=5) == 4
    assert ranked("sluggish") == [slow]
    assert [(hit["provider"], hit["index"]) for hit in home.json("search", "car")["hits"]] == [("document", 1)]


def test_another_endpoint_gets_nothing_until_embed_is_run_again_by_a_person(home, server, serve, car):
    home.run("embed")
    with home.open() as memory:
        reconfigure(home, other := serve(), "")
        server.requests.clear()
        assert "Run `vibemem embed`" in memory.search("automobile").why_lexical
    home.env["CLAUDECODE"] = "1"
    assert "Only a person" in home.run("embed").err
    assert server.requests == other.requests == []


def test_secrets_tool_text_and_what_is_hidden_are_not_sent(home, server, say):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    Chat(home).user(f"use {token} wombat").shell("ls", "listing")
    say("private", cwd="/srv/acme")
    deleted = say("regret")
    home.run("reindex"), home.run("delete", "--yes", deleted)
    reconfigure(home, server, "exclude = ['acme']")
    home.run("embed"), home.run("search", f"numbat {token}")
    words = ("wombat", "numbat", token, token.lower(), "listing", "private", "regret")
    assert [word for word in words if word in server.sent] == ["wombat", "numbat"]


@pytest.mark.parametrize("how", ["exclude", "delete"])
def test_what_is_hidden_during_a_run_is_not_sent(home, server, say, how):
    private, _ = say("private", cwd="/srv/acme"), say("newest", day=1)

    def hide(progress):
        reconfigure(home, server, "exclude = ['acme']") if how == "exclude" else home.run("delete", "--yes", private)

    with home.open() as memory, pytest.raises(Exception, match="privacy rule") if how == "exclude" else nullcontext():
        memory.reindex()
        memory.embed(progress=hide)
    assert ("newest" in server.sent, "private" in server.sent) == (True, False)


def test_the_key_is_sent_and_never_stored_or_printed(home, server, car):
    home.env["VIBEMEM_SEMANTIC_KEY"] = f"{KEY}\n"
    table = fake_crontab(home)
    outcomes = [home.run(*command.split()) for command in ("embed", "config", "doctor", "schedule install")]
    assert {key for _, key, _ in server.requests} == {f"Bearer {KEY}"}
    for status in (400, 401):
        server.intercept = lambda handler, texts, status=status: (status, {"error": f"bad key {KEY}"})
        outcomes += [home.run("embed"), home.run("search", "automobile")]
    assert "Set VIBEMEM_SEMANTIC_KEY" in outcomes[-2].err
    home.env["VIBEMEM_SEMANTIC_KEY"] = f"{KEY}\n{KEY}"
    outcomes.append(home.run("embed"))
    assert "vibemem" in (crontab := table.read_text())
    assert KEY not in f"{outcomes} {crontab} {home.stored_bytes()}"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("http://{place}/v1", "MODEL@URL"),
        ("toy@ftp://{place}/v1", "MODEL@URL"),
        ("toy@http://{place}x/v1", "MODEL@URL"),
        ("http://me:hunter2@{place}/v1", "MODEL@URL"),
        ("toy@http://me:hunter2@{place}/v1", "no password"),
        ("toy@http://{place}/v1?key=hunter2", "no password"),
    ],
)
def test_a_name_that_cannot_be_used_is_refused(home, server, name, advice):
    home.configure(f"semantic.model = '{name.format(place=f'127.0.0.1:{server.server_port}')}'")
    status, _, error = home.run("embed")
    assert (status, advice in error, "hunter2" in error, server.requests) == (2, True, False, [])


def test_plain_http_goes_to_another_host_only_if_the_url_says_so(home, server, monkeypatch):
    mock = socket.getaddrinfo(*server.server_address, type=socket.SOCK_STREAM)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args: mock)
    home.configure("semantic.model = 'toy@http://models.test/v1'")
    assert ("unencrypted" in home.run("embed").err, server.requests) == (True, [])
    home.configure("semantic.model = 'toy@http+insecure://models.test/v1/embeddings/'")
    assert (home.run("embed").status, server.requests[0][0]) == (0, "/v1/embeddings")


@pytest.mark.parametrize("status", [302, 307])
def test_neither_a_redirect_nor_a_proxy_gets_anything(home, server, serve, status):
    other = serve()
    other.verify_request = lambda request, address: other.requests.append(address)
    home.env["http_proxy"] = other.url
    server.intercept = lambda handler, texts: (status, b"", ("Location", f"{other.url}/embeddings"))
    assert ("follows no redirect" in home.run("embed").err, other.requests) == (True, [])


def trickle(handler, texts):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while not handler.server.ended.wait(0.02):
        handler.wfile.write(b" ")


FAULTS = {
    "did not answer within": trickle,
    "status 503": lambda handler, texts: (503, b"busy"),
    "a vector for each": lambda handler, texts: (200, b"<html>"),
    "for each text": lambda handler, texts: (200, {"data": [{"embedding": [1.0]}]}),
    "with a vector": lambda handler, texts: (200, {"data": [{"embedding": [None, 1e300]} for _ in texts]}),
    "cannot be reached": None,
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_failing_endpoint_is_asked_once_and_each_search_says_that_it_went_by_words(
    home, server, car, reason, monkeypatch
):
    monkeypatch.setattr("vibemem.search.served._SEARCH_SECONDS", 0.3 if FAULTS[reason] is trickle else 30)
    home.json("note add", "automobile insurance"), home.run("embed")
    server.requests.clear()
    server.intercept = FAULTS[reason] or server.stop()
    for query in ("automobile", "automobile broke"):
        found = home.json("search", query)
        assert ([hit["session"] for hit in found["hits"]], len(found["notes"])) == ([car], 1)
        assert ("words alone" in found["notices"][0], reason in found["why_lexical"]) == (True, True)
    assert len(server.requests) <= 1


def test_a_search_tries_again_after_a_pause(home, server, car, ranked, monkeypatch):
    monkeypatch.setattr("vibemem.search.served._PAUSE_SECONDS", 0)
    home.run("embed")
    working, server.intercept = server.intercept, FAULTS["status 503"]
    assert ranked("car") == []
    server.intercept = working
    assert ranked("car") == [car]


def test_embed_passes_on_what_the_server_says_and_stays_off(home, server, car):
    server.intercept = lambda handler, texts: (404, {"error": {"message": "model toy not found, pull it"}})
    status, _, error = home.run("embed")
    assert (status, "pull it" in error, "automobile" in server.sent) == (2, True, False)
    assert home.json("search", "automobile")["notices"] == []


@pytest.mark.parametrize("change", [{"dimensions": 100}, {"seed": 7}], ids=str)
def test_another_model_behind_the_same_name_mixes_no_vectors(home, server, car, say, ranked, change):
    assert [home.json("embed")["embedded"] for _ in range(2)] == [2, 0]
    vars(server).update(change)
    say("slow page")
    assert "runs another model" in home.json("search", "automobile")["why_lexical"]
    assert "runs another model" in "".join(home.run("schedule", "run")[1:])
    assert home.json("embed")["embedded"] == 3
    assert execute(home.db, "SELECT length(data), count(*) FROM vector GROUP BY 1") == [(server.dimensions, 3)]
    assert ranked("car") == [car]


def test_a_text_that_is_too_long_for_the_model_is_cut(home, server, say, ranked):
    server.intercept = lambda handler, texts: (413, b"") if max(map(len, texts)) > 300 else None
    long = say("automobile " * 500, "short", "also short")
    assert (home.json("embed")["embedded"], ranked("car")) == (3, [long])
