"""`install` has sessions kept before they expire, and `doctor` says when nothing does."""

import pytest

from support.mishaps import posix_only
from support.systems import make_fifo
from support.transcripts import Chat
from vibemem.base import times

THEIRS = "0 3 * * * backup\n"


@pytest.fixture(autouse=True)
def used(home, crontab):
    Chat(home).user("hello")
    crontab.write_bytes(THEIRS.encode())


def expiry(home, *flags):
    [finding] = [finding for finding in home.json("doctor", *flags)["findings"] if finding["check"] == "expiry"]
    return f"{finding['status']} {finding['summary']}"


def test_install_schedules_and_uninstall_takes_it_back(home, crontab):
    assert expiry(home).startswith("warning") and "no schedule" in expiry(home)

    schedule = home.json("install", "--yes")["schedule"]

    assert (schedule["action"], crontab.read_text()) == ("create", f"{THEIRS}{schedule['entry']}\n")
    assert schedule["entry"].startswith("*/15 ") and expiry(home).startswith("ok")
    assert "Already set up" in home.run("install").out

    home.run("schedule", "run")
    assert home.json("uninstall", "--yes")["schedule"]["action"] == "delete"
    assert crontab.read_text() == THEIRS and expiry(home).startswith("warning")


def test_the_sync_passphrase_is_written_nowhere(home):
    home.env["VIBEMEM_SYNC_PASSPHRASE"] = "correct horse"
    outcome = home.run("install", "--hooks", "--yes")
    written = b"".join(path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    assert outcome.status == 0 and "horse" not in outcome.out and b"horse" not in written


def test_the_schedule_is_shown_and_needs_consent_even_alone(home, crontab):
    assert home.json("install", "--no-schedule", "--yes")["schedule"] is None
    assert "+ */15 * * * *" in home.run("install", "--dry-run", "--yes").out
    assert "Add --yes" in home.run("install").err
    assert crontab.read_text() == THEIRS and not home.db.parent.exists()

    assert home.json("install", "--yes")["applied"]
    assert "- */15 * * * *" in home.run("uninstall", "--dry-run").out
    assert "vibemem" in crontab.read_text()


@pytest.mark.parametrize("when", ["*/5 * * * *", "@daily"])
def test_the_persons_own_times_stay(home, crontab, when):
    crontab.write_text(f"{when} /gone/vibemem schedule run >/dev/null 2>&1 # vibemem schedule\n")
    assert "/gone/vibemem, which is gone" in expiry(home)

    assert home.json("install", "--yes")["schedule"]["action"] == "update"

    assert crontab.read_text().startswith(f"{when} ") and "/gone/" not in crontab.read_text()


def test_the_schedule_goes_with_the_last_agent(home, crontab):
    home.run("install", "claude", "codex", "--hooks", "--yes")
    for args in (["--hooks"], ["gemini"], ["codex"]):
        assert home.run("uninstall", *args, "--yes").status == 0
        assert "vibemem" in crontab.read_text()
    assert "no longer kept" in home.run("uninstall", "claude", "--yes").err
    assert crontab.read_text() == THEIRS


@pytest.mark.parametrize("args", [["codex"], ["--no-schedule"]])
def test_a_schedule_that_stands_alone_can_stay(home, crontab, args):
    home.run("schedule", "install")
    assert home.run("uninstall", *args, "--yes").status == 0
    assert "vibemem" in crontab.read_text()


def test_without_cron_the_agents_are_set_up_and_it_ends_with_an_error(home):
    home.clear_programs()

    outcome = home.run("install", "--yes")

    assert outcome.status == 2 and "no `crontab`" in outcome.err and "--no-schedule" in outcome.err
    assert "schedule" in outcome.out and "vibemem" in (home.path / ".claude.json").read_text()
    assert expiry(home).startswith("warning")
    home.run("schedule", "run")  # as the system's own scheduler would
    assert expiry(home).startswith("ok")
    assert home.run("install", "--no-schedule").status == home.run("uninstall", "--yes").status == 0


@pytest.mark.parametrize("script", ["sys.exit('you are not allowed')", "sys.exit(args != ['-l'])"])
def test_a_crontab_that_refuses_is_an_error_and_stops_no_agent(home, script):
    home.script("crontab", script)
    outcome = home.run("install", "--yes")
    assert outcome.status == 2 and "crontab" in outcome.err and "the schedule" not in outcome.out
    assert (home.path / ".claude.json").exists() and expiry(home).startswith("warning")


def test_with_no_agent_here_there_is_still_a_schedule(home, crontab):
    (home.path / ".claude").rename(home.path / "mounted")
    outcome = home.run("install", "--yes")
    assert outcome.status == 2 and "No agent was found" in outcome.err
    assert "vibemem" in crontab.read_text()


def test_doctor_notices_a_schedule_that_never_runs_or_fills_another_database(home, monkeypatch):
    home.run("install", "--yes")
    home.run("install", "--yes", "--db", "other.db")
    assert expiry(home).startswith("warning") and expiry(home, "--db", "other.db").startswith("ok")
    later = times.now() + 10 * times.DAY_MS
    monkeypatch.setattr(times, "now", lambda: later)
    assert "no schedule has run for 10 days" in expiry(home, "--db", "other.db")


@posix_only
def test_a_fifo_in_place_of_an_agents_settings_is_named_and_stops_nothing(home, crontab):
    make_fifo(home.path / ".claude/settings.json")
    outcome = home.run("install", "--hooks", "--yes")
    assert outcome.status == 2 and "settings.json was left as it is: it is not a regular file" in outcome.err
    assert "vibemem" in crontab.read_text() and expiry(home).startswith(f"warning {home.path}/.claude/settings.json")
