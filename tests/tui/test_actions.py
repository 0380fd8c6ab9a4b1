"""Resume, copy, save, delete, restore, purge, import and export."""

import os
import sys
import threading

import pytest

from support.transcripts import Chat
from vibemem import demo
from vibemem.api.memory import Memory
from vibemem.base.progress import Progress


def stored(home):
    with home.open() as memory:
        return [session.title for session in memory.sessions()]


async def test_resume_ends_the_app_with_the_command(start, chats, home):
    home.script("claude")
    async with start() as person:
        await person.press("ctrl+r")
    assert person.app.return_value.command == ("claude", "--resume", chats.login.native_id)
    assert person.app.return_value.cwd == chats.login.cwd


async def test_what_cannot_be_resumed_says_why_and_offers_the_transcript(start, chats):
    async with start() as person:
        await person.press("ctrl+r")
        assert "`claude` is not on the PATH" in person.screen
        await person.press("escape", "down", "ctrl+r")
        assert "Its folder, /srv/infra, is not here." in person.screen
        await person.press("enter")
        await person.press("enter")
        assert "Stop the 502s" in person.lines[0]


async def test_copying_the_message_the_id_and_the_command(start, chats, home, monkeypatch):
    monkeypatch.setenv("DISPLAY", "made-up")
    for tool in ("pbcopy", "xclip"):
        home.program(tool, f"cat > {home.path}/pasteboard")
    async with start("loops") as person:
        await person.press("ctrl+y", "enter")
        assert person.app.clipboard == "The token refresh loops"
        await person.press("ctrl+y", "down", "enter")
        assert person.app.clipboard == chats.login.id
        await person.command("copy resume")
        assert person.app.clipboard == f"cd {chats.login.cwd} && claude --resume {chats.login.native_id}"
        assert (home.path / "pasteboard").read_text() == person.app.clipboard


async def test_a_hint_in_the_demo_names_the_demo(start, tmp_path):
    async with start("502s", settings=demo.build(tmp_path), demo=True) as person:
        await person.press("ctrl+r")
        assert "--demo" in person.screen


@pytest.mark.parametrize(("variable", "tool"), [("TMUX", "tmux"), ("DISPLAY", "xclip"), ("WAYLAND_DISPLAY", "wl-copy")])
@pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's desktops")
async def test_copying_reaches_the_clipboard_of_the_desktop_in_use(start, chats, home, monkeypatch, variable, tool):
    for each in ("tmux", "xclip", "wl-copy", "wl-paste"):
        home.program(each, f'echo "{each} $(cat)" >> {home.path}/used')
    monkeypatch.setenv(variable, "made-up")
    async with start() as person:
        await person.press("ctrl+y", "enter")
        assert person.notices == "Copied the message."
    assert (home.path / "used").read_text() == f"{tool} Thanks\n"


async def test_a_session_may_go_while_the_copy_menu_is_open(start, chats, home):
    async with start("kubectl") as person:
        await person.press("ctrl+y")
        home.run("delete", chats.deploy.id)
        person.app.memory_changed.publish(None)
        await person.until(lambda: not person.titles)
        await person.press("enter")
        assert "Nothing found" in person.screen and not person.app.clipboard


async def test_saving_as_markdown_asks_before_it_replaces(start, chats, home):
    file = home.write("fix-the-login-loop.md", "mine")
    async with start() as person:
        await person.press("ctrl+s", "enter")
        assert "That file exists" in person.screen and file.read_text() == "mine"
        await person.press("enter")
        assert file.read_text().startswith("# Fix the login loop")
        for path, refusal in (("nowhere/a.md", "There is no folder"), (str(home.db), "own database")):
            await person.press("ctrl+s", "ctrl+u")
            await person.paste(path)
            await person.press("enter")
            assert refusal in person.screen
            await person.press("escape")


async def test_delete_and_undo(start, chats, home):
    async with start() as person:
        person.send("ctrl+x", "ctrl+x")
        await person.settle()
        assert person.titles == stored(home) == ["Tidy the handbook"]
        assert "Deleted “Stop the 502s”. ^z undoes it." in person.notices
        await person.press("ctrl+z")
        assert person.selected == "Stop the 502s"
        await person.press("ctrl+z", "ctrl+z")
        assert person.titles == stored(home) == ["Fix the login loop", "Stop the 502s", "Tidy the handbook"]
        await person.press("enter", "x")
        assert person.titles == stored(home) == ["Stop the 502s", "Tidy the handbook"]
        assert "recent sessions" in person.screen


async def test_a_delete_just_before_quitting_lands(start, chats, home):
    async with start() as person:
        await person.tab.run_action("delete")
        await person.press("ctrl+q")
    assert "Fix the login loop" not in stored(home)


async def test_restore_and_purge_in_the_excluded_tab(start, chats, home):
    async with start() as person:
        await person.press("ctrl+x", "ctrl+x", "f7", "f7")
        assert person.screen.count("text kept aside") == 2
        await person.press("down", "enter")
        assert stored(home) == ["Fix the login loop", "Tidy the handbook"]
        await person.press("ctrl+x", "enter", "escape")
        assert "text kept aside" in person.screen
        await person.press("ctrl+x", "y")
        assert "Erased the text of 1 session." in person.screen
        assert ".jsonl" in "".join(line.strip("▌│ ") for line in person.lines), "it says what still holds the text"
        await person.press("enter")
        assert "purged" in person.screen and chats.deploy.id[:20] in person.screen
        await person.press("escape")
        assert person.titles == ["Fix the login loop", "Tidy the handbook"]
    assert b"Deploys drop" not in home.stored_bytes()


async def test_export_takes_the_filters(start, chats, home, machine, monkeypatch):
    monkeypatch.chdir(chats.login.cwd)
    async with start() as person:
        await person.press("ctrl+g", "f6", "ctrl+u")
        assert "pass the filters: project this (shop-api)" in person.screen
        await person.paste("~/out.vibemem")
        await person.press("enter")
        assert "Exported 1 session with 6 messages" in person.screen
    assert machine("desk").json("import", home.path / "out.vibemem")["added"] == 1


async def test_import_completes_the_path_and_sums_up(start, home, machine):
    desk = machine("desk")
    Chat(desk).title("From the desk").user("hello")
    home.write("drop/desk-notes.txt", "not an export")
    desk.json("export", home.path / "drop/desk.vibemem")
    async with start() as person:
        await person.press("f5", "d", "tab", "tab")
        assert person.app.screen.box.value == f"drop{os.sep}desk"
        await person.press("enter")
        assert "There is no such file." in person.screen
        await person.press("down", "enter")
        assert "1 session added, 0 updated" in person.screen
        await person.press("enter")
        assert person.titles == ["From the desk"]
        await person.press("f5")
        await person.paste("drop/desk-notes.txt")
        await person.press("enter")
        unwrapped = "".join(line.split("│")[1].strip() for line in person.lines if "│" in line)
        assert "desk-notes.txt" in unwrapped and "added" not in person.screen


async def test_a_long_job_shows_progress_and_can_be_stopped(start, chats, monkeypatch):
    def endless(memory, path, progress, **options):
        while not threading.Event().wait(0.01):
            progress(Progress("Exporting", 1, 4))

    monkeypatch.setattr(Memory, "export", endless)
    async with start() as person:
        await person.press("f6")
        person.send("enter")
        await person.until(lambda: "25%" in person.screen, idle=False)
        await person.press("escape")
        assert "Stopped before the end" in person.screen
