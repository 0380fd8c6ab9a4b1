"""What can be done with a session once it is found: marks, sharing, files, reading, usage and revival."""

import json

import pytest

from support.scripted import Scripted
from vibemem.base import times
from vibemem_providers import Message, Request, SessionInfo

MARKUP = "[@click=app.quit]x[/]"


async def answer(person, key, text):
    await person.press(key, "ctrl+u")
    await person.paste(text)
    await person.press("enter")


@pytest.fixture
def work(home, chats):
    """The newest session writes a file, edits it, and edits another that it never read whole."""
    top = chats.login.cwd
    chat = chats.login.user("Write it down")
    chat.tool("Write", {"file_path": f"{top}/src/a.py", "content": f"one = 1\n\ttwo = '{MARKUP}'\n"}, "File created")
    chat.tool("Edit", {"file_path": f"{top}/src/a.py", "old_string": "one = 1", "new_string": "one = 11"})
    chat.tool("Edit", {"file_path": f"{top}/src/b.py", "old_string": "b = 1", "new_string": "b = 2"})
    chat.assistant(f"See {top}/src/a.py\n\n```sh\nmake\n```\n\n- then\n  ```\n  make check\n  ```")
    home.write("code/shop-api/src/a.py", "changed since")
    home.run("reindex")
    return chat


async def test_star_tag_and_rename_show_in_the_list_and_filter_it(start, chats, home):
    async with start() as person:
        await person.press("down", "alt+s")
        await answer(person, "alt+t", "#infra, 502 old")
        await answer(person, "alt+t", "Infra 502")
        await answer(person, "alt+e", "x" * 201)
        assert "at most 200 characters" in person.screen and person.app.screen.box.value == "x" * 201
        await person.press("escape")
        await answer(person, "alt+e", MARKUP)
        assert f"▌ {MARKUP} ★ #502 #infra" in person.screen.replace("Infra", "infra") and not person.tab.box.value
        for value in ("starred", "tag 502"):
            await answer(person, "ctrl+f", value)
            assert person.titles == [MARKUP]
            await person.press("escape")
        await answer(person, "ctrl+f", "model sonnet")
        assert person.titles == ["Fix the login loop", MARKUP]
        await person.press("down", "enter", "*", "e", "ctrl+u", "enter")
        assert person.lines[0].lower().split()[:5] == ["stop", "the", "502s", "#502", "#infra"]


async def test_one_session_is_exported_and_saved_for_sharing(start, chats, home, machine):
    chats.login.assistant(f"It is in {home.path}/notes")
    async with start() as person:
        await person.press("alt+h", "enter")
        await answer(person, "alt+h", "shared.md")
        await person.press("alt+x", "enter")
    for name, form in (("fix-the-login-loop.html", "html"), ("shared.md", "md")):
        page = (home.path / name).read_text("utf-8")
        assert page == home.run("show", chats.login.id, "--share", "--format", form).out
        assert "~/notes" in page and "seven passed" not in page
    assert machine("desk").json("import", home.path / "fix-the-login-loop.vibemem")["added"] == 1


async def test_the_diff_and_a_file_are_shown_and_saved(start, work, home):
    async with start() as person:
        await person.press("alt+d")
        assert "src/a.py" in person.lines[2] and "+one = 11" in person.screen and MARKUP in person.screen
        await person.press("s", "enter", "enter")
        assert "1  one = 11" in person.screen
        await person.press("s", "enter", "q", "]", "enter")
        assert "src/b.py cannot be rebuilt" in person.screen
        await person.press("s", "q", "q")
        await answer(person, "alt+v", "a.py")
        await person.press("y")
        assert person.app.clipboard == (home.path / "a.py").read_text() == f"one = 11\n\ttwo = '{MARKUP}'\n"
        await person.press("q", "down", "alt+d")
        assert "The record shows no change" in person.screen
        await person.press("q")
        await person.open("Map")
        await answer(person, "ctrl+g", "shop")
        await person.type("a.py")
        await person.press("ctrl+o")
        assert "1  one = 11" in person.screen
    assert (home.path / "fix-the-login-loop.patch").read_text() == home.run("diff", work.id).out


async def test_a_long_line_of_a_file_is_wrapped_and_loses_nothing(start, chats):
    text = "输入" + "x" * 100 + "\n\t" + "法 word 👍" * 30
    chats.login.tool("Write", {"file_path": f"{chats.login.cwd}/a.txt", "content": text}, "File created")
    async with start(size=(50, 30)) as person:
        await person.press("alt+v", "enter")
        assert "".join("".join(line[5:] for line in person.lines[2:-1]).split()) == "".join(text.split())


async def test_edits_are_diffs_with_relative_paths_and_code_is_copied(start, work):
    async with start(size=(100, 40)) as person:
        await person.press("enter")
        assert "▸ Edit src/a.py +1 -1" in person.transcript and "See src/a.py" in person.transcript
        await person.press("c", "down", "enter")
        assert person.app.clipboard == "make check"
        await person.press("o")
        assert "   -one = 1\n   +one = 11\n" in person.transcript
        await person.press("g", "c")
        assert "no command or code block" in person.notices
        await person.press("j", "j", "j", "c")
        assert person.app.clipboard == "pytest -q"


