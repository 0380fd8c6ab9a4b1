"""Write fixtures/released/ for a release. In tests/: python -m support.release NAME HOME

HOME is a folder that does not exist yet, with a path that may be published, such as /home/dev. For the team's dump,
name the oldest PostgreSQL that is supported in VIBEMEM_TEST_POSTGRES.
"""

import json
import re
import shutil
import sys
import tarfile
from pathlib import Path

from support.home import FIXTURES, Home
from support.postgres import PASSWORD, running
from support.teams import point_at
from support.transcripts import Chat

RELEASED = FIXTURES / "released"
TEAM = ("team.sql", "member/.local/share/vibemem")
CONFIG = """exclude = ["scratch"]

[redact]
patterns = ["ticket-[0-9]+"]

[tui]
theme = "textual-light"
"""


def contents(home):
    """What a person could read of a memory, in the fields that no machine or clock changes."""
    sessions = {}
    for session in home.json("sessions", "--no-refresh", "--limit", 100)["sessions"]:
        messages = home.json("show", session["session"])["messages"]
        sessions[session["session"]] = {
            **{name: session[name] for name in ("title", "parent", "project_path", "host", "updated", "input_tokens")},
            "messages": [[m[name] for name in ("id", "kind", "time", "text", "failed", "rewound")] for m in messages],
        }
    notes = {
        note["id"]: [note[name] for name in ("revision", "slug", "kind", "state", "text", "tags", "pinned")]
        for note in home.json("note list", "--all")["notes"]
    }
    deleted = sorted(entry["session"] for entry in home.json("excluded")["sessions"])
    return {"sessions": sessions, "notes": notes, "deleted": deleted}


def write_team(home, member):
    """A dump of a store in which `member` shares one session and one note."""
    project = member.write("shop/README.md", "").parent
    Chat(member, "shared", cwd=project).user("Why is the numbat slow?").thinking("Hmm.").shell("make", "compiling")
    with running() as postgres:
        postgres.add_roles("dev1")
        member.env["PGPASSWORD"] = PASSWORD
        owner = postgres.url("postgres", "postgres")
        member.json("note add", "The numbat builds twice", "--project", project)
        member.json("team init", owner)
        member.json("team admit", owner, "dev1")
        member.json("team join", postgres.url("dev1", "postgres"))
        member.json("team share", project, "--yes")
        dump = postgres.run("pg_dump", "--no-owner", "--no-privileges", "--inserts", "--schema=vibemem", owner)
    point_at(member, "host=/nonexistent user=dev1")  # so that no test follows the old port to another server
    home.write("team.sql", re.sub(r"(?m)^(?:\\|--).*\n", "", dump))  # psql's own commands, and comments


def main(name, folder):
    Path(folder).mkdir()
    home, other = Home(Path(folder)), Home(Path(folder, "other"), "workstation")
    try:
        shared = home.path / "sync"
        shared.mkdir()
        home.configure(CONFIG)
        home.install("claude/current")
        other.install("codex/current")
        long = Chat(home, "long").user("Why is the build slow?").shell("make", "compiling wombat.c\n" * 40)
        deleted, purged = Chat(home, "deleted").user("A session to restore"), Chat(home, "purged").user("Erased")
        steps = [
            (home, "reindex"),
            (home, "delete", deleted.id, "--yes"),
            (home, "delete", purged.id, "--purge", "--yes"),
            (home, "note", "add", "The build caches objects", "--global", "--slug", "cache", "--from", f"{long.id}:0"),
            (home, "note", "edit", "cache", "--text", "The build caches objects in ccache", "--tag", "build", "--pin"),
            (home, "rename", long.id, "A slow build"),
            (home, "star", long.id),
            (home, "tag", long.id, "build"),
            (other, "sync", shared),
            (home, "sync", shared),
            (home, "export", home.path / "export.vibemem"),
        ]
        for machine, *command in steps:
            assert machine.run(*command).status == 0, command
        write_team(home, Home(Path(folder, "member"), "desktop"))
        RELEASED.mkdir(exist_ok=True)
        (RELEASED / f"{name}.json").write_text(json.dumps(contents(home), indent=1, ensure_ascii=False) + "\n")
        with tarfile.open(RELEASED / f"{name}.tar.xz", "w:xz") as archive:
            for part in (".local/share/vibemem", ".config/vibemem", "sync", "export.vibemem", *TEAM):
                archive.add(home.path / part, part)
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
