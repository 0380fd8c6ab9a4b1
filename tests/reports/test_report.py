"""vibemem report"""

from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from support.scripted import Scripted
from vibemem_providers import Edit, Message, SessionInfo, Task

DAY = 86_400_000
MONDAY = 1_772_452_800_000  # noon on 2 March 2026


@pytest.fixture
def agent(home, monkeypatch):
    return Scripted(home, monkeypatch)


def asked(text, day, session="one"):
    return Message(session, text, "user", text, None if day is None else MONDAY + day * DAY)


def did(id, day, output="", outcome="ok", session="one", **details):
    time = MONDAY + day * DAY
    return (
        Message(session, id, "tool_call", id, time, "tool", id, input={}, **details),
        Message(session, f"{id}.", "tool_result", output or "done", time, call=id, outcome=outcome),
    )


def wrote(name, day, **more):
    return did(name, day, edits=(Edit(f"/srv/orchard/{name}", new="x"),), writes=(f"/srv/orchard/{name}",), **more)


@pytest.fixture
def week(agent):
    agent.say(
        SessionInfo("one", cwd="/srv/orchard", branch="main"),
        asked("Plant the quince by the south wall", 0),
        *wrote("quince.py", 0),
        *did("plan", 0, plan=(Task("Water it", "pending"),)),
        *did("commit", 0, "[main 1a2b3c4] Plant", command="git commit -m Plant"),
        SessionInfo("one", branch="prune"),
        asked("Prune the pear before the frost", 1),
        asked("yes", 1),
        *wrote("pear.py", 1),
        *wrote("refused.py", 1, outcome="denied"),
        *did("test", 1, "1 failed", "failed", command="pytest"),
        asked("Finish all that is still left to do", 2),
        *did("retest", 2, command="pytest"),
        *did("done", 2, plan=(Task("Water it", "completed"),)),
    )
    agent.say(SessionInfo("sub", cwd="/srv/orchard", parent="one"), *wrote("saw.py", 1, session="sub"))


def test_it_tells_only_of_the_period_and_of_what_was_open_at_its_end(home, week):
    assert home.run("report", "--since", "2026-03-03", "--until", "2026-03-03").out.splitlines() == [
        "Work since 2026-03-03 until 2026-03-03",
        "",
        "orchard",
        "",
        "  Tue 3 Mar 2026",
        "    Asked: Prune the pear before the frost (and 1 more)",
        "    Files: pear.py, saw.py",
        "",
        "  Open",
        "    To do: Water it",
        "    Failing: pytest",
    ]
    assert home.run("report", "--since", "2026-03-05").status == 1


def test_a_fork_and_a_subagent_repeat_nothing(home, agent, week):
    copied = [replace(each, session="twig") for each in agent.logs["one"][:8] if isinstance(each, Message)]
    agent.say(SessionInfo("twig", cwd="/srv/orchard", copied_from="one"), *copied, asked("Graft it", 3, "twig"))

    [project] = home.json("report")["projects"]

    assert [each["session"] for each in project["sessions"]] == ["scripted:one", "scripted:twig"]
    assert [len(day["prompts"]) for day in project["days"]] == [1, 2, 1, 1]
    assert project["commits"] == project["days"][0]["commits"] == [{"hash": "1a2b3c4", "subject": "Plant"}]
    assert project["files"] == ["quince.py", "pear.py", "saw.py"]


def test_only_a_check_that_no_session_settled_is_open(home, agent):
    for session, day, outcome, commands in (("a", 0, "failed", ("pytest", "mypy", "curl x")), ("b", 1, "ok", ["mypy"])):
        calls = (each for it in commands for each in did(it, day, outcome=outcome, session=session, command=it))
        agent.say(SessionInfo(session, cwd="/srv/orchard"), *calls)

    assert home.json("report")["projects"][0]["open"] == [
        {"kind": "failing", "text": "pytest", "session": "scripted:a"}
    ]


def test_a_branch_takes_its_own_turns(home, week):
    assert home.json("report", "--branch", "main")["projects"][0]["files"] == ["quince.py"]


def test_the_usual_period_is_the_latest_week_of_work(home, agent):
    agent.say(asked("first", 0), asked("second", 1), asked("third", 7))

    def days(*flags):
        return [day["day"] for day in home.json("report", *flags)["projects"][0]["days"]]

    assert days() == ["2026-03-03", "2026-03-09"]
    assert days("--until", "2026-03-04") == ["2026-03-02", "2026-03-03"]
    assert len(days("--session", "scripted:one")) == 3


def test_no_day_is_guessed(home, agent):
    agent.say(SessionInfo("one", started=MONDAY, updated=MONDAY + DAY), asked("Weed the beds", None))

    assert "Undated\n    Asked: Weed the beds" in home.run("report").out
    outcome = home.run("report", "--since", "2026-03-03")
    assert (outcome.status, "have no time" in outcome.err) == (1, True)


def test_stored_text_stays_text(home, agent):
    text = r"# <img src=x> ![a](http://b) **c** `d` __init__ C:\_e &amp;"
    agent.say(SessionInfo("one", cwd="/srv/<b>*x*"), asked(f"{text}\n\n- more\x1b[2J", 0))

    tokens = MarkdownIt().parse(home.run("report", "--format", "md").out)

    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert [child.content for child in inline][1::2] == ["<b>*x*", f"Asked: {text} - more"]
