"""Search by meaning, with the real model wherever it can be had."""

import shutil
import sys
from contextlib import closing

import apsw
import pytest

from support.models import OFFLINE, TO_DOWNLOAD, needs_extra
from support.transcripts import Chat


@pytest.fixture
def sessions(home, say, model_folder):
    home.configure(f"semantic.model = '{model_folder}'")
    return {
        "login": say("Users cannot sign in: their password is rejected", "The credentials check was wrong", day=2),
        "slow": say("The page takes ages to load", "I added an index and it is quick now", day=1),
        "cake": say("Write a recipe for chocolate cake", "Mix flour, cocoa and eggs"),
    }


def count_vectors(home):
    with closing(apsw.Connection(str(home.db))) as db:
        return db.execute("SELECT count(*) FROM vector").get


def test_the_model_is_fetched_by_name_and_then_needs_no_network(home, say, model_folder):
    session = say("Users cannot sign in: their password is rejected")
    out, err = home.spawn("embed", env=home.env | TO_DOWNLOAD).communicate()
    assert b"Embedded 1 new text." in out, err
    assert not (home.path / ".cache/Microsoft").exists()  # where ONNX Runtime queues its telemetry
    assert [hit["session"] for hit in home.json("search", "login failure")["hits"]] == [session]


def test_a_session_is_found_with_none_of_its_words(home, sessions):
    assert home.run("search", "authentication failure").status == 1
    assert home.json("embed")["embedded"] == 6
    [hit] = home.json("search", "authentication failure")["hits"]
    assert (hit["session"], hit["match"], hit["matches"], hit["highlights"]) == (sessions["login"], "meaning", 0, [])
    assert "[by meaning]" in home.run("search", "poor website performance").out


def test_exact_queries_and_filters_hold(home, sessions, ranked):
    home.run("embed")
    for flags in (["--lexical"], ["--strict"], ["--until", "2026-03-02"], ["--kind", "tool_call"]):
        assert ranked("authentication failure", *flags) == []
    for query in ('"authentication failure"', "authentication failure -password", 'authentication "zebra"', "qzxv"):
        assert ranked(query) == []


def test_meaning_reorders_sessions_that_share_a_word(home, say, sessions, ranked):
    other = say("Is the baking tray a problem?", day=3)
    right = say("There is a problem: nobody is able to log on to their account")
    assert ranked("authentication problem")[:2] == [other, right]
    home.run("embed")
    assert ranked("authentication problem")[0] == right


def test_like_finds_more_with_the_model(home, say, sessions, ranked):
    relative = say("Login fails with an authentication error")
    assert ranked("", "--like", sessions["login"]) == []
    home.run("embed")
    assert ranked("", "--like", sessions["login"]) == [relative]


def test_embedding_goes_newest_first_and_resumes(home, sessions, ranked):
    def stop(progress):
        raise KeyboardInterrupt

    with home.open() as memory, pytest.raises(KeyboardInterrupt):
        memory.reindex()
        memory.embed(progress=stop)
    assert count_vectors(home) == 2
    assert ranked("chocolate") == [sessions["cake"]]
    seen = []
    with home.open() as memory:
        assert memory.embed(progress=seen.append) == 4
    assert seen[-1].done == seen[-1].total
    assert ranked("authentication failure") == [sessions["login"]]


def test_upkeep_embeds_only_new_text_and_only_when_on(home, say, sessions, ranked):
    with home.open() as memory:
        memory.reindex()
        assert memory.embed_new() == 0
        memory.embed()
        chat = Chat(home).user("Write a recipe for chocolate cake").shell("ls", "not embedded").title("Kubernetes pods")
        memory.reindex()
        assert [memory.embed_new(seconds=0), memory.embed_new(), memory.embed_new()] == [0, 1, 0]
        chat.assistant("My automobile will not start")
        memory.reindex()
        assert memory.embed_new() == 1
    assert ranked("car trouble") == ranked("container cluster") == [chat.id]


