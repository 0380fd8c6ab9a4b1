import json
import re
import subprocess
import sys

import pytest

import vibemem
from support.cron import fake_crontab
from support.systems import posix_only
from support.transcripts import Chat
from vibemem.base import times
from vibemem.setup import runs
from vibemem.store.locks import exclusive

OTHERS = b'MAILTO=""\n\n# caf\xe9\n0 3 * * * backup --vibemem\n#*/5 * * * * vibemem schedule run # vibemem schedule\n'


@pytest.fixture
def crontab(home):
    return fake_crontab(home)


def run_as_cron_does(crontab):
    """An unescaped % ends the command, and Debian's cron drops the backslash before a % or another backslash."""
    command = re.match(r"(?:\\.|[^%\\\n])*", crontab.read_text().split(maxsplit=5)[5])[0]
    command = re.sub(r"\\([%\\])", r"\1", command)
    return subprocess.run(["/bin/sh", "-c", command], env={"PATH": "/usr/bin:/bin"}, cwd="/").returncode


@posix_only
def test_there_is_one_entry_and_the_others_stay(home, crontab):
    crontab.write_bytes(OTHERS)
    assert home.json("schedule install")["changed"]
    assert not home.json("schedule install")["changed"]
    crontab.write_bytes(crontab.read_bytes() + b"@reboot later\n")
    entry = home.json("schedule install", "--every", "5")["entry"]
    assert entry.startswith("*/5 * * * * /")
    assert crontab.read_bytes() == OTHERS + f"{entry}\n@reboot later\n".encode()

    assert home.json("schedule remove")["changed"]
    assert crontab.read_bytes() == OTHERS + b"@reboot later\n"
    assert not home.json("schedule remove")["changed"]
    assert not home.json("schedule status")["installed"]


@posix_only
def test_times_that_the_person_chose_are_kept(home, crontab):
    crontab.write_text("@daily /gone/vibemem schedule run >/dev/null 2>&1 # vibemem schedule")
    assert "is gone" in home.run("schedule", "status").err
    assert home.json("schedule install")["entry"].startswith("@daily /")
    assert home.json("schedule status")["warnings"] == []


@posix_only
def test_cron_sees_what_the_shell_saw(home, crontab):
    odd = home.path / """it's 100% "odd" $x \\\\ \\% #"""
    chat = Chat(home).user("the wombat's secret burrow")
    (home.path / ".claude").rename(odd)
    home.env |= {"CLAUDE_CONFIG_DIR": str(odd), "VIBEMEM_DB": str(odd / "a b.db"), "XDG_CONFIG_HOME": str(odd)}
    home.write(odd / "vibemem/config.toml", "[redact]\npatterns = ['burrow']")
    home.run("schedule", "install")
    assert "not run yet" in home.run("schedule", "status").out

    assert run_as_cron_does(crontab) == 0

    [session] = home.json("sessions", "--no-refresh")["sessions"]
    assert (session["session"], session["host"]) == (chat.id, "laptop")
    assert "burrow" not in session["title"]
    status = home.json("schedule status")
    assert status["last_run"]["ok"] and status["warnings"] == [] and status["every_minutes"] == 15
    assert b"wombat" not in (odd / "a b.db-schedule.log").read_bytes()

    del home.env["VIBEMEM_DB"]
    elsewhere = home.run("schedule", "status")
    assert "1 session indexed" in elsewhere.out and "differ from this shell's" in elsewhere.err


@posix_only
def test_under_wsl_the_windows_home_is_carried(home, crontab):
    home.env |= {"WSL_DISTRO_NAME": "Debian", "PATH": home.env["PATH"] + ":/mnt/z/Users/Dev B/AppData/Local/bin"}
    entry = home.json("schedule install")["entry"]
    assert "WSL_DISTRO_NAME=Debian" in entry and "/mnt/z/Users/Dev B/AppData/" in entry


