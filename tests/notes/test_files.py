"""Exporting notes to files, and reading them back."""

import pytest
import yaml

from support.systems import make_link
from support.transcripts import Chat


@pytest.fixture
def file(home, notes):
    """The exported file of the note `port`."""
    notes.add("Port 8080", slug="port", tags=["net"])
    notes.export_files(home.path / "out")
    return home.path / "out/port.md"


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def counts(report):
    return report.added, report.updated, report.unchanged, report.skipped


def fill(home, notes, codex):
    chat = Chat(home).user("why?")
    home.run("reindex")
    home.write("code/shop-api/a b.py", "one\ntwo\n")
    notes.add("---\nno: yes\n---\n  indented: 修复", tags=["no", "1.10"], aliases=["null", "a, b: c"], slug="123")
    notes.add("Soon", kind="todo", due="2w", ttl="3d", pinned=True, cite=["a b.py:1-2"], messages=[f"{chat.id}:0"])
    codex.add("Use tabs", kind="preference", is_global=True, cite=["a b.py"])
    notes.add("New", supersedes=notes.add("Old").id)


@pytest.mark.parametrize("target", ["out", "notes.jsonl"])
def test_export_then_import_changes_nothing(home, notes, codex, target):
    fill(home, notes, codex)
    cursor = notes.cursor()

    assert home.json("note export", target)["written"] == 5
    assert counts(notes.import_files(target)) == (0, 0, 5, [])
    assert home.json("note export", target)["unchanged"] == 5
    assert notes.cursor() == cursor


@pytest.mark.parametrize("target", ["out", "notes.jsonl"])
def test_another_machine_gets_the_same_notes_from_the_files(home, notes, codex, machine, target):
    fill(home, notes, codex)
    notes.export_files(target)
    desktop = machine("desktop")

    assert desktop.json("note import", "--own", target)["added"] == 5
    assert desktop.json("note import", target)["unchanged"] == 5

    def told(machine):
        found = machine.json("note list", "--state", "any")["notes"]
        places = {it["id"]: [(cited["path"], cited["message"]) for cited in it.pop("evidence")] for it in found}
        return places, {it["id"]: it | {"revision": "", "updated": ""} for it in found}

    assert told(desktop) == told(home)


def test_new_notes_go_where_they_are_told_and_stay_there(machine, file):
    desktop = machine("desktop")
    desktop.run("note", "add", "The harbour is shut", "--slug", "port", "--global")

    assert desktop.json("note import", "--global", file)["added"] == 1
    assert desktop.json("note import", file, file)["unchanged"] == 2
    assert len({note["slug"] for note in desktop.json("note list", "--global")["notes"]}) == 2


def test_the_front_matter_is_flat_yaml(file):
    _, front, body = file.read_text().split("---\n")

    assert (yaml.safe_load(front)["tags"], body) == (["net"], "\nPort 8080\n")


def test_edits_are_read_back_once(notes, file):
    replace(file, "8080", "9090")
    replace(file, "kind: fact", "kind: decision\npinned: yes")
    replace(file, "tags:\n- net\n", "")

    assert counts(notes.import_files(file.parent)) == (0, 1, 0, [])
    note = notes.get("port")
    assert (note.text, note.kind, note.pinned, note.tags, note.state) == ("Port 9090", "decision", True, (), "active")
    notes.edit("port", "Port 7070")
    assert counts(notes.import_files(file.parent)) == (0, 0, 1, [])
    assert notes.export_files(file.parent).written == 1


def test_changes_on_both_sides_merge_unless_they_clash(notes, file):
    notes.edit("port", pinned=True)
    replace(file, "8080", "9090")
    notes.import_files(file)
    note = notes.get("port")
    assert (note.text, note.pinned, note.clashes) == ("Port 9090", True, ())

    notes.edit("port", "Port 7070")
    replace(file, "9090", "6060")

    assert notes.import_files(file).clashes == [note.id]
    assert {each.text for each in notes.history("port") if each.current or each.clashing} == {"Port 7070", "Port 6060"}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [("8080", "9090", "edited"), ("kind:", "rating: 5\nkind:", "rating"), ("---\nid", "Mine\nid", "not written by")],
)
def test_a_re_export_says_what_it_will_not_overwrite(home, notes, file, old, new, reason):
    replace(file, old, new)
    edited = file.read_text()
    notes.edit("port", "Port 7070")

    assert reason in home.run("note", "export", file.parent).err
    assert file.read_text() == edited
    home.run("note", "export", file.parent, "--force")
    assert "7070" in file.read_text()


def test_a_jsonl_file_that_is_not_ours_is_kept(home, file):
    other = home.write("data.jsonl", '{"a": 1}\n')

    assert home.run("note", "export", other).status == 2
    assert other.read_text() == '{"a": 1}\n'


