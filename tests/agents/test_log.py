import os

from support.systems import WINDOWS
from vibemem.base import audit_log, paths


def test_an_empty_log_says_how_to_begin(home):
    outcome = home.run("log")
    assert (outcome.status, outcome.out) == (0, "")
    assert "vibemem install" in outcome.err


def test_the_log_is_bounded_private_and_keeps_the_latest(home):
    home.run("reindex")
    for number in range(5000):
        audit_log.record(home.db, "codex", "search_memory", f"query={number} " + "x" * 290, "1 hit")
    status = os.stat(paths.audit_log(home.db))
    assert status.st_size <= 1 << 20
    assert WINDOWS or status.st_mode & 0o077 == 0
    assert [entry["detail"][:10] for entry in home.json("log", "-n", 2)["entries"]] == ["query=4998", "query=4999"]


def test_damaged_lines_are_passed_over_and_escapes_never_printed(home):
    lines = b'[1, "cut\n["soon","a","b","c","d"]\n[1772355600000,"codex","why","target=\\u001b[2Ja.py","1 session"]\n'
    home.write(paths.audit_log(home.db), lines)
    assert home.run("log").out == "2026-03-01 09:00  codex  why  target=a.py → 1 session\n"
