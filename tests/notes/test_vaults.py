"""Vaults and graphs as people keep them: tags, links, moved files, conflict copies and hostile front matter."""

import os
import shutil

import pytest

from support.systems import make_fifo

MARKERS = {"obsidian": ".obsidian/app.json", "logseq": "logseq/config.edn"}


@pytest.fixture
def vault(home, notes):
    """Writes files, removes those given as None, and imports the folder."""

    def keep(files, tool="obsidian"):
        home.write(f"vault/{MARKERS[tool]}", "{}")
        for name, text in files.items():
            (home.path / "vault" / name).unlink() if text is None else home.write(f"vault/{name}", text)
        return notes.import_files(home.path / "vault")

    return keep


def texts(notes):
    return sorted(note.text for note in notes.list())


@pytest.mark.parametrize(
    ("tool", "page", "tags"),
    [
        ("obsidian", "Words #b2b #cafe #2fa #3d-print #1999/may #decade", "b2b cafe 2fa 3d-print 1999/may decade"),
        ("obsidian", "Words #fff #f00 #09c4e1 #aabbcc color: #abc; #17 a#b https://x.org/#top [[Page #part]]", ""),
        ("obsidian", "Words #हिन्दी #日本語。 #größe, #🌱 **#bold**", "हिन्दी 日本語 größe 🌱 bold"),
        ("obsidian", "# Heading\n`#code`\n> ```c\n> #include <a>\n> ```\n#after", "after"),
        ("obsidian", "---\ntags: #one #two/deep\n---\nWords", "one two/deep"),
        ("obsidian", "---\ntags:\n  - #one\n  - '#two'\n  - 2026\n---\nWords", "one two 2026"),
        ("obsidian", "---\nTags: [#one, [[two]]]\n---\nWords #One", "one two"),
        ("obsidian", "---\ntags: one two\n---\nWords", "one two"),
        ("logseq", "tags:: motor, steering wheel\n\n- Words", "motor steering-wheel"),
        ("logseq", "tags:: [[a]] [[c]] #d #[[e f]]\n- Words", "a c d e-f"),
        (
            "logseq",
            "- Words #[[two words]] #v1.2 #c++.\n  tags:: inner\n- [#A] #+BEGIN_NOTE",
            "inner two-words v1.2 c++",
        ),
        ("logseq", "- Words\n\t- ```sh\n\t  #comment\n\t  ```", ""),
    ],
)
def test_tags_are_read_as_the_tool_reads_them(vault, notes, tool, page, tags):
    vault({"Page.md": page}, tool)

    assert sorted(notes.get("page").tags) == sorted(tags.split())


def test_a_tag_covers_those_nested_in_it_and_too_many_are_reported(vault, notes):
    report = vault({"A.md": "Read #inbox/later", "B.md": "#inboxes " + " ".join(f"#t{n}" for n in range(40))})

    assert [note.slug for note in notes.list(tag="inbox")] == ["a"]
    assert (report.added, "first 32 tags" in report.warnings[0].reason) == (2, True)


@pytest.mark.parametrize(
    ("link", "meant"),
    [
        ("[[web/Setup]]", "web"),
        ("[[API/setup.md#Steps|there]]", "api"),
        ("| [[web/Setup#^a1b2\\|there]] |", "web"),
        ("![[web/Setup]] ![[plan.png]]", "web"),
        ("[[../web/Setup]]", "web"),
        ("[[./Setup]]", "api"),
        ("[there](../old%20web/Setup.md#steps)", "old web"),
        ("[[Setup]]", "api"),
        ("[[Plan]]", "top plan"),
        ("[[C++]]", "plus"),
        ("[[Going live]]", "web"),
        ("[[gone/Setup]]", None),
    ],
)
def test_a_link_leads_to_the_file_that_it_names(home, vault, notes, link, meant):
    notes.add("Written by hand", slug="setup")
    files = {"api/Setup.md": "api", "old web/Setup.md": "old web", "web/Setup.md": "---\naliases: Going live\n---\nweb"}
    vault(files | {"Plan.md": "top plan", "api/Plan.md": "own plan", "C.md": "plain", "C++.md": "plus"})
    notes.delete("setup")
    vault({"api/Start.md": f"See {link}"})

    links = notes.links("start")

    assert ([note.text for note in links.links], bool(links.missing)) == ([meant] if meant else [], not meant)
    assert [note.text for note in notes.list() if notes.links(note.id).backlinks] == [meant] * bool(meant)
    assert [link["target"] for link in home.json("note graph")["links"]] == ([it.id for it in links.links] or [None])


def test_a_logseq_link_keeps_to_its_namespace(vault, notes):
    pages = {"api___Setup": "- api", "web%2FSetup": "- web", "db.Setup": "title:: db/Setup\n- db"}
    start = "- [[web/Setup]] [[Db/Setup]] {{embed [[api/Setup]]}} [[Setup]]"
    vault({f"pages/{name}.md": text for name, text in (pages | {"Start": start}).items()}, "logseq")

    links = notes.links("start")

    assert ([note.text for note in links.links], links.missing) == (["- web", "- db", "- api"], ["setup"])


