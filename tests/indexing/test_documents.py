"""Folders of documents: searched beside the sessions, and never taken for one."""

import os
import shutil
import threading
from queue import Queue

import pytest

from support.databases import execute
from support.mcp_client import connected
from support.mishaps import overwrite, posix_only, snapshot
from support.repositories import REMOTE, repository
from support.systems import make_fifo, make_link
from support.transcripts import Chat
from vibemem.base import paths

RUNBOOK = """---
title: "Failing over"
tags: [oncall]
---
# Database
## Promote the replica

Run this on the standby:

```sh
# not a heading
pg_ctl promote
```

> # nor this

Roll back
---------
Point the café's pooler at the old primary.
"""
SECTIONS = [
    '---\ntitle: "Failing over"\ntags: [oncall]\n---',
    RUNBOOK[RUNBOOK.index("# Database") : RUNBOOK.index("\n\nRoll back")],
    "Roll back\n---------\nPoint the café's pooler at the old primary.",
]


@pytest.fixture
def runbook(home):
    home.configure("documents = ['~/vault']")
    return home.write("vault/ops/postgres.md", RUNBOOK)


def files(home, query, *flags):
    return sorted(os.path.basename(hit["cwd"]) for hit in home.json("search", "--strict", *flags, "--", query)["hits"])


def sections(home, query):
    [id] = home.found(query)
    return [text for _, text in home.turns(id)]


def test_a_section_is_found_beside_the_sessions_and_read(home, runbook):
    chat = Chat(home).user("The pooler hangs")
    hits = {hit["provider"]: hit for hit in home.json("search", "pooler")["hits"]}
    hit = hits["document"]
    assert hits["claude"]["session"] == chat.id
    assert (hit["title"], hit["index"], hit["project"]) == ("Failing over (postgres)", 2, "vault")
    assert sections(home, "standby") == SECTIONS
    shown = home.run("context", hit["session"][:15], 2, "-w", 0).out
    assert (str(runbook) in shown, "[2] section" in shown, "standby" in shown) == (True, True, False)
    assert home.run("show", hit["session"], "--outline").out.count("] section") == 3
    for form in ("md", "html"):
        assert "pg_ctl promote" in home.run("show", hit["session"], "--format", form, "--share").out
    home.assert_sound()


def test_filters_reach_documents(home, runbook):
    chat = Chat(home).user("hello").assistant("The pooler hangs")
    [id] = home.found("postgres")
    for query in ("oncall", "provider:document", "pooler project:vault", "pooler file:ops/postgres.md", id):
        assert home.found(query) == [id]
    assert home.found("pooler", "--session", id) == home.found("pooler", "--project", "~/vault/ops") == [id]
    assert home.found("pooler -provider:document") == home.found("pooler kind:assistant") == [chat.id]


@pytest.mark.parametrize(
    "saved",
    [
        RUNBOOK.replace("\n", "\r\n").encode("utf-8-sig"),
        RUNBOOK.replace("\n", "\r").encode(),
        RUNBOOK.encode("utf-16"),
        f"\n\n{RUNBOOK}\n\n".encode(),
    ],
    ids=range(4),
)
def test_it_reads_the_same_however_it_was_saved(home, runbook, saved):
    runbook.write_bytes(saved)
    assert sections(home, "standby") == SECTIONS


@pytest.mark.parametrize(
    ("name", "text", "title", "count"),
    [
        ("0007-queues.MD", "# 7. Use a queue\nwombat\n# Status\nAccepted", "7. Use a queue (0007-queues)", 2),
        ("Queues.md", "---\n---\n# queues\nwombat", "queues", 1),
        ("Queues.md", "---\ntitle: [: broken\nwombat\n# Later\nmore", "Queues", 2),
        ("Queues.md", "wombat\n~~~\n# never closed\n", "Queues", 1),
        ("queues.rst", "Queues\n======\nwombat\n\nSize\n----\nTen", "Queues", 2),
    ],
)
def test_titles_and_sections(home, runbook, name, text, title, count):
    home.write(f"vault/{name}", text)
    [hit] = home.json("search", "wombat")["hits"]
    assert (hit["title"], hit["message_count"]) == (title, count)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"pooler " * 700_000, "at most 4 MiB"),
        (RUNBOOK.encode("cp1252"), "UTF-8"),
        (b"pooler\0\0", "NUL"),
        (b"- pooler\n" * 50_001, "50,000 lines"),
    ],
    ids=range(4),
)
def test_a_file_that_cannot_be_read_is_named_and_leaves_the_index(home, runbook, content, cause):
    home.run("reindex")
    runbook.write_bytes(content)
    outcome = home.run("reindex")
    assert (outcome.status, cause in outcome.err, str(runbook) in outcome.err) == (0, True, True)
    assert home.found("pooler") == []


