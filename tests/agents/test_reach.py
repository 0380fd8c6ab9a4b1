"""An agent sees its own project, and cannot destroy."""

import re

import pytest

from support.home import Home
from support.mcp_client import connected
from support.mishaps import ids
from support.repositories import REMOTE, repository
from support.transcripts import Chat


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    """The caller's project, a namesake, and another client's repository below the caller's."""
    home = Home(tmp_path_factory.mktemp("clients"))
    folders = {
        "ours": repository(home, "acme/api", REMOTE),
        "initech": repository(home, "initech/api", "git@example.com:initech/api.git"),
        "globex": repository(home, "acme/api/vendor/web", "git@example.com:globex/web.git"),
    }
    for number, (word, folder) in enumerate(folders.items()):
        chat = Chat(home, word, folder, branch=f"{word}-deal").user(f"pricing for {word}")
        chat.tool("Write", {"file_path": "src/app.py"}).shell("git commit -m Price", f"[main abc{number}123] Price")
        home.run("note", "add", f"The pricing margin of {word}", "--project", folder)
    home.run("note", "add", "All pricing is in euros", "--global")
    home.run("reindex")
    with connected(home, cwd=folders["ours"]) as agent:
        agent.home, agent.folders = home, folders
        yield agent


def told(text):
    return set(re.findall(r"ours|initech|globex", text))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_memory", {"query": "pricing"}),
        ("search_memory", {"query": "pricing", "project": "."}),
        ("search_memory", {"query": "pricing", "project": "api"}),
        ("search_memory", {"query": "pricing -project:nothing"}),
        ("search_memory", {"query": "pricing branch:nothing"}),
        ("search_memory", {"query": "", "provider": "claude"}),
        ("recent_sessions", {}),
        ("brief", {}),
        ("brief", {"project": "api"}),
        ("why", {"target": "src/app.py"}),
    ],
)
def test_by_default_it_is_told_of_its_own_project(clients, tool, arguments):
    assert told(clients.ask(tool, **arguments)) == {"ours"}


def test_a_search_has_the_global_notes_and_says_that_it_was_narrowed(clients):
    text = clients.ask("search_memory", query="pricing")
    assert "in euros" in text
    assert 'project="*"' in text and 'project="*"' in clients.ask("recent_sessions")


def test_nothing_of_others_comes_by_a_near_miss(clients):
    assert told(clients.ask("search_memory", query="inittech")) == set()
    assert told(clients.ask("why", target="abc1123")) == set()


def test_it_can_ask_for_more(clients):
    assert told(clients.ask("search_memory", query="pricing", project="*")) == set(clients.folders)
    assert told(clients.ask("recent_sessions", project="*")) == set(clients.folders)
    assert told(clients.ask("why", target="src/app.py", project="*")) == set(clients.folders)
    assert told(clients.ask("search_memory", query="pricing", project="web")) == {"globex"}
    assert told(clients.ask("search_memory", query="pricing project:web")) == {"globex"}


def test_outside_any_project_it_is_told_of_all(clients):
    with connected(clients.home) as agent:
        text = agent.ask("search_memory", query="pricing")
        assert (told(text), "current project" in text) == (set(clients.folders), False)
        assert told(agent.ask("brief")) == set(clients.folders)


@pytest.mark.parametrize(
    "command",
    [("delete", "--purge", "--project", "shop-api"), ("reindex", "--prune"), ("redact",)],
    ids=lambda command: command[0],
)
def test_it_cannot_erase(home, command):
    chat = Chat(home).user("the only copy")
    Chat(home, "other", "/srv/blog").user("hello")
    home.run("reindex")
    chat.path.unlink()
    home.env["CLAUDECODE"] = "1"

    outcome = home.run(*command, "--yes")

    assert outcome.status == 2 and "Only a person" in outcome.err
    assert chat.id in ids(home)
