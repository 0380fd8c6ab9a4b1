"""Each agent's fixtures with something wrong in them.

Set `VIBEMEM_TEST_HOMES` to a folder of homes to mutate those instead.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faults.mutations import SECRET, Mutator, assert_no_secret, within_caps
from support.databases import execute, install_with_databases
from support.effort import examples
from support.home import FIXTURES
from support.transcripts import Chat
from vibemem_providers.registry import installed

_OWN_HOMES = os.environ.get("VIBEMEM_TEST_HOMES")
HOMES = sorted(Path(_OWN_HOMES).glob("*/") if _OWN_HOMES else FIXTURES.glob("*/*/"))
HOMES = [home for home in HOMES if _OWN_HOMES or home.parent.name in installed().providers]


def files_by_agent(pattern):
    """Each file with its home, so that a layout of many files is drawn more often."""
    found = {}
    for home in HOMES:
        for path in sorted(home.rglob(pattern)):
            if path.is_file() and path.stat().st_size and path.parent.name != "vibemem":  # our config is no input
                found.setdefault(home.parent.name, []).append((home, str(path.relative_to(home)).removesuffix(".sql")))
    return [pytest.param(files, id=agent) for agent, files in found.items()]


def afresh(home, original):
    """The `home` fixture lasts for all examples of a test."""
    for folder in home.path.glob("*/"):
        shutil.rmtree(folder)
    install_with_databases(home, original)


def texts(memory):
    return {
        session.session: [message.text for message in memory.show(session.session).messages]
        for session in memory.sessions()
    }


@pytest.mark.parametrize("files", files_by_agent("*"))
@examples(6)
@given(data=st.data(), was_indexed=st.booleans())
def test_a_mutation_costs_no_more_than_its_record(home, files, data, was_indexed):
    original, name = data.draw(st.sampled_from(files))
    afresh(home, original)
    target, before = home.path / name, {}
    with home.open() as memory:
        if was_indexed:
            memory.reindex()
            before = texts(memory)
        Mutator(data).file(target)
        neighbour = Chat(home, "neighbour").user("undamaged")

        with within_caps():
            problems = memory.reindex().problems

            assert [problem for problem in problems if problem.kind == "unreadable"] == []
            after = texts(memory)
            assert after[neighbour.id] == ["undamaged"]
            assert before.keys() <= after.keys()
            if target.suffix == ".jsonl" or not before:  # a change to a side file alone is not looked for
                memory.reindex(full=True)
                assert texts(memory) == after
    assert execute(home.db, "SELECT id FROM session WHERE id NOT GLOB '*:?*'") == []
    assert_no_secret(home, list(after.values()))
    home.assert_sound()


@pytest.mark.parametrize("files", files_by_agent("*"))
@examples(1)
@given(data=st.data())
def test_rotten_bytes_cost_nothing_that_is_stored(home, files, data):
    original, name = data.draw(st.sampled_from(files))
    afresh(home, original)
    with home.open() as memory:
        memory.reindex()
        before = texts(memory)
        Mutator(data).rot(home.path / name)
        with within_caps():
            problems = memory.reindex(full=True).problems

        assert before and before.keys() <= texts(memory).keys()
        assert [problem for problem in problems if "MemoryError" in problem.detail] == []
    home.assert_sound()


def with_secrets(value, name=""):
    """In every text but the ids, and the words that say what a record is."""
    if isinstance(value, dict):
        return {key: with_secrets(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [with_secrets(item, name) for item in value]
    is_free = isinstance(value, str) and not name.lower().endswith(("id", "type", "role", "kind", "status"))
    return f"{value} {SECRET}" if is_free else value


def test_no_field_of_a_log_carries_a_secret_into_the_database(home):
    for original in FIXTURES.glob("*/*/"):
        home.install(original)
    for log in home.path.rglob("*.jsonl"):
        log.write_text(
            "".join(f"{json.dumps(with_secrets(json.loads(line)))}\n" for line in log.read_bytes().splitlines())
        )

    shown = repr(home.everything())

    assert "[redacted:github-token]" in shown
    assert SECRET not in shown
    assert SECRET.encode() not in home.stored_bytes()


@pytest.mark.parametrize("logs", files_by_agent("*.jsonl"))
@examples(2)
@given(data=st.data())
def test_a_cut_off_record_in_a_log_costs_nothing_else(home, logs, data):
    original, name = data.draw(st.sampled_from(logs))
    afresh(home, original)
    with home.open() as memory:
        memory.reindex()
        whole = texts(memory)
    assert whole
    shutil.rmtree(home.db.parent)
    lines = (home.path / name).read_bytes().splitlines(keepends=True)
    at = data.draw(st.integers(0, len(lines) - 1), label="line")
    # The writer died in the middle of a text, and wrote the record again.
    cut = lines[at][: data.draw(st.integers(0, len(lines[at]) - 1), label="byte")].rstrip(b"} \n") + b"x"
    home.write(name, b"".join([*lines[:at], cut, *lines[at:], b"\n"]))

    with home.open() as memory:
        memory.reindex()
        assert texts(memory).items() >= whole.items()
