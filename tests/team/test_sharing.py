"""What goes to the team, and what takes it off again."""

from datetime import timedelta

import pytest

from support.cron import fake_crontab
from support.teams import chat, clone, found, share
from support.transcripts import START, Chat

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def member(team):
    return team.member("dev1")


def sync(home):
    report = home.json("team sync")
    return report["sessions"], report["messages"], report["notes"], report["removed"]


def add_note(home, text, *options):
    return home.json("note add", text, "--project", home.shop, *options)["id"]


def test_nothing_goes_until_a_project_is_named_and_agreed_to(team, member):
    chat(member).title("Fix the basket").user("the wombat basket is empty")

    assert sync(member) == (0, 0, 0, 0)
    asked, previewed = member.run("team", "share", "shop"), member.run("team", "share", "shop", "--dry-run")

    assert (asked.status, previewed.status) == (2, 0)
    assert "Fix the basket" in asked.err and "--yes" in asked.err and "Fix the basket" in previewed.out
    assert sync(member) == (0, 0, 0, 0)
    assert "wombat" not in team.everything()


def test_only_the_projects_conversation_calls_and_active_notes_go(team, member):
    member.configure("images = true")
    session = (
        chat(member).user(f"deploy with {TOKEN} please").thinking("thinkword").shell("make callword", "outputword")
    )
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "cGljdHVyZXdvcmQ="}}
    session.append(session.record("user", [{"type": "text", "text": "look"}, picture])).assistant("replyword")
    edit = {"file_path": str(member.shop / "a.py"), "old_string": "one", "new_string": "editword"}
    session.append(session.record("assistant", [{"type": "tool_use", "id": "e", "name": "Edit", "input": edit}]))
    hunk = {"oldStart": 1, "oldLines": 2, "newStart": 1, "newLines": 2, "lines": [" contextword", "-one", "+editword"]}
    recorded = {"filePath": edit["file_path"], "originalFile": "contextword\none\n", "structuredPatch": [hunk]}
    result = session.record("user", [{"type": "tool_result", "tool_use_id": "e", "content": "done"}])
    session.append(result | {"toolUseResult": recorded})
    private = Chat(member, "private", cwd=clone(member, "diary", "git@example.com:me/diary.git")).user("diaryword")
    Chat(member, "errand", cwd=member.shop, parent=private).user("errandword")
    Chat(member, "namesake", cwd=clone(member, "other/shop", "git@example.com:rival/shop.git")).user("namesakeword")
    member.json("note edit", add_note(member, "Draftword, to be reworded"), "--text", "Noteword goes on Tuesdays")
    member.json("note add", "Globalword is mine", "--global")
    member.json("note archive", add_note(member, "Archivedword is over"))

    share(member)

    held = team.everything().lower()
    assert [word for word in ("callword", "replyword", "editword", "noteword") if word not in held] == []
    stayed = ("thinkword", "outputword", "contextword", "diaryword", "errandword", "namesakeword", "globalword")
    assert [it for it in (*stayed, "archivedword", "to be reworded", TOKEN.lower(), "cgljdhvy") if it in held] == []
    assert "[redacted:" in held


def test_thinking_and_tool_output_go_when_asked_for_and_come_off_when_not(team, member):
    chat(member).user("go").thinking("thinkword").shell("make", "outputword")

    share(member, "--thinking", "--tool-output")
    assert len(found(member, "thinkword outputword")) == 1
    share(member, "--thinking")

    assert "outputword" not in team.everything()
    assert len(found(member, "thinkword")) == 1


def test_a_sub_agent_goes_whose_parent_had_expired(member):
    helper = chat(member, name="helper", parent=chat(member)).user("a wombat")
    share(member)

    assert found(member, "wombat") == [("dev1", helper.id)]


def test_a_sync_sends_only_what_is_new(team, member):
    growing, _ = chat(member).user("first").assistant("second"), chat(member, name="done").user("finished")
    assert share(member)["messages"] == 3
    assert sync(member) == (0, 0, 0, 0)

    growing.user("third wombat")
    add_note(member, "Deploys wait for review")
    assert member.json("team status")["unsent"] == 1  # the note; the transcript is not indexed yet

    assert sync(member) == (1, 1, 1, 0)
    assert sync(member) == (0, 0, 0, 0)
    assert found(member, "first wombat") == [("dev1", growing.id)]
    member.run("rename", growing.id, "A numbat")
    assert sync(member) == (1, 0, 0, 0)
    assert found(member, "numbat") == [("dev1", growing.id)]


def test_the_scheduled_run_syncs(team, member):
    fake_crontab(member)
    share(member)
    session = chat(member).user("a wombat at night")

    assert member.run("schedule", "run").status == 0

    assert found(member, "wombat") == [("dev1", session.id)]


