"""`retention.sessions`."""

from datetime import UTC, datetime, timedelta

import pytest

from support.databases import execute
from support.transcripts import Chat
from vibemem.base import times

GRACE = 30


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def keep_for(home, age):
    home.configure(f'[retention]\nsessions = "{age}"\n')


def scheduled(home):
    """What the step said, if anything."""
    steps = home.json("schedule run")["run"]["steps"]
    return next((step["outcome"] for step in steps if step["name"] == "retention"), None)


def shown(home):
    return {session["session"] for session in home.json("sessions")["sessions"]}


def finding(home):
    return next(each for each in home.json("doctor")["findings"] if each["check"] == "retention")


@pytest.fixture
def wait(home, monkeypatch):
    """Moves the clock by some days, and with `running` runs retention on each."""
    real, ahead = times.now, [0]
    monkeypatch.setattr(times, "now", lambda: real() + ahead[0] * times.DAY_MS)

    def move(days, running=True):
        with home.open() as memory:
            for step in [1] * days if running else [days]:
                ahead[0] += step
                memory.apply_retention(unattended=True)

    return move


@pytest.fixture
def fresh(home):
    return Chat(home, "fresh", at=ago(1)).user("today's work")


@pytest.fixture
def old(home, fresh):
    keep_for(home, "90d")
    return Chat(home, "old", at=ago(200)).user("the zebra crossing").assistant("done")


def test_it_is_off_by_default(home, fresh):
    old = Chat(home, "old", at=ago(5000)).user("ancient")

    assert scheduled(home) is None
    assert shown(home) == {fresh.id, old.id}
    assert "Retention is off" in home.run("retention").out
    assert "retention" not in [each["check"] for each in home.json("doctor")["findings"]]


def test_an_old_session_is_announced_deleted_and_after_its_grace_purged(home, old, fresh, wait):
    helper = Chat(home, "helper", at=ago(200), parent=old).user("count the zebra stripes")
    home.run("reindex")
    told = finding(home)
    assert "The next run deletes 1 session" in told["summary"] and fresh.id in told["summary"]
    assert told["details"] == [f"delete {old.id}"]
    assert "the zebra crossing" in home.run("retention", "--dry-run").out
    assert set(home.found("zebra")) == {old.id, helper.id}

    assert scheduled(home) == "deleted 1 session"
    assert home.found("zebra") == []
    assert "by retention" in home.run("excluded").out
    assert "1 session can be restored for at least 30 more days" in finding(home)["summary"]

    wait(GRACE)
    assert b"zebra" in home.stored_bytes()
    wait(1)
    home.run("reindex", "--full")
    assert b"zebra" not in home.stored_bytes()
    assert (scheduled(home), shown(home), old.path.exists()) == (None, {fresh.id}, True)
    assert home.json("doctor")["healthy"]
    home.assert_sound()


def test_a_restored_session_is_whole_and_is_not_taken_again(home, old, wait):
    helper = Chat(home, "helper", at=ago(200), parent=old).user("a zebra too")
    scheduled(home)
    old.path.unlink()
    wait(GRACE)

    assert home.json("restore", old.id)["restored"] == [old.id, helper.id]

    wait(GRACE + 10)
    assert home.turns(old.id) == [("user", "the zebra crossing"), ("assistant", "done")]
    assert home.json("excluded")["sessions"] == []


@pytest.mark.parametrize("whom", ["parent", "sub-agent"])
@pytest.mark.parametrize("how", ["starred", "cited", "written in", "undated", "active"])
def test_what_is_spared_stays_with_its_family(home, old, whom, how):
    helper = Chat(home, "helper", at=ago(200), parent=old).user("a zebra too")
    chat = old if whom == "parent" else helper
    home.run("reindex")
    if how == "starred":
        home.run("star", chat.id)
    elif how == "cited":
        home.run("note", "add", "Stripes differ", "--from", f"{chat.id}:0")
    elif how == "written in":
        home.env["CLAUDE_CODE_SESSION_ID"] = old.native_id
        home.run("note", "add", "Stripes differ")
        del home.env["CLAUDE_CODE_SESSION_ID"]
    elif how == "undated":
        execute(
            home.db, f"UPDATE message SET time = NULL WHERE session = (SELECT key FROM session WHERE id = '{chat.id}')"
        )
    else:
        chat.clock = ago(2)
        chat.assistant("still at it")

    assert scheduled(home) is None
    assert set(home.found("zebra")) == {old.id, helper.id}


def test_a_fork_keeps_what_it_copied(home, old, wait):
    fork = Chat(home, "fork", at=ago(1))
    fork.append(old.path.read_bytes().replace(old.native_id.encode(), fork.native_id.encode()))
    fork.previous = old.previous
    fork.user("and on from there")

    scheduled(home)
    assert home.found("zebra") == [fork.id]
    wait(GRACE + 1)
    assert home.found("zebra") == [fork.id]


