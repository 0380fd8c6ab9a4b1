"""A SIGKILL at any point leaves a state from which the next run gives what a clean one does."""

import os
import random
import shutil
import signal
import sys
from itertools import count

import apsw
import pytest

from exchange.helpers import contents, export, noise, packs, shown
from support.packs import holds, query
from support.systems import posix_only
from support.transcripts import Chat
from vibemem.sync import delivering, merging, preparing


def run_until(step, home, args, log):
    """Run a command in a fork that is killed before its `step`th statement or file operation. Logs each one's kind."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    status = 99
    try:
        sys.dont_write_bytecode = True  # which would count in the first run alone
        steps, kinds = count(), os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)

        def tick(kind):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return os.write(kinds, kind)

        def trace(cursor, sql, values):
            return bool(tick(b"!" if sql.startswith("COMMIT") else b"."))

        apsw.connection_hooks.append(lambda db: setattr(db, "exec_trace", trace))
        sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and tick(b"!"))
        status = home.run(*args).status
    finally:
        os._exit(status)


@pytest.mark.parametrize("command", ["import", "sync"])
@posix_only
def test_the_next_run_finishes_the_job(home, desktop, machine, folder, tmp_path, monkeypatch, effort, command):
    monkeypatch.setattr(preparing, "_LOAD_BYTES", 2000)
    monkeypatch.setattr(merging, "_TRANSACTION_BYTES", 4000)
    monkeypatch.setattr(delivering, "_PACK_BYTES", 1)
    grows, secret = Chat(desktop, "grows").user("start"), Chat(home, "secret").user("xyzzyplugh")
    ours = Chat(home, "ours").user("start")
    for each in (desktop, home, desktop):
        each.json("sync", folder)
    desktop.json("delete", "--purge", "--yes", secret.id)
    for chat in (grows, ours, Chat(desktop, "new"), Chat(desktop, "ours")):
        for turn in range(4):
            chat.shell("make", noise(1500, turn))
    desktop.json("sync")
    args = (command, export(desktop) if command == "import" else folder, "--apply-purges")
    home.run("reindex")
    before, saved, log = shown(home), tmp_path / "saved", tmp_path / "steps"
    for place in (home.db.parent, folder):
        shutil.copytree(place, saved / place.name)

    def outcome():
        home.assert_sound()
        assert b"xyzzyplugh" not in home.stored_bytes()
        assert not holds(folder, "xyzzyplugh")
        assert set(contents(folder)) == {*packs(folder), *folder.glob("*.key")}
        offered = {row for file in packs(folder) for row in query(file, "SELECT session, generation FROM copy")}
        return shown(home), offered, home.json("excluded")

    assert run_until(-1, home, args, log) == 0
    clean, kinds, dice = outcome(), log.read_text(), random.Random(7)
    turning_points = [step + after for step, kind in enumerate(kinds[:-1]) if kind == "!" for after in (0, 1)]

    for step in dice.choices(turning_points, k=7 * effort) + dice.choices(range(len(kinds)), k=3 * effort):
        for place in (home.db.parent, folder):
            shutil.rmtree(place)
            shutil.copytree(saved / place.name, place)
        assert run_until(step, home, args, log) == -signal.SIGKILL
        assert all(session in (before.get(id), clean[0].get(id)) for id, session in shown(home).items()), step
        assert home.run(*args).status == 0
        assert outcome() == clean, step
