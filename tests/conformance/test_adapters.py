"""What holds for every adapter. Each folder in fixtures/NAME/ is a home with that agent's files in it."""

import json
import os
import random
import re
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from support.adapters import events_of, sources_of
from support.databases import execute, install_with_databases
from support.effort import EFFORT
from support.home import FIXTURES
from support.systems import WINDOWS, make_fifo
from vibemem_providers import Checkpoint, Message, Problem, Request, Restart
from vibemem_providers.registry import installed

PROVIDERS = installed().providers
LAYOUTS = [f"{name}/{home.name}" for name in PROVIDERS for home in sorted((FIXTURES / name).glob("*/"))]
LOGS = (".jsonl", ".md")
WITH_LOGS = [layout for layout in LAYOUTS if any(path.suffix in LOGS for path in (FIXTURES / layout).rglob("*"))]
each_layout = pytest.mark.parametrize("layout", LAYOUTS, indirect=True)
# A field that says what a record is, in JSON or in JSON within a string.
DISCRIMINATOR = re.compile(rb'("(?:type|role|kind)\\*": ?\\*")([\w.-]+)')
AMONG_INJECTED = {b"queued_command"}  # one of dozens of kinds of attachment, to which each release adds


@pytest.fixture
def layout(request, home):
    install_with_databases(home, request.param)
    return request.param


@pytest.fixture
def provider(layout):
    return PROVIDERS[layout.partition("/")[0]]


@pytest.fixture
def files(home, layout):
    return [path for path in sorted(home.path.rglob("*")) if path.is_file() and "vibemem" not in path.parent.name]


def is_database(path):
    return path.read_bytes().startswith(b"SQLite format 3")


def rewrite(home, layout, change):
    """Put the fixture there again, with `change` applied to the text of each file and of each database's script."""
    for original in (FIXTURES / layout).rglob("*"):
        if original.is_file() and original.suffix != ".zst" and "vibemem" not in original.parent.name:
            path, content = home.path / original.relative_to(FIXTURES / layout), change(original.read_bytes())
            if path.suffix == ".sql":
                path.with_suffix("").unlink()
                execute(path.with_suffix(""), content.decode())
            else:
                path.write_bytes(content)


def turns(sessions):
    return {(id, each.kind, each.text) for id, shown in sessions.items() for each in shown.messages}


@pytest.mark.parametrize("name", PROVIDERS)
def test_every_adapter_has_a_fixture_and_a_page(name):
    assert any(layout.startswith(f"{name}/") for layout in LAYOUTS) or PROVIDERS[name].chat_url
    assert (FIXTURES.parent / f"docs/agents/{name}.md").exists()


@each_layout
def test_reading_again_gives_the_same_and_changes_no_file(home, provider, files):
    def state():
        # SQLite makes its own two files for whoever reads a database with a write-ahead log.
        beside = {each for path in files for each in path.parent.iterdir() if not each.name.endswith(("-wal", "-shm"))}
        return beside, [(path.read_bytes(), path.stat().st_ctime_ns) for path in files]

    home.db.parent.mkdir(parents=True)
    before = state()

    assert home.json("reindex")["problems"] == []
    first = home.everything()
    assert home.json("reindex")["indexed"] == 0
    assert home.json("reindex", "--full")["problems"] == []

    assert home.everything() == first
    assert {shown.session.provider for shown in first.values()} == {provider.name}
    assert "user" in {kind for _, kind, _ in turns(first)}
    assert state() == before
    home.assert_sound()


@each_layout
def test_the_agent_can_write_at_any_moment_of_a_read(home, provider, files):
    databases = list(filter(is_database, files))
    for _ in events_of(home, provider):
        for path in databases:
            execute(path, "BEGIN EXCLUSIVE; ROLLBACK")  # waits for nobody
        for path in set(files) - set(databases):
            with path.open("ab") as file:  # which Windows refuses if a reader does not share it
                if not WINDOWS:
                    import fcntl  # noqa: PLC0415 - not on Windows

                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@pytest.mark.parametrize("layout", WITH_LOGS, indirect=True)
