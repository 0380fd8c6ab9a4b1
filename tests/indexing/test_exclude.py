"""What `exclude` covers is not stored, served, exported or sent."""

import pytest

from support.mishaps import ids
from support.repositories import REMOTE, repository
from support.systems import link_folder
from support.transcripts import Chat

COVERING = [
    *("api", "API", "ap*", "api/", "acme", "clients/acme", "./clients/acme", "**/acme/**", "scratch, acme"),
    *("~/clients", "~/clients/", "~/clients/*", "~/clients/acme/api/*", "~/*/acme", " ~/clients/acme ", "~/Clients"),
    *("$HOME/clients", "${HOME}/clients", r"%USERPROFILE%\clients", r"~\clients\acme", "~//clients/./acme"),
    *("HOME/clients", '"HOME/clients"', "file://HOME/clients", "~/work/acme", "work", "~/links/*"),
    *(REMOTE, "https://example.com/acme/*", "example.com/acme", "shop-api"),
]


@pytest.fixture
def private(home):
    top = repository(home, "clients/acme/api", REMOTE)
    link_folder(home.path / "work", home.path / "clients")
    link_folder(home.write("links/readme", "").with_name("one"), top)
    return Chat(home, "private", top).user("zeppelin").title("zeppelin")


@pytest.fixture
def public(home):
    return Chat(home, "public", repository(home, "code/blog", "git@example.com:me/blog")).user("hello")


@pytest.mark.parametrize("rule", COVERING)
def test_a_rule_holds_as_people_type_it(home, private, public, rule):
    home.configure(f"exclude = ['{rule.replace('HOME/', f'{home.path}/') if '$' not in rule else rule}']")
    Chat(home, "helper", "/tmp/worktree", parent=private).user("zeppelin")
    private.assistant("zeppelin again")

    assert ids(home) == {public.id}
    assert home.found("zeppelin") == []


@pytest.mark.parametrize("rule", ["~/client", "~/acme", "ap", "me", "home", "/clients", "/home/other/code", "", " "])
def test_a_rule_covers_no_more_than_it_names(home, private, public, rule):
    home.configure(f"exclude = ['{rule}']")

    assert ids(home) == {private.id, public.id}


@pytest.mark.parametrize(
    "toml",
    [
        "[sync]\nfolder = 'x'\nexclude = ['acme']",
        "exclude = ['other']\n[tui.keys]\nexclude = ['acme']",
        "[roots]\nclaude = ['x']\nexclude = ['acme']",
        "[notes]\nenabled = true\nredact.patterns = ['zeppelin']",
    ],
)
def test_a_rule_holds_at_the_end_of_the_file(home, private, toml):
    home.configure(toml)

    assert home.run("reindex").status == 0
    assert b"zeppelin" not in home.stored_bytes()


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("exclude = ['$WORK/acme']", "$WORK"),
        ('exclude = ["C:\\new\\team"]', "single quotes"),
        ("exclude = ['~/clients/{acme,globex}']", "Braces"),
        ("exclude = ['.']", "names no folder"),
        ("excludes = ['acme']", "`exclude`"),
        ("Exclude_projects = ['acme']", "`exclude`"),
        ("[redaction]\npatterns = ['zeppelin']", "`redact.patterns`"),
        ("[redact]\npattern = 'zeppelin'", "`redact.patterns`"),
    ],
)
def test_a_rule_that_cannot_hold_stops_everything(home, private, toml, named):
    home.run("reindex")
    home.configure(toml)

    outcome = home.run("show", private.id)

    assert (outcome.status, outcome.out) == (2, "")
    assert named in outcome.err


def test_what_was_stored_before_is_kept_aside_until_the_rule_goes(home, machine, private, public):
    helper = Chat(home, "helper", "/tmp/worktree", parent=private).user("zeppelin")
    home.run("reindex")
    helper.path.unlink()
    home.configure("exclude = ['acme']")
    private.user("said meanwhile")

    assert (ids(home), home.json("stats")["sessions"]) == ({public.id}, 1)
    assert "`exclude`" in home.run("show", private.id).err
    assert "zeppelin" not in home.run("brief", "--project", private.cwd).out
    assert b"said meanwhile" not in home.stored_bytes()
    home.run("export", home.path / "all.vibemem")
    home.run("sync", home.path / "shared")
    for command in (("import", home.path / "all.vibemem"), ("sync", home.path / "shared")):
        other = machine(command[0])
        other.run(*command)
        assert (ids(other), other.json("excluded")["sessions"]) == ({public.id}, [])

    home.configure("")
    assert ids(home) == {private.id, helper.id, public.id}
    assert home.found("meanwhile") == [private.id]
    home.assert_sound()


def test_what_is_kept_aside_can_be_purged_and_other_machines_keep_theirs(home, machine, private, public):
    desktop = machine("desktop")
    home.run("note", "add", "The zeppelin lands in May", "--project", private.cwd)
    home.run("sync", desktop.path / "shared")
    desktop.run("sync", desktop.path / "shared")
    home.configure("exclude = ['acme']")

    assert "Purged 1 session and 1 note." in home.run("delete", "--purge", "--covered-by-exclude", "--yes").out

    home.run("sync"), desktop.run("sync"), home.run("sync")
    assert ids(desktop) == {private.id, public.id}
    assert b"zeppelin" not in home.stored_bytes()
    assert ids(home) == {public.id}


@pytest.mark.parametrize("command", ["doctor", "reindex"])
@pytest.mark.parametrize("indexed, covered", [(True, "1 stored session and 1 note"), (False, "1 note")])
def test_the_notes_that_a_new_rule_covers_are_counted_too(home, private, command, indexed, covered):
    home.run("note", "add", "The zeppelin lands in May", "--project", private.cwd)
    if indexed:
        home.run("reindex")
    home.configure("exclude = ['acme']")

    _, out, errors = home.run(command)

    assert f"An `exclude` rule covers {covered}." in out + errors


