"""What the store's owner does: making it, and letting roles in and out."""

from vibemem.base.errors import InvalidInputError, NotFoundError, TeamError
from vibemem.team.reports import TeamMember, TeamStore
from vibemem.team.sql import schema
from vibemem.team.sql.server import Server

_OLDEST_SERVER = 150000
# Not an advisory lock, which any role could hold.
_LOCKED_VERSION = "SELECT version FROM vibemem.store FOR UPDATE"
# Only a superuser may create the extension, and a server may lack it.
_TRY_PGVECTOR = """DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;
                   EXCEPTION WHEN insufficient_privilege OR undefined_file OR feature_not_supported THEN END $$"""
# A superuser, or a role with the owner's rights, has them all already.
_WOULD_GAIN_ALL_ROWS = """SELECT rolbypassrls AND NOT pg_has_role(oid, current_user, 'USAGE')
                          FROM pg_roles WHERE rolname = %s"""


def init(server: Server) -> TeamStore:
    """Make the store, or apply all the missing steps or none."""
    with server.transaction():
        if server.version < _OLDEST_SERVER:
            raise TeamError(f"The team's store needs PostgreSQL 15 or later, and this is {server.version // 10_000}.")
        if (encoding := server.value("SHOW server_encoding")) != "UTF8":
            raise TeamError(
                f"This database has the encoding {encoding}. Make another: createdb -E UTF8 -T template0 NAME"
            )
        if _has_store(server):
            version = server.value(_LOCKED_VERSION)
        elif server.value("SELECT has_database_privilege(current_database(), 'CREATE')"):
            version = 0
        else:
            raise TeamError(f"{server.role} may not create a schema in this database. Connect as its owner.")
        if version > len(schema.MIGRATIONS):
            server.check_version(version)
        if missing := schema.MIGRATIONS[version:]:
            server.rows("LOCK TABLE vibemem.store;" * bool(version) + ";".join(missing))
            server.rows("UPDATE vibemem.store SET version = %s", len(schema.MIGRATIONS))
        _add_vectors(server)
        for role in server.column("SELECT name FROM vibemem.member JOIN pg_roles ON rolname = name WHERE active"):
            _grant(server, role)
        return described(server)


def admit(server: Server, role: str) -> TeamStore:
    with server.transaction():
        _check_store(server)
        role = _among(role, server.column("SELECT rolname::text FROM pg_roles WHERE rolname !~ '^pg_'")) or _no(role)
        if server.value(_WOULD_GAIN_ALL_ROWS, role):
            raise InvalidInputError(
                f"{role} bypasses row security, so as a member it could change what others share. "
                f"First have a superuser run: ALTER ROLE {server.quoted(role)} NOBYPASSRLS"
            )
        server.rows("INSERT INTO vibemem.member VALUES (%s, TRUE) ON CONFLICT (name) DO UPDATE SET active = TRUE", role)
        _grant(server, role)
        return described(server)


def dismiss(server: Server, role: str, erase: bool) -> TeamStore:
    with server.transaction():
        _check_store(server)
        if not (name := _among(role, members := server.column("SELECT name FROM vibemem.member ORDER BY 1"))):
            raise NotFoundError(f"{role!r} is not a member. The members are: {', '.join(members) or 'none'}.")
        server.rows("UPDATE vibemem.member SET active = FALSE WHERE name = %s", name)
        if name in server.column("SELECT rolname::text FROM pg_roles WHERE rolname <> current_user"):
            server.rows(schema.REVOCATIONS.format(role=server.quoted(name)))
    try:
        with server.transaction():  # another, since the member may hold locks
            _check_store(server)
            if erase:
                server.rows("DELETE FROM vibemem.member WHERE name = %s AND NOT active", name)
            return described(server)
    except TeamError as error:
        raise TeamError(f"{name} is dismissed{', but what they shared is not erased' * erase}. {error}") from None


def _members(server: Server) -> list[TeamMember]:
    rows = server.rows(
        """SELECT name, active, (SELECT count(*) FROM vibemem.session WHERE member = name),
                  (SELECT count(*) FROM vibemem.note WHERE member = name)
           FROM vibemem.member ORDER BY name"""
    )
    return [TeamMember(*row) for row in rows]


def described(server: Server) -> TeamStore:
    return TeamStore(server.name, len(schema.MIGRATIONS), bool(server.pgvector), _members(server))


def _has_store(server: Server) -> bool:
    """Raises TeamError if it is someone else's."""
    found = server.rows(
        "SELECT nspowner::regrole::text, pg_has_role(nspowner, 'USAGE') FROM pg_namespace WHERE nspname = 'vibemem'"
    )
    for owner, is_ours in found:
        if not is_ours:
            raise TeamError(f"Only the store's owner, {owner}, can do that. Put that role in the URL.")
        server.rows(f"SET LOCAL ROLE {owner}")  # or a superuser would come to own what it adds
    return bool(found)


def _check_store(server: Server) -> None:
    _has_store(server)
    server.check_version(server.value(_LOCKED_VERSION))


def _add_vectors(server: Server) -> None:
    if not server.value("SELECT to_regclass('vibemem.vector')"):
        role = server.value("SELECT quote_ident(current_user)")
        server.rows(f"RESET ROLE; {_TRY_PGVECTOR}; SET LOCAL ROLE {role}")
        if name := server.value("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"):
            server.rows(schema.VECTORS.format(extension=name))


def _grant(server: Server, role: str) -> None:
    server.rows((schema.GRANTS + schema.VECTOR_GRANTS * bool(server.pgvector)).format(role=server.quoted(role)))


def _among(typed: str, names: list[str]) -> str | None:
    """PostgreSQL folds a name that was created without quotes."""
    return next((name for name in (typed, typed.lower()) if name in names), None)


def _no(role: str) -> str:
    raise InvalidInputError(f"The server has no role {role!r}. Make it first: createuser --pwprompt ROLE")
