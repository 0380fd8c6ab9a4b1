"""A file to import with something wrong in it is refused whole, or taken in a form that can be read and sent on."""

import json
import shutil

import pytest
from hypothesis import event, given
from hypothesis import strategies as st

from exchange.helpers import assert_one_error, counts, export, packs
from exchange.test_vibecockpit import Cockpit
from faults.mutations import SECRET, Mutator, assert_no_secret, within_caps
from providers.test_chat_exports import zipped
from support.effort import examples
from support.home import FIXTURES, Home
from support.packs import key_of
from support.transcripts import Chat
from vibemem.sync import cipher, layout
from vibemem.sync.sql import exchange_file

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

    with within_caps():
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
            sent_on = export(home, "--yes")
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

    with within_caps():
        status, _, errors = home.run("sync", folder, choice)

    event("named" if status else "taken")
    assert status == 0 or ("is left for next time" in errors and "The sync is incomplete" in errors), errors
    assert home.run("export", "sent-on.vibemem", "--yes").status == 0
    if not status:
        assert counts(home.json("sync")) == {}
    home.assert_sound()


@pytest.fixture(scope="module")
def sealed_folder(tmp_path_factory):
    """A whole pack and a delta, with a note, a mark, a purge and a pattern."""
    desktop = Home(tmp_path_factory.mktemp("desktop"), "desktop")
    desktop.configure("redact.patterns = ['badge-[0-9]+']")
    chat, gone = Chat(desktop).user("when is high tide?").shell("tides", "noon\n" * 99), Chat(desktop, "gone").user("x")
    desktop.json("sync", desktop.path / "shared")
    chat.assistant("at noon")
    desktop.json("note add", "Tides follow the moon", "--global")
    desktop.json("tag", chat.id, "sea")
    desktop.json("sync")
    desktop.json("delete", "--purge", "--yes", gone.id)
    chat.user("thanks")
    desktop.json("sync")
    return desktop.path / "shared"


def damage_outside(data, pack, scratch):
    Mutator(data).rot(pack)


def damage_inside(data, pack, scratch):
    """As a faulty machine with the key would."""
    index, body, key = scratch / "index", scratch / "body", key_of(pack)
    index.write_bytes(cipher.read_index(key, pack))
    cipher.unseal_body(key, pack, body)
    where = data.draw(st.sampled_from(["both", "both", "index", "body"]))
    how = Mutator.file if where == "both" else data.draw(st.sampled_from([Mutator.file, Mutator.rot]))
    how(Mutator(data), index if where == "index" else body)
    cipher.seal(key, exchange_file.index_of(body) if where == "both" else index.read_bytes(), body, pack)


@pytest.mark.parametrize("damage", [damage_outside, damage_inside])
@examples(5)
@given(data=st.data())
def test_a_damaged_sealed_pack_is_named_or_can_be_read_and_sent_on(home, sealed_folder, damage, data):
    for old in (home.db.parent, folder := home.path / "shared"):
        shutil.rmtree(old, ignore_errors=True)
    there = sorted(packs(shutil.copytree(sealed_folder, folder)), key=lambda path: path.stat().st_mtime_ns)
    damage(data, pack := there[data.draw(st.integers(0, len(there) - 1))], home.path)
    pack.rename(pack.with_name(f"00000000-{layout.checksum(pack)}.vibemem"))

    with within_caps():
        status, _, errors = home.run("sync", folder)

        event("named" if status else "taken")
        assert status == 0 or "The sync is incomplete" in errors, errors
        assert_no_secret(home, [message.text for each in home.everything().values() for message in each.messages])
        assert home.run("export", "sent-on.vibemem", "--yes").status == 0
        if not status:
            assert counts(home.json("sync")) == {}
    home.assert_sound()


@pytest.mark.parametrize("service", ["chatgpt", "claude-ai"])
@examples(6)
@given(data=st.data(), is_zip=st.sampled_from([False, False, True]))
def test_a_damaged_export_of_chats_is_refused_in_words_or_can_be_sent_on(home, service, data, is_zip):
    shutil.rmtree(home.db.parent, ignore_errors=True)
    file = home.write("conversations.json", (FIXTURES / service / "conversations.json").read_bytes())
    if is_zip:
        file = home.write("chats.zip", zipped({file.name: file.read_bytes()}))
    (Mutator.rot if is_zip else Mutator.file)(Mutator(data), file)

    with within_caps():
        status, _, errors = home.run("import", file)

        event("incomplete" if status else "taken")
        assert status == 0 or str(file) in errors, errors
        shown = home.everything()
        home.run("import", file)
        assert home.everything() == shown
        assert_no_secret(home, [(chat.session.title, [it.text for it in chat.messages]) for chat in shown.values()])
        home.assert_sound()
        sent_on = export(home, "--yes")
        shutil.rmtree(home.db.parent)
        home.json("import", sent_on)
        assert [each.messages for each in home.everything().values()] == [each.messages for each in shown.values()]


MARKUP = [
    *("# ", "## word", "---\n", "===\n", "```", "> ", "- ", "1. ", "<div>", "<!--", "[a]: ", "[", "*", "\\", "title: "),
    *("\n", "\r", "\n\n", "\t", "\x0c", "\u2028", "\x85", "\ufeff", "\x1b[2J", "word ", "é", f" {SECRET} "),
]


@examples(12)
@given(
    pieces=st.lists(st.tuples(st.sampled_from(MARKUP), st.sampled_from([1] * 9 + [3, 2000])), max_size=25),
    encoding=st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1"]),
)
def test_any_document_is_read_whole_or_named(home, pieces, encoding):
    shutil.rmtree(home.db.parent, ignore_errors=True)
    home.configure("documents = ['~/vault']")
    text = "".join(piece * times for piece, times in pieces) + " the end"
    file = home.write("vault/it.md", text.encode(encoding, errors="replace"))

    with within_caps():
        problems = json.loads(home.run("reindex", "--json").out)["problems"]

    event("named" if problems else "taken")
    assert [(each["kind"], each["path"]) for each in problems] in ([], [("damaged", str(file))])
    if not problems:
        [id] = home.found("end")
        stored = "".join(section for _, section in home.turns(id))
        assert stored.count("word") == text.count("word")
        assert_no_secret(home, stored)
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

    with within_caps():
        status, out, errors = home.run("note", "import", "--json", *files)

        assert status == 0, errors
        event("skipped" if json.loads(out)["skipped"] else "taken")
        again = home.json("note import", *files)
        assert (again["added"], again["updated"]) == (0, 0)
        shown = home.json("note list", "--all")
        assert "Undamaged" in [note["text"] for note in shown["notes"]]
        assert_no_secret(home, shown)
        home.assert_sound()
        sent_on = export(home, "--yes")
        shutil.rmtree(home.db.parent)
        home.json("import", sent_on)
        assert len(home.json("note list", "--all")["notes"]) == len(shown["notes"])
