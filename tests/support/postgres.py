"""A real PostgreSQL server of the tests' own, on loopback."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

PASSWORD = "correct-horse-battery"
NAMED = os.environ.get("VIBEMEM_TEST_POSTGRES")
"""The folder of `initdb`. With it, the team's tests fail rather than skip."""
_FOLDERS = [*os.get_exec_path(), *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)]
_INITDB = shutil.which("initdb", path=os.pathsep.join(_FOLDERS))
PROGRAMS = NAMED or (_INITDB and os.path.dirname(os.path.realpath(_INITDB)))
_SYSTEM = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC") if name in os.environ}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()

    def url(self, role, database):
        return f"postgresql://{role}@127.0.0.1:{self.port}/{database}"

    def connect(self, role="postgres", database="postgres"):
        """As with psql."""
        return psycopg.connect(self.url(role, database), password=PASSWORD, autocommit=True)

    def sql(self, statement, *values, role="postgres", database="postgres"):
        with self.connect(role, database) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description is not None else cursor.rowcount

    def add_roles(self, *roles):
        self.sql(";".join(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'" for role in roles))

    def run(self, program, *arguments):
        """The server refuses to run as root."""
        user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        command = [shutil.which(program, path=PROGRAMS), *map(str, arguments)]
        environment = {"PGPASSWORD": PASSWORD, "LC_ALL": "C", **_SYSTEM}
        with tempfile.TemporaryFile() as output:  # the server would keep a pipe open
            done = subprocess.run(command, user=user, cwd=self.folder, env=environment, stdout=output, stderr=output)
            output.seek(0)
            said = output.read().decode()
        assert done.returncode == 0, said
        return said


@contextmanager
def running(*settings):
    with tempfile.TemporaryDirectory(prefix="vibemem-postgres-") as folder:
        server, data, secret = Postgres(folder), Path(folder, "data"), Path(folder, "password")
        secret.write_text(PASSWORD)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        server.run(
            "initdb", "-D", data, "-U", "postgres", "-E", "UTF8", "-A", "scram-sha-256", "--pwfile", secret, "-N"
        )
        lines = ["listen_addresses = '127.0.0.1'", f"port = {server.port}", "unix_socket_directories = ''", *settings]
        with (data / "postgresql.conf").open("a") as configuration:
            configuration.write("\n".join(lines))
        server.run("pg_ctl", "-D", data, "-l", Path(folder, "log"), "-w", "start")
        try:
            yield server
        finally:
            server.run("pg_ctl", "-D", data, "-m", "immediate", "-w", "stop")
