import shutil

import pytest

from support.databases import execute
from support.mishaps import SECRET, findings, secret_chat, snapshot, traces
from support.transcripts import Chat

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


def test_it_erases_the_traces_that_a_full_reindex_leaves(home, secret):
    home.run("reindex", "--full")
    assert traces(home)
    home.run("redact", "--yes")
    assert traces(home) == []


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
    assert "vibemem redact" in home.run("doctor", "--repair").err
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
    home.run("sync", shared)
    desktop.run("sync", shared)
    home.run("redact", "--yes")
    assert traces(home, shared) == []
    desktop.run("sync")
    assert desktop.turns(secret.id) == home.turns(secret.id)


def test_with_nothing_to_redact_it_needs_no_consent(home):
    assert home.json("redact")["sessions"] == []