TAKING_BACK = {
    "delete": lambda home, id: home.run("delete", id),
    "purge": lambda home, id: home.run("delete", id, "--purge", "--yes"),
    "redact": lambda home, id: (home.configure("redact.patterns = ['zq[a-z]+']"), home.run("redact", "--yes"))[1],
    "a new pattern": lambda home, id: (home.configure("redact.patterns = ['zq[a-z]+']"), home.run("sessions"))[1],
    "exclude": lambda home, id: (home.configure("exclude = ['shop']"), home.run("sessions"))[1],
    "exclude by id": lambda home, id: (home.configure(f"exclude = ['{id}']"), home.run("sessions"))[1],
    "unshare": lambda home, id: home.run("team", "unshare", "shop", "--yes"),
    "leave": lambda home, id: home.run("team", "leave", "--yes"),
}


@pytest.mark.parametrize("how", TAKING_BACK)
def test_it_comes_off_the_server_at_once(team, member, how):
    session = chat(member, branch="zqbranch").title("zqtitle").user("zqprompt")
    session.tool("Write", {"file_path": str(member.shop / "zqfile.py"), "content": "zqcontent"})
    session.shell("make zqtarget", "fatal: the zqerror is here", failed=True)
    chat(member, name="helper", parent=session).user("zqtask")
    member.run("reindex")
    member.run("tag", session.id, "zqtag")
    share(member, "--tool-output")
    assert "zqtask" in team.everything()

    assert TAKING_BACK[how](member, session.id).status == 0

    assert "zq" not in team.everything()
    member.run("team", "sync")
    assert "zq" not in team.everything()


def test_what_is_restored_or_no_longer_excluded_goes_again(team, member):
    session = chat(member).user("wombat")
    share(member)
    for take_back, undo in (("delete", ("restore", session.id)), ("exclude", ("config",))):
        TAKING_BACK[take_back](member, session.id)
        member.configure("")
        member.run(*undo)

        assert sync(member) == (1, 1, 0, 0)


@pytest.mark.parametrize("command", [("delete",), ("delete", "--purge", "--yes"), ("archive",), ("edit", "--global")])
def test_a_note_that_ends_or_moves_comes_off(team, member, command):
    note = add_note(member, "The wombat sleeps")
    share(member)
    assert team.count("note") == 1

    assert member.run("note", command[0], note, *command[1:]).status == 0
    member.json("team sync")

    assert "wombat" not in team.everything()


def test_an_excluded_project_cannot_be_shared(member):
    member.configure("exclude = ['shop']")

    assert "`exclude`" in member.run("team", "share", member.shop, "--yes").err


def test_documents_stay_home(team, member):
    member.write("code/shop/docs/adr.md", "# Wombats\n\nThey dig.\n")
    member.configure(f"documents = ['{member.shop / 'docs'}']")

    assert share(member)["sessions"] == 0
    assert len(member.found("wombats")) == 1


def test_the_server_cannot_widen_what_was_agreed_to(team, member):
    share(member)
    team.sql("UPDATE vibemem.share SET thinking = TRUE, output = TRUE")
    chat(member).user("go").thinking("thinkword").shell("make", "outputword")

    assert sync(member)[0] == 1
    assert "word" not in team.everything()


def test_an_agent_can_neither_share_nor_unshare(team, member):
    share(member)
    member.env["CLAUDECODE"] = "1"

    for command in (
        ("share", member.shop),
        ("unshare", member.shop),
        ("leave",),
        ("dismiss", team.url("owner"), "dev1"),
    ):
        assert member.run("team", *command, "--yes").status == 2
    assert team.count("share") == 1


def test_a_forks_copied_turns_give_one_hit(team, member):
    original = chat(member).user("the wombat question").assistant("an answer")
    fork = chat(member, name="fork", at=START + timedelta(days=1))
    fork.append(original.path.read_bytes().replace(original.native_id.encode(), fork.native_id.encode()))
    fork.count, fork.previous = 2, original.previous
    fork.user("a numbat of its own")
    share(member)

    assert (found(member, "wombat"), found(member, "numbat")) == ([("dev1", original.id)], [("dev1", fork.id)])
    member.run("delete", original.id)
    assert found(member, "wombat") == [("dev1", fork.id)]


def test_a_pruned_session_comes_off_since_it_could_no_longer_be_deleted(team, member):
    gone, _ = chat(member).user("a wombat"), chat(member, name="kept").user("a numbat")
    share(member)
    gone.path.unlink()

    assert member.run("reindex", "--prune", "--yes").status == 0

    assert "wombat" not in team.everything() and "numbat" in team.everything()


@pytest.mark.parametrize("pattern", ["acme", "shop"])
def test_a_pattern_may_cover_the_projects_own_name(team, member, pattern):
    chat(member).user("go").tool("Write", {"file_path": str(member.shop / "a.py"), "content": "x"})
    add_note(member, "The wombat sleeps")
    share(member)
    member.configure(f"redact.patterns = ['{pattern}']")
    sync(member)

    assert pattern not in team.everything()
    assert (team.count("session"), team.count("note")) == (1, 1)
    assert member.json("team unshare", member.shop, "--yes")["removed"] == 2


