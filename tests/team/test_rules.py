"""What the server enforces, tried in raw SQL as a member would with psql."""

from contextlib import closing

import psycopg
import pytest

from support.teams import chat, found, share

SHARED = ("session", "message", "passage", "searchable", "note", "member", "store")
PRIVATE = ("share", "struggle", "withdrawn")
REFUSED = psycopg.errors.InsufficientPrivilege


@pytest.fixture
def members(team):
    homes = team.members(2)
    for number, home in enumerate(homes):
        chat(home, name=f"work {number}").user("a wombat").shell("make", "fatal: no rule for this", failed=True)
        deleted = chat(home, name=f"gone {number}").user("gone")
        home.json("note add", f"Wombat number {number}", "--project", home.shop)
        share(home)
        home.run("delete", deleted.id)
    return homes


def readable(team, role):
    """The tables in which it sees a row."""

    def rows(table):
        try:
            return team.sql(f"SELECT * FROM vibemem.{table}", role=role)
        except REFUSED:
            return []

    return [table for table in (*SHARED, *PRIVATE, "insights()") if rows(table)]


def test_members_read_what_is_shared_and_only_their_own_bookkeeping(team, members):
    assert readable(team, "dev1") == [*SHARED, *PRIVATE]
    assert team.sql("SELECT member FROM vibemem.session ORDER BY 1", role="dev1") == [("dev1",), ("dev2",)]
    for table in PRIVATE:
        assert (len(team.sql(f"SELECT * FROM vibemem.{table}", role="dev1")), team.count(table)) == (1, 2)


def test_a_member_changes_nothing_of_anothers(team, members):
    [(theirs, their_share)] = team.sql("SELECT key, share FROM vibemem.session WHERE member = 'dev2'")
    [(mine,)] = team.sql("SELECT key FROM vibemem.session WHERE member = 'dev1'")
    before = team.everything()
    columns = team.sql(
        """SELECT string_agg(column_name, ', ') FROM information_schema.columns
           WHERE (table_schema, table_name) = ('vibemem', 'session')
           AND column_name NOT IN ('key', 'member', 'id', 'share')"""
    )[0][0]
    copy = f"{columns} FROM vibemem.session WHERE key = {mine}"
    unheeded = [
        f"UPDATE vibemem.session SET title = 'mine' WHERE key = {theirs}",
        "UPDATE vibemem.note SET body = '' WHERE member = 'dev2'",
        *(f"DELETE FROM vibemem.{table} WHERE member = 'dev2'" for table in ("session", "note", "share", "withdrawn")),
        *(f"DELETE FROM vibemem.{table} WHERE session = {theirs}" for table in ("message", "passage", "struggle")),
    ]
    refused = [
        f"INSERT INTO vibemem.session (member, id, share, {columns}) SELECT 'dev2', 'a:b', '{their_share}', {copy}",
        f"INSERT INTO vibemem.session (id, share, {columns}) SELECT 'a:b', '{their_share}', {copy}",
        f"INSERT INTO vibemem.session (key, id, share, {columns}) OVERRIDING SYSTEM VALUE "
        f"SELECT 99, 'a:b', share, {copy}",
        f"UPDATE vibemem.session SET member = 'dev2', share = '{their_share}' WHERE key = {mine}",
        f"UPDATE vibemem.note SET member = 'dev2', share = '{their_share}', id = 'abcdef12' WHERE member = 'dev1'",
        "INSERT INTO vibemem.message (session, index, address, digest, id, kind, flags) "
        f"VALUES ({theirs}, 9, 0, 0, '', 'user', 0)",
        f"INSERT INTO vibemem.passage VALUES (0, {theirs}, 9, 0, 0, 'forged')",
        f"INSERT INTO vibemem.searchable VALUES (0, {theirs}, 9, 0, 0, 'forged')",
        f"INSERT INTO vibemem.struggle VALUES ({theirs}, 'file', '', '', 0, NULL, NULL, 0)",
        "INSERT INTO vibemem.withdrawn VALUES ('dev2', 'a:b', '', 0)",
        "INSERT INTO vibemem.share (member, project, thinking, output) VALUES ('dev2', '', TRUE, TRUE)",
        "INSERT INTO vibemem.member VALUES ('outsider', TRUE)",
        "UPDATE vibemem.member SET active = FALSE",
        "UPDATE vibemem.store SET version = 99",
        "TRUNCATE vibemem.message",
        "ALTER TABLE vibemem.session DISABLE ROW LEVEL SECURITY",
        "CREATE TABLE vibemem.own ()",
        "SET ROLE dev2",
        "SELECT set_config('role', 'dev2', FALSE)",
    ]

    with team.postgres.connect("dev1", team.database) as psql:
        assert [statement for statement in unheeded if psql.execute(statement).rowcount] == []
        for statement in refused:
            with pytest.raises(
                (REFUSED, psycopg.errors.ForeignKeyViolation, psycopg.errors.ObjectNotInPrerequisiteState)
            ):
                psql.execute(statement)
        psql.execute("GRANT SELECT ON vibemem.message TO outsider")  # only a warning, and no grant

    assert team.everything() == before
    assert readable(team, "outsider") == []
    assert team.sql("DELETE FROM vibemem.session", role="dev1") == 1


