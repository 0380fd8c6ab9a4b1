"""Searching notes, and choosing those for a briefing."""

import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from support.transcripts import Chat


def slugs(notes):
    return [note.slug for note in notes]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("refreshing", ["jwt"]),
        ("wombat profile", ["profile"]),
        ("用户", ["chinese"]),
        ("example.com", ["jwt"]),
        ('"token twice"', ["jwt"]),
        ('"twice token"', []),
        ("token -wombat", ["jwt"]),
        ("wombat OR 身份", ["chinese", "profile"]),
        ("womb*", ["profile"]),
        ("token kind:failure", ["jwt"]),
        ("tag:auth", ["jwt"]),
        ("kind:fact -wombat", ["chinese"]),
        ("token author:codex", ["profile"]),
        ("token provider:codex", ["profile"]),
        ("token kind:user", []),
        ("login", ["jwt"]),
        ('" ( * AND', []),
    ],
)
def test_the_query_language_is_that_of_sessions(notes, codex, query, expected):
    text = "example.com refreshed the token twice"
    notes.add(text, slug="jwt", kind="failure", tags=["auth"], aliases=["login loop"])
    codex.add("getWombatProfile needs a token", slug="profile")
    notes.add("修复后的用户身份", slug="chinese")

    assert sorted(slugs(notes.search(query))) == expected


def test_partial_matches_come_after_whole_ones_and_say_so(home):
    home.run("note", "add", "Redis, redis and more redis")
    home.run("note", "add", "The queue moved from Redis")

    hits = home.json("note search", "redis queue")["notes"]

    assert [hit["match"] for hit in hits] == ["all", "some"]
    assert [hits[0]["snippet"][start:end] for start, end in hits[0]["highlights"]] == ["queue", "Redis"]
    assert len(home.json("note search", "--strict", "redis queue")["notes"]) == 1
    assert home.run("note", "search", "kafka").status == 1


def test_the_briefing_leads_with_pins_and_preferences_which_never_fade(notes, wait):
    for kind in ("preference", "todo", "architecture", "fact"):
        notes.add(f"An old {kind}", kind=kind, slug=kind)
    notes.add("An old pin", kind="todo", pinned=True, slug="pin")
    wait(90)
    notes.add("Something new", slug="new")

    briefed = notes.briefing()

    assert slugs(briefed) == ["pin", "preference", "new", "architecture", "fact", "todo"]
    assert [note.strength for note in briefed if note.slug in ("pin", "preference", "fact")] == [1, 1, 0.5]
    assert slugs(notes.briefing(2)) == ["pin", "preference"]


def test_a_use_renews_a_note_and_a_briefing_does_not(home, notes, wait):
    notes.add("Port 8080", slug="port")
    wait(90)

    notes.briefing()
    assert notes.get("port").strength == 0.5
    home.run("note", "search", "port")
    assert notes.get("port").strength == 1


def test_a_note_expires_on_reading(notes, wait):
    notes.add("The freeze is on", ttl="30d", slug="freeze")
    assert slugs(notes.briefing()) == ["freeze"]

    wait(31)

    assert notes.briefing() == notes.search("freeze") == notes.list() == []
    assert [note.expired for note in notes.list(state="expired")] == [True]
    assert not notes.edit("freeze", ttl="never").expired


def test_feedback_strengthens_demotes_and_archives(notes, codex):
    for verdict in ("useful", "none", "stale", "wrong"):
        codex.add(f"The port is {verdict}", slug=verdict)
    for verdict in ("useful", "stale", "wrong"):
        codex.feedback(verdict, verdict)

    assert slugs(notes.search("port")) == ["useful", "none", "stale"]
    assert slugs(notes.briefing()) == ["useful", "none"]
    counts = notes.counts()
    assert (counts.active, counts.archived, counts.recalled, counts.proved_useful) == (3, 1, 3, 1)
    assert notes.edit("stale", tags=["net"]).stale
    assert not notes.edit("stale", "The port is 9090").stale


def test_todos_fall_due(home, notes):
    notes.add("Renew the certificate", kind="todo", due="today", slug="now")
    notes.add("Upgrade Postgres", kind="todo", due="2w")

    due, _, rest = home.run("brief").out.partition("Notes, strongest first")
    assert ("Renew" in due, "Upgrade" in rest, notes.counts().due) == (True, True, 1)


