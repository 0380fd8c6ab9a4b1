"""The context pane and the reader."""

import re

from textual import events

from support.transcripts import Chat
from vibemem.api.memory import Memory


def steps(person):
    return [int(number) for number in re.findall(r"step (\d+)\.", person.transcript)]


async def test_the_hit_is_centred_and_matches_are_stepped_through(start, long_chat):
    async with start("needle", size=(160, 45)) as person:
        first = person.view.cursor
        assert steps(person)[len(steps(person)) // 2] == first
        visited = []
        for key in ("tab", "ctrl+n", "tab", "shift+tab"):
            await person.press(key)
            visited.append(person.view.cursor)
            assert f"▎ step {person.view.cursor}. needle" in person.transcript
        assert sorted(visited[:3]) == [100, 150, 200]
        assert visited[2:] == [first, visited[1]]


async def test_the_context_goes_from_0_to_50_messages_and_scrolls(start, long_chat):
    async with start("needle", size=(160, 45)) as person:
        hit = person.view.cursor
        person.send(*["shift+left"] * 12)
        await person.settle()
        assert steps(person) == [hit]
        await person.press("shift+right")
        assert steps(person) == [hit - 1, hit, hit + 1]
        person.send(*["shift+right"] * 55)
        await person.settle()
        assert "±50" in person.screen
        top = steps(person)[0]
        await person.press("shift+down", "shift+down", "shift+up")
        assert steps(person)[0] == top + 1


async def test_markdown_is_rendered_and_tools_and_thinking_unfold(start, chats):
    async with start(size=(120, 45)) as person:
        assert "Each token now has" in person.transcript and "GRACE = 10" in person.transcript
        assert "**" not in person.transcript and "```" not in person.transcript
        assert "▸ Bash pytest -q" in person.transcript and "▸ thinking" in person.transcript
        assert "all seven passed" not in person.transcript
        await person.press("ctrl+o")
        assert "all seven passed" in person.transcript and "▾ thinking" in person.transcript
        await person.press("ctrl+o")
        await person.click("collected 7 items")
        assert "all seven passed" in person.transcript and "▸ thinking" in person.transcript


async def test_a_hit_in_tool_output_is_unfolded(start, chats):
    async with start("seven") as person:
        assert "all seven passed" in person.transcript


async def test_the_reader_opens_at_the_hit_and_moves(start, long_chat):
    async with start("needle") as person:
        hit = person.view.cursor
        await person.press("enter")
        assert f"▎ step {hit}. needle" in person.transcript
        await person.press("j", "down", "k")
        assert f"▎ step {hit + 1}." in person.transcript
        await person.press("G")
        assert steps(person)[-1] == 299
        await person.press("g")
        seen = set(steps(person))
        for _ in range(14):
            await person.press("pagedown")
            seen.update(steps(person))
        assert seen == set(range(max(seen) + 1)) and max(seen) > 80
        top = steps(person)[0]
        person.app.post_message(events.MouseScrollUp(None, 5, 5, 0, 0, 0, False, False, False))
        await person.settle()
        assert steps(person)[0] == top - 1
        await person.press("pageup", "n")
        assert person.view.cursor == 100
        await person.press("N", "q")
        assert (person.tab.box.value, person.view.cursor) == ("needle", hit)


async def test_find_in_the_reader(start, long_chat):
    async with start() as person:
        await person.press("enter", "g", "/")
        await person.type("needl")
        assert "match 1 of 3" in person.screen and "step 100." in person.transcript
        await person.press("enter", "n")
        assert "match 2 of 3" in person.screen
        await person.press("ctrl+f")
        await person.type("zebra")
        assert "no match" in person.screen
        await person.press("escape")
        assert "[150] of 300 messages" in person.screen and "no match" not in person.screen
        await person.press("escape")
        assert "recent sessions" in person.screen


async def test_one_message_unfolds_in_the_reader(start, chats):
    async with start() as person:
        await person.press("enter", "up", "up", "enter")
        assert "all seven passed" in person.transcript
        await person.press("space")
        assert "all seven passed" not in person.transcript


async def test_links_to_subagents_and_parent(start, chats, home):
    Chat(home, "a1", parent=chats.login).user("Find the callers").assistant("Two of them")
    Chat(home, "a2", parent=chats.login).user("Read the changelog").assistant("Nothing new")
    async with start("loops") as person:
        await person.press("enter")
        assert "2 sub-agents" in person.lines[0]
        await person.press("a")
        await person.type("changelog")
        await person.press("enter")
        assert "Nothing new" in person.transcript
        await person.press("p")
        assert "The token refresh loops" in person.transcript
        await person.press("escape")
        await person.click("parent: Fix the login loop")
        assert "The token refresh loops" in person.transcript


async def test_only_the_messages_near_the_view_are_read(start, long_chat, monkeypatch):
    show, read = Memory.show, set()

    def counting(memory, session, **bounds):
        transcript = show(memory, session, **bounds)
        read.update(message.index for message in transcript.messages)
        return transcript

    monkeypatch.setattr(Memory, "show", counting)
    async with start("needle") as person:
        await person.press("enter")
        assert person.view.cursor in read and len(read) <= 100


async def test_dragging_over_text_copies_it(start, chats):
    async with start("chapter") as person:
        y = next(y for y, line in enumerate(person.lines) if line.startswith("▎ Rename"))
        await person.pilot.mouse_down(offset=(2, y))
        await person.pilot.hover(offset=(17, y))
        await person.pilot.mouse_up(offset=(17, y))
        await person.settle()
        assert person.app.clipboard.startswith("Rename the toke")


async def test_the_last_message_stays_in_view_when_the_reader_shrinks(start, long_chat):
    async with start(size=(80, 40)) as person:
        await person.press("enter")
        await person.pilot.resize_terminal(80, 20)
        await person.settle()

        assert "step 299." in person.transcript