def test_no_other_role_reads_or_writes_a_row_even_with_every_tables_grant(team, members):
    before = team.everything()

    assert readable(team, "outsider") == readable(team, "reader") == []
    assert [team.sql(f"DELETE FROM vibemem.{table}", role="reader") for table in ("session", "member")] == [0, 0]
    for statement in ("INSERT INTO vibemem.member VALUES ('reader', TRUE)", "DELETE FROM vibemem.searchable"):
        with pytest.raises(psycopg.Error):
            team.sql(statement, role="reader")
    assert team.everything() == before
    assert "not a member" in team.machine("elsewhere").run("team", "join", team.url("outsider")).err


def test_a_dismissed_member_reads_nothing_even_on_an_open_connection(team, members):
    with team.postgres.connect("dev2", team.database) as psql:
        assert psql.execute("SELECT * FROM vibemem.message").fetchall()
        team.manage("dismiss", "dev2")
        with pytest.raises(REFUSED):
            psql.execute("SELECT * FROM vibemem.message")
    team.sql("GRANT USAGE ON SCHEMA vibemem TO dev2; GRANT ALL ON ALL TABLES IN SCHEMA vibemem TO dev2")

    assert readable(team, "dev2") == []
    for command in (("search", "--team", "wombat"), ("team", "sync"), ("team", "insights")):
        refused = members[1].run(*command)
        assert refused.status == 2 and "dev2 is not a member" in refused.err
    assert len(members[1].found("wombat")) == 1


def test_what_a_dismissed_member_shared_stays_until_it_is_erased(team, members):
    team.manage("dismiss", "dev2")
    assert sorted(member for member, _ in found(members[0], "wombat")) == ["dev1", "dev2"]
    team.manage("admit", "dev2")
    assert len(found(members[1], "wombat")) == 2

    team.manage("dismiss", "dev2", "--erase", "--yes")

    assert "dev2" not in team.everything()
    team.manage("admit", "dev2")
    assert members[1].json("team sync")["sessions"] == 0


def test_no_lock_of_a_members_keeps_them_from_being_dismissed(team, members, monkeypatch):
    monkeypatch.setattr("vibemem.api.team._OWNERS_PATIENCE_SECONDS", 2)
    with team.postgres.connect("dev1", team.database) as psql, psql.transaction():
        psql.execute("SELECT pg_advisory_lock(hashtext('vibemem')); SELECT FROM vibemem.store, vibemem.member")
        psql.execute("INSERT INTO vibemem.withdrawn (subject, machine, clock) VALUES ('a:b', '', 0)")

        erasing = team.owner.run("team", "dismiss", team.url("owner"), "dev1", "--erase", "--yes")

        assert erasing.status == 2 and "is dismissed" in erasing.err
        assert readable(team, "dev1") == []


def test_a_member_who_locks_a_table_is_named_and_can_be_dismissed(team, members, monkeypatch):
    for name in ("vibemem.api.team._OWNERS_PATIENCE_SECONDS", "vibemem.team.sql.server.PATIENCE_SECONDS"):
        monkeypatch.setattr(name, 2)
    with closing(team.postgres.connect("dev2", team.database)) as psql:
        psql.execute("BEGIN; LOCK TABLE vibemem.session")

        searching = members[0].run("search", "--team", "wombat")
        dismissing = team.owner.run("team", "dismiss", team.url("owner"), "dev2")

        assert searching.status == 2 and "locked by dev2" in searching.err
        assert "dev2 is dismissed" in dismissing.err and "locked by dev2" in dismissing.err
        team.sql(searching.err.rpartition(": ")[2])
        assert len(found(members[0], "wombat")) == 2


def test_a_role_that_would_get_past_the_row_rules_is_not_admitted(team, postgres):
    postgres.sql(f"CREATE ROLE {(name := f'auditor_{team.database}')} BYPASSRLS")

    refused = team.owner.run("team", "admit", team.url("owner"), name)

    assert refused.status == 2 and team.count("member") == 0
    postgres.sql(refused.err.rpartition(": ")[2])
    team.manage("admit", name)
    assert [member["name"] for member in team.manage("admit", "postgres")["members"]] == [name, "postgres"]


def test_only_the_owner_manages_the_store(team, members):
    for command in (("init",), ("admit", "outsider"), ("dismiss", "dev2")):
        refused = members[0].run("team", command[0], team.url("dev1"), *command[1:])
        assert refused.status == 2 and "Only the store's owner, owner," in refused.err


def test_an_owner_who_is_a_member_touches_only_their_own(team, members):
    owner = team.member("owner")
    chat(owner, name="work 0").user("the same id as a member's")
    share(owner)

    owner.json("team leave", "--yes")
    team.manage("dismiss", "owner")

    assert team.sql("SELECT member FROM vibemem.session ORDER BY 1") == [("dev1",), ("dev2",)]
    assert [member["name"] for member in team.manage("admit", "dev3")["members"]] == ["dev1", "dev2", "dev3", "owner"]


def test_a_roles_name_stays_a_name(team, postgres):
    name = f"""x%s {team.database}"; DROP SCHEMA vibemem; --@corp"""
    postgres.add_roles('"' + name.replace('"', '""') + '"')

    assert [member["name"] for member in team.manage("admit", name)["members"]] == [name]
    assert team.manage("dismiss", name)["members"][0]["active"] is False
    assert "no role 'public'" in team.owner.run("team", "admit", team.url("owner"), "public").err
