from support.teams import chat, share
from support.transcripts import Chat


async def test_the_teams_scope_finds_reads_and_approves(team, home, start):
    [author] = team.members(1)
    chat(author).title("Stop the loop").user("the wombat loops").assistant("It has a grace period now.")
    author.json("note add", "The wombat is shy", "--project", author.shop)
    share(author)
    home.env["PGPASSWORD"] = author.env["PGPASSWORD"]
    team.manage("admit", "dev2")
    home.json("team join", team.url("dev2"))

    with home.active():
        async with start(size=(120, 40)) as person:
            await person.press("ctrl+b")
            assert person.titles == ["Stop the loop"]
            await person.type("wombat")
            assert "shared by dev1" in person.screen and "grace period" in person.transcript
            await person.press("ctrl+x", "alt+s", "enter")
            assert "dev1" in person.transcript and person.notices == ""
            await person.press("escape", "f9", "y")
            assert "Approved" in person.notices
            await person.press("ctrl+b")
            assert person.titles == []

    assert [note["text"] for note in home.json("note list", "--project", "shop")["notes"]] == ["The wombat is shy"]


async def test_one_who_is_in_no_team_finds_the_way_back(home, start):
    Chat(home).user("the wombat loops")
    home.run("reindex")

    async with start() as person:
        await person.press("ctrl+b")
        assert "in no team" in person.screen and "goes back to your own memory" in person.screen
        await person.press("escape")
        assert person.titles == ["the wombat loops"]
