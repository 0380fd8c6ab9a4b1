"""A file to import with something wrong in it is refused whole, or taken in a form that can be read and sent on."""

import json
import shutil

import pytest
from hypothesis import event, given
from hypothesis import strategies as st

from exchange.helpers import assert_one_error, counts, export
from exchange.test_vibecockpit import Cockpit
from faults.mutations import Mutator, assert_no_secret, users_stack
from support.effort import examples
from support.home import Home
from support.transcripts import Chat
from vibemem.sync import layout

FOREIGN_NOTES = {
    "obsidian.md": "---\naliases: [Ebb]\ntags: sea\ntype: todo\ndue: 2026-03-01\ntitle: Tide\n---\nSee [[x]] #now\n",
    "logseq.md": "alias:: [[Ebb]], flow\ntags:: sea\n\n- The tide turns\n  id:: 65a1-77\n\t- twice\n",
    "claude.md": "---\nname: Tide\ndescription: When\nmetadata:\n  type: user\n---\nAt noon\n",
    "other.jsonl": '{"text": "Neap tide", "kind": "todo", "tags": ["sea"], "aliases": ["Neap"], "due": "2026-03-01"}\n',
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Each kind of file, by name."""
    desktop = Home(tmp_path_factory.mktemp("desktop"), "desktop")
    desktop.install("claude/current")
    gone, cited = Chat(desktop, "gone").user("deleted"), Chat(desktop, "cited").user("when?")
    table = desktop.write("code/tides/table.py", "one\ntwo\n")
    desktop.write("code/tides/.git/config", "[core]\n")
    with desktop.open() as memory:
        memory.reindex()
        labels = {"slug": "tides", "kind": "todo", "tags": ["sea"], "aliases": ["Ebb"], "due": "2w", "ttl": "30d"}
        evidence = {"cite": ["table.py:1-2"], "messages": [f"{cited.id}:0"]}
        memory.notes.seen_by(folder=table.parent).add("Tides follow the [[moon]].", pinned=True, **labels, **evidence)
        memory.notes.export_files(desktop.path / "notes")
        memory.notes.export_files(desktop.path / "notes.jsonl")
    desktop.json("delete", gone.id)
    cockpit = Cockpit(desktop.path / "cache" / "memory.db")
    cockpit.put("s1", ("user", "09:00:00", "when is high tide"), ("assistant", "09:00:10", "at noon"))
    cockpit.delete("s2")
    files = {"export": export(desktop), "database": desktop.db, "vibecockpit": cockpit.path}
    files |= {"ours.md": desktop.path / "notes/tides.md", "ours.jsonl": desktop.path / "notes.jsonl"}
    return files | {name: desktop.write(name, text) for name, text in FOREIGN_NOTES.items()}


@pytest.mark.parametrize("kind", ["export", "database", "vibecockpit"])
@examples(4)
@given(data=st.data(), how=st.sampled_from([Mutator.file, Mutator.file, Mutator.rot]))
def test_it_is_refused_whole_or_can_be_read_and_sent_on(home, originals, kind, data, how):
    shutil.rmtree(home.db.parent, ignore_errors=True)
    file = home.write("mutated", originals[kind].read_bytes())
    how(Mutator(data), file)

    with users_stack():
        status, _, errors = home.run("import", file)

        event("refused" if status else "taken")
        shown = home.everything()
        if status:
            assert_one_error(status, errors, str(file))
            assert shown == {}
        else:
            assert counts(home.json("import", file)) == {}
            listed = [home.run(*args) for args in (["sessions"], ["excluded"], ["note", "list", "--all"])]
            assert [outcome.status for outcome in listed] == [0] * 3
            assert home.run("search", "tide").status in (0, 1)
            assert_no_secret(home, [message.text for each in shown.values() for message in each.messages])
            home.assert_sound()
            sent_on = export(home)
            shutil.rmtree(home.db.parent)
            home.json("import", sent_on)
            assert home.everything() == shown
    home.assert_sound()


@pytest.fixture(scope="module")
def plain_folder(tmp_path_factory):
    """A whole pack and two deltas."""
    desktop = Home(tmp_path_factory.mktemp("desktop"), "desktop")
    chat = Chat(desktop)
    for number in range(3):
        chat.user(f"tide {number}").assistant("at noon")
        desktop.json("sync", desktop.path / "shared", "--no-encrypt")
    return desktop.path / "shared"


@examples(6)
@given(data=st.data(), which=st.integers(0, 2), choice=st.sampled_from(["--no-encrypt", "--yes"]))
def test_a_forged_pack_is_named_or_can_be_read_and_sent_on(home, plain_folder, data, which, choice):
    for old in (home.db.parent, folder := home.path / "shared"):
        shutil.rmtree(old, ignore_errors=True)
    pack = sorted(shutil.copytree(plain_folder, folder).rglob("*.vibemem"), key=lambda path: path.stat().st_mtime)[
        which
    ]
    Mutator(data).file(pack)
    pack.rename(pack.with_name(f"00000000-{layout.checksum(pack)}.vibemem"))

    status, _, errors = home.run("sync", folder, choice)

    event("named" if status else "taken")
    assert status == 0 or ("is left for next time" in errors and "The sync is incomplete" in errors), errors
    assert home.run("export", "sent-on.vibemem").status == 0
    if not status:
        assert counts(home.json("sync")) == {}
    home.assert_sound()


def test_a_tools_name_that_cleaning_empties_is_the_same_on_every_machine(home, machine):
    desktop = machine("desktop")
    chat = Chat(desktop).user("go").tool("\a", {"path": "x"})
    here = desktop.everything()[chat.id].messages

    home.json("import", export(desktop))

    assert home.everything()[chat.id].messages == here


@examples(6)
@given(data=st.data(), name=st.sampled_from(["ours.md", "ours.jsonl"]) | st.sampled_from(list(FOREIGN_NOTES)))
def test_a_damaged_file_of_notes_costs_no_other(home, originals, data, name):
    shutil.rmtree(home.db.parent, ignore_errors=True)
    files = [home.write(name, originals[name].read_bytes()), home.write("neighbour.md", "Undamaged")]
    Mutator(data).file(files[0])

    with users_stack():
        status, out, errors = home.run("note", "import", "--json", *files)

        assert status == 0, errors
        event("skipped" if json.loads(out)["skipped"] else "taken")
        again = home.json("note import", *files)
        assert (again["added"], again["updated"]) == (0, 0)
        shown = home.json("note list", "--all")
        assert "Undamaged" in [note["text"] for note in shown["notes"]]
        assert_no_secret(home, shown)
        home.assert_sound()
        sent_on = export(home)
        shutil.rmtree(home.db.parent)
        home.json("import", sent_on)
        assert len(home.json("note list", "--all")["notes"]) == len(shown["notes"])