@posix_only
def test_hidden_files_links_and_other_files_are_not_read(home, runbook):
    vault = home.path / "vault"
    for name in (".obsidian/a.md", ".git/a.md", ".trash/a.md", "ops/.a.md", "node_modules/a/a.md", "a.json"):
        home.write(f"vault/{name}", "pooler")
    outside = home.write("private/diary.md", "pooler")
    links = {"file.md": outside, "folder": outside.parent, "loop": vault, "twin.md": runbook, "broken.md": "nowhere"}
    for name, target in links.items():
        make_link(vault / name, target)
    make_fifo(vault / "pipe.md")
    home.write("vault/empty.md", "\n")
    make_link(home.path / "link", vault)
    home.configure("documents = ['~/link', '~/vault/', '~/vault/ops']")
    assert home.run("reindex")[1:] == ("Indexed 0 sessions, 1 document updated.\n", "")
    assert files(home, "pooler") == ["postgres.md"]
    assert home.json("reindex")["documents"] == 0


def test_what_leaves_a_file_leaves_the_index(home, runbook):
    [id] = home.found("standby")
    runbook.write_text("# Roll back\nPoint the balancer at it.")
    assert (home.found("standby"), home.found("pooler"), home.found("oncall")) == ([], [], [])
    assert (home.found("balancer"), sections(home, "balancer")) == ([id], [runbook.read_text()])
    home.assert_sound()
    runbook.write_text("")
    assert home.found("balancer") == []
    runbook.write_text(RUNBOOK, "utf-8")
    assert home.found("standby") == [id]


@pytest.mark.parametrize("cloned", [False, True])
@pytest.mark.parametrize("way", ["file", "setting", "exclude"])
def test_a_document_goes_without_a_trace_and_can_come_back(home, runbook, way, cloned):
    [id] = home.found("standby")
    if cloned:
        execute(home.db, "UPDATE meta SET value = 'another' WHERE name = 'machine'")
    if way == "file":
        shutil.rmtree(runbook.parent)
    else:
        home.configure("" if way == "setting" else "documents = '~/vault'\nexclude = ['~/vault/ops']")
    assert (home.found("standby"), home.run("show", id).status) == ([], 2)
    for table in ("session", "message", "tombstone", "pruned", "purged"):
        assert execute(home.db, f"SELECT count(*) FROM {table}") == [(0,)]
    home.assert_sound()
    home.write(runbook, RUNBOOK), home.configure("documents = '~/vault'")
    assert home.found("standby") == [id]


def test_a_running_process_follows_the_setting(home, runbook):
    with home.open() as memory:
        memory.reindex()
        home.configure("")
        assert (memory.reindex().documents, memory.search("standby").hits) == (1, [])


def test_a_watcher_follows_the_files(home, runbook):
    stop, reports = threading.Event(), Queue()

    def watch():
        with home.open() as memory:
            memory.watch(stop, on_report=reports.put)

    (watcher := threading.Thread(target=watch)).start()
    try:
        for change in (lambda: runbook.write_text("wombat"), runbook.unlink, stop.set):
            while not reports.get(timeout=30).documents:
                pass
            change()
    finally:
        stop.set()
        watcher.join()
    assert execute(home.db, "SELECT count(*) FROM session") == [(0,)]


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_a_folder_that_is_not_mounted_is_a_warning_and_stays(home, runbook, leaves_a_folder):
    home.configure("documents = ['~/vault', '~/vault2']")
    other = home.write("vault2/other.md", "standby")
    home.run("reindex")
    other.unlink()
    (home.path / "vault").rename(home.path / "away")
    if leaves_a_folder:  # as if it had been on another device
        (home.path / "vault").mkdir()
        execute(
            home.db, """UPDATE meta SET value = CAST(replace(value, '":', '":1') AS BLOB) WHERE name LIKE 'memo:doc%'"""
        )
        home.write("vault2/.keep", "")
    for command in (["reindex", "--full"], ["search", "standby"], ["export", "all.vibemem"]):
        outcome = home.run(*command)
        assert (outcome.status, f"{home.path / 'vault'}{os.sep}: This folder is" in outcome.err) == (0, True)
    assert files(home, "standby") == ["postgres.md"]
    assert "Mount it" in home.run("doctor").out