def test_vectors_go_with_a_purge_and_when_turned_off(home, sessions, ranked):
    home.run("embed")
    home.run("delete", "--yes", sessions["login"])
    assert ranked("authentication failure") == []
    home.run("delete", "--purge", "--yes", sessions["login"])
    assert count_vectors(home) == 4
    home.run("embed", "--off")
    assert (count_vectors(home), ranked("poor website performance")) == (0, [])


def test_redacted_text_is_embedded_afresh(home, sessions):
    home.run("embed")
    home.configure(home.path.joinpath(".config/vibemem/config.toml").read_text() + "\nredact.patterns = ['cocoa']")
    assert home.run("redact", "--yes").status == 0
    assert (count_vectors(home), home.json("embed")["embedded"]) == (5, 1)


def test_notes_are_found_by_meaning_and_their_vectors_go_with_them(home, sessions):
    near = home.json("note add", "Users cannot sign in when the password has a space")["id"]
    other = home.json("note add", "Bake it for an hour")["id"]
    home.json("embed")

    def found(*query):
        return [(note["id"], note["match"]) for note in home.json("search", *query)["notes"]]

    assert found("login failure") == [(near, "meaning")]
    assert found('"login failure"') == found("login failure -space") == found("login failure", "--lexical") == []
    home.json("note delete", other, "--purge", "--yes")
    assert count_vectors(home) == 7
    home.json("note edit", near, "--text", "The oven is too hot")
    with home.open() as memory:
        assert (memory.embed_new(), memory.embed_new()) == (1, 0)
    assert found("login failure") == []


def test_a_lost_model_leaves_search_lexical_and_is_told_once(home, sessions, model_folder):
    folder = shutil.copytree(model_folder, home.path / "model")
    home.configure("semantic.model = '~/model'")
    assert home.spawn("embed", "--quiet").communicate() == (b"", b"")
    shutil.rmtree(folder)
    first, second = home.run("search", "chocolate"), home.run("search", "chocolate")
    assert (first.status, first.out) == (second.status, second.out)
    assert ("words alone" in first.err, second.err) == (True, "")
    with home.open() as memory:
        Chat(home).user("More")
        memory.reindex()
        assert memory.embed_new() == 0


def test_without_the_extra_embed_says_how_to_get_it(home, say, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    session = say("A walrus")
    outcome = home.run("embed")
    assert outcome.status == 2
    assert ".[semantic]" in outcome.err
    assert home.found("walrus") == [session]


@needs_extra
def test_without_the_network_embed_says_so_and_stays_off(home, say):
    say("A walrus")
    process = home.spawn("embed", env=home.env | OFFLINE)
    assert b"Cannot download the model" in process.communicate()[1]
    assert process.returncode == 2
    assert home.json("search", "walrus")["notices"] == []


@needs_extra
def test_a_damaged_model_is_an_error_in_words(home):
    home.write("model/tokenizer.json", "{"), home.write("model/model.onnx", "no")
    home.configure("semantic.model = '~/model'")
    outcome = home.run("embed")
    assert outcome.status == 2
    assert "cannot be loaded" in outcome.err


def test_an_error_in_tool_output_is_not_buried_by_talk_that_is_near_in_meaning(home, sessions, say, ranked):
    say("My local and remote history have drifted apart after git pull", "Merge or rebase the branches")
    chat = Chat(home).user("Ship it").shell("make ship", "fatal: Need to specify how to reconcile divergent branches.")
    home.run("embed")
    assert ranked("need to specify how to reconcile the divergent branches")[0] == chat.id


def test_vectors_with_no_gist_still_serve_and_get_one_with_no_text_embedded_again(home, sessions, ranked):
    home.run("embed")
    with closing(apsw.Connection(str(home.db))) as db:
        db.execute("UPDATE embedded SET gist = NULL")
        assert ranked("authentication failure") == [sessions["login"]]
        assert home.json("embed")["embedded"] == 0
        assert db.execute("SELECT count(gist) FROM embedded").get == 3
