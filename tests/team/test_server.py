"""Reaching the server, and what happens when it is down, slow, newer or busy."""

import socket
import sys
from pathlib import Path
from unittest import mock

import pytest

from support.killing import Killer
from support.postgres import PASSWORD, free_port
from support.systems import WINDOWS
from support.teams import ROLES, chat, found, point_at, share
from vibemem.team import address
from vibemem.team.sql import schema, server


def test_a_password_is_neither_stored_nor_printed(empty):
    home, with_password = empty.machine("laptop"), empty.url(f"dev1:{PASSWORD}")
    del empty.owner.env["PGPASSWORD"], home.env["PGPASSWORD"]
    said = [empty.owner.run("team", *words) for words in (("init", empty.url(f"owner:{PASSWORD}")),)]
    said.append(empty.owner.run("team", "admit", empty.url(f"owner:{PASSWORD}"), "dev1"))
    said.append(refused := home.run("team", "join", with_password))
    assert refused.status == 2 and ("pgpass.conf" if WINDOWS else "~/.pgpass") in refused.err
    home.env["PGPASSFILE"] = str(passwords := home.write(".pgpass", f"*:*:*:dev1:{PASSWORD}\n"))
    passwords.chmod(0o600)

    said += [home.run("team", "join", with_password), home.run("team", "status", "--json"), home.run("config")]
    assert [outcome.status for outcome in said] == [0, 0, 2, 0, 0, 0]
    for mistyped in (f"dev1:x@{PASSWORD}", f"dev1:{PASSWORD}/x", f"dev1:{PASSWORD}%zz", f"dev1:{PASSWORD} x"):
        said.append(home.run("team", "init", empty.url(mistyped)))
    said.append(home.run("team", "join", f"mysql://dev1:{PASSWORD}@127.0.0.1/x"))

    assert PASSWORD not in str(said)
    assert PASSWORD.encode() not in home.stored_bytes() + empty.owner.stored_bytes()


@pytest.mark.parametrize(
    ("url", "variables", "mode"),
    [
        ("postgresql://dev1@db.example.com/team", {}, "verify-full"),
        ("postgresql://dev1@db.example.com/team", {"PGSSLMODE": "disable"}, "verify-full"),
        ("postgresql://localhost,db.example.com/team", {}, "verify-full"),
        ("host=localhost hostaddr=192.0.2.1", {}, "verify-full"),
        ("postgresql:///team", {"PGHOST": "db.example.com"}, "verify-full"),
        ("service=team", {}, "verify-full"),
        ("postgresql://db.example.com/team?sslmode=require", {}, "require"),
        ("postgresql://[::1]/team", {}, None),
        ("postgresql://localhost/team", {}, None),
        ("postgresql:///team", {}, None),
    ],
)
def test_another_machine_needs_verified_tls_unless_the_url_says_otherwise(home, url, variables, mode):
    home.env |= variables
    with mock.patch("psycopg.connect", side_effect=server.psycopg.OperationalError("stopped")) as connect:
        assert home.run("team", "join", url).status == 2

    assert connect.call_args.kwargs.get("sslmode") == mode


def test_a_server_without_tls_is_refused_where_it_is_needed(team, monkeypatch):
    monkeypatch.setattr(address, "_is_this_machine", lambda host: False)

    refused = team.owner.run("team", "init", team.url("owner"))

    assert refused.status == 2 and "verified TLS" in refused.err
    assert team.owner.run("team", "init", team.url("owner") + "?sslmode=disable").status == 0


def test_what_was_joined_does_not_depend_on_the_shell_or_the_folder(team, monkeypatch):
    home = team.machine("laptop")
    team.manage("admit", "dev1")
    shell = {"PGHOST": "127.0.0.1", "PGPORT": str(team.postgres.port), "PGUSER": "dev1", "PGDATABASE": team.database}
    home.env |= shell
    monkeypatch.chdir(home.path)
    home.json("team join", "postgresql://?sslrootcert=ca.crt&sslcrl=~/ca.crl")
    home.env = {name: value for name, value in home.env.items() if name not in shell} | {"PGUSER": "outsider"}
    monkeypatch.chdir(home.path.parent)

    with mock.patch("psycopg.connect", wraps=server.psycopg.connect) as connect:
        assert home.json("team status")["member"] == "dev1"

    files = [Path(connect.call_args.kwargs[name]).resolve() for name in ("sslrootcert", "sslcrl")]
    assert files == [home.path.resolve() / name for name in ("ca.crt", "ca.crl")]


def test_a_server_that_is_down_stops_nothing_local_and_catches_up(team):
    [home] = team.members(1)
    gone, _ = chat(home, name="gone").user("a wombat"), chat(home, name="kept").user("a numbat")
    share(home)
    point_at(home, f"postgresql://dev1@127.0.0.1:{free_port()}/team")
    fresh = chat(home, name="fresh").user("a quokka")

    assert home.turns(fresh.id) == [("user", "a quokka")]
    for command in (("search", "--team", "wombat"), ("team", "sync"), ("team", "status"), ("show", "dev2@claude:1")):
        failed = home.run(*command)
        assert failed.status == 2 and "Cannot reach the team's server" in failed.err
    purging = home.spawn("delete", gone.id, "--purge", "--yes")
    assert b"the team's server still has it" in purging.communicate()[1] and purging.returncode == 0
    assert len(home.found("numbat")) == 1

    point_at(home, team.url("dev1"))
    home.json("team sync")
    assert "wombat" not in team.everything() and "quokka" in team.everything()