def test_the_title_of_a_deleted_session_is_covered_too(home, private):
    home.run("delete", private.id)
    home.configure("exclude = ['acme']")

    assert "zeppelin" not in home.run("excluded", "--json").out


@pytest.mark.parametrize("cwd", ["/Users/me/clients/x", r"C:\Users\Me\Clients\x", "/data/u17/clients/x", "clone"])
@pytest.mark.parametrize("rule_comes_first", [True, False])
def test_a_rule_holds_for_another_machine(home, machine, cwd, rule_comes_first):
    desktop = machine("desktop")
    Chat(desktop, "private", repository(desktop, "src/x", REMOTE) if cwd == "clone" else cwd).user("zeppelin")
    public = Chat(desktop, "public", "/Users/me/code/x").user("hello")
    desktop.run("export", desktop.path / "all.vibemem")
    rules = f"exclude = ['~/clients', '{repository(home, 'acme', REMOTE)}']"
    home.configure(rules if rule_comes_first else "")

    home.run("import", desktop.path / "all.vibemem")
    home.configure(rules)

    assert ids(home) == {public.id}
    assert (b"zeppelin" in home.stored_bytes()) != rule_comes_first


def test_a_rule_holds_where_a_pattern_redacts_the_path(home, private, public):
    home.configure("exclude = ['~/clients/acme']\nredact.patterns = ['acme']")

    assert ids(home) == {public.id}


@pytest.mark.parametrize("rule_comes_first", [True, False])
@pytest.mark.parametrize(
    ("rule", "start", "file", "is_covered"),
    [
        ("~/clients/acme", "", "clients/acme/plan.md", True),
        ("acme", "", "clients/acme/plan.md", True),
        ("~/*/acme", "clients", "clients/acme/plan.md", True),
        ("~/shop/private", "shop", "shop/private/plan.md", True),
        ("~/clients/acme", "", "clients/other/plan.md", False),
        ("api", "shop", "shop/src/api/plan.md", False),
        ("~/Downloads", "shop", "Downloads/plan.md", False),
    ],
)
def test_a_session_that_starts_above_a_folder_and_goes_in(home, rule, start, file, is_covered, rule_comes_first):
    chat = Chat(home, cwd=home.path / start).user("sum it up")
    home.configure(f"exclude = ['{rule}']" * rule_comes_first)
    assert ids(home) == {chat.id}
    chat.tool("Read", {"file_path": str(home.path / file)}, "zeppelin")
    home.run("reindex")
    home.configure(f"exclude = ['{rule}']")

    assert home.found("zeppelin") == ([] if is_covered else [chat.id])
    assert home.json("export", home.path / "out.vibemem")["sessions"] == (0 if is_covered else 1)
    home.configure("")
    assert home.found("zeppelin") == [chat.id]


@pytest.mark.parametrize(
    ("rule", "branch", "file", "is_covered"),
    [
        ("acme", "HEAD", "acme/plan.md", True),
        ("clients/acme", "HEAD", "clients/acme/plan.md", True),
        ("acme", "HEAD", "shop/acme/plan.md", False),
        ("acme", "main", "acme/plan.md", False),
    ],
)
def test_a_name_covers_a_project_that_is_entered_from_the_folder_of_projects(home, rule, branch, file, is_covered):
    chat = Chat(home, cwd=home.path / "code [old]", branch=branch).user("sum it up")
    chat.tool("Read", {"file_path": f"{chat.cwd}/{file}"}, "zeppelin")
    home.configure(f"exclude = ['{rule}']")

    assert home.found("zeppelin") == ([] if is_covered else [chat.id])


def test_a_session_that_moves_into_an_excluded_folder_is_covered(home):
    home.configure("exclude = ['~/clients']")
    chat = Chat(home, cwd=home.path).user("go on")
    chat.cwd = str(home.path / "clients/acme")
    chat.shell("git log", "zeppelin")

    assert ids(home) == set()


def test_a_rule_holds_in_a_memory_that_is_open(home, private):
    with home.open() as memory:
        memory.reindex()
        assert memory.search("zeppelin").total == 1
        home.configure("exclude = ['acme']")
        assert memory.search("zeppelin").total == 0


def test_a_rule_holds_in_a_reindex_that_is_under_way(home, private, public):
    with home.open() as memory:
        memory.reindex(progress=lambda _: home.configure("exclude = ['acme']"))

    assert b"zeppelin" not in home.stored_bytes()
    assert ids(home) == {public.id}


def test_a_rule_may_name_a_session_but_an_agents_name_is_only_a_folders(home):
    named, other = Chat(home, "named").user("wombat"), Chat(home, "other").user("quokka")
    Chat(home, "helper", parent=named).assistant("wombat")
    home.configure(f'exclude = ["{named.id[:15]}", "claude"]')
    assert (list(home.everything()), b"wombat" in home.stored_bytes()) == ([other.id], False)


def test_exporting_an_excluded_session_by_name_is_refused_and_keeps_the_earlier_file(home, tmp_path):
    chat, file = Chat(home).user("wombat"), tmp_path / "export"
    home.json("export", file)
    before = file.read_bytes()
    home.configure('exclude = ["shop-api"]')

    status, _, errors = home.run("export", file, "--session", chat.id)

    assert (status, "`exclude`" in errors, file.read_bytes()) == (home.run("show", chat.id).status, True, before)


def test_a_rule_that_was_pasted_with_a_no_break_space_holds(home):
    home.configure('exclude = ["big\N{NO-BREAK SPACE}client"]')
    Chat(home, cwd="/work/big client").user("wombat")
    assert home.found("wombat") == []