@pytest.mark.parametrize("rule", ["ops", "~/vault/ops/postgres.md", "post*.md", "~/vault"])
def test_exclude_holds_at_once_and_for_what_is_new(home, runbook, rule):
    home.run("reindex")
    home.configure(f"documents = '~/vault'\nexclude = ['{rule}']")
    assert files(home, "standby", "--no-refresh") == []
    runbook.write_text("wombat")
    assert home.found("wombat") == []
    assert b"wombat" not in home.stored_bytes()
    assert execute(home.db, "SELECT path FROM source") == []


def test_secrets_are_redacted_and_so_is_what_a_new_pattern_finds(home, runbook):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    home.write("vault/Acme.md", f"# Deploy key {token}\nwombat for Acme: {token}")
    [id] = home.found("wombat")
    assert token.encode() not in home.stored_bytes()
    home.configure("documents = '~/vault'\nredact.patterns = ['Acme']")
    assert "Acme" not in home.run("show", id, "--json").out


def test_documents_neither_leave_the_machine_nor_come_from_another(home, runbook, machine):
    chat = Chat(home).user("The standby lags")
    assert home.json("export", "all.vibemem")["sessions"] == 1
    (shared := home.path / "shared").mkdir()
    home.json("sync", shared, "--no-encrypt")
    for file in (home.path / "all.vibemem", *filter(os.path.isfile, shared.rglob("*"))):
        assert b"document:" not in file.read_bytes()
    for name, way in enumerate([("sync", shared, "--no-encrypt"), ("import", home.db)]):
        other = machine(f"other{name}")
        other.json(*way)
        assert other.found("standby", "--no-refresh") == [chat.id]


def test_where_a_session_is_meant_nothing_changes(home, monkeypatch):
    shop = repository(home, "shop", REMOTE)
    monkeypatch.chdir(shop)
    Chat(home, cwd=shop).user("Add a cart").assistant("Done")
    commands = ["sessions", "show last", "brief", "usage", "report", "map", "dream", "reindex --prune --dry-run"]

    def answers():
        home.run("reindex")
        stats = home.json("stats")
        counts = [stats[name] for name in ("sessions", "messages", "providers", "projects")]
        return [*counts, *(home.run(*command.split()) for command in commands)]

    home.write("shop/docs/rules.md", "# Rules\nNo, always use tabs. Never use spaces.")
    home.run("dream")
    before = answers()
    home.configure("documents = '~/shop/docs'")
    assert answers() == before
    [id] = home.found("tabs")
    for command in ("resume", "brief", "diff", "star", "delete --yes", "delete --purge --yes", "restore"):
        outcome = home.run(*command.split(), id)
        assert (outcome.status, "is a document, not a session" in outcome.err) == (2, True), command
    home.run("delete", "--yes", "--project", "shop")
    assert home.found("tabs") == [id]


def test_a_snapshot_is_not_kept_for_a_document_and_a_repair_reads_them_again(home, runbook):
    gone = home.write("vault/gone.md", "wombat")
    home.run("reindex")
    snapshot(home)
    gone.unlink()
    home.run("reindex")
    snapshot(home)
    assert len(paths.snapshots(home.db)) == 1
    runbook.write_text("numbat")
    home.run("reindex")
    overwrite(home.db, 0, b"\xff" * 100)
    assert home.json("doctor", "--repair")["healthy"]
    assert [files(home, word) for word in ("wombat", "standby", "numbat")] == [[], [], ["postgres.md"]]


def test_an_agent_sees_its_projects_documents_and_a_vault_only_when_it_asks(home, runbook):
    shop = repository(home, "shop", REMOTE)
    home.write("shop/docs/adr/0001.md", "# Pooling\nWe use a pooler.\n# Status\nAccepted")
    home.configure("documents = ['~/vault', '~/shop/docs/adr']")
    [id] = home.found("accepted")
    with connected(home, cwd=shop) as agent:
        own = agent.ask("search_memory", query="pooler")
        assert (f"session_id={id} center=0" in own, "section: # Pooling" in own) == (True, True)
        assert not any(word in own for word in ("primary", "vault", "Turn ended"))
        for project in ("*", "vault"):
            assert "old primary" in agent.ask("search_memory", query="pooler", project=project)
        read = agent.ask("get_session_context", session_id=id, center=1)
        assert ("[1] section" in read, "0001.md" in read) == (True, True)
        assert "document:" not in agent.ask("recent_sessions", project="*")