def test_recall_neither_waits_nor_fails_while_another_process_writes(home):
    home.run("note", "add", "Port 8080", "--slug", "port")

    with closing(apsw.Connection(str(home.db))) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with home.spawn("note", "search", "--all", "port") as process:
            out, err = process.communicate(timeout=30)  # half of what a writer would wait

    assert (b"Port 8080" in out, err, process.returncode) == (True, b"", 0)


def test_a_briefing_imports_no_heavy_library(home, notes):
    notes.add("Port 8080")
    script = "import sys, vibemem; print(vibemem.open().notes.briefing()[0].text, *sys.modules)"

    out = subprocess.run([sys.executable, "-c", script], env=home.env, capture_output=True, text=True).stdout

    assert out.startswith("Port 8080")
    assert not set(out.split()) & {"re2", "yaml", "numpy"}


def test_links_lead_both_ways_and_survive_a_rename(notes):
    notes.add("Run make deploy", slug="deploy", aliases=["Shipping It"])
    notes.add("See [[deploy#steps|this]], [[nowhere]] and `[[ -f x ]]` or `[[code]]`", slug="first")
    notes.add("See [[Shipping It]]", slug="second")
    notes.edit("deploy", slug="release")

    links = notes.links("first")

    assert (slugs(links.links), links.missing) == (["release"], ["nowhere"])
    assert sorted(slugs(notes.links("release").backlinks)) == ["first", "second"]


def test_notes_stay_in_their_project(home, notes, checkout):
    other = notes.seen_by(folder=checkout(home, "hobby/shop-api"))
    notes.add("Port 8080", slug="port")
    other.add("Port 9090", slug="port")
    other.add("Port numbers are in the README", is_global=True)
    home.write("trees/fix/.git", f"gitdir: {home.path}/code/shop-api/.git/worktrees/fix")

    for view in (notes, notes.seen_by(folder=home.path / "trees/fix")):
        assert sorted(note.text[:6] for note in view.briefing()) == ["Port 8", "Port n"]
    assert (notes.get("port").text, other.get("port").text) == ("Port 8080", "Port 9090")
    assert len(notes.search("port", all_projects=True)) == len(notes.list(project="shop-api")) == 3


def test_a_project_can_be_named_from_elsewhere(home, checkout):
    Chat(home, cwd=checkout(home, "code/infra")).user("hello")
    home.run("reindex")

    assert home.json("note add", "State is in S3", "--project", "infra")["project"] == "infra"
    assert len(home.json("note list", "--project", "../infra")["notes"]) == 1
    assert home.json("note list")["notes"] == []


def test_every_command_with_filters_chooses_by_each_of_them(home, notes, codex, checkout, wait):
    home.write("code/shop-api/app.py", "PORT = 1\n")
    notes.add("Port 1", slug="old", kind="decision", cite=["app.py:1"])
    wait(10)
    codex.add("Port 2", slug="codex", tags=["net"])
    notes.add("Port 3", slug="global", is_global=True)
    notes.archive(notes.add("Port 4", slug="archived").id)
    notes.seen_by(folder=checkout(home, "code/infra")).add("Port 5", slug="infra")
    chosen = {"--kind decision": "old", "--file app.py": "old", "--until 5d": "old", "--since 5d": "codex global"}
    chosen |= {"--tag net": "codex", "--author codex": "codex", "--global": "global", "--state archived": "archived"}
    chosen |= {"--project infra": "global infra", "--all": "codex global infra old"}

    for flag, expected in chosen.items():
        for command in ("note list", "note search port", "note graph"):
            found = home.json(command, *flag.split())["notes"]
            assert sorted(note["slug"] for note in found) == expected.split(), (command, flag)
    # An export is of every project and state unless it is told otherwise.
    chosen |= {"--since 5d": "archived codex global infra"}
    del chosen["--all"]
    for number, (flag, expected) in enumerate(chosen.items()):
        home.json("note export", folder := home.path / str(number), *flag.split())
        assert sorted(file.stem for file in folder.rglob("*.md")) == expected.split(), flag
    for command in ("note list", "note search port"):
        assert len(home.json(command, "--limit", 2)["notes"]) == 2


def test_a_negated_filter_leaves_notes_out(notes):
    notes.add("Port 8080", tags=["net"], slug="tagged")
    notes.add("Port 9090", is_global=True, slug="global")

    assert slugs(notes.search("port -tag:net")) == slugs(notes.search("port -project:shop-api")) == ["global"]
    assert len(notes.search("port -provider:codex")) == 2
