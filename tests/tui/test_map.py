"""The Map tab."""

import re

import pytest

from support.transcripts import Chat
from vibemem.api.memory import Memory
from vibemem.base.errors import NotFoundError
from vibemem.reports import project
from vibemem.reports.listing import Listing


def paths(person):
    return [branch.node.path for branch in person.body.list.items]


@pytest.fixture
def edit(home, shop):
    home.write("code/shop-api/src/[bold]cart.py", "")
    home.write("code/shop-api/docs/guide.md", "")
    chat = Chat(home, "edit", cwd=shop).title("Add a grace period").user("Be lenient for ten seconds")
    return chat.tool("Write", {"file_path": str(shop / "src/auth.py"), "content": "GRACE = 10"})


async def test_the_tree_says_what_was_seen_and_why(start, notes, shop, edit):
    notes.add("Ten seconds of grace", slug="grace", cite=["src/auth.py:1"])
    (shop / "src/auth.py").write_text("GRACE = 20\n")
    async with start() as person:
        await person.open("Map")
        assert paths(person) == ["", "docs", "src", "src/[bold]cart.py", "src/auth.py"]
        for line in ("1 of 3 files seen", r"· │ ▸ docs/ +0/1", r"▾ src/ +! 1 stale  1/2", r"· │ │ \[bold\]cart.py"):
            assert re.search(line, person.screen)
        await person.press("down", "right", "down")
        assert person.page.startswith("docs/guide.md") and "No session is known" in person.page
        await person.press("left", "left", "down", "enter")
        assert paths(person) == ["", "docs", "src"]

        await person.type("AUTH")
        assert paths(person) == ["src/auth.py"] and "Be lenient for ten seconds" in person.page
        await person.press("enter", "down", "enter")
        assert (person.view.session.session, person.view.cursor) == (edit.id, 1)
        await person.press("escape", "escape", "escape")
        assert paths(person)[person.body.list.cursor] == "src/auth.py" and len(paths(person)) == 5
        await person.press("tab", "enter")
        assert person.page.startswith("grace  stale")


async def test_another_project_and_one_that_fails(start, home, edit, monkeypatch):
    def gone(memory, folder):
        raise NotFoundError("It has [gone].")

    Chat(home, "pods", cwd="/srv/infra").user("More pods").tool("Write", {"file_path": "/srv/infra/pods.yaml"})
    async with start() as person:
        await person.open("Map")
        await person.press("ctrl+g")
        await person.type("infra")
        await person.press("enter", "down")
        assert paths(person) == ["", "pods.yaml"] and "not on this machine" in person.screen
        assert "More pods" in person.page
        monkeypatch.setattr(Memory, "project_map", gone)
        await person.press("ctrl+g", "enter", "down", "enter")
        assert "It has [gone]." in person.screen


async def test_only_the_open_folders_of_a_large_project_are_rows(start, edit, monkeypatch):
    files = ["src/auth.py", *(f"lib/part{number // 500}/file{number}.py" for number in range(50_000))]
    monkeypatch.setattr(project, "files_in", lambda top: Listing(files, "git", []))
    async with start() as person:
        await person.open("Map")
        assert paths(person) == ["", "lib", "src", "src/auth.py"] and "1 of 50,001 files" in person.screen
        await person.type("file49999")
        await person.press("escape")
        assert "▌ · │ │ │ file49999.py" in person.screen
