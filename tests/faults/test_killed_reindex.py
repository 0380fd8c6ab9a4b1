"""Wherever a reindex is killed, the next one ends with exactly what a clean one gives."""

import pytest

from support.databases import execute, install_with_databases
from support.killing import Killer
from support.transcripts import Chat
from vibemem_providers.claude import Claude

# A transaction for every other message and a checkpoint for every tenth, as if the transcripts were huge.
SMALL_STEPS = """
from vibemem.ingest import batches, workers, writer
from vibemem_providers import jsonl
batches._DRAFTED_BYTES, batches._BATCH_BYTES, jsonl._CHUNK_BYTES, writer._TRANSACTION_BYTES = 1, 600, 4000, 1
"""
WITH_WORKERS = f"""
writer._WORTH_A_POOL_BYTES = 0
workers._SERVE = workers._SERVE.replace("serve()", {f"exec({SMALL_STEPS!r}); serve()"!r})
"""


def talk(chat, *topics):
    """Each topic begins with a prompt that is taken back."""
    for topic in topics:
        fork = chat.previous
        chat.user(f"{topic}, wrongly").assistant(f"no {topic}").previous = fork
        chat.user(topic).shell(f"make {topic}").assistant(f"{topic} is done")
    return chat


def first(home):
    install_with_databases(home, "codex/current")
    talk(Chat(home).user("hello"), "one", "two", "three")


def appending(home):
    chat = Chat(home).user("hello")
    home.run("reindex")
    talk(chat, "one", "two", "three")


def rewriting(home):
    chat = talk(Chat(home).user("hello"), "one", "two", "three")
    home.run("reindex")
    chat.path.unlink()
    talk(chat.user("hello"), "one", "three", "four")


def upgrading(home):
    install_with_databases(home, "cursor/editor")
    aside = (home.path / ".config/Cursor").rename(home.path / "aside")
    home.run("reindex")
    aside.rename(home.path / ".config/Cursor")


def after_a_parser_fix(home):
    talk(Chat(home).user("noise"), "one", "two")
    home.run("reindex")
    execute(home.db, "UPDATE message SET id = 'mistaken', id_hash = 0, digest = 0 WHERE idx = 0")
    execute(home.db, "UPDATE source SET version = ?", Claude.version - 1)


@pytest.mark.parametrize(
    ("prepare", "workers"),
    [
        *((prepare, False) for prepare in (first, appending, rewriting, upgrading, after_a_parser_fix)),
        *((prepare, True) for prepare in (first, appending, rewriting)),
    ],
)
def test_the_next_run_ends_as_a_clean_one_does(home, effort, prepare, workers):
    home.run("reindex")
    prepare(home)
    killer = Killer(home, "reindex", prelude=SMALL_STEPS + WITH_WORKERS * workers)
    clean = home.everything()

    for step in killer.kills(effort if workers else 2 * effort):
        assert home.everything() == clean, step
        home.assert_sound()
