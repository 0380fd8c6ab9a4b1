"""Tabs, help, the palette, themes and keys."""

import logging
import re
from pathlib import Path

from textual.events import Show
from textual.widget import Widget

from support.transcripts import Chat
from vibemem import config
from vibemem.tui import keys


async def test_tabs_are_mounted_when_opened_and_typing_comes_back_to_the_search(start, chats):
    async with start() as person:
        assert len(person.main.query(".tab")) == 1
        await person.command("go to excluded")
        assert "Nothing is deleted" in person.screen
        await person.press("f8")
        assert all(word in person.screen for word in ("3 sessions", "Mon ■", "Agents", "Projects", "Models"))
        await person.type("kubectl")
        assert (person.tab.box.value, person.titles) == ("kubectl", ["Stop the 502s"])
        await person.command("overview")
        assert "Agents" in person.screen


async def test_the_overview_scrolls_on_a_short_terminal(start, chats):
    async with start(size=(60, 12)) as person:
        await person.press("f7")
        await person.until(lambda: "3 sessions" in person.screen)
        assert "Models" not in person.screen
        await person.press("pagedown", "pagedown")
        assert "Models" in person.screen


async def test_a_tab_is_filled_even_if_textual_never_says_that_it_is_shown(start, chats, monkeypatch):
    async with start() as person:
        post = Widget.post_message
        monkeypatch.setattr(Widget, "post_message", lambda self, sent: isinstance(sent, Show) or post(self, sent))
        await person.press("f7")
        assert "3 sessions" in person.screen


async def test_no_hint_names_a_key_that_was_given_to_another_action(start, chats, home):
    home.configure('[tui.keys]\ncopy_id = "f9"\n')
    home.run("note", "add", "The 502s come from the ingress", "--global")
    async with start("502s") as person:
        assert "^p notes" in person.screen and "F9 notes" not in person.screen


async def test_help_and_hints_show_remapped_keys(start, chats, home):
    home.configure('[tui.keys]\ndelete = "ctrl+d"\ncopy_id = "f9"\nresume = "ctrl+e"\nexplode = "f3"\nsave = "ctrl+"\n')
    async with start(size=(160, 45)) as person:
        assert "`explode` under [tui.keys] is not an action" in person.notices
        assert "`save` under [tui.keys] has no such key" in person.notices
        assert "^e resume" in person.lines[-1] and "delete" not in person.lines[-1]
        await person.press("ctrl+x", "f9")
        assert person.app.clipboard == chats.login.id
        await person.press("ctrl+d")
        assert person.titles == ["Stop the 502s", "Tidy the handbook"]
        person.app.clear_notifications()
        await person.press("f1")
        assert re.search(r"\^d +Delete", person.screen) and re.search(r"\^s +Save as Markdown", person.screen)
        first_page = person.screen
        await person.press("pagedown")
        await person.until(lambda: "To change a key" in person.screen)
        assert not [id for id in keys.ACTIONS if "_" in id and id in first_page + person.screen]
        await person.press("escape")
        assert "To change a key" not in person.screen


async def test_empty_tabs_and_a_lone_host_stay_out_of_sight(start, chats, home, machine):
    desk = machine("desk")
    Chat(desk).title("From the desk").user("hello")
    desk.json("export", home.path / "desk.vibemem")
    async with start() as person:
        assert person.lines[0].split() == ["Active", "Map", "Overview", "vibemem"]
        assert "host" not in person.screen and person.app.settings.host not in person.screen
        await person.press("f3", "ctrl+x", "f5")
        await person.paste("desk.vibemem")
        await person.press("enter", "enter")
        assert person.lines[0].split()[:-1] == ["Active", "Notes", "Map", "Excluded", "Overview"]
        assert "host▾" in person.screen and f" {person.app.settings.host} " in person.screen


async def test_the_theme_is_remembered(start, chats):
    async with start("token") as person:
        await person.press("f4")
        assert not person.app.current_theme.dark
        assert "token" in person.marked()
    async with start() as person:
        assert person.app.theme == "vibemem-light"
        await person.command("choose theme")
        await person.type("nord")
        await person.press("enter")
    assert config.load().tui_theme == "nord"


async def test_the_demo_remembers_no_theme(start):
    async with start(demo=True) as person:
        await person.press("f4")
        assert person.app.theme == "vibemem-light"
    assert not config.config_file().exists()


async def test_an_unknown_theme_is_a_notice(start, home):
    home.configure('[tui]\ntheme = "[mauve]"\n')
    async with start() as person:
        assert "There is no theme '[mauve]'" in person.notices
        assert person.app.theme == "vibemem-dark"


async def test_a_logged_warning_is_a_notice_for_as_long_as_the_app_runs(start, monkeypatch, capfd):
    log = logging.getLogger("vibemem")
    monkeypatch.setattr(log, "propagate", False)  # past pytest's handlers, as in the real program
    async with start() as person:
        for _ in range(2):
            person.app.lookups.run(lambda _: log.warning("Waiting for %s.", "[process] 12"))
        await person.settle()
        assert person.notices == "Waiting for [process] 12."
    log.warning("Afterwards.")
    assert capfd.readouterr().err == "Afterwards.\n"


async def test_any_size_of_terminal(start, chats):
    async with start("token") as person:
        for size in ((20, 6), (3, 3), (250, 70), (119, 31)):
            await person.pilot.resize_terminal(*size)
            await person.press("enter", "escape", "f7", "escape", "f1", "escape")
            if size == (3, 3):
                await person.press("ctrl+t", "ctrl+n", "escape", "ctrl+t", "ctrl+t", "escape")
        assert "token" in person.transcript
        assert not person.notices


def test_the_docs_list_every_action_with_its_keys():
    docs = (Path(__file__).parents[2] / "docs/tui.md").read_text(encoding="utf-8")
    for id, action in keys.ACTIONS.items():
        assert re.search(re.escape(f"`{id}` {action.keys}".strip()) + "[;.]", docs), id
