"""An action's other keys, and the keys that several screens each bind for themselves."""

import pytest

from vibemem.tui.keys import TABS


async def test_the_readers_other_keys(start, long_chat):
    async with start("needle") as person:
        await person.press("enter", "end")
        assert "step 299." in person.transcript
        await person.press("home")
        assert "step 0." in person.transcript
        for key, shown in (("y", "Resume command"), ("s", "Save as Markdown"), ("?", "Letters act in the reader")):
            await person.press(key)
            assert shown in person.screen
            await person.press("escape")


async def test_the_other_chords_beside_the_search_box(start, long_chat):
    async with start("needle") as person:
        before = person.transcript
        await person.press("ctrl+down")
        assert person.transcript != before
        await person.press("ctrl+up")
        assert person.transcript == before
        await person.press("ctrl+underscore")
        assert "Letters act in the reader" in person.screen
        await person.press("f1")
        assert person.transcript == before


async def test_ctrl_r_restores_in_one_tab_and_dreams_in_another(start, chats):
    async with start() as person:
        await person.press("ctrl+x", "f7", "f7", "ctrl+r")
        assert "Restored “Fix the login loop”" in person.notices
        await person.command("go to review")
        await person.press("ctrl+r")
        assert "Nothing new to propose" in person.screen


@pytest.mark.parametrize(
    ("opening", "down", "up"),
    [((), "ctrl+down", "ctrl+up"), (("ctrl+r",), "shift+down", "shift+up"), (("ctrl+r",), "pagedown", "pageup")],
)
async def test_a_long_note_and_its_history_scroll(start, notes, opening, down, up):
    notes.add("\n".join(f"- point {number}" for number in range(60)), slug="long")
    async with start() as person:
        await person.press("ctrl+t", *opening)
        before = person.screen
        await person.press(down)
        assert person.screen != before
        await person.press(up)
        assert person.screen == before


async def test_each_tab_can_be_given_a_key(start, home):
    keys = {tab: f"alt+{number}" for number, tab in enumerate(TABS, 1)}
    home.configure("[tui.keys]\n" + "".join(f'tab_{name} = "{key}"\n' for name, key in keys.items()))
    async with start() as person:
        for name, key in reversed(keys.items()):
            await person.press(key)
            assert (person.body.id, person.body.display) == (name, True)
