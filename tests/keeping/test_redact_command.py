import shutil

import pytest

from support.databases import execute
from support.mishaps import SECRET, findings, secret_chat, snapshot, traces
from support.transcripts import Chat
from vibemem.base import audit_log

PATTERN = '[redact]\npatterns = ["zqx[a-z]+"]'


@pytest.fixture
def secret(home):
    Chat(home, "other").user("an innocent session")
    chat = secret_chat(home)
    snapshot(home)
    home.configure(PATTERN)
    return chat


def generations(home):
    return dict(execute(home.db, "SELECT id, generation FROM copy JOIN session ON session.key = session"))


def test_the_preview_has_an_example_of_each_kind_and_counts_what_it_leaves_out(home):
    for number in range(12):
        last = Chat(home, f"mail{number}").user(f"write to dev{number}@shop.dev")
        home.run("reindex")  # so that it is looked at last
    last.user(f"to dev@shop.dev, {'and so on ' * 9}for {SECRET}")
    home.run("reindex")
    home.configure(f'{PATTERN}\npersonal = ["email"]')

    shown = home.run("redact", "--dry-run").err

    assert "for [redacted:custom]" in shown and "and in 2 more" in shown


def test_the_preview_shows_no_secret_and_changes_nothing(home, secret):
    refused = home.run("redact")
    assert refused.status == 2
    assert "the password is [redacted:custom]" in refused.err
    assert SECRET not in refused.err + refused.out
    preview = home.json("redact", "--dry-run")
    assert (preview["sessions"], preview["messages"], list(preview["found"])) == ([secret.id], 4, ["custom"])
    home.configure("")
    assert home.found(SECRET) == [secret.id]


def test_it_erases_as_a_purge_does_and_leaves_what_indexing_would(home, machine, secret):
    assert home.json("redact", "--yes")["sessions"] == [secret.id]
    assert traces(home) == []
    assert home.found("password") == [secret.id]
    home.assert_sound()
    fresh = machine("laptop")
    shutil.copytree(home.path / ".claude", fresh.path / ".claude")
    fresh.configure(PATTERN)
    assert home.everything() == fresh.everything()
    assert "find nothing" in home.run("redact", "--yes").out


def test_it_reaches_deleted_sessions_whose_transcripts_are_gone(home, secret):
    home.run("delete", secret.id)
    secret.path.unlink()
    home.run("redact", "--yes")
    assert traces(home) == []
    home.run("restore", secret.id)
    assert home.turns(secret.id)[0] == ("user", "the password is [redacted:custom]")


def test_one_that_is_interrupted_is_reported_until_it_is_run_again(home, secret):
    def press_ctrl_c(progress):
        if progress.label == "Redacting":
            raise KeyboardInterrupt

    home.configure("")
    secret_chat(home, "second")
    home.run("reindex")
    home.configure(PATTERN)
    with home.open() as memory, pytest.raises(KeyboardInterrupt):
        memory.redact(progress=press_ctrl_c)
    assert "vibemem redact" in home.run("doctor").out
    home.run("redact", "--yes")
    assert (traces(home), findings(home, "deletions")) == ([], [])


def test_only_this_machines_changed_copies_take_a_new_generation(home, machine, secret):
    desktop = machine("desktop")
    shutil.copytree(home.db.parent, desktop.db.parent)
    desktop.configure(PATTERN)
    before = generations(home)
    home.run("redact", "--yes")
    desktop.run("redact", "--yes")
    assert [id for id, generation in generations(home).items() if generation > before[id]] == [secret.id]
    assert (generations(desktop), traces(desktop)) == (before, [])


def test_the_sync_folder_and_other_machines_get_the_redacted_text(home, machine, secret, tmp_path):
    shared, desktop = tmp_path / "shared", machine("desktop")
    home.run("sync", shared, "--no-encrypt")
    desktop.run("sync", shared, "--no-encrypt")
    home.run("redact", "--yes")
    assert traces(home, shared) == []
    desktop.run("sync")
    assert desktop.turns(secret.id) == home.turns(secret.id)


def test_with_nothing_to_redact_it_needs_no_consent(home):
    assert home.json("redact")["sessions"] == []


@pytest.mark.parametrize("command", [("search", "password"), ("sessions",), ("brief",), ("export", "all.vibemem")])
def test_a_new_pattern_holds_for_stored_text_unasked(home, secret, command):
    secret.path.unlink()

    outcome = home.run(*command)

    assert outcome.status == 0 and SECRET not in outcome.out
    assert traces(home, home.path) == []
    assert home.turns(secret.id)[0] == ("user", "the password is [redacted:custom]")


def test_a_new_pattern_holds_for_notes_and_the_log_in_a_memory_that_is_open(home):
    audit_log.record(home.write(home.db, ""), "claude", "search_memory", f"query={SECRET}")
    with home.open() as memory:
        note = memory.notes.add(f"The badge is {SECRET}").id
        home.configure(PATTERN)
        assert memory.notes.get(note).text == "The badge is [redacted:custom]"
    assert traces(home) == []


def test_new_built_in_rules_hold_for_what_an_earlier_version_stored(home):
    chat = Chat(home).user("hello")
    home.run("reindex")
    chat.path.unlink()
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    execute(home.db, f"UPDATE message SET body = 'use {token}'; DELETE FROM meta WHERE name = 'redacted_with'")

    assert token not in home.run("show", chat.id).out
    assert token.encode() not in home.stored_bytes()


def test_a_pattern_that_finds_a_great_deal_waits_for_consent(home):
    chat = Chat(home)
    for number in range(300):
        chat.user(f"build {number:04} failed")
    home.run("reindex")
    home.configure("redact.patterns = ['[0-9]{4}']")

    outcome = home.run("show", chat.id)
    assert (outcome.status, outcome.out) == (2, "") and "`vibemem redact`" in outcome.err
    assert b"build 0299" in home.stored_bytes()

    assert home.run("redact", "--yes").status == 0
    assert home.turns(chat.id)[-1] == ("user", "build [redacted:custom] failed")
