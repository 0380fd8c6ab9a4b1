from xml.etree import ElementTree

import pytest

from support.transcripts import Chat

# As the real one, it prints in the console's code page a file that says it is UTF-16.
SCHTASKS = """
    task = home / "task.xml"
    assert args[1:3] == ["/TN", "vibemem"]
    if args[0] == "/Create":
        task.write_bytes(Path(args[args.index("/XML") + 1]).read_bytes())
    elif not task.exists():
        sys.exit("FEHLER: Das System kann die angegebene Datei nicht finden.")
    elif args[0] == "/Delete":
        task.unlink()
    else:
        sys.stdout.buffer.write(task.read_text("utf-16").encode("cp850", "replace"))
"""


@pytest.fixture(autouse=True)
def task(home):
    home.script("schtasks", SCHTASKS)
    return home.path / "task.xml"


def fields(task):
    return {each.tag.partition("}")[2]: each.text for each in ElementTree.parse(task).iter()}


def test_the_task_runs_on_battery_and_after_a_missed_start(home, task):
    db = home.path / "é & 李.db"
    assert home.json("schedule install", "--db", db)["changed"]
    assert not home.json("schedule install", "--db", db)["changed"]

    found = fields(task)
    assert found["DisallowStartIfOnBatteries"] == found["StopIfGoingOnBatteries"] == "false"
    assert (found["StartWhenAvailable"], found["Interval"]) == ("true", "PT15M")
    assert f'schedule run --db "{db}"' in found["Arguments"]
    status = home.json("schedule status", "--db", db)
    assert (status["every_minutes"], status["warnings"]) == (15, [])


def test_install_keeps_its_pace_and_uninstall_removes_it(home, task):
    Chat(home).user("hello")
    home.run("schedule", "install", "--every", 60)
    assert home.json("install", "--yes", "--db", "other.db")["schedule"]["action"] == "update"
    assert fields(task)["Interval"] == "PT1H"
    assert "in Task Scheduler" in home.run("uninstall", "--yes").out and not task.exists()


def test_a_task_that_was_switched_off_is_noticed(home, task):
    home.run("schedule", "install")
    task.write_text(task.read_text("utf-16").replace("<Settings>", "<Settings><Enabled>false</Enabled>"), "utf-16")
    assert "switched off" in home.run("schedule", "status").err
    assert home.json("schedule install")["changed"] and "Enabled" not in fields(task)


def test_a_refusal_is_an_error(home):
    home.script("schtasks", "sys.exit('ERROR: Access is denied.')")
    outcome = home.run("schedule", "install")
    assert outcome.status == 2 and "Access is denied" in outcome.err
