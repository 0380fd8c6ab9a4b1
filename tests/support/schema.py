"""The schema that the migrations end with, as one script. It runs in a third of their time."""

import apsw

from vibemem.store.migrations import APPLICATION_ID, MIGRATIONS


def final_schema():
    db = apsw.Connection(":memory:")
    db.execute(";".join(MIGRATIONS))
    select = """SELECT sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*'
                AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow') ORDER BY rowid"""
    statements = [sql for (sql,) in db.execute(select)]
    for (table,) in db.execute("SELECT name FROM pragma_table_list WHERE type = 'virtual'").fetchall():
        options = db.execute(f"SELECT k, v FROM {table}_config WHERE k != 'version'")
        statements += [f"INSERT INTO {table} ({table}, rank) VALUES {option}" for option in options]
    return ";".join([*statements, f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {len(MIGRATIONS)}"])