BEFORE, AFTER = "Backups run at night and go to the attic", "Backups run at noon and go to the attic"


@pytest.mark.parametrize("path", ["ops/Backups.md", "inbox/Nightly.md", "ops/Nightly.md"])
@pytest.mark.parametrize("imported_between", [True, False])
def test_a_file_that_was_moved_and_edited_is_still_one_note(vault, notes, path, imported_between):
    vault({"inbox/Backups.md": BEFORE})
    id = notes.approve("backups").id
    if imported_between:
        assert vault({"inbox/Backups.md": None, path: BEFORE}).unchanged == 1
        assert [note.id for note in notes.briefing()] == [id]

    vault({path: AFTER, "Start.md": f"[[{path}]]"} | ({} if imported_between else {"inbox/Backups.md": None}))

    assert [(note.id, note.text, note.clashes) for note in notes.links("start").links] == [(id, AFTER, ())]
    revisions = len(notes.history(id))
    assert (vault({}).unchanged, len(notes.list()), len(notes.history(id))) == (2, 2, revisions)


@pytest.mark.parametrize("imported_between", [True, False])
def test_a_new_file_at_the_old_path_is_a_new_note(vault, notes, imported_between):
    vault({"Untitled.md": BEFORE})
    id = notes.get("untitled").id
    if imported_between:
        vault({"Untitled.md": None, "Backups.md": BEFORE})

    vault({"Backups.md": BEFORE, "Untitled.md": "Something else"})

    assert (texts(notes), notes.get(id).text) == ([BEFORE, "Something else"], BEFORE)


def test_an_unrelated_namesake_is_not_taken_for_a_file_that_is_gone(vault, notes):
    vault({"api/Setup.md": BEFORE})
    vault({"api/Setup.md": None, "web/Setup.md": "Install node"})

    assert texts(notes) == [BEFORE, "Install node"]


def test_a_whole_vault_may_move_and_a_deleted_note_stays_deleted(home, vault, notes):
    vault({"Backups.md": BEFORE, "Gone.md": "Thrown out"})
    notes.delete("gone")
    moved = shutil.move(home.path / "vault", home.path / "elsewhere")
    (moved / "Backups.md").write_text(AFTER)
    (moved / "Gone.md").write_text("Thrown out today")

    notes.import_files(moved)

    assert texts(notes) == [AFTER]


@pytest.mark.parametrize(
    "copy",
    [
        "ops/Backups (Ana's conflicted copy 2026-03-01).md",
        "ops/Backups (Conflicted copy laptop 202603011200).md",
        "ops/Backups (In Konflikt stehende Kopie von Ana 2026-03-01).md",
        "ops/Backups.sync-conflict-20260301-120000-ABCDEFG.md",
        "ops (conflicted copy 2026-03-01)/Backups.md",
        "ops/Backups 2.md",
        "ops/Backups (1).md",
        "ops/Backups-DESKTOP-4F2K.md",
    ],
)
def test_a_conflict_copy_is_named_and_is_no_second_note(vault, notes, copy):
    assert vault({"ops/Backups.md": BEFORE, copy: BEFORE}).skipped == []

    [skipped] = vault({copy: AFTER}).skipped

    assert (texts(notes), "conflict copy of Backups.md" in skipped.reason) == ([BEFORE], True)
    assert notes.get("backups").text == BEFORE


def test_a_title_that_only_looks_like_a_copy_is_a_note(vault):
    assert vault({"Chapter.md": BEFORE, "Chapter 2.md": "Restores", "Chapter (conflict).md": "Merges"}).added == 3


def test_what_is_no_file_is_named_and_holds_nothing_up(home, vault, project):
    vault({"Good.md": "Fine", ".Away.md.icloud": "bplist00"})
    make_fifo(home.path / "vault/Pipe.md")
    make_fifo(project / "AGENTS.md")

    report = vault({})

    assert (report.unchanged, [os.path.basename(it.place) for it in report.skipped]) == (
        1,
        [".Away.md.icloud", "Pipe.md"],
    )
    assert "ordinary file" in home.run("note", "export", "--agents-md").err


@pytest.mark.parametrize(
    "front",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        f"a: &a {'x' * 200_000}\naliases: [{'*a, ' * 150_000}]\n",
        "a: " + "[" * 500_000 + "\n",
        "".join(" " * n + "a:\n" for n in range(1200)),
    ],
    ids=["doubling", "repeated", "brackets", "indented"],
)
def test_front_matter_that_would_not_fit_in_memory_is_reported(vault, front):
    page = f"---\n{front}---\nThe body"

    report = vault({"One.md": page, "Two.md": page, "Good.md": "Fine"})

    told = {os.path.basename(each.place) for each in report.warnings + report.skipped}
    assert (report.added >= 1, told) == (True, {"One.md", "Two.md"})
