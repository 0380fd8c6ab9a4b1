"""The Notes tab, and notes in the other views."""

import json
import re

from support.transcripts import Chat
from tui.test_bad_input import ESCAPES, MARKUP
from vibemem.tui.panes.notes import listing


def slugs(person):
    return [note.slug for note in person.body.list.items]


async def test_adding_and_editing(start, notes):
    async with start() as person:
        await person.open("Notes")
        assert "No notes yet" in person.screen
        await person.press("ctrl+n", "ctrl+s")
        assert "There are no words in this note" in person.screen
        person.send(*"Deploy on Tuez", "backspace", *"sdays", "f2", "tab")
        await person.settle()
        await person.type("ops")
        await person.press("ctrl+s")
        [note] = notes.list()
        assert (note.text, note.kind, note.tags, note.project) == (
            "Deploy on Tuesdays",
            "failure",
            ("ops",),
            "shop-api",
        )
        assert "#ops" in person.page

        await person.press("enter")
        await person.paste(f"\r\nNever on Fridays{ESCAPES}")
        await person.press("ctrl+c", "escape")
        assert "This is not saved" in person.screen
        await person.press("ctrl+g", "ctrl+s", "ctrl+y")
        assert person.app.clipboard == notes.get(note.id).text == "Deploy on Tuesdays\nNever on Fridays"
        assert notes.get(note.id).project is None

        await person.press("f2", "x", "escape", "escape")
        assert len(notes.history(note.id)) == 2 and "esc close" not in person.screen


async def test_another_writers_change_is_never_overwritten_unseen(start, notes, codex):
    note = codex.add("Port 8080", slug="port")
    async with start() as person:
        person.app.indexer.stop()  # or it may notice a change, and have the tab show it, before the next key
        await person.press("ctrl+t", "enter", "1")
        codex.edit("port", "Port 9090", tags=["net"])
        await person.press("ctrl+s")
        assert "now says: Port 9090" in person.screen and notes.get("port").text == "Port 9090"
        await person.press("ctrl+s")
        assert (notes.get("port").text, notes.get("port").tags) == ("Port 80801", ("net",))

        for key in ("ctrl+s", "ctrl+l", "ctrl+x"):
            changed = notes.edit(note.id, f"Changed behind {key}")
            await person.press(key)
            assert notes.get("port").revision == changed.revision
            assert f"is now at revision {changed.revision}" in person.notices and changed.text in person.page


async def test_pin_archive_delete_and_their_undoing(start, notes):
    notes.add("Older", slug="older")
    notes.add("Newer", slug="newer")
    async with start() as person:
        await person.press("ctrl+t", "down", "ctrl+s")
        assert slugs(person) == ["older", "newer"] and notes.get("older").pinned
        await person.press("ctrl+s", "ctrl+l")
        assert (notes.get("older").pinned, notes.get("older").state) == (False, "archived")
        await person.press("ctrl+o")
        assert notes.get("older").state == "active"

        person.send("ctrl+x", "ctrl+x")
        await person.until(lambda: not notes.list())
        await person.press("ctrl+z")
        assert slugs(person) == ["newer"]
        await person.press("ctrl+f")
        await person.type("deleted")
        await person.press("enter")
        assert slugs(person) == ["older"]
        await person.press("ctrl+o", "escape")
        assert sorted(slugs(person)) == ["newer", "older"]


async def test_searching_filtering_and_paging(start, notes):
    notes.add("Handbook chapters are numbered", project="handbook", kind="decision", slug="chapters")
    for number in range(listing.PAGE):
        notes.add(f"Filler {number}")
    async with start() as person:
        await person.press("ctrl+t")
        assert "60+ notes" in person.screen
        person.send(*["pagedown"] * 16)
        await person.until(lambda: "61 notes" in person.screen)
        await person.type("numbe")
        assert slugs(person) == ["chapters"] and "numbered" in person.marked()
        await person.press("ctrl+g")
        assert "No such note" in person.screen
        await person.press("escape", "escape", "ctrl+f", "enter")
        assert slugs(person) == ["chapters"]
        await person.press("escape", "escape")
        assert "recent sessions" in person.screen


async def test_the_tab_answers_as_the_command_does(start, notes, home):
    notes.add("The port is 8080", slug="first", tags=["net"])
    notes.add("The portal needs a login", slug="second")
    notice = "'tag:nosuch' was taken for text, as there is no such tag."
    expected = {"port": ["first"], "porta": ["second"], "tag:net": ["first"], "tag:nosuch": []}
    async with start() as person:
        await person.press("ctrl+t")
        for query, hits in expected.items():
            await person.type(query)
            answer = json.loads(home.run("note", "search", "--all", "--json", query).out)
            assert slugs(person) == [note["slug"] for note in answer["notes"]] == hits
            assert (notice in person.screen) == (answer["notices"] == [notice]) == (not hits)
            await person.press("escape")
    assert notice in home.run("note", "search", "tag:nosuch").err
    assert notice in home.json("search", "tag:nosuch")["notices"]


