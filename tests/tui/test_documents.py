"""Documents in the search UI."""

import os


async def test_a_document_is_found_and_read_but_has_no_action_of_a_session(start, chats, home):
    home.configure("documents = ['~/vault', '~/usb']")
    runbook = home.write("vault/Failover.md", "# Promote\nUse the standby.\n# Roll back\nPoint the pooler at it.")
    async with start(size=(160, 30)) as person:
        assert "Promote (Failover)" not in person.titles
        assert f"usb{os.sep}: This folder is out of reach" in person.notices
        await person.type("pooler")
        assert (person.titles, person.view.cursor) == (["Promote (Failover)"], 1)
        assert "resume" not in person.lines[-1]
        await person.press("ctrl+r", "alt+s", "enter")
        assert str(runbook) in person.screen
        assert "Use the standby." in person.transcript
        await person.press("[")
        assert person.view.cursor == 0
        await person.press("x", "escape", "escape", "ctrl+f")
        await person.type("document")
        await person.press("enter")
        assert person.titles == ["Promote (Failover)"]
        assert len(person.app._notifications) <= 1
        runbook.unlink()
        await person.until(lambda: not person.titles)
