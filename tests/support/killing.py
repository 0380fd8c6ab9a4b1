"""Killing a command in the middle of its work, again and again."""

import multiprocessing
import os
import random
import shutil
import sys
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import apsw
import psutil

from support.systems import KILLED, remove_tree

# A fork has imported vibemem already. Other systems have none, or libraries that do not survive one.
_PROCESSES = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_FILE_EVENTS = ("os.rename", "os.remove", "os.link", "os.truncate")
_LASTING, _PASSING = b"!", b"."


class Killer:
    """Making one runs the command to its end. Each kill then starts from the data folder and `folders` as they were.

    A step is a statement or a file operation. `prelude` is code to run first, and may call `step()` to add some.
    """

    def __init__(self, home, *args, folders=(), prelude="", reset=lambda: None):
        self._home, self._args, self._prelude, self._reset = home, args, prelude, reset
        scratch = Path(mkdtemp(dir=home.path.parent))
        self._log = scratch / "steps"
        self._saved = {
            folder: shutil.copytree(folder, scratch / str(number))
            for number, folder in enumerate((home.db.parent, *folders))
        }
        assert self._run(None) == 0
        self._kinds = self._log.read_bytes()

    def kills(self, times):
        """Yields the step after each. Half are spread evenly, and half fall next to a commit or a file operation."""
        dice, steps = random.Random(7), len(self._kinds)
        turning = [step for step in range(steps) if _LASTING in self._kinds[max(step - 1, 0) : step + 1]]
        for choices, number in ((turning, (times + 1) // 2), (range(steps), times // 2)):
            for stretch in range(number):
                yield self._kill(choices[int((stretch + dice.random()) * len(choices) / number)])

    def _kill(self, step):
        while True:
            for folder, saved in self._saved.items():
                remove_tree(folder)
                shutil.copytree(saved, folder)
            self._reset()
            if status := self._run(step):
                assert status == KILLED
                return step
            assert step
            step = step * 9 // 10  # with workers, the number of steps varies

    def _run(self, fatal):
        process = _PROCESSES.Process(target=_run, args=(self._home, self._args, self._prelude, fatal, self._log))
        process.start()
        process.join()
        return process.exitcode


def _run(home, args, prelude, fatal, log):
    sys.dont_write_bytecode = True  # which would count in the first run alone
    os.chdir(home.path)
    steps, kinds = count(), os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)

    def step(is_lasting=True):
        if next(steps) == fatal:
            psutil.Process().kill()
        return bool(os.write(kinds, _LASTING if is_lasting else _PASSING))

    def on_event(event, details):
        if event in _FILE_EVENTS or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            step()

    def on_statement(cursor, sql, values):
        return step(sql.startswith("COMMIT"))

    exec(prelude, {"step": step})
    apsw.connection_hooks.append(lambda db: setattr(db, "exec_trace", on_statement))
    sys.addaudithook(on_event)
    outcome = home.run(*args)
    assert outcome.status == 0, outcome.err
