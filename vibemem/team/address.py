"""The server's URL: keeping passwords out of it, and asking for verified TLS."""

import ipaddress
import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vibemem.base import paths
from vibemem.base.errors import InvalidInputError, TeamError
from vibemem.base.typed import unquoted

with suppress(ImportError):  # `_parsed`, with which every use of a server begins, names the extra
    import certifi
    import psycopg.conninfo

PASSWORD_FILE = r"%APPDATA%\postgresql\pgpass.conf" if sys.platform == "win32" else "~/.pgpass"

_SECRETS = ("password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key")
_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl", "passfile")
_CONNECT_SECONDS = 3


def without_password(url: str) -> str:
    kept = {name: value for name, value in _parsed(url).items() if name not in _SECRETS}
    return psycopg.conninfo.make_conninfo(**kept)


def pinned(url: str, reached: dict[str, str]) -> str:
    """With what libpq took from the environment, so that it means the same in every shell and in the scheduled run."""
    authority = {"sslrootcert": _as_file(file)} if (file := os.environ.get("PGSSLROOTCERT")) else {}
    return psycopg.conninfo.make_conninfo(**reached | authority | _parsed(url))


def name_of(url: str) -> str:
    """For a message."""
    given = _parsed(url)
    host = ":".join(filter(None, (given.get("host") or given.get("hostaddr"), given.get("port"))))
    return host or given.get("service") or "the default host"


def parameters(url: str) -> dict[str, Any]:
    """For libpq. Only the URL can ask for less than verified TLS, since a variable may be meant for another server."""
    given = _parsed(url)
    ours = {"connect_timeout": _CONNECT_SECONDS, "application_name": "vibemem"}
    if "sslmode" not in given and not _is_local(given):
        ours |= {"sslmode": "verify-full", "gssencmode": "disable"}
    if (ours | given).get("sslmode") == "verify-full" and not _has_own_authorities():
        ours["sslrootcert"] = certifi.where()
    return ours | given | {"client_encoding": "utf8"}


def _parsed(url: str) -> dict[str, Any]:
    """No error quotes the URL: where it is malformed, any part of it may be the password."""
    if not (find_spec("psycopg") and find_spec("certifi")):
        raise TeamError(
            "A team needs the `team` extra. Install vibemem again with it: "
            "in its folder, `uv tool install --force '.[team]'` or `pipx install --force '.[team]'`."
        )
    try:
        given: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(unquoted(url))
    except (psycopg.ProgrammingError, UnicodeError):
        given = {}
    is_split_wrongly = "@" in f"{given.get('host')}{given.get('dbname')}" or given.get("port", "").strip("0123456789,")
    if not given or is_split_wrongly:
        raise InvalidInputError(
            "That is not a PostgreSQL URL. Give one such as postgresql://ROLE@HOST/DATABASE, "
            f"and put the password in {PASSWORD_FILE} or PGPASSWORD."
        )
    return given | {name: _as_file(given[name]) for name in _FILES if given.get(name)}


def _as_file(typed: str) -> str:
    return typed if typed == "system" else str(paths.absolute(typed))


def _is_local(given: dict[str, Any]) -> bool:
    """A service file may name any host."""
    named = {
        name: given.get(name) or os.environ.get(f"PG{name.upper()}", "") for name in ("host", "hostaddr", "service")
    }
    hosts = named["hostaddr"] or named["host"]
    return not named["service"] and all(map(_is_this_machine, hosts.split(",")))


def _is_this_machine(host: str) -> bool:
    try:
        return host in ("", "localhost") or os.path.isabs(host) or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _has_own_authorities() -> bool:
    folder = Path(os.environ["APPDATA"], "postgresql") if "APPDATA" in os.environ else Path.home() / ".postgresql"
    return "PGSSLROOTCERT" in os.environ or (folder / "root.crt").exists()