@pytest.mark.parametrize("action", ["install", "remove", "status"])
def test_a_crontab_that_cannot_be_read_is_not_overwritten(home, action):
    home.script("crontab", "sys.exit('crontab: Permission denied') if args == ['-l'] else (home / 'table').touch()")
    outcome = home.run("schedule", action)
    assert outcome.status == 2 and "Permission denied" in outcome.err
    assert not (home.path / "table").exists()


def test_a_refusal_by_crontab_is_an_error(home):
    home.script("crontab", "args == ['-l'] or sys.exit('command too long')")
    outcome = home.run("schedule", "install")
    assert outcome.status == 2 and "command too long" in outcome.err


@pytest.mark.parametrize(
    "args",
    [
        ["--demo", "schedule", "install"],
        ["schedule", "install", "--db", "a\nb"],
        ["schedule", "install", "--every", "7"],
    ],
)
def test_what_would_not_work_is_not_installed(home, crontab, args):
    assert home.run(*args).status == 2
    assert not crontab.exists()


def test_without_cron_it_prints_systemd_units_to_paste(home):
    home.program("systemctl", 'echo "$@" > "$HOME/enabled"')
    outcome = home.run("schedule", "install", "--db", "50% $x.db")
    assert outcome.status == 2 and "nothing was installed" in outcome.err
    if sys.platform == "linux":
        subprocess.run(
            ["/bin/sh", "-ec", outcome.out], env={**home.env, "PATH": f"{home.env['PATH']}:/bin"}, check=True
        )
        assert '/50%% $x.db"' in (home.path / ".config/systemd/user/vibemem.service").read_text()
        assert "vibemem.timer" in (home.path / "enabled").read_text()


def test_a_run_syncs_when_a_folder_is_set(home, machine):
    other, folder = machine("desktop"), home.write("shared/.keep", "").parent
    chat = Chat(other).user("from the desktop")
    for each in (other, home):
        each.configure(f"[sync]\nfolder = '{folder}'")
        steps = each.json("schedule run")["run"]["steps"]
    assert [step["name"] for step in steps] == ["reindex", "sync", "snapshot"]
    assert home.found("desktop") == [chat.id]


@pytest.mark.parametrize("error", [vibemem.StoreError("The disk is full."), KeyError("wombat")])
def test_a_failed_step_stops_no_other_and_shows_in_the_status(home, crontab, monkeypatch, error):
    def fail(memory):
        raise error

    home.run("schedule", "install")
    with monkeypatch.context() as patch:
        patch.setattr(vibemem.Memory, "reindex", fail)
        assert home.run("schedule", "run").status == 2
    status = home.json("schedule status")
    assert [(step["name"], step["ok"]) for step in status["last_run"]["steps"]] == [
        ("reindex", False),
        ("snapshot", True),
    ]
    assert status["last_success"] is None and "wombat" not in json.dumps(status)
    assert "failed" in home.run("schedule", "status").out

    home.run("schedule", "run")
    assert home.json("schedule status")["last_success"]["ok"]


def test_a_run_gives_way_to_one_that_is_at_work(home):
    with exclusive(home.db, "schedule", wait=False):
        assert home.json("schedule run") == {"busy": True, "run": None}


def test_the_log_is_bounded_and_survives_damage(home, monkeypatch):
    monkeypatch.setattr(runs, "_RUNS_KEPT", 2)
    log = home.write(f"{home.db}-schedule.log", b'[1]\n{"time": "20\xff')
    for _ in range(3):
        assert home.run("schedule", "run").status == 0
    assert [json.loads(line)["ok"] for line in log.read_text().splitlines()] == [True, True]


def test_the_status_notices_that_cron_has_stopped(home, crontab, monkeypatch):
    home.run("schedule", "install")
    home.run("schedule", "run")
    tomorrow = times.now() + times.DAY_MS
    monkeypatch.setattr(times, "now", lambda: tomorrow)
    assert "missed" in home.run("schedule", "status").err