@pytest.mark.parametrize("when", ["before", "during the grace"])
@pytest.mark.parametrize("whom", ["parent", "sub-agent"])
def test_what_the_user_deleted_is_never_purged(home, old, wait, when, whom):
    helper = Chat(home, "helper", at=ago(200), parent=old).user("a zebra too")
    deleted = old if whom == "parent" else helper
    if when != "before":
        scheduled(home)
    assert deleted.id in home.json("delete", deleted.id)["sessions"]

    scheduled(home)
    wait(GRACE + 10)

    assert [(it["session"], it["purged"]) for it in home.json("excluded")["sessions"]] == [(deleted.id, False)]
    assert deleted.id not in home.found("zebra")


@pytest.mark.parametrize("setting", ['[retention]\nsessions = "1y"', '[retention]\nsessions = "never"', ""])
def test_correcting_the_setting_brings_sessions_back(home, old, setting):
    scheduled(home)
    home.configure(setting)

    assert scheduled(home) == "brought back 1 session"
    assert home.found("zebra") == [old.id]


@pytest.mark.parametrize("days", [3, GRACE + 1], ids=["in its grace", "after the purge"])
def test_a_session_that_goes_on_comes_back(home, old, wait, days):
    scheduled(home)
    wait(days)
    old.clock = ago(-days)
    old.user("one more thing")

    assert scheduled(home) == "brought back 1 session"
    assert [text for _, text in home.turns(old.id)] == ["the zebra crossing", "done", "one more thing"]


@pytest.mark.parametrize(
    "value", ['"90"', '"90m"', '"90h"', '"0d"', '"-90d"', '""', '"ninety"', '"999999y"', "90", "true"]
)
def test_a_mistyped_value_takes_nothing(home, old, value):
    home.configure(f"[retention]\nsessions = {value}\n")

    for command in (["schedule", "run"], ["retention", "--yes"], ["doctor"]):
        outcome = home.run(*command)
        assert outcome.status == 2 and "`retention.sessions`" in outcome.err and '"90d"' in outcome.err

    home.configure("")
    assert home.found("zebra") == [old.id]


@pytest.mark.parametrize(("olds", "news"), [(2, 0), (11, 3)])
def test_a_run_that_would_take_most_waits_for_consent(home, olds, news):
    keep_for(home, "90d")
    for number in range(olds + news):
        Chat(home, f"chat{number}", at=ago(200 if number < olds else 1)).user(f"turn {number}")

    outcome = home.run("schedule", "run")
    assert outcome.status == 2 and "`vibemem retention`" in outcome.err
    assert finding(home)["status"] == "warning"
    assert "--yes" in home.run("retention").err
    assert len(shown(home)) == olds + news

    assert f"Deleted {olds} sessions" in home.run("retention", "--yes").out
    assert (scheduled(home), len(shown(home))) == (None, news)


def test_a_leap_of_the_clock_purges_nothing_and_is_undone_with_it(home, old, fresh, wait):
    starred = Chat(home, "starred", at=ago(1)).user("keep")
    scheduled(home)
    home.run("star", starred.id)

    wait(3650, running=False)
    assert shown(home) == {starred.id}
    wait(-3650, running=False)

    assert shown(home) == {starred.id, fresh.id}
    assert home.json("retention", "--dry-run")["days_left"] == {old.id: GRACE - 1}


def test_purges_are_a_week_apart(home, old, wait):
    later = Chat(home, "later", at=ago(88.5)).user("a giraffe")
    scheduled(home)

    def purged():
        return {each["session"] for each in home.json("excluded")["sessions"] if each["purged"]}

    wait(GRACE + 7)
    assert purged() == {old.id}
    wait(1)
    assert purged() == {old.id, later.id}


def test_other_machines_keep_their_copies_and_their_star_counts(home, machine, old, wait, tmp_path):
    wanted = Chat(home, "wanted", at=ago(200)).user("a giraffe")
    desktop = machine("desktop")

    def sync():
        for each in (home, desktop, home, desktop):
            assert each.run("sync", tmp_path / "shared").status == 0

    (tmp_path / "shared").mkdir()
    sync()
    assert scheduled(home) == "deleted 2 sessions"
    desktop.run("star", wanted.id)
    sync()
    wait(GRACE + 1)
    sync()

    assert (home.found("zebra"), home.found("giraffe")) == ([], [wanted.id])
    assert b"zebra" not in home.stored_bytes()
    assert (desktop.found("zebra"), desktop.json("excluded")["sessions"]) == ([old.id], [])

    old.path.unlink()
    home.run("restore", old.id)
    sync()
    assert home.found("zebra") == [old.id]


def test_a_repair_neither_brings_back_nor_hurries_what_was_taken(home, old, fresh, wait):
    scheduled(home)
    wait(5)
    with home.db.open("r+b") as file:
        file.write(b"\0" * 100)

    home.run("doctor", "--repair")

    assert shown(home) == {fresh.id}
    assert home.json("retention", "--dry-run")["days_left"][old.id] >= GRACE - 5


def test_an_agent_can_look_and_cannot_apply(home, old):
    home.env["CLAUDECODE"] = "1"

    assert "Would delete 1 session" in home.run("retention", "--dry-run").out
    assert "Only a person" in home.run("retention", "--yes").err
    assert home.found("zebra") == [old.id]