async def test_history_and_revert(start, notes):
    notes.add("The port is 8080", slug="port")
    notes.edit("port", "The port is 9090", kind="decision")
    async with start() as person:
        await person.press("ctrl+t", "ctrl+r")
        assert all(line in person.screen for line in ("kind: fact → decision", "- The port is 8080", "+ The port is 9"))
        await person.press("down", "enter")
        assert notes.get("port").text == "The port is 8080" and "8080" in person.page


async def test_links_and_evidence(start, notes, chats, shop):
    notes.archive(notes.add("Two tabs race", slug="race").id)
    cited = {"cite": ["src/auth.py:1", "src/auth.py:2"], "messages": [f"{chats.login.id}:4"]}
    notes.add("Grace, because of the [[race]] and [[nothing]]", slug="grace", **cited)
    (shop / "src/auth.py").write_text("LIFETIME = 900\n")
    async with start() as person:
        await person.press("ctrl+t")
        for line in (r"auth.py:1 +stale", r"auth.py:1 +moved", r"loop message \[4\] +valid", r"nothing +no such note"):
            assert re.search(line, person.page)
        assert "no such note" not in person.screen
        await person.press("shift+down", "shift+down")
        assert "no such note" in person.screen
        await person.press("shift+tab", "enter")
        assert re.search(r"(?s)^race  archived.*Backlinks\ngrace", person.page)
        await person.press("escape")
        assert person.page.startswith("grace  stale")
        await person.press("tab", "down", "down", "enter")
        assert (person.view.session.session, person.view.cursor) == (chats.login.id, 4)
        await person.press("escape", "up", "enter")
        assert person.body.list.current.node.path == "src/auth.py"


async def test_one_key_saves_the_message_in_view(start, notes, chats, home):
    Chat(home, "long", cwd="/srv/infra").user("pasted " * 3000)
    async with start("rename") as person:
        await person.press("f3")
        [note] = notes.list(all_projects=True)
        assert (note.text, note.project) == ("Rename the token chapter", "handbook")
        assert note.evidence[0].place == f"{chats.docs.id}:0"
        await person.press("enter", "m")
        assert "says that already" in person.notices

        await person.press("escape", "escape")
        await person.type("pasted")
        await person.press("f3")
        assert "A note holds at most" in person.screen
        await person.press("f7", "L", "ctrl+s")
        [note] = notes.list(project="infra")
        assert (note.text, note.evidence[0].index) == ("L", 0)


async def test_a_message_whose_project_is_one_of_two_namesakes_elsewhere(start, notes, home):
    Chat(home, "namesake", cwd="/opt/handbook").user("Another handbook")
    async with start("rename") as person:
        await person.press("f3")
        assert [note.project_path for note in notes.list(all_projects=True)] == ["/srv/handbook"]


async def test_matching_notes_stand_above_five_sessions(start, notes, home):
    for number in range(6):
        Chat(home, f"chat{number}").title(f"Chat {number}").user(f"zebra crossing {number}")
    notes.add("A zebra is striped", slug="striped")
    notes.add("An okapi is no zebra", slug="okapi")
    async with start("zebra") as person:
        assert person.screen.count("◆ fact") == 2
        assert len(set(re.findall(r"Chat \d", "\n".join(person.lines[:15])))) == 5
        await person.click("An okapi")
        assert person.body.box.value == "zebra" and person.page.startswith("okapi")
        await person.open("Active")
        await person.press("f9")
        assert sorted(slugs(person)) == ["okapi", "striped"]
        await person.open("Active")
        await person.press("escape")
        assert "◆" not in person.screen
        await person.type("striped")
        await person.press("enter")
        assert slugs(person) == ["striped"]


async def test_a_note_is_never_markup(start, notes, codex):
    codex.add(f"`{MARKUP}` 输入法 " + "👩‍👩‍👧 " * 40, kind="preference", tags=["[/b]"], aliases=["[@click=app.quit]"])
    async with start("hosts", size=(160, 30)) as person:
        for key in ("f9", "ctrl+r", "escape", "enter", "escape", "ctrl+t", "e", "escape"):
            await person.press(key)
            assert "[/etc/hosts] list[int] a[b [@click=app.quit]x[/]" in person.screen
        assert not person.notices


async def test_with_notes_turned_off(start, notes, home):
    notes.add("The token is a note")
    home.configure("[notes]\nenabled = false\n")
    async with start("token", size=(160, 60)) as person:
        assert person.lines[0].split()[:3] == ["Active", "Map", "Overview"]
        await person.press("f3", "f9")
        assert len(notes.list()) == 1 and not person.notices
        for keys in (["ctrl+t"], ["escape", "ctrl+p"], ["escape", "f1"]):
            await person.press(*keys)
            assert not re.search(r"[Nn]ote|Go to Review", person.screen)
