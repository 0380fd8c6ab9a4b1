"""Timing whole processes in a scratch home with a cleared environment."""

import os
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

QUERIES = ["socket timeout", "error", "os.path.join", "how do we handle the connection timeout"]

# A child's peak memory counts its parent's at the fork, so a small process does the forking.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - start, usage.ru_maxrss, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""


class Program:
    def __init__(self, command, home, **variables):
        self.command, self.home = [str(word) for word in command], Path(home)
        self.env = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8", **variables}

    def cost(self, *args):
        report = self.home / "cost.txt"
        self._run([sys.executable, "-S", "-c", _LAUNCHER, report, *self.command, *args])
        seconds, peak = map(float, report.read_text().split())
        return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))

    def seconds(self, *args):
        start = time.perf_counter()
        self.run(*args)
        return time.perf_counter() - start

    def timer(self, *args):
        return partial(self.seconds, *args)

    def run(self, *args):
        return self._run([*self.command, *args])

    def _run(self, command):
        done = subprocess.run(list(map(str, command)), env=self.env, cwd=self.home, capture_output=True, text=True)
        if done.returncode not in (0, 1):
            raise SystemExit(f"{' '.join(map(str, command[-6:]))} failed: {done.stderr[-500:]}")
        return done.stdout


def medians(*timers, runs=15):
    """Taken in turn, so that a noisy moment weighs on all alike."""
    return median_of_each([[timer() for timer in timers] for _ in range(runs)])


def median_of_each(rounds):
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def scratch_home(folder, corpus):
    """A home that sees the corpus's transcripts and keeps everything else to itself."""
    folder.mkdir()
    for agent in (".claude", ".codex"):
        (folder / agent).symlink_to(corpus / agent)
    return folder