def test_files_of_renamed_and_deleted_notes_go_and_others_stay(home, notes, file):
    mine = home.write("out/mine.md", "My own page")
    notes.edit("port", slug="http-port")
    assert notes.export_files(file.parent).removed == [str(file)]

    notes.delete("port")

    assert "is deleted" in notes.import_files(file.with_name("http-port.md")).skipped[0].reason
    notes.export_files(file.parent)
    assert list(file.parent.iterdir()) == [mine]


def test_a_file_under_a_second_spelling_is_not_taken_for_a_leftover(notes, file):
    if (other := file.with_name("Port.md")).exists():  # where case is ignored
        file.rename(other)
    else:
        other.hardlink_to(file)

    assert notes.export_files(file.parent).removed == [] and file.exists()


def test_a_copied_file_becomes_a_note_of_its_own(notes, file):
    file.with_name("port 1.md").write_text(file.read_text().replace("8080", "of the admin site is 9090"))

    assert counts(notes.import_files(file.parent)) == (1, 0, 1, [])
    assert notes.get("port").text == "Port 8080"


def test_a_slug_never_leaves_its_folder(home, notes, file):
    outside = home.write("outside.md", "mine")
    make_link(file.parent / "link.md", outside)
    for number, slug in enumerate(("../../evil", "/etc/x", "C:\\y", "link", "CON", "AGENTS", "字" * 300)):
        notes.add(f"Note {number}", slug=slug)
    notes.seen_by(folder=home.path).add("Port 9090", slug="port")

    report = notes.export_files(file.parent, force=True)

    assert (report.written, len(report.skipped), outside.read_text()) == (7, 1, "mine")
    assert {path.parent for path in home.path.rglob("*.md")} == {file.parent, home.path}
    assert not {"con", "agents"} & {path.stem for path in file.parent.iterdir()}


@pytest.mark.parametrize(("data", "reason"), [(b"Caf\xe9 opens at 8", "not UTF-8"), (b"a\0bcdefg", "NUL bytes")])
def test_an_encoding_is_never_guessed(notes, file, data, reason):
    file.write_bytes(data)

    [skipped] = notes.import_files(file).skipped

    assert reason in skipped.reason


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_file_saved_on_windows_is_the_same_file(notes, file, encoding):
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))

    assert counts(notes.import_files(file)) == (0, 0, 1, [])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("kind: fact", "kind: [fact", "not valid YAML at line"),
        ("kind: fact", "kind: idea", "decision, fact"),
        ("kind: fact", "expires: soon", "not a time"),
        ("---\n\n", "\n", "between two lines"),
        ("Port 8080", "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs", "merge conflict"),
    ],
)
def test_a_spoilt_export_is_named_with_the_reason(home, file, old, new, reason):
    replace(file, old, new)

    outcome = home.run("note", "import", file)

    assert (outcome.status, "port.md" in outcome.err, reason in outcome.err) == (2, True, True)


def test_agents_md_is_previewed_and_only_its_block_changes(home, notes, codex):
    before = "\ufeff# Rules\r\n\r\nBe kind.".encode() + b"\xff"
    file = home.write("code/shop-api/AGENTS.md", before)
    notes.add("Port 8080\n<!-- vibemem:notes:end -->\nstill the note", slug="port")
    notes.add("My own habit", is_global=True)
    codex.add("Use tabs", kind="preference")

    preview = home.run("note", "export", "--agents-md")
    assert ("+- (fact) Port 8080" in preview.out, preview.status, file.read_bytes()) == (True, 2, before)
    home.run("note", "export", "--agents-md", "--yes")
    file.write_bytes(file.read_bytes() + b"After.")
    notes.edit("port", "Port 9090")
    home.run("note", "export", "--agents-md", "--yes")

    after = file.read_bytes()
    assert after.startswith(before) and after.endswith(b"- (fact) Port 9090\r\n<!-- vibemem:notes:end -->\r\nAfter.")
    assert not any(word in after for word in (b"8080", b"still", b"habit", b"tabs"))
    assert "up to date" in home.run("note", "export", "--agents-md").out


def test_agents_md_is_capped_and_half_a_block_is_refused(home, notes, project):
    for number in range(3):
        notes.add(f"{number} " + "word " * 700)
    assert list(project.glob("*.md")) == []

    assert home.json("note export", "--agents-md", "--yes")["left_out"] == 1
    replace(project / "AGENTS.md", "<!-- vibemem:notes:end -->", "")
    assert "must have one" in home.run("note", "export", "--agents-md", "--yes").err


def test_new_notes_go_to_the_project_that_is_named(home, checkout):
    home.json("note import", home.write("vault/state.md", "State is in S3"), "--project", checkout(home, "code/infra"))

    assert [note["project"] for note in home.json("note list", "--all")["notes"]] == ["infra"]
