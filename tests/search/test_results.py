"""Filters, forks, snippets, paging, and what an answer tells its reader."""

import json
import subprocess
import sys
from datetime import timedelta

import pytest

import vibemem
from support.transcripts import START, Chat
from vibemem.search import index


def test_a_hit_has_the_fields_of_the_contract(home):
    chat = Chat(home).user("Fix the loop").assistant("the JWT refresh ran twice").title("Fix login loop")
    results = home.json("search", "jwt", "refresh")
    assert (results["query"], results["match"], results["total"]) == ("jwt refresh", "all", 1)
    expected = {"session": chat.id, "provider": "claude", "parent": None, "title": "Fix login loop", "host": "laptop"}
    expected |= {"project": "shop-api", "branch": "main", "updated": "2026-03-01T09:00:05Z", "source_gone": False}
    expected |= {"index": 1, "kind": "assistant", "snippet": "the JWT refresh ran twice", "highlights": [[4, 15]]}
    assert results["hits"][0].items() >= (expected | {"match": "all", "matches": 1}).items()


def test_the_text_names_host_age_match_and_a_command_that_works(home, say):
    say("First", "The socket hung", day=-400)
    outcome = home.run("search", "socket", "zebra")
    assert all(part in outcome.out for part in ("[some words]", "laptop", "25 Jan 2025", "claude: The socket hung"))
    assert "The socket hung" in home.run(*outcome.out.splitlines()[-1].split()[1:]).out


def test_search_catches_up_unless_told_not_to(home, say):
    say("A fresh needle")
    assert home.run("search", "--no-refresh", "needle").status == 1
    assert home.run("search", "needle").status == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [("project", "infra"), ("branch", "fix/tls"), ("kind", "tool_call"), ("file", "tls.tf"), ("since", "2026-03-05")],
)
def test_a_filter_works_as_a_flag_and_in_the_query(home, say, ranked, name, value):
    say("Renew the certificate")
    chat = Chat(home, cwd="/home/dev/infra", branch="fix/tls", at=START + timedelta(days=9)).user("Go")
    chat.tool("Write", {"file_path": "/home/dev/infra/tls.tf", "content": "certificate"})
    assert ranked("certificate", f"--{name}", value) == ranked(f"certificate {name}:{value}") == [chat.id]
    assert ranked(f'{name}:"{value}"') == [chat.id]


def test_dates_apply_to_the_matching_messages(home):
    chat = Chat(home).user("An early walrus")
    chat.clock += timedelta(days=20)
    chat.user("A late narwhal")
    assert home.found("walrus", "--since", "2026-03-10") == home.found("narwhal", "--until", "2026-03-10") == []
    assert home.found("narwhal", "--since", "2026-03-10") == home.found("walrus until:2026-03-01") == [chat.id]


def test_a_title_finds_its_session_but_is_no_message(home):
    chat = Chat(home).user("Have a look").title("Walrus migration")
    [hit] = home.json("search", "walrus")["hits"]
    assert (hit["session"], hit["index"], hit["matches"]) == (chat.id, 0, 0)
    assert home.found("walrus", "--kind", "user") == []


def test_copied_text_is_one_hit_where_it_was_first_said(home):
    original = Chat(home, "original").user("Why the walrus?").assistant("Because of tusks").title("Walrus")
    fork = Chat(home, "fork", at=START + timedelta(days=1), branch="fork")
    for record in map(json.loads, original.path.read_text().splitlines()):
        fork.append(record | {"sessionId": fork.native_id, "gitBranch": "fork"})
        fork.previous = record.get("uuid", fork.previous)
    fork.user("And the narwhal?")
    assert home.found("walrus") == [original.id]
    assert home.found("narwhal") == home.found("walrus narwhal") == [fork.id]
    assert home.found("walrus", "--branch", "fork") == [fork.id]
    home.run("delete", "--yes", original.id)
    assert home.found("walrus") == [fork.id]


def test_without_leaves_out_a_session_and_its_subagents(home, say):
    other, asking = say("A walrus"), Chat(home).user("A walrus")
    Chat(home, "helper", parent=asking).user("Find the walrus").assistant("The walrus")
    with home.open() as memory:
        memory.reindex()
        assert [hit.session for hit in memory.search("walrus", without=[asking.id]).hits] == [other]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["zebra"], "No session matches 'zebra'"),
        (["walrus", "--provider", "codex"], "2 sessions match, but they are hidden by the filter: provider codex"),
        (["walrus kind:thinking"], "hidden by the filter: kind thinking"),
        (["walrus", "--project", "shop"], "No session has the project 'shop'. Known: shop-api."),
        (["zebra", "--host", "tower"], "Known: laptop."),
        (["project:shop"], "'project:shop' was taken for text, as there is no such project. Known: shop-api."),
        (["walrus zebra", "--strict"], "Without --strict, 2 sessions"),
        (["walrus", "--offset", "2"], "past the last hit"),
    ],
)
def test_an_empty_answer_says_why(home, say, arguments, reason):
    say("A walrus"), say("Another walrus")
    outcome = home.run("search", *arguments)
    assert (outcome.status, outcome.out) == (1, "")
    assert reason in outcome.err
    assert home.json("search", *arguments)["match"] == "none"