def test_a_session_that_the_server_refuses_holds_up_no_other_and_escapes_no_pattern(team, member):
    chat(member, name="older").user("a numbat")
    odd = chat(member, name="odd", at=START + timedelta(days=1)).user("a wombat")
    share(member)
    team.sql("ALTER TABLE vibemem.message ADD CHECK (body NOT LIKE '%odd%')")
    odd.assistant("an odd reply")
    chat(member, name="oldest", at=START - timedelta(days=1)).user("a quokka")

    report = member.json("team sync")

    assert report["sessions"] == 1 and odd.id in report["warnings"][0]
    assert "quokka" in team.everything() and "wombat" in team.everything()
    member.configure("redact.patterns = ['womb[a-z]+']")
    sync(member)
    assert "wombat" not in team.everything() and "numbat" in team.everything()


def test_a_session_that_came_to_have_fewer_messages_is_still_kept_up(team, member):
    session = chat(member).user("a wombat")
    share(member)
    team.sql("UPDATE vibemem.session SET messages = 2")  # as an earlier parser counted
    member.run("rename", session.id, "A numbat")

    assert sync(member)[0] == 1


class TestTwoMachinesOfOneMember:
    @pytest.fixture
    def machines(self, team, member, tmp_path):
        """Both share the project, and both have the laptop's session."""
        desktop = team.member("dev1", host="desktop")
        session = chat(member).user("a wombat")
        chat(desktop, name="own").user("a numbat")
        for home in (member, desktop):
            home.json("sync", tmp_path / "folder")
            share(home)
        return member, desktop, session

    def test_neither_takes_off_or_sends_again_what_the_other_sent(self, team, machines):
        assert [sync(home) for home in machines[:2] * 2] == [(0, 0, 0, 0)] * 4
        assert team.count("session") == 2

    def test_the_one_that_is_behind_undoes_nothing(self, machines):
        laptop, desktop, session = machines
        session.assistant("and a quokka")
        sync(laptop)

        assert sync(desktop) == (0, 0, 0, 0)
        assert found(desktop, "quokka") == [("dev1", session.id)]

    @pytest.mark.parametrize("how", ["delete", "exclude by id"])
    def test_what_one_took_off_the_other_does_not_put_back(self, team, machines, how):
        laptop, desktop, session = machines
        TAKING_BACK[how](desktop, session.id)

        assert [sync(home) for home in (laptop, desktop, laptop)] == [(0, 0, 0, 0)] * 3
        assert "wombat" not in team.everything()

    def test_a_restore_on_the_other_brings_it_back(self, machines, tmp_path):
        laptop, desktop, session = machines
        desktop.run("delete", session.id)
        for home in (desktop, laptop):
            home.json("sync", tmp_path / "folder")
        laptop.run("restore", session.id)

        assert sync(laptop) == (1, 1, 0, 0)

    def test_unsharing_on_one_ends_it_for_both(self, team, machines):
        laptop, desktop, _ = machines
        laptop.json("team unshare", "shop", "--yes")

        assert "was unshared" in desktop.run("team", "sync").err
        assert team.count("session") == 0
        assert desktop.json("team status")["projects"] == []

    @pytest.mark.parametrize("way", ["sync", "import"])
    def test_a_delete_from_a_machine_in_no_team_comes_off_as_it_arrives(self, team, machines, tmp_path, way):
        laptop, _, session = machines
        note = add_note(laptop, "The quokka sleeps")
        sync(laptop)
        third = team.machine("third")
        for home in (laptop, third):
            home.json("sync", tmp_path / "folder")

        for delete, word in ((("delete", session.id), "wombat"), (("note", "delete", note), "quokka")):
            assert word in team.everything() and third.run(*delete).status == 0
            third.json(*(["sync"] if way == "sync" else ["export", tmp_path / f"{word}.db"]))
            laptop.json(*(["sync"] if way == "sync" else ["import", tmp_path / f"{word}.db", "--own"]))
            assert word not in team.everything()

    def test_a_pattern_from_a_machine_in_no_team_holds_as_it_arrives(self, team, machines, tmp_path):
        laptop, third = machines[0], team.machine("third")
        third.json("sync", tmp_path / "folder")
        third.configure("redact.patterns = ['womb[a-z]+']")
        third.run("redact", "--yes")

        for home in (third, laptop):
            home.json("sync", tmp_path / "folder")

        assert "wombat" not in team.everything() and team.count("session") == 2

    def test_an_exclude_holds_until_that_very_rule_goes(self, team, machines):
        laptop, desktop, session = machines
        for rules in ([session.id], [session.id, "diary"], [session.id]):
            desktop.configure(f"exclude = {rules}")
            for home in (desktop, desktop, laptop):
                sync(home)
            assert "wombat" not in team.everything()
        desktop.configure("exclude = ['diary']")

        assert [sync(home)[0] for home in (desktop, laptop)] in ([0, 1], [1, 0])


def test_a_session_from_someone_elses_file_stays_home(team, member):
    colleague = team.machine("colleague")
    theirs = Chat(colleague, "theirs", cwd=clone(colleague, "shop")).user("the wombat is theirs")
    colleague.json("export", file := colleague.path / "theirs.vibemem")
    member.json("import", file)
    chat(member).user("the numbat is mine")

    share(member)
    assert "numbat" in team.everything() and "wombat" not in team.everything()

    member.json("import", file, "--own")
    sync(member)
    assert found(member, "wombat") == [("dev1", theirs.id)]
