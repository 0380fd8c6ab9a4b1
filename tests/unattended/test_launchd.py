import plistlib
import subprocess

import pytest

from support.cron import fake_crontab
from support.mishaps import findings
from support.transcripts import Chat

# As the real one, it loads no label twice. `loaded` holds the file as it was then.
LAUNCHCTL = """
    loaded, domain = home / "loaded", f"gui/{home.stat().st_uid}"
    assert args[1] == (domain if args[0] == "bootstrap" else f"{domain}/vibemem")
    if args[0] == "bootstrap":
        content = Path(args[2]).read_bytes()
        if loaded.exists() or b"refused" in content:
            sys.exit("Bootstrap failed: 5: Input/output error")
        loaded.write_bytes(content)
    elif not loaded.exists():
        sys.exit("Could not find service")
    elif args[0] == "bootout":
        loaded.unlink()
"""
AGENT = "Library/LaunchAgents/vibemem.plist"
THEIRS = "0 3 * * * backup\n"


@pytest.fixture(autouse=True)
def crontab(home):
    home.script("launchctl", LAUNCHCTL)
    return fake_crontab(home)


def loaded(home):
    assert (home.path / "loaded").read_bytes() == (home.path / AGENT).read_bytes()
    return plistlib.loads((home.path / AGENT).read_bytes())


def at(*minutes):
    return [{"Minute": minute} for minute in minutes]


def test_the_agent_runs_by_the_calendar_and_sees_what_the_shell_saw(home, crontab):
    chat, db = Chat(home).user("wombat"), home.path / "a&b 李.db"
    assert home.json("schedule install", "--db", db)["changed"]
    assert not home.json("schedule install", "--db", db)["changed"]
    agent = loaded(home)
    command = agent.pop("ProgramArguments")
    assert agent == {"Label": "vibemem", "ProcessType": "Background", "StartCalendarInterval": at(0, 15, 30, 45)}
    assert not crontab.exists()

    subprocess.run(command, env=home.bare_env, check=True)

    assert home.found("wombat", "--db", db, "--no-refresh") == [chat.id]
    status = home.json("schedule status", "--db", db)
    assert status["last_run"]["ok"] and (status["every_minutes"], status["warnings"]) == (15, [])
    home.run("schedule", "install", "--every", 60)
    assert loaded(home)["StartCalendarInterval"] == at(0)


@pytest.mark.parametrize("removal", [["schedule", "remove"], ["uninstall", "--yes"]])
def test_install_and_doctor_know_it_and_it_can_be_removed(home, removal):
    Chat(home).user("hello")
    assert "Schedule  launchd\n+ every 15 min" in home.run("install", "--dry-run").out
    assert not (home.path / AGENT).exists()
    home.run("install", "--yes")
    assert [found["status"] for found in findings(home, "expiry")] == ["ok"]

    assert "launchd" in home.run(*removal).out

    assert not (home.path / AGENT).exists() and not (home.path / "loaded").exists()
    assert [found["status"] for found in findings(home, "expiry")] == ["warning"]


@pytest.mark.parametrize(("when", "times"), [("*/20 * * * *", at(0, 20, 40)), ("@daily", at(0, 15, 30, 45))])
def test_it_takes_over_our_line_in_the_crontab(home, crontab, when, times):
    crontab.write_bytes(f"{when} /old/vibemem schedule run >/dev/null 2>&1 # vibemem schedule\n{THEIRS}".encode())
    assert home.json("schedule status")["installed"]

    diff = home.json("install", "claude", "--yes")["schedule"]["diff"]

    assert [line[0] for line in diff] == ["-", "+"] and diff[0].startswith(f"- {when} /old")
    assert (loaded(home)["StartCalendarInterval"], crontab.read_text()) == (times, THEIRS)


def test_status_points_out_a_line_in_the_crontab_and_remove_takes_it(home, crontab):
    home.clear_programs()
    fake_crontab(home)
    home.run("schedule", "install")
    home.script("launchctl", LAUNCHCTL)

    assert "puts a new one in launchd" in home.run("schedule", "status").err
    assert home.json("schedule remove")["changed"] and crontab.read_text() == ""


def test_a_refusal_leaves_the_schedule_that_there_was(home, crontab):
    crontab.write_bytes(line := b"@daily /old/vibemem schedule run # vibemem schedule\n")
    outcome = home.run("schedule", "install", "--db", "refused.db")
    assert outcome.status == 2 and "Bootstrap failed" in outcome.err and "Login Items" in outcome.err
    assert crontab.read_bytes() == line and not (home.path / AGENT).exists()

    home.run("schedule", "install")
    before = loaded(home)
    assert home.run("schedule", "install", "--db", "refused.db").status == 2
    assert loaded(home) == before


def test_an_agent_that_is_not_loaded_is_noticed_and_loaded(home):
    Chat(home).user("hello")
    home.run("schedule", "install")
    (home.path / "loaded").unlink()
    assert "switched off" in home.run("schedule", "status").err
    assert "no schedule" in findings(home, "expiry")[0]["summary"]
    assert home.json("schedule install")["changed"] and loaded(home)


@pytest.mark.parametrize(
    ("times", "afterwards"),
    [({"StartCalendarInterval": {"Hour": 3}}, {"Hour": 3}), ({"StartInterval": 1800}, at(0, 30))],
)
def test_the_persons_own_times_and_keys_stay(home, times, afterwards):
    agent = {"Label": "vibemem", "ProgramArguments": ["/gone/vibemem"], "Nice": 5, **times}
    home.write(AGENT, plistlib.dumps(agent, fmt=plistlib.FMT_BINARY))
    home.run("schedule", "install")
    agent = loaded(home)
    assert (agent["StartCalendarInterval"], agent["Nice"], agent.get("StartInterval")) == (afterwards, 5, None)


@pytest.mark.parametrize("content", ["", "<?xml version='1.0'?><plist><dict>", "<plist><array/></plist>"])
def test_a_damaged_file_is_written_anew_though_cron_is_barred(home, content):
    home.script("crontab", "sys.exit('you are not allowed to use this program')")
    home.write(AGENT, content)
    assert home.json("schedule install")["changed"] and loaded(home)["Label"] == "vibemem"