def test_an_empty_memory_says_where_it_looked(home):
    home.use_usual_folders()
    assert "No agent's folder was found" in home.run("search", "walrus").err


@pytest.mark.parametrize("arguments", [[], ["x", "--kind", "Deployment"], ["x", "--limit"], ["--like", "nosuch"]])
def test_a_wrong_argument_is_an_error_and_not_an_empty_answer(home, arguments):
    outcome = home.run("search", *arguments)
    assert outcome.status == 2
    assert outcome.err.startswith("error:")


@pytest.mark.parametrize("arguments", [{"limit": 0}, {"offset": -1}, {"sort": "best"}])
def test_the_api_refuses_a_wrong_argument(home, arguments):
    with home.open() as memory, pytest.raises(vibemem.InvalidInputError):
        memory.search("x", **arguments)


def test_a_snippet_is_a_short_window_on_where_the_words_meet(home, say):
    say("walrus " * 40_000 + "\n\nThen the   walrus met\na narwhal. " + "filler " * 5_000)
    [hit] = home.json("search", "walrus narwhal")["hits"]
    assert hit["snippet"].startswith("…Then the walrus met a narwhal.")
    assert len(hit["snippet"]) < 250


def test_pages_join_up_whatever_their_size(home, say):
    for number in range(70):
        say(f"walrus {'tusk ' * (number % 3)} number{number} of{number}", *["a walrus"] * (number % 4), day=number % 7)
    with home.open() as memory:
        memory.reindex()
        whole = memory.search("walrus tusk", limit=100).hits
        pages = [hit for start in range(0, 70, 9) for hit in memory.search("walrus tusk", limit=9, offset=start).hits]
    assert len(whole) == 70
    assert pages == whole
    assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)


def test_a_common_word_counts_in_old_sessions(home, say):
    oldest = say("A walrus", "and a fatal error", cwd="/home/dev/old")
    home.run("reindex")
    for day in range(1, 20):
        say(f"error {day}", f"fatal {day}", day=day)
    [first, *_] = home.json("search", "walrus error")["hits"]
    assert (first["session"], first["match"], first["matches"]) == (oldest, "all", 2)
    assert home.json("search", "fatal error")["hits"][0]["session"] == oldest
    assert home.json("search", "error")["total"] == 20
    assert home.json("search", "error", "--strict")["total"] == 20
    assert [hit["session"] for hit in home.json("search", "error", "--project", "old")["hits"]] == [oldest]


def test_the_total_of_a_word_in_very_many_sessions_is_exact_and_paging_reaches_it(home, say):
    for number in range(1600):
        say(f"timeout {number}", "a timeout")
    results = home.json("search", "timeout", "--offset", "1595")
    assert (results["total"], len(results["hits"])) == (1600, 5)


def test_a_very_common_prefix_is_bounded_and_says_so(home, say, monkeypatch):
    monkeypatch.setattr(index, "_ENOUGH_TALK_ROWS", 2)
    say("some", "such", "stuff")
    Chat(home).user("Go").tool("Read", {}, "secret")
    results = home.json("search", "s*")
    assert (results["total"], len(home.found("s*"))) == (1, 2)
    assert "too common" in results["notices"][0]
    assert results["more_may_match"]


def test_find_and_highlights_serve_a_reader(home):
    chat = Chat(home).user("A walrus").shell("grep walrus", "none").assistant("No narwhal").user("The walrus, gone")
    with home.open() as memory:
        memory.reindex()
        assert memory.find(chat.id, "walrus") == memory.find(chat.id, "walr", typing=True) == [0, 1, 4]
        assert memory.find(chat.id, "narwhal walrus -gone") == [0, 1, 3]
        assert memory.find(chat.id, "walrus kind:tool_call") == [1]
        assert memory.highlights("🦭 The Walrus's  tusks ", "the walrus project:shop-api tusk") == [(6, 12), (16, 21)]


def test_lexical_search_imports_nothing_heavy(home, say):
    home.run("reindex")  # making the database takes more
    say("A walrus")
    script = "import sys; from vibemem.cli import main; main(['search', 'walrus']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], env=home.env, capture_output=True, text=True).stdout.split()
    assert "vibemem.search.engine" in loaded
    assert not {"numpy", "onnxruntime", "tokenizers", "huggingface_hub", "textual", "mcp"} & set(loaded)
    assert not {"logging", "regex", "vibemem.notes.results"} & set(loaded)  # each would add a few per cent


def test_partial_matches_are_counted_apart(home, say):
    for text in ("socket timeout", "a socket", "the timeout", "one more socket"):
        say(text)
    results = home.json("search", "socket timeout")
    assert (results["total"], results["partial"], results["more_may_match"]) == (4, 3, False)
    assert "2 of 1 session and 3 partial matches." in home.run("search", "--limit", "2", "socket timeout").err


def test_a_search_that_is_asked_again_sees_every_change(home, say):
    first = say("A walrus")
    with home.open() as memory:

        def found():
            return {hit.session for hit in memory.search("walrus").hits}

        memory.reindex()
        assert found() == {first}
        second = say("The second walrus")
        home.run("reindex")
        assert found() == {first, second}
        memory.delete(first)
        assert found() == {second}
        home.run("delete", second)
        assert found() == set()