def test_logs_that_grow_by_any_pieces_give_what_whole_ones_give(home, files):
    def outcome():
        # A title may stand in another session's file, which is not read again for it, and times may be a file's.
        shown = home.everything().values()
        sessions = {replace(it.session, title="", started=None, updated=None): it.messages for it in shown}
        return sessions, {name: count for name, count in home.json("stats").items() if name.endswith("tokens")}

    logs = {path: path.read_bytes() for path in files if path.suffix in LOGS}
    whole, dice, steps = outcome(), random.Random(1), 8 * EFFORT
    shutil.rmtree(home.db.parent)
    cuts = {path: sorted(dice.choices(range(len(data) + 1), k=steps)) for path, data in logs.items()}
    with home.open() as memory:
        for step in range(steps):
            for path, data in logs.items():
                path.write_bytes(data[: cuts[path][step]])
            assert [problem for problem in memory.reindex().problems if problem.kind != "empty"] == []
    for path, data in logs.items():
        path.write_bytes(data)

    assert outcome() == whole


@pytest.mark.parametrize("layout", WITH_LOGS, indirect=True)
def test_going_on_from_each_line_gives_what_one_read_gives(home, provider):
    def read(key, checkpoint, told):
        for source in (source for source in sources_of(home, provider) if source.key == key):
            for event in provider.read(source, checkpoint):
                if isinstance(event, Restart):
                    told.clear()
                elif isinstance(event, Message | Request):
                    told[type(event), event.session, event.id] = event
                elif isinstance(event, Checkpoint):
                    checkpoint = json.loads(json.dumps(event.state))
        return checkpoint

    for source in sources_of(home, provider):
        whole, in_steps, checkpoint = {}, {}, None
        log = Path(source.paths[-1])
        if read(source.key, None, whole) and log.suffix in LOGS:
            lines = log.read_bytes().splitlines(keepends=True)
            for count in range(1, len(lines) + 1):
                log.write_bytes(b"".join(lines[:count]))
                checkpoint = read(source.key, checkpoint, in_steps)
            assert in_steps == whole


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def garble(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 3] + b'\0\xff{"' * 30 + content[len(content) // 3 + 120 :])


def block(path):
    path.unlink()
    make_fifo(path)


@each_layout
def test_nothing_stored_is_lost_whatever_becomes_of_the_files(home, layout, files):
    def lost():
        now = turns(home.everything())
        return [turn for turn in stored - now if not any(turn[0] == id and turn[2] in text for id, _, text in now)]

    stored = turns(home.everything())
    word = max(re.findall("[a-z]+", min(text for _, kind, text in stored if kind == "user")), key=len).encode()

    rewrite(home, layout, lambda content: re.sub(rb"(?<= )%b\b|\b%b(?= )" % (word, word), b"quokka", content))
    assert lost() == [], "rewritten"
    for mishap in (cut, garble, lambda path: path.write_bytes(b""), block, os.unlink):
        if mishap is garble:
            rewrite(home, layout, bytes)
        for path in files:
            mishap(path)
        assert lost() == [], mishap
    home.run("reindex", "--full")

    assert lost() == []
    home.assert_sound()


@each_layout
def test_a_sync_programs_copies_change_nothing(home, files):
    before = home.everything()

    for path in files:
        for name in (
            "{} 2",
            "Copy of {}",
            "{} (Ann's Mac.local's conflicted copy)",
            "{}.sync-conflict-20261001-101500-ABCDEFG",
        ):
            shutil.copy2(path, path.with_stem(name.format(path.stem)))

    assert home.everything() == before
    assert home.json("reindex", "--full")["problems"] == []


@each_layout
def test_a_record_of_a_new_type_is_read_or_reported(home, layout, provider):
    def read():
        events = list(events_of(home, provider))
        said = sum(len(event.text or repr(event.input)) for event in events if isinstance(event, Message))
        return said, any(isinstance(event, Problem) for event in events)

    (whole, _), silently_lost = read(), set()
    contents = (path.read_bytes() for path in (FIXTURES / layout).rglob("*") if path.is_file())
    for field, name in {found for content in contents for found in DISCRIMINATOR.findall(content)}:
        typed = re.compile(re.escape(field + name) + rb'(?=\\*")')
        rewrite(home, layout, partial(typed.sub, rb"\g<0>_next"))
        said, is_reported = read()
        if said < whole and not is_reported:
            silently_lost.add(name)

    assert silently_lost <= AMONG_INJECTED
