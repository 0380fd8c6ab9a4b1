import json
import shlex

import pytest

from support.databases import execute
from support.transcripts import Chat


@pytest.fixture
def orphan(home):
    Chat(home, "kept").user("still here")
    orphan = Chat(home, "orphan").user("the expired wombat")
    home.run("reindex")
    orphan.path.unlink()
    return orphan


def test_full_reads_again_what_has_not_changed(home):
    chat = Chat(home).user("the wombat's burrow")
    home.run("reindex")
    assert home.json("reindex")["skipped"] == 1
    execute(home.db, "UPDATE message SET body = 'spoilt', digest = 0, flags = 4")

    home.run("reindex", "--full")

    assert home.turns(chat.id) == [("user", "the wombat's burrow")]


def test_prune_shows_what_would_go_and_needs_consent(home, orphan):
    outcome = home.run("reindex", "--prune")
    assert outcome.status == 2 and "expired wombat" in outcome.out and "--yes" in outcome.err
    assert home.found("wombat") == [orphan.id]


def test_prune_keeps_its_preview_out_of_the_json(home, orphan):
    outcome = home.run("reindex", "--prune", "--yes", "--json")
    assert json.loads(outcome.out)["removed"] == 1 and "expired wombat" in outcome.err
    assert home.found("wombat") == [] and home.found("still")
    assert home.json("reindex", "--prune")["removed"] == 0


@pytest.mark.parametrize("agrees", [True, False])
def test_prune_removes_no_more_than_was_agreed(home, orphan, monkeypatch, agrees):
    late = Chat(home, "late").user("another wombat")

    def answer(app, question, yes):
        late.path.unlink()
        return agrees

    monkeypatch.setattr("vibemem.cli.app.App.consent", answer)
    assert home.json("reindex", "--prune")["removed"] == agrees
    assert set(home.found("wombat")) == ({late.id} if agrees else {late.id, orphan.id})


def test_a_new_exclude_rule_brings_an_offer_that_works(home):
    Chat(home, "private", cwd="/home/dev/my client/app").user("confidential wombat")
    public = Chat(home, "public").user("public wombat")
    home.run("reindex")
    home.configure('exclude = ["/home/dev/my client", "unused"]')

    offer = home.run("reindex").err
    assert "1 stored session" in offer
    assert home.run(*shlex.split(offer.partition(": vibemem ")[2]), "--yes").status == 0

    assert home.found("wombat") == [public.id]
    assert home.run("reindex").err == ""
