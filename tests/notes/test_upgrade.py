"""Notes as release 0.1 stored them."""

import tarfile

import pytest

from support.databases import execute
from support.release import RELEASED

COLUMNS = """id, revision, clashes, wanted_slug, slug, fingerprint, twin_of, superseded, deleted, project, kind, state,
             pinned, expires, due, created, updated, used, useful, doubted"""


@pytest.fixture
def released(home, machine):
    """Gives a machine with the release's database, to which the home's notes have been added."""

    def copy():
        old = machine("old")
        with tarfile.open(RELEASED / "0.1.tar.xz") as archive:
            archive.extractall(old.path, filter="data")
        execute(
            old.db,
            f"""ATTACH '{home.db}' AS new;
                INSERT INTO note_revision SELECT * FROM new.note_revision;
                INSERT INTO note ({COLUMNS}) SELECT {COLUMNS} FROM new.note""",
        )
        return old

    return copy


def test_a_note_that_a_namesakes_note_stood_for_is_shown_again(home, checkout, released):
    folders = [checkout(home, f"{client}/api") for client in ("acme", "globex")]
    first, second = (home.json("note add", "Port 8080", "--project", folder)["id"] for folder in folders)
    execute(home.db, "UPDATE note SET twin_of = ? WHERE id = ?", first, second)

    assert [note["id"] for note in released().json("brief", "--project", folders[1])["notes"]][-1] == second


def test_links_in_a_vault_that_was_imported_lead_to_the_right_file(home, released):
    for name, text in {"api/Setup": "Of the api", "web/Setup": "Of the web", "Start": "See [[web/Setup]]"}.items():
        home.write(f"vault/{name}.md", text)
    home.run("note", "import", home.path / "vault")
    old = released()

    [link] = old.json("note show", "start")["links"]

    assert old.json("note show", link)["text"] == "Of the web"
