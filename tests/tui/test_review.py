"""The Review tab."""

from support.transcripts import Chat


def clash(notes, home, *ports):
    """Change every note's port here, and to each of `ports` in an export that is then imported."""
    for port in ports:
        notes.export_files(home.path / port)
    for note in notes.list():
        notes.edit(note.id, note.text.replace("1000", "2000"))
    for port in ports:
        for file in (home.path / port).rglob("*.md"):
            file.write_text(file.read_text().replace("port is 1000", f"port is {port}"))
        notes.import_files(home.path / port)


async def test_candidates_are_counted_and_settled_with_one_key(start, notes, codex, chats):
    for slug in ("dismissed", "edited", "accepted"):
        codex.add(f"To be {slug}", kind="preference", slug=slug, messages=[f"{chats.login.id}:4"])
    async with start() as person:
        await person.until(lambda: " Review 3 " in person.lines[0])
        await person.open("Review")
        await person.press("tab", "tab", "enter")
        assert (person.view.session.session, person.view.cursor) == (chats.login.id, 4)
        await person.press("escape", "a")
        assert notes.get("accepted").state == "active" and " Review 2 " in person.lines[0]
        await person.press("e", "!", "ctrl+s")
        assert (notes.get("edited").text, notes.get("edited").state) == ("To be edited!", "active")
        await person.press("enter")
        assert person.page.startswith("dismissed  candidate")
        await person.open("Review")
        await person.press("d")
        assert notes.get("dismissed").state == "archived"
        assert "Nothing to review" in person.screen and " Review   Map" in person.lines[0]


async def test_a_models_proposal_is_shown_with_its_mark_and_accepted(start, notes, home):
    Chat(home).user("Why is it slow?").tool("WebFetch", {"url": "https://example.com"}).assistant("The pool is small.")
    answer = '{"proposals": [{"kind": "fact", "text": "The pool holds [b]five[/b]", "cites": ["m2"]}]}'
    home.script("think", f"""print({answer!r} if "pool is small" in sys.stdin.read() else '{{"proposals": []}}')""")
    home.configure('model.command = ["think"]')
    home.run("dream", "--depth", "model")
    async with start() as person:
        await person.open("Review")
        assert "lesson (!)" in person.screen and "fetched from the web" in " ".join(person.page.split())
        await person.press("a")
        assert [note.text for note in notes.list(all_projects=True)] == ["The pool holds [b]five[/b]"]


async def test_a_proposal_that_changed_meanwhile_is_shown_again(start, notes, codex):
    codex.add("Use tabs", kind="preference", slug="indent")
    async with start() as person:
        person.app.indexer.stop()  # or it may have the tab show the change before the click
        await person.open("Review")
        codex.edit("indent", "Use spaces")
        await person.click("Approve the note")
        assert notes.get("indent").state == "candidate"
        assert "has changed" in person.notices and "Use spaces" in person.page


async def test_keeping_one_or_both_of_a_clash(start, notes, home):
    for name in ("cache", "mail", "web"):
        notes.add(f"The {name} port is 1000", slug=name)
    clash(notes, home, "3000")
    async with start() as person:
        await person.open("Review")
        kept = set()
        for key, numbers in (("1", [0]), ("2", [1]), ("b", [0, 1])):
            kept |= {person.body.list.current.evidence[number].quote for number in numbers}
            await person.press("a", key)
        assert {note.text for note in notes.list()} == kept and not notes.list(state="clash")


async def test_a_clash_of_three(start, notes, home):
    notes.add("The port is 1000", slug="port")
    clash(notes, home, "3000", "4000")
    async with start() as person:
        await person.open("Review")
        third = person.body.list.current.evidence[2].quote
        await person.press("3")
        assert (notes.get("port").text, notes.get("port").clashes) == (third, ())


async def test_keeping_one_of_a_contradiction(start, notes):
    for minutes in (15, 60):
        notes.add(f"The access token expires after {minutes} minutes")
    async with start() as person:
        await person.open("Review")
        await person.press("r", "enter")
        second = person.body.list.current.evidence[1].quote
        await person.press("2")
        assert [note.text for note in notes.list()] == [second]


async def test_a_dream_fills_the_queue(start, notes, home, shop):
    Chat(home, "release", cwd=shop).user("Remember that releases go out on Tuesdays.")
    async with start() as person:
        await person.open("Review")
        await person.press("r")
        assert "Added 1 proposal." in person.screen
        await person.press("enter", "enter")
        assert "Remember that releases" in person.transcript
        await person.press("escape", "a", "r")
        assert "Tuesdays" in notes.list()[0].text and "Nothing new to propose." in person.screen
