"""A team of scratch members, each with a home and a clone of one repository."""

import itertools

import pytest

from support.postgres import PASSWORD, PROGRAMS, running
from support.transcripts import Chat

ROLES = [f"dev{number}" for number in range(1, 11)]
REMOTE = "git@example.com:acme/shop.git"
_NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def postgres():
    if not PROGRAMS:
        pytest.skip("the team's tests need PostgreSQL: install it, or name its folder in VIBEMEM_TEST_POSTGRES")
    with running("fsync = off", "shared_buffers = 32MB") as server:
        server.add_roles("owner", "outsider", *ROLES)
        server.sql(f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data, pg_write_all_data")
        yield server


@pytest.fixture
def empty(postgres, machine):
    """A database with no store in it yet."""
    name = f"team{next(_NUMBERS)}"
    postgres.sql(f"CREATE DATABASE {name} OWNER owner")
    yield Team(postgres, name, machine)
    postgres.sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def team(empty):
    empty.manage("init")
    return empty


class Team:
    def __init__(self, postgres, database, machine):
        self.postgres, self.database, self._machine = postgres, database, machine
        self.owner = self.machine("office")

    def url(self, role):
        return self.postgres.url(role, self.database)

    def machine(self, host):
        home = self._machine(host)
        home.env["PGPASSWORD"] = PASSWORD
        return home

    def manage(self, command, *arguments, role="owner"):
        return self.owner.json(f"team {command}", self.url(role), *arguments)

    def member(self, role, host=None):
        """Admitted and joined. Its `shop` is its clone."""
        home = self.machine(host or f"{role}-laptop")
        home.shop = clone(home, "shop")
        self.manage("admit", role)
        home.json("team join", self.url(role))
        return home

    def members(self, count):
        return [self.member(role) for role in ROLES[:count]]

    def sql(self, statement, *values, role="postgres"):
        return self.postgres.sql(statement, *values, role=role, database=self.database)

    def count(self, table):
        return self.sql(f"SELECT count(*) FROM vibemem.{table}")[0][0]

    def everything(self):
        """All that the server holds, as its administrator can read it."""
        tables = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'vibemem'")
        return str(sorted(self.sql(" UNION ALL ".join(f"SELECT t::text FROM vibemem.{it} t" for (it,) in tables))))


def clone(home, name, remote=REMOTE):
    return home.write(f"code/{name}/.git/config", f'[remote "origin"]\n\turl = {remote}\n').parents[1]


def point_at(home, url):
    """As if the server that it joined had come to be like that one."""
    with home.open() as memory, (db := memory._connection.db).transaction():
        saved = db.meta("team").decode()
        db.set_meta("team", ('{"url":"' + url + saved[saved.index('","member"') :]).encode())


def chat(home, **options):
    return Chat(home, cwd=home.shop, **options)


def share(home, *options):
    return home.json("team share", home.shop, "--yes", *options)


def found(home, query, *options):
    """The member and the id of each of the team's sessions that holds every word."""
    hits = home.json("search", "--team", "--strict", *options, "--", query)["hits"]
    return [(hit["member"], hit["session"]) for hit in hits]