def test_unsharing_holds_even_while_the_server_is_down(team):
    [home] = team.members(1)
    chat(home).user("a wombat")
    share(home)
    point_at(home, down := f"postgresql://dev1@127.0.0.1:{free_port()}/team")

    assert "Nothing more of it will be sent" in home.run("team", "unshare", "shop", "--yes").err
    assert "--force" in home.run("team", "leave", "--yes").err
    point_at(home, team.url("dev1"))
    assert home.json("team sync")["removed"] == 1

    share(home)
    point_at(home, down)
    assert "still on the server" in home.run("team", "leave", "--yes", "--force").err
    assert "in no team" in home.run("team", "status").err


def test_a_server_that_never_answers_gives_an_error(home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        failed = home.run("team", "join", f"postgresql://127.0.0.1:{silent.getsockname()[1]}/x?connect_timeout=2")

    assert failed.status == 2 and "timeout" in failed.err


@pytest.mark.parametrize("trouble", ["slow", "frozen"])
def test_a_slow_server_gives_an_error(team, monkeypatch, trouble):
    [home] = team.members(1)
    monkeypatch.setattr(server, "PATIENCE_SECONDS", 0.5)
    if trouble == "frozen":  # so that only cutting the line can end the wait
        monkeypatch.setattr("psycopg.Connection.cancel_safe", lambda *_, **__: None)

    team.sql("CREATE POLICY slow ON vibemem.store AS RESTRICTIVE USING (pg_sleep(3) IS NOT NULL)")

    failed = home.run("search", "--team", "wombat")

    assert failed.status == 2 and "did not answer" in failed.err


def test_the_schema_has_a_version_and_is_migrated_by_its_owner(team, monkeypatch):
    [home] = team.members(1)
    session = chat(home).user("a wombat")
    share(home)
    with mock.patch.object(schema, "MIGRATIONS", later := [*schema.MIGRATIONS, "CREATE TABLE vibemem.later ()"]):
        monkeypatch.setattr(server, "MIGRATIONS", later)
        assert "outdated" in home.run("team", "sync").err
        assert [team.manage("init")["version"] for _ in range(2)] == [len(later)] * 2
        assert found(home, "wombat") == [("dev1", session.id)]
        assert team.sql("SELECT * FROM vibemem.later", role="dev1") == []
    monkeypatch.setattr(server, "MIGRATIONS", schema.MIGRATIONS)

    for refused in (home.run("team", "sync"), team.owner.run("team", "init", team.url("owner"))):
        assert refused.status == 2 and "newer vibemem" in refused.err


def test_each_missing_step_is_named(empty, home):
    assert "team join" in home.run("search", "--team", "wombat").err
    assert "team init" in empty.machine("laptop").run("team", "join", empty.url("dev1")).err
    assert "team init" in empty.owner.run("team", "admit", empty.url("owner"), "dev1").err
    assert "may not create" in empty.owner.run("team", "init", empty.url("dev1")).err
    assert "not a PostgreSQL URL" in home.run("team", "join", "db.example.com").err
    with mock.patch.dict(sys.modules, psycopg=None):
        assert "`team` extra" in home.run("team", "join", empty.url("dev1")).err


def held(team):
    """Each session with how many messages it says that it has, and has, and how many passages."""
    counts = (f"(SELECT count(*) FROM vibemem.{table} WHERE session = key)" for table in ("message", "passage"))
    return team.sql(f"SELECT member, id, messages, {', '.join(counts)} FROM vibemem.session ORDER BY 1, 2")


_AT_EACH_STATEMENT = """
from vibemem.team.sql.server import Server
rows = Server.rows
Server.rows = lambda *args, **options: step() and rows(*args, **options)
"""


def test_a_sync_that_is_killed_leaves_whole_sessions_and_the_next_finishes(team, effort):
    [home] = team.members(1)
    gone, grows = chat(home, name="gone").user("a bilby"), chat(home, name="grows").user("a wombat")
    share(home)
    tables = [name for (name,) in team.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'vibemem'")]
    team.sql(";".join(f"CREATE TABLE public.{name} AS TABLE vibemem.{name}" for name in tables))
    point_at(home, f"postgresql://dev1@127.0.0.1:{free_port()}/team")  # so that the delete is left to the sync
    home.run("delete", gone.id)
    point_at(home, team.url("dev1"))
    for each in (grows, chat(home, name="new"), chat(home, name="newer")):
        each.user("a wombat").assistant("a numbat").user("a quokka")
    home.run("reindex")

    def put_back():
        refill = "DELETE FROM vibemem.{0}; INSERT INTO vibemem.{0} OVERRIDING SYSTEM VALUE TABLE public.{0};"
        team.sql("SET session_replication_role = replica;" + "".join(map(refill.format, tables)))

    before, killer = held(team), Killer(home, "team", "sync", prelude=_AT_EACH_STATEMENT, reset=put_back)
    clean = held(team), found(home, "wombat")
    assert (len(before), len(clean[0])) == (2, 3)
    for step in killer.kills(4 * effort):
        assert set(held(team)) <= {*before, *clean[0]}, step
        home.json("team sync")
        assert (held(team), found(home, "wombat")) == clean, step
        assert "bilby" not in team.everything()


def test_ten_members_sync_at_once_with_nothing_lost_or_doubled(team):
    homes, expected = team.members(10), []
    for role, home in zip(ROLES, homes, strict=True):
        share(home)
        for number in range(5):
            session = chat(home, name=f"{role} {number}").user(f"a wombat of {role}").assistant("a numbat")
            expected.append((role, session.id, 2, 2, 2))

    running = [home.spawn("team", "sync") for home in (*homes, homes[0])]

    assert [(process.communicate(), process.returncode)[1] for process in running] == [0] * 11
    assert sorted(held(team)) == sorted(expected)
    assert homes[3].json("search", "--team", "wombat")["total"] == 50