async def test_from_prompt_to_prompt_and_the_outline(start, work):
    async with start("loops") as person:
        await person.press("enter", "G")
        person.send("[", "[")
        await person.settle()
        assert "▎ Thanks" in person.transcript
        await person.press("]", "]")
        assert "▎ Write it down" in person.transcript and "no later prompt" in person.notices
        await person.press("O")
        assert "▌ you      Write it down" in person.screen and "└ Each **token** now" in person.screen
        await person.press("up", "up", "enter")
        assert "▎ Each token now" in person.transcript


@pytest.mark.parametrize("late_results_only", [False, True])
async def test_polls_fold_into_their_command_however_many(start, home, monkeypatch, late_results_only):
    def step(number, text, output, outcome="unknown", **call):
        return (
            Message("one", f"c{number}", "tool_call", text, tool="shell", call="0", input={}, **call),
            Message("one", f"r{number}", "tool_result", output, tool="shell", call="0", outcome=outcome),
        )

    polls = [each for n in range(1, 40) for each in step(n, "wait", f"tick{n}.", polls=True)[late_results_only:]]
    Scripted(home, monkeypatch).say(
        *step(0, "make all", "started", command="make all"),
        *polls,
        *step(40, "wait", "broke", "failed", polls=True)[late_results_only:],
        Message("one", "end", "assistant", "It broke"),
    )
    async with start() as person:
        await person.press("enter")
        assert "wait" not in person.transcript and "▸ shell (failed) make all" in person.transcript
        await person.press("k", "y", "enter")
        assert person.view.cursor == 1
        assert person.app.clipboard.split() == ["started", *(f"tick{n}." for n in range(1, 40)), "broke"]
        await person.press("/")
        await person.type("tick38")
        await person.press("enter", "c")
        assert "▎  tick38." in person.transcript and person.app.clipboard == "make all"


async def test_usage_is_charted_and_the_report_is_saved(start, chats, home, monkeypatch):
    home.configure("[prices.made-up]\ninput = 2\noutput = 10\n")
    when = int(chats.login.clock.timestamp() * 1000)
    Scripted(home, monkeypatch).say(
        SessionInfo("one", cwd="/srv/infra"),
        Message("one", "1", "user", "Count the tokens please", time=when),
        Request("one", "a", time=when, model="made-up", input=1_000_000, output=50_000),
        Request("one", "b", time=when, model=MARKUP, input=500),
    )
    async with start() as person:
        await person.press("f7")
        assert any("2026-05-2" in line and "━ " in line and "$2.50+" in line for line in person.lines)
        assert "list prices" in person.screen
        await answer(person, "ctrl+g", "model")
        assert any(line.strip().startswith(MARKUP) and "unpriced" in line for line in person.lines)
        await person.press("ctrl+r", "y")
        assert "Asked: Count the tokens please" in person.screen
        assert person.app.clipboard == home.run("report", "--format", "md").out
        await person.press("q")
        await answer(person, "ctrl+f", "today")
        assert "No tokens were recorded" in person.screen


async def test_a_lost_transcript_is_revived_only_with_consent(start, chats, home):
    home.script("claude", "print('2.1.100')")
    chats.login.path.unlink()
    async with start() as person:
        await person.press("ctrl+r", "enter")
        assert "no longer has this session's transcript" in person.screen
        await person.press("escape")
        assert not [*chats.login.path.parent.glob("*.jsonl")]
        await person.press("ctrl+r", "y")
    [written] = chats.login.path.parent.glob("*.jsonl")
    assert person.app.return_value.command == ("claude", "--resume", written.stem)
    assert "The token refresh loops" in written.read_text()


async def test_it_goes_on_in_another_agent_in_the_folder_that_is_named(start, chats, home):
    home.script("codex", "print('0.100.0')")
    folder = home.write("elsewhere/file", "").parent
    async with start("502s") as person:
        await person.press("alt+r", "enter")
        assert "Its folder, /srv/infra, is not here." in person.screen
        await answer(person, "end", "~/elsewhere/file")
        assert "There is no such folder." in person.screen
        await answer(person, "end", "~/elsewhere")
        await person.press("y")
    resumption = person.app.return_value
    assert (resumption.command[0], resumption.cwd) == ("codex", str(folder)) and resumption.revived


async def test_reading_a_session_counts_for_its_rank_and_a_preview_does_not(start, chats, home, monkeypatch):
    async with start() as person:
        await person.press("down", "enter", "escape", "down")
    later = times.now() + 3_600_000
    monkeypatch.setattr(times, "now", lambda: later)

    hits = home.json("search", "--explain", "token")["hits"]

    assert [hit["session"] for hit in hits if "you read it" in str(hit["explanation"])] == [chats.deploy.id]


async def test_a_session_of_which_only_the_prompts_are_left_says_so(start, home):
    line = {"display": "Count the quinces", "timestamp": 1_772_355_600_000, "project": "/srv", "sessionId": "gone"}
    home.write(".claude/history.jsonl", json.dumps(line) + "\n")
    async with start(size=(120, 30)) as person:
        assert "[prompts only] Count the quinces" in person.screen
        await person.press("enter")
        assert person.lines[2].split()[:2] == ["prompts", "only"]
